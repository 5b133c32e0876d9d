engel-elasticity:
  title: Test Engel's law
  family: linear-model
  difficulty: 2
  tags: [software, real data]
  skills: [intervals, transformations]
  dataset: engel
  model: log(food) ~ log(income)
  parts:
    - name: coefficient
      hints: ['With both sides logged, the slope is an elasticity: the percentage change in spending for 1% more income.']
    - name: coefficient_interval
      hints: ['In R, `confint(fit)`. In statsmodels, `fit.conf_int()`.']
    - name: t_against_one
      label: t statistic against 1
      prompt: >-
        Engel's law says that richer households spend a smaller share on food, so that the true slope is below 1.
        Find the $t$ statistic for testing that it is 1.
      formula: (coefficient - 1) / standard_error
      hints: ['The software tests a slope of 0. Subtract the value that you are testing first.']
      mistakes:
        - formula: coefficient / standard_error
          label: Tested against 0
          feedback: This is the software's $t$, which tests a slope of 0. Measure the distance from 1.

penguin-bills-reversal:
  title: A slope that changes sign
  family: linear-model
  difficulty: 3
  tags: [software, real data]
  skills: [categorical-predictors]
  dataset: penguins
  model: bill_depth ~ bill_length + species
  term: bill_length
  variables:
    - {name: gap, range: [3, 8]}
  parts:
    - name: pooled_slope
      label: Slope without species
      prompt: First fit `bill_depth ~ bill_length`, without the species. Give its slope.
      formula: >-
        sum((bill_length - mean(bill_length)) * (bill_depth - mean(bill_depth)))
        / sum((bill_length - mean(bill_length))^2)
      hints: ['Change the formula in the starter code.']
    - name: coefficient
      prompt: Now fit the model with the species. Give the coefficient of `bill_length`.
    - name: depth_difference
      label: Difference within a species
      prompt: >-
        Two penguins are of the same species, and one has a bill that is {{gap}} mm longer. How much deeper do you
        expect its bill to be?
      formula: coefficient * gap
      unit: mm
      hints: ['Only one of the two slopes compares penguins of the same species.']
      mistakes:
        - formula: pooled_slope * gap
          label: Pooled slope within a group
          feedback: The first slope mixes the species. Within a species, use the model that holds it fixed.
      solution: >-
        Gentoo penguins have long but shallow bills, and Adelie penguins short but deep ones, which pulls the pooled line
        down. Within a species, longer bills are deeper. This is Simpson's paradox.
  conditions: ['pooled_slope < -0.02']

an-influential-state:
  title: Measure the pull of one state
  family: linear-model
  difficulty: 2
  tags: [software, real data]
  dataset: state-crime
  model: murder ~ poverty + urban
  choose_observation: most_influential
  parts:
    - name: leverage
      hints: ['In R, `hatvalues(fit)`. In statsmodels, `fit.get_influence().hat_matrix_diag`, which counts rows from 0.']
    - name: cooks_distance
      hints: ['In R, `cooks.distance(fit)`. In statsmodels, `fit.get_influence().cooks_distance[0]`.']

predict-a-strike:
  title: How long will a strike last?
  family: linear-model
  difficulty: 2
  tags: [software, real data]
  dataset: strikes
  model: log(duration) ~ production
  parts:
    - coefficients
    - name: confidence_interval
      hints: ['In R, `predict` with `interval = "confidence"`. In statsmodels, `get_prediction(new).summary_frame()`.']
    - name: prediction_interval
      hints: ['One strike varies much more than the mean of many. Keep the logarithmic scale.']
