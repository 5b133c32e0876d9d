residual-plot:
  title: Name the pattern in a residual plot
  family: residual-pattern
  difficulty: 1
  parts:
    - &pattern
      name: pattern
      hints:
        - Against the fitted values, look for a bend, a change in spread or a stray point.
        - In order of collection, look for long runs on one side of zero.

diagnose-residuals:
  title: Diagnose a residual plot
  family: residual-pattern
  difficulty: 2
  parts: [*pattern, assumption, remedy]

residual-histogram:
  title: Are the residuals normal?
  family: residual-pattern
  difficulty: 2
  parts:
    - name: shape
      hints: ['Take each tail in turn. Does it reach further than a normal tail, or less far?']

qq-plot:
  title: Read a Q-Q plot
  family: residual-pattern
  difficulty: 3
  normality_plot: qq
  parts:
    - name: shape
      hints: ['A point above the line is a residual that is higher than a normal one of its rank would be.']
    - shape_remedy

five-assumptions:
  title: The assumptions and their checks
  family: assumptions
  difficulty: 1
  parts: [meanings, checks]

broken-assumption:
  title: Which assumption is in doubt?
  family: assumptions
  difficulty: 2
  parts:
    - name: broken
      hints: ['Is the finding about the mean of the errors, their spread, order or shape, or the predictors?']
    - consequence
    - remedy

consequences-and-remedies:
  title: When assumptions fail
  family: assumptions
  difficulty: 3
  parts: [consequences, remedies, facts]

advise-on-a-finding:
  title: Advise on a doubtful model
  family: assumptions
  difficulty: 3
  tags: [marked by staff]
  parts: [advice]

read-t-and-p:
  title: Which predictors are significant?
  family: multiple-regression
  difficulty: 1
  show: output
  k: 3
  parts:
    - name: t_statistic
      hints: ['$t$ counts how many standard errors the estimate lies from 0.']
    - significant

slope-test:
  title: Test a slope
  family: simple-regression
  difficulty: 2
  n: [6, 7]
  decimals: 3
  null_probability: 0.3
  r_squared: [0.55, 0.9]
  parts:
    - slope
    - name: rse
      hints: ['Divide the sum of the squared residuals by $n - 2$, and take the root.']
    - &slope_se
      name: slope_se
      hints: ['Divide the residual standard error by $\sqrt{S_{xx}}$.']
    - slope_t
    - name: slope_p_value
      hints: ['Use $n - 2$ degrees of freedom, and count both tails.']
    - slope_conclusion

slope-interval:
  title: A confidence interval for a slope
  family: simple-regression
  difficulty: 3
  show: sums
  n: [8, 12]
  decimals: 3
  parts:
    - slope
    - sse
    - *slope_se
    - name: slope_interval
      hints: ['Go $t$ standard errors each way from the slope, with $n - 2$ degrees of freedom for $t$.']
