interval-from-output:
  title: An interval for a coefficient, from output
  family: linear-model
  difficulty: 1
  context: A landlords' association asks what the rent of a flat depends on.
  model: rent ~ area + floor + distance
  descriptions:
    rent: monthly rent in euros
    area: floor area in m²
    floor: storeys above the ground
    distance: km from the city centre
  simulation:
    n: [24, 40]
    predictors:
      area: {range: [30, 120]}
      floor: {range: [0, 9]}
      distance: {range: [0.5, 12], decimals: 1}
    coefficients:
      (Intercept): [320, 420]
      area: [7, 10]
      floor: {value: [12, 25], null_probability: 0.3}
      distance: {value: [-25, -12], null_probability: 0.25}
    error_sd: [70, 100]
    decimals: 0
    limits: [150, 3000]
  show: output
  parts:
    - name: coefficient_interval
      points: 2
      hints:
        - 'The interval is the estimate plus or minus $t^*$ standard errors.'
        - 'Take $t^*$ with the residual degrees of freedom: `qt(0.975, df)` in R, or `t.ppf(0.975, df)` in SciPy.'
    - name: interval_conclusion
      hints: ['Does your interval hold 0?']

mean-or-new-case:
  title: A mean response, or one new case
  family: linear-model
  difficulty: 2
  tags: [software]
  context: A courier firm wants to quote delivery times.
  model: minutes ~ distance + parcels
  descriptions: {minutes: time for the round, distance: length of the round in km, parcels: parcels to deliver}
  simulation:
    n: [30, 50]
    predictors:
      distance: {range: [5, 45]}
      parcels: {range: [4, 30]}
    coefficients: {(Intercept): [10, 20], distance: [1.6, 2.4], parcels: [2.5, 4]}
    error_sd: [8, 13]
    decimals: 0
    limits: [10, 400]
  parts:
    - name: confidence_interval
      hints:
        - 'Put the new case in a data frame with the same column names.'
        - 'Use `predict` with `interval = "confidence"` in R, or `get_prediction(new).conf_int()` in statsmodels.'
    - name: prediction_interval
      hints: ['Use `interval = "prediction"` in R, or `conf_int(obs=True)` in statsmodels.']
    - name: interval_choice
      hints: ['With endless data the line would be known exactly. Which uncertainty would be left?']

penguin-intervals:
  title: Intervals for the mass of a penguin
  family: linear-model
  difficulty: 2
  tags: [software]
  dataset: penguins
  sample: [50, 70]
  model: body_mass ~ flipper_length
  confidence: 99
  parts:
    - name: coefficient_interval
      hints: ['Use `confint(fit, level = 0.99)` in R, or `fit.conf_int(0.01)` in statsmodels.']
    - prediction
    - name: prediction_interval
      hints: ['Software gives 95% unless you set the level.']

build-a-prediction-interval:
  title: Build a prediction interval from its two errors
  family: linear-model
  difficulty: 3
  tags: [software]
  context: An energy supplier forecasts the gas that a school burns in a day.
  model: gas ~ temperature + wind
  descriptions: {gas: gas burnt in kWh, temperature: mean outdoor temperature in °C, wind: mean wind speed in km/h}
  confidence: 90
  simulation:
    n: [16, 24]
    predictors:
      temperature: {range: [-6, 14], decimals: 1}
      wind: {range: [2, 38]}
    coefficients: {(Intercept): [780, 900], temperature: [-42, -30], wind: [3, 6]}
    error_sd: [40, 60]
    decimals: 0
    limits: [50, 2000]
  parts:
    - rse
    - name: mean_se
      hints: ['Use `predict` with `se.fit = TRUE` in R, or `get_prediction(new).se_mean` in statsmodels.']
    - name: prediction_se
      hints: ['The error of the fit and the scatter of a new case are independent, so their variances add.']
    - name: prediction_interval
      points: 2
      hints: ['A 90% interval leaves 5% in each tail.']
