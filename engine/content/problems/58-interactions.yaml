line-for-each-group:
  title: A line for each group
  family: linear-model
  difficulty: 1
  context: A dealer studies how used cars lose their value.
  model: price ~ age * fuel
  descriptions: {price: asking price in thousands of euros, age: years since the car was built}
  simulation:
    n: [60, 90]
    predictors:
      age: {range: [1, 9]}
      fuel: {levels: [diesel, electric, petrol]}
    coefficients:
      (Intercept): [29, 33]
      age: [-2.2, -1.8]
      fuelelectric: [7, 11]
      fuelpetrol: [-6, -3]
      age:fuelelectric: [-1.3, -0.7]
      age:fuelpetrol: [0.3, 0.7]
    error_sd: [1.3, 1.9]
    decimals: 1
    limits: [1, 60]
  show: output
  parts:
    - name: group_intercepts
      hints: ['For the reference level, every indicator is 0.']
    - name: group_slopes
      hints: ['For each other level, add its interaction to the coefficient of `age`.']
    - name: main_effect_meaning
      hints: ['In which row of your table of slopes does this coefficient stand alone?']

slope-at-a-given-value:
  title: A slope that depends on another predictor
  family: linear-model
  difficulty: 2
  context: A grower varies the water and the light that tomato plants get.
  model: fruit ~ water * light
  descriptions: {fruit: grams of fruit per plant, water: litres per week, light: hours per day}
  simulation:
    n: [50, 80]
    predictors:
      water: {range: [2, 12]}
      light: {range: [6, 16]}
    coefficients: {(Intercept): [300, 500], water: [-40, 30], light: [20, 45], water:light: [7, 12]}
    error_sd: [90, 130]
    decimals: 0
    limits: [50, 5000]
  show: output
  parts:
    - name: conditional_slope
      hints: ['Two terms hold `water`. In one of them it is multiplied by `light`.']
    - name: prediction
      hints: ['The interaction''s coefficient multiplies the product of the two values.']
    - name: interaction_meaning
      hints: ['Write the slope of `water` as a formula in `light`.']

where-lines-cross:
  title: Where two lines cross
  family: linear-model
  difficulty: 3
  tags: [software]
  context: A wholesaler compares the bills of two carriers, to find when each is the cheaper one.
  model: cost ~ weight * carrier
  descriptions: {cost: price of the shipment in euros, weight: its weight in kg}
  simulation:
    n: [40, 60]
    predictors:
      weight: {range: [10, 200]}
      carrier: {levels: [rail, road]}
    coefficients: {(Intercept): [80, 100], weight: [0.25, 0.45], carrierroad: [-62, -48], weight:carrierroad: [0.7, 0.95]}
    error_sd: [5, 9]
    decimals: 2
    limits: [5, 500]
  conditions: [30 < crossing_point < 180]
  parts:
    - coefficients
    - name: group_slopes
      hints: ['The interaction''s coefficient is the difference between the two slopes.']
    - name: crossing_point
      points: 2
      hints: ['Write down both lines, set them equal, and solve for `weight`.']

test-for-parallel-lines:
  title: Are the lines parallel?
  family: linear-model
  difficulty: 3
  tags: [software]
  context: A clinic gives patients one of three drugs, at various doses.
  model: fall ~ dose * drug
  reduced_model: fall ~ dose + drug
  descriptions: {fall: fall in blood pressure in mmHg, dose: daily dose in mg}
  simulation:
    n: [54, 84]
    predictors:
      dose: {range: [5, 40]}
      drug: {levels: [A, B, C]}
    coefficients:
      (Intercept): [2, 5]
      dose: [0.3, 0.45]
      drugB: [-2, 3]
      drugC: [-2, 3]
      dose:drugB: {value: [0.2, 0.35], null_probability: 0.7}
      dose:drugC: {value: [-0.3, -0.2], null_probability: 0.7}
    error_sd: [2.5, 3.5]
    decimals: 1
  parts:
    - group_slopes
    - name: partial_f
      hints: ['The reduced model has parallel lines. Fit both models, and compare them in one test.']
    - partial_f_p_value
    - name: partial_f_conclusion
      hints: ['The added coefficients are the differences between the slopes.']
