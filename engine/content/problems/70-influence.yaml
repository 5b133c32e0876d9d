outlier-or-leverage:
  title: An outlier, a leverage point, or neither
  family: linear-model
  difficulty: 2
  tags: [software]
  context: A forester predicts the height of trees from measurements that can be taken on the ground.
  model: height ~ girth + crown
  descriptions: {height: metres, girth: cm around the trunk, crown: width of the crown in metres}
  choose_observation: mixed
  simulation:
    n: [25, 40]
    predictors:
      girth: {range: [40, 220], shape: skewed}
      crown: {range: [2, 12], decimals: 1, shape: normal, correlated_with: girth, correlation: 0.6}
    coefficients: {(Intercept): [7, 10], girth: [0.06, 0.09], crown: [0.3, 0.6]}
    error_sd: [1.2, 1.8]
    decimals: 1
  parts:
    - name: leverage
      hints: ['Use `hatvalues(fit)` in R, or `fit.get_influence().hat_matrix_diag` in statsmodels, which counts rows from 0.']
    - name: studentized_residual
      hints: ['Use `rstudent(fit)` in R, or `resid_studentized_external` of the same object in statsmodels.']
    - name: row_type
      hints: ['The average leverage is the number of coefficients divided by the number of rows.']

build-cooks-distance:
  title: From a residual to Cook's distance
  family: linear-model
  difficulty: 3
  tags: [software]
  context: A water company predicts the daily use of households.
  model: water ~ residents + garden
  descriptions: {water: litres per day, residents: people in the home, garden: its area in m²}
  choose_observation: mixed
  simulation:
    n: [20, 32]
    predictors:
      residents: {range: [1, 6]}
      garden: {range: [0, 600], shape: skewed}
    coefficients: {(Intercept): [70, 110], residents: [85, 110], garden: [0.2, 0.4]}
    error_sd: [30, 45]
    decimals: 0
    limits: [40, 1500]
  parts:
    - residual
    - leverage
    - name: standardized_residual
      hints: ['Divide the residual by $s \sqrt{1 - h}$, where $s$ is the residual standard error.']
    - name: cooks_distance
      hints: ['Square the standardised residual, divide by the number of coefficients, and multiply by $h / (1 - h)$.']
    - influence_verdict

refit-without-a-shop:
  title: Refit in software without an influential row
  family: linear-model
  difficulty: 1
  tags: [software]
  context: A retailer relates the sales of its shops to their size. One shop is unlike the others.
  model: sales ~ size
  descriptions: {sales: monthly sales in thousands of euros, size: floor area in m²}
  choose_observation: most_influential
  simulation:
    n: [15, 22]
    predictors:
      size: {range: [80, 400]}
    coefficients: {(Intercept): [20, 40], size: [0.25, 0.4]}
    error_sd: [9, 14]
    decimals: 0
    limits: [5, 600]
    violation: influential
  conditions: [observation = unusual_row]
  figures:
    - {kind: scatter, x: size, y: sales, fit: line}
  parts:
    - coefficient
    - name: refit_coefficient
      hints: ['In R, fit to `data[-{{observation}}, ]`. In pandas, row {{observation}} has the index that is one lower.']
    - name: cooks_distance
      hints: ['Use the fit to all the rows: `cooks.distance(fit)` in R, or `fit.get_influence().cooks_distance[0]` in statsmodels.']

find-the-influential-row:
  title: Find the most influential row
  family: linear-model
  difficulty: 2
  tags: [software]
  context: A hospital predicts how long operations take.
  model: duration ~ age + weight
  descriptions: {duration: minutes, age: the patient's age in years, weight: the patient's weight in kg}
  choose_observation: largest_residual
  simulation:
    n: [30, 45]
    predictors:
      age: {range: [20, 85], shape: normal}
      weight: {range: [52, 150], shape: skewed}
    coefficients: {(Intercept): [25, 40], age: [0.25, 0.5], weight: [0.3, 0.5]}
    error_sd: [8, 12]
    decimals: 0
    limits: [20, 240]
  conditions: [most_influential != observation]
  parts:
    - name: cooks_distance
      prompt: "Row {{observation}} has the largest studentised residual in size. Find its Cook's distance."
      hints: ['Use `cooks.distance(fit)` in R, or `fit.get_influence().cooks_distance[0]` in statsmodels.']
    - name: most_influential
      hints: ['A smaller residual can move the fit more, if its row has more leverage.']
