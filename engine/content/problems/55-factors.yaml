group-means-from-output:
  title: Group means from indicator coefficients
  family: linear-model
  difficulty: 1
  context: An agronomist sows four varieties of barley on plots chosen at random.
  model: harvest ~ variety
  descriptions: {harvest: grain in kg per plot}
  simulation:
    n: [32, 48]
    predictors:
      variety: {levels: [Alder, Birch, Cedar, Dune]}
    coefficients: {(Intercept): [48, 62], varietyBirch: [3, 9], varietyCedar: [-9, -3], varietyDune: [-6, 12]}
    error_sd: [3, 5]
    decimals: 1
  show: output
  parts:
    - name: group_means
      points: 2
      hints:
        - 'One variety has no row in the output. The intercept is its mean.'
        - 'Each other coefficient is a difference from that variety.'
    - name: indicator_meaning
      hints: ['Write down the prediction for each of the two varieties.']
    - name: expanded_coefficient_count
      hints: ['How many rows of the output does `variety` take, for its four levels?']

change-the-reference:
  title: Change the reference level
  family: linear-model
  difficulty: 2
  context: A firm reviews the pay in its three departments.
  model: salary ~ experience + department
  descriptions: {salary: yearly pay in thousands of euros, experience: years in work}
  simulation:
    n: [45, 75]
    predictors:
      experience: {range: [0, 30]}
      department: {levels: [design, marketing, support]}
    coefficients:
      (Intercept): [42, 50]
      experience: [0.9, 1.5]
      departmentmarketing: [2, 8]
      departmentsupport: [-12, -5]
    error_sd: [3.5, 5]
    decimals: 1
  show: output
  parts:
    - name: group_difference
      hints: ['Both levels are measured from the reference, whose own coefficient is 0.']
    - name: releveled_coefficients
      points: 2
      hints:
        - 'Find the intercept of each department''s line first. These do not change.'
        - 'Then measure the other two from the new reference.'

anova-as-regression:
  title: One-way ANOVA as a regression
  family: linear-model
  difficulty: 2
  tags: [software]
  context: A college assigns students at random to three formats of one course.
  model: score ~ format
  reduced_model: score ~ 1
  descriptions: {score: points in the final test}
  simulation:
    n: [36, 60]
    predictors:
      format: {levels: [blended, lecture, online]}
    coefficients:
      (Intercept): [62, 70]
      formatlecture: {value: [-10, -6], null_probability: 0.65}
      formatonline: {value: [-11, -7], null_probability: 0.65}
    error_sd: [7, 9]
    decimals: 0
    limits: [0, 100]
  parts:
    - coefficients
    - name: group_means
      hints: ['With one factor and nothing else, the fitted values are the means of the groups.']
    - name: partial_f
      prompt: 'Find the $F$ statistic for testing that all three formats have the same mean.'
      hints: ['The overall $F$ of the regression is the $F$ of the one-way ANOVA.']
    - name: partial_f_p_value
      prompt: 'Give its p-value. Below 0.001, you may type <0.001.'
      hints: ['It stands beside $F$ in the summary of the fit.']
    - name: partial_f_conclusion
      prompt: 'The reduced model gives all formats one mean. What does this $F$ test show at the 5% level?'

penguin-species:
  title: Compare species at the same flipper length
  family: linear-model
  difficulty: 2
  tags: [software]
  dataset: penguins
  sample: [70, 100]
  model: body_mass ~ flipper_length + species
  parts:
    - name: coefficients
      points: 2
      hints: ['R and statsmodels'' formulas both make the indicators for a column of words.']
    - name: group_difference
      prompt: 'At the same flipper length, find the predicted mass for the species {{level}} minus that for {{other_level}}.'
      hints: ['The lines are parallel, so the gap is the same at every flipper length.']
    - name: indicator_meaning
