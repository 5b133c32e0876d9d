overall-f-from-anova:
  title: The overall F test, from an ANOVA table
  family: linear-model
  difficulty: 1
  context: A chain of cafés asks what explains the takings of its branches.
  model: takings ~ seats + passers + rivals
  descriptions:
    takings: euros per day
    passers: hundreds of people who pass each day
    rivals: other cafés within 500 m
  simulation:
    n: [20, 36]
    predictors:
      seats: {range: [12, 60]}
      passers: {range: [5, 60]}
      rivals: {range: [0, 8]}
    coefficients: {(Intercept): [600, 800], seats: [3, 9], passers: [3, 10], rivals: [-35, -10]}
    error_sd: [140, 220]
    decimals: 0
    limits: [100, 4000]
  show: output
  tables: [anova]
  parts:
    - name: ssr
      hints: ['The terms enter one after another, so their sums of squares add up to what the model explains.']
    - name: f_statistic
      hints: ['Divide that sum by the number of terms, and then by the residual mean square.']
    - name: r_squared
      hints: ['All the rows of the table together give the total sum of squares.']

partial-f-from-output:
  title: Complete a comparison of nested models
  family: linear-model
  difficulty: 2
  context: A running coach asks whether sleep and age help to predict a race time, once training is known.
  model: time ~ training + sleep + age
  reduced_model: time ~ training
  descriptions: {time: minutes for 10 km, training: km run per week, sleep: hours per night, age: years}
  simulation:
    n: [25, 45]
    predictors:
      training: {range: [10, 70]}
      sleep: {range: [5.5, 9], decimals: 1}
      age: {range: [20, 60]}
    coefficients:
      (Intercept): [62, 68]
      training: [-0.3, -0.2]
      sleep: {value: [-1.8, -1.1], null_probability: 0.65}
      age: {value: [0.1, 0.18], null_probability: 0.65}
    error_sd: [2.4, 3.2]
    decimals: 1
    limits: [30, 90]
  show: output
  tables: [comparison]
  parts:
    - name: extra_sum
      hints: ['Subtract the two residual sums of squares.']
    - name: partial_f
      points: 2
      hints: ['Divide that fall by the number of added coefficients, and then by the full model''s residual mean square.']
    - name: partial_f_conclusion
      hints: ['The output gives the p-value.']

test-a-factor:
  title: Test a factor as a whole
  family: linear-model
  difficulty: 2
  tags: [software]
  context: A factory asks whether its four suppliers' steel differs in strength, once thickness is allowed for.
  model: strength ~ thickness + supplier
  reduced_model: strength ~ thickness
  descriptions: {strength: breaking load in kN, thickness: mm}
  simulation:
    n: [40, 64]
    predictors:
      thickness: {range: [2, 8], decimals: 1}
      supplier: {levels: [A, B, C, D]}
    coefficients:
      (Intercept): [2, 6]
      thickness: [8, 10]
      supplierB: {value: [3, 5], null_probability: 0.75}
      supplierC: {value: [-5, -3], null_probability: 0.75}
      supplierD: {value: [3, 5], null_probability: 0.75}
    error_sd: [2.5, 3.5]
    decimals: 1
  parts:
    - name: partial_f
      points: 2
      hints:
        - 'Each indicator''s $t$ test compares only one pair of suppliers. One $F$ test covers them all.'
        - 'Use `anova(reduced, fit)` in R, or `fit.compare_f_test(reduced)` in statsmodels.'
    - partial_f_p_value
    - partial_f_conclusion

choose-by-aic:
  title: Choose a model by AIC
  family: linear-model
  difficulty: 1
  tags: [software]
  context: A town forecasts how many bicycles are hired in a day.
  model: hires ~ temperature + wind + humidity
  reduced_model: hires ~ temperature
  descriptions: {hires: bicycles hired, temperature: °C at noon, wind: km/h, humidity: per cent}
  simulation:
    n: [40, 70]
    predictors:
      temperature: {range: [2, 28]}
      wind: {range: [0, 35]}
      humidity: {range: [35, 95]}
    coefficients:
      (Intercept): [380, 460]
      temperature: [14, 20]
      wind: {value: [-3.5, -2], null_probability: 0.7}
      humidity: {value: [-2, -1.2], null_probability: 0.7}
    error_sd: [50, 70]
    decimals: 0
    limits: [20, 2000]
  parts:
    - name: aic
      hints: ['Use `AIC(fit)` in R, or `fit.aic` in statsmodels. Take both values from the same program.']
    - reduced_aic
    - name: aic_choice
      hints: ['AIC measures misfit, plus a charge for each parameter.']

aic-against-bic:
  title: Compare two models by AIC and by BIC
  family: linear-model
  difficulty: 3
  tags: [software]
  context: A haulier models the fuel that its lorries use, and wonders whether to allow for their tyres.
  model: fuel ~ load + speed + tyres
  reduced_model: fuel ~ load + speed
  descriptions: {fuel: litres per 100 km, load: tonnes, speed: average km/h}
  simulation:
    n: [75, 99]
    predictors:
      load: {range: [2, 24]}
      speed: {range: [55, 88]}
      tyres: {levels: [budget, premium, standard]}
    coefficients:
      (Intercept): [10, 14]
      load: [0.45, 0.6]
      speed: [0.12, 0.18]
      tyrespremium: [-1.7, -0.2]
      tyresstandard: [-0.8, 0]
    error_sd: [1.5, 1.9]
    decimals: 1
  parts:
    - name: aic_choice
      hints: ['Fit both models, and compare `AIC` in R or `aic` in statsmodels.']
    - bic
    - reduced_bic
    - name: bic_choice
      hints: ['With this many rows, BIC charges over twice as much as AIC for each parameter.']

leave-one-out-error:
  title: Leave-one-out error of a model for murder rates
  family: linear-model
  difficulty: 3
  tags: [software]
  dataset: state-crime
  model: murder ~ poverty + single_parent + urban
  parts:
    - name: mse_error
      hints: ['This is the square of the residual standard error.']
    - name: loocv_mse
      points: 2
      hints:
        - 'You need not refit for every row. Divide each residual by 1 minus its leverage.'
        - 'Square those values, and take their mean.'
