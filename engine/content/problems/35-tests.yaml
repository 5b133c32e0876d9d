state-the-hypotheses:
  title: State the hypotheses for a slope
  family: hypothesis-test
  difficulty: 1
  decimals: 2
  parts:
    - &hypotheses
      name: slope_hypotheses
      hints: ['The claim is the alternative hypothesis. Does it name a direction?']
    - &t
      name: slope_t
      hints: ['Count the standard errors from the slope of the null hypothesis to the estimate.']

two-sided-test:
  title: From a t statistic to a decision
  family: hypothesis-test
  difficulty: 1
  alternative: two-sided
  parts:
    - *t
    - &p_value
      name: slope_p_value
      hints:
        - Use $n - 2$ degrees of freedom. Does the claim call for one tail or for both?
        - 'The area below $t$ is `pt(t, df)` in R, `scipy.stats.t.cdf(t, df)` in Python, and `T.DIST(t, df, TRUE)`
          in a spreadsheet.'
    - &decision
      name: slope_decision
      hints: ['A small $p$-value is evidence against the null hypothesis.']

one-sided-test:
  title: Test a claim about the direction of a slope
  family: hypothesis-test
  difficulty: 2
  alternative: one-sided
  parts:
    - *t
    - *p_value
    - &conclusion
      name: slope_conclusion
      hints: ['A test finds evidence for the claim, or fails to find it. It does no more.']

errors-of-a-test:
  title: What a test can and cannot say
  family: hypothesis-test
  difficulty: 2
  parts:
    - *p_value
    - *decision
    - name: outcome
      hints: ['Is the null hypothesis true in this case, and did the test reject it?']
    - facts

test-a-claimed-slope:
  title: Test a slope other than zero
  family: hypothesis-test
  difficulty: 3
  claimed_slope: true
  parts: [*t, *p_value, *conclusion]
