name-the-fault:
  title: Name the fault in your own word
  family: residual-pattern
  difficulty: 2
  patterns: [curve, funnel, autocorrelation, outlier]
  parts:
    - name: fault
      label: Name of the fault
      skill: residual-plots
      prompt: 'The plots show one fault. Which is it: non-linearity, heteroscedasticity, autocorrelation or an outlier?'
      hints: ['Heteroscedasticity is a change in spread. Autocorrelation is a likeness between neighbours in time.']
      solution: >
        A bend against the fitted values is non-linearity, and a change in spread is heteroscedasticity. Long runs
        in order of collection are autocorrelation. One point far from all the others is an outlier.
      answers:
        - words: [non-linearity, non-linear, curve, curved, curvature]
          correct_if: pattern_index = 1
          label: Named a curve that is not there
          feedback: Non-linearity would bend the band of residuals against the fitted values.
        - words:
            [heteroscedasticity, heteroskedasticity, heteroscedastic, heteroskedastic, non-constant variance,
             unequal variance, funnel]
          correct_if: pattern_index = 2
          label: Named a funnel that is not there
          feedback: Heteroscedasticity would make the band of residuals wider at one end.
        - words: [autocorrelation, autocorrelated, serial correlation, positive autocorrelation]
          correct_if: pattern_index = 3
          label: Named runs that are not there
          feedback: Autocorrelation would show as long runs in order of collection.
        - words: [outlier, outliers, one outlier]
          correct_if: pattern_index = 4
          label: Named an outlier that is not there
          feedback: An outlier would be one point far outside a band that holds all the others.
        - words: [homoscedasticity, homoskedasticity, constant variance]
          label: Named the assumption for its failure
          feedback: Homoscedasticity, or constant variance, is what the model assumes. It is not a fault.
    - remedy

realistic-residuals:
  title: Diagnose a realistic residual plot
  family: residual-pattern
  difficulty: 3
  strength: realistic
  n: [80, 140]
  parts:
    - name: pattern
      hints:
        - Cut each plot into three bands from left to right. Compare their middles, and then their spreads.
        - In order of collection, does a residual tend to lie on the same side of zero as the one before?
    - assumption
    - remedy
