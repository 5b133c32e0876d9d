read-a-logged-response:
  title: Read a model for a logged response
  family: linear-model
  difficulty: 1
  context: An economist studies hourly wages.
  model: log(wage) ~ schooling + sector
  descriptions: {wage: euros per hour, schooling: years of education}
  simulation:
    n: [90, 140]
    predictors:
      schooling: {range: [9, 20]}
      sector: {levels: [care, finance, retail]}
    coefficients:
      (Intercept): [1.7, 2]
      schooling: [0.06, 0.1]
      sectorfinance: [0.3, 0.55]
      sectorretail: [-0.35, -0.18]
    error_sd: [0.16, 0.22]
    decimals: 2
  show: output
  parts:
    - name: percent_change
      hints: ['Adding a number to a logarithm multiplies the wage by $e$ to the power of that number.']
    - name: back_transformed_prediction
      hints: ['The model predicts the logarithm of the wage. Find that first.']

read-a-logged-predictor:
  title: Read a model with a logged predictor
  family: linear-model
  difficulty: 2
  context: An ecologist counts the species of plants on islands of very different sizes.
  model: species ~ log(area)
  descriptions: {species: species of plants found, area: hectares}
  percent_increase: 50
  simulation:
    n: [30, 50]
    predictors:
      area: {range: [3, 900], shape: skewed}
    coefficients: {(Intercept): [8, 20], log(area): [11, 19]}
    error_sd: [4, 7]
    decimals: 0
    limits: [1, 300]
  show: output
  parts:
    - name: response_change
      hints: ['Multiplying the area by 1.5 adds the same amount to its logarithm, whatever the area was.']
    - name: prediction
      hints: ['Take the natural logarithm of the area before you multiply.']

elasticity-of-food:
  title: The income elasticity of spending on food
  family: linear-model
  difficulty: 2
  tags: [software]
  dataset: engel
  sample: [60, 90]
  model: log(food) ~ log(income)
  percent_increase: 25
  parts:
    - name: coefficient
      prompt: 'Give the coefficient of `log(income)`, which economists call the elasticity.'
    - name: percent_change
      hints: ['With both variables logged, multiplying income by 1.25 multiplies spending by 1.25 to the power of the coefficient.']
    - name: back_transformed_prediction
      hints: ['The fit predicts a logarithm. Undo it with `exp`.']

back-transform-an-interval:
  title: A prediction interval in the original units
  family: linear-model
  difficulty: 3
  tags: [software]
  context: An estate agent values houses, and finds that dearer ones vary more in price.
  model: log(price) ~ area + age
  descriptions: {price: sale price in thousands of euros, area: floor area in m², age: years since it was built}
  simulation:
    n: [40, 70]
    predictors:
      area: {range: [60, 240]}
      age: {range: [0, 70]}
    coefficients: {(Intercept): [4.8, 5.1], area: [0.006, 0.008], age: [-0.007, -0.003]}
    error_sd: [0.13, 0.2]
    decimals: 0
  parts:
    - prediction
    - prediction_interval
    - name: back_transformed_interval
      points: 2
      hints: ['Transform each limit back. The standard error itself cannot be transformed.']

find-the-turning-point:
  title: Where a parabola turns
  family: linear-model
  difficulty: 2
  tags: [software]
  context: A field trial tests how much nitrogen to spread on wheat.
  model: harvest ~ nitrogen + I(nitrogen^2)
  descriptions: {harvest: grain in tonnes per hectare, nitrogen: kg per hectare}
  simulation:
    n: [36, 54]
    predictors:
      nitrogen: {range: [0, 200]}
    coefficients: {(Intercept): [3, 4], nitrogen: [0.04, 0.055], I(nitrogen^2): [-0.00016, -0.00008]}
    error_sd: [0.25, 0.4]
    decimals: 2
  conditions: [110 < turning_point < 330]
  parts:
    - name: coefficients
      hints: ['In a formula the square goes inside `I()`. statsmodels writes it `I(nitrogen**2)`.']
    - name: turning_point
      hints: ['The curve turns where its derivative is 0.']
    - curve_slope
    - name: curve_shape
      hints: ['Compare your turning point with the largest amount of nitrogen in the data.']
