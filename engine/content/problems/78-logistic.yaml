log-odds-to-probability:
  title: From log odds to a probability
  family: logistic-regression
  difficulty: 1
  model: passed ~ hours
  event: a learner passes
  context: A driving school records how long each learner practised, and whether they passed the test at the first try.
  descriptions: {hours: hours of practice}
  simulation:
    n: [120, 180]
    predictors: {hours: {range: [10, 60]}}
    coefficients: {(Intercept): [-3.4, -2.6], hours: [0.07, 0.1]}
    outcomes: ['no', 'yes']
  show: output
  parts:
    - name: log_odds
      hints: ['The estimates give a straight line, as in any regression. Its height is the log odds.']
    - name: odds
      hints: ['Undo the natural logarithm.']
    - name: probability
      hints: ['Odds of 3 mean three passes for each failure, which is a probability of 3/4.']

read-an-odds-ratio:
  title: Read an odds ratio
  family: logistic-regression
  difficulty: 1
  dataset: election-1996
  model: vote ~ ideology + age
  event: a voter chooses Dole
  term: ideology
  show: output
  parts:
    - name: odds_ratio
      hints: ['The estimate is a change in log odds. What does adding to a logarithm do to the odds themselves?']
    - name: odds_change
      hints: ['An odds ratio of 1.5 is a rise of 50%.']
    - meaning

confusion-table-rates:
  title: Judge a classifier from its confusion table
  family: logistic-regression
  difficulty: 1
  model: defaulted ~ debt + missed
  event: a borrower defaults
  context: A lender models which of its borrowers default on a loan.
  descriptions: {debt: repayments as a percentage of income, missed: payments missed on earlier loans}
  simulation:
    n: [250, 400]
    predictors:
      debt: {range: [5, 60]}
      missed: {range: [0, 6], shape: skewed, correlated_with: debt, correlation: 0.3}
    coefficients: {(Intercept): [-4.6, -4], debt: [0.06, 0.08], missed: [0.5, 0.7]}
    outcomes: ['no', 'yes']
  show: output
  tables: [confusion]
  parts:
    - name: accuracy
      hints: ['Two of the four cells hold the right predictions.']
    - name: sensitivity
      hints: ['Use only the row of borrowers who did default.']
    - name: specificity
      hints: ['Use only the row of borrowers who did not default.']
    - threshold_effect

fit-a-logistic-model:
  title: Fit a logistic regression in R or Python
  family: logistic-regression
  difficulty: 2
  tags: [software, real data]
  dataset: travel
  model: by_car ~ income + party_size
  event: a party goes by car
  parts:
    - name: coefficients
      points: 2
      hints: ['The starter code fits this model. In R, `glm` needs `family = binomial`.']
    - name: odds_ratios
      hints: ['In R, `exp(coef(fit))`. In Python, `np.exp(fit.params)`.']
    - name: probability
      hints: ['In R, `predict` needs `type = "response"`. In statsmodels, `predict` already gives a probability.']
    - deviance

odds-ratio-for-a-larger-step:
  title: An odds ratio for more than one unit
  family: logistic-regression
  difficulty: 2
  tags: [real data]
  dataset: health-insurance
  model: any_visit ~ coinsurance + diseases
  event: a person sees a doctor
  term: coinsurance
  increase: 25
  show: output
  parts:
    - name: odds_ratio
      hints: ['Scale the coefficient first, and raise $e$ to it afterwards.']
    - name: odds_ratio_interval
      points: 2
      hints:
        - 'Build the interval for the coefficient, with the normal critical value.'
        - 'Scale both limits by 25, and then raise $e$ to each.'
    - name: verdict
      label: What the interval says
      prompt: What does this interval say about a higher share of the bill, at the same level of chronic disease?
      options:
        - text: It goes with lower odds of a visit, since the interval lies below 1.
          correct_if: coefficient + z_critical * standard_error < 0
        - text: The data do not settle the direction, since the interval holds 1.
          correct_if: coefficient + z_critical * standard_error >= 0
        - text: It goes with higher odds, since the interval lies above 0.
          feedback: An odds ratio is always above 0. No difference is a ratio of 1.
        - text: The data do not settle the direction of a change, since the interval lies above 0.
          feedback: Every interval for an odds ratio lies above 0. Compare it with 1.
      solution: An odds ratio of 1 means no difference, so check whether the interval holds 1.
  conditions: ['abs(abs(z_statistic) - 1.96) > 0.1', 'coefficient < 0']

wald-test:
  title: Test one coefficient of a logistic model
  family: logistic-regression
  difficulty: 2
  skills: [logistic-regression]
  model: renewed ~ visits + reminder
  event: a member renews
  context: A gym sends a reminder to a random half of the members whose contracts are about to end.
  descriptions: {visits: visits in the last month, reminder: whether one was sent}
  simulation:
    n: [200, 280]
    predictors:
      visits: {range: [0, 16]}
      reminder: {levels: [none, sent]}
    coefficients:
      (Intercept): [-1.9, -1.3]
      visits: [0.14, 0.2]
      remindersent: {value: [0.8, 1], null_probability: 0.45}
    outcomes: ['no', 'yes']
  term: remindersent
  show: output
  conditions: ['abs(p_value - 0.05) > 0.01']
  parts:
    - name: z_statistic
      hints: ['Count how many standard errors the estimate lies from 0.']
    - name: p_value
      hints: ['Use the normal distribution, and both of its tails.']
    - name: conclusion
      prompt: What do you conclude at the 5% level?
      options:
        - text: 'Reject a coefficient of 0: there is evidence that reminders change the odds.'
          correct_if: p_value < 0.05
        - text: 'Reject a coefficient of 0: an effect of reminders stays unproven.'
          feedback: Rejecting a coefficient of 0 is what it means to have evidence of an effect.
        - text: 'Do not reject a coefficient of 0: there is evidence that reminders change the odds.'
          feedback: If a coefficient of 0 is not rejected, the test gives too little evidence of an effect.
        - text: 'Do not reject a coefficient of 0: an effect of reminders stays unproven.'
          correct_if: p_value >= 0.05
      solution: Reject a coefficient of 0 only if the p-value is below 0.05. A larger one leaves the question open.

compare-deviances:
  title: Test a logistic model by its deviance
  family: logistic-regression
  difficulty: 2
  model: germinated ~ depth + soil
  event: a seed germinates
  context: A botanist sows single seeds in pots, and notes which of them germinate.
  descriptions: {depth: sowing depth (mm)}
  simulation:
    n: [90, 140]
    predictors:
      depth: {range: [5, 40]}
      soil: {levels: [clay, loam, sand]}
    coefficients: {(Intercept): [0.4, 0.9], depth: [-0.045, -0.015], soilloam: [0.2, 0.8], soilsand: [-0.3, 0.1]}
    outcomes: ['no', 'yes']
  show: output
  parts:
    - name: deviance_drop
      hints: ['Compare the deviance without the predictors and with them. A deviance is $-2$ times a log-likelihood.']
    - name: deviance_p_value
      hints: ['Use $\chi^2$, with one degree of freedom for each coefficient other than the intercept.']
    - name: pseudo_r_squared
      hints: ['Divide the fall in deviance by the null deviance.']

median-effective-dose:
  title: Find the dose that works for half
  family: logistic-regression
  difficulty: 3
  skills: [logistic-regression]
  model: killed ~ dose
  event: a weed is killed
  context: A trial sprays single weeds with different doses of a herbicide, and notes which are killed.
  descriptions: {dose: grams per hectare}
  simulation:
    n: [100, 160]
    predictors: {dose: {range: [20, 200]}}
    coefficients: {(Intercept): [-4.5, -3], dose: [0.03, 0.045]}
    outcomes: ['no', 'yes']
  show: output
  variables:
    - {name: percent, values: [75, 80, 90, 95]}
  steps:
    - {name: intercept, formula: 'coefficients[1]'}
    - {name: slope, formula: 'coefficients[2]'}
  parts:
    - name: half_dose
      label: Dose that kills half
      prompt: At what dose does the model predict that half of the weeds are killed?
      formula: -intercept / slope
      unit: g/ha
      hints: ['A probability of one half is odds of 1, and so log odds of 0.']
      mistakes:
        - formula: (0.5 - intercept) / slope
          label: Probability used as log odds
          feedback: You set the line equal to 0.5. The line gives log odds, which are 0 at a probability of one half.
    - name: high_dose
      label: Dose for a higher share
      prompt: At what dose does it predict that {{percent}}% are killed?
      formula: (ln(percent / (100 - percent)) - intercept) / slope
      unit: g/ha
      hints: ['Turn the probability into odds, then into log odds, and solve the line for the dose.']
      mistakes:
        - formula: (percent / (100 - percent) - intercept) / slope
          label: Odds used as log odds
          feedback: You set the line equal to the odds. Take their natural logarithm first.
        - formula: (percent / 100 - intercept) / slope
          label: Probability used as log odds
          feedback: You set the line equal to the probability. Turn it into log odds first.

classify-penguins:
  title: Build a confusion table
  family: logistic-regression
  difficulty: 3
  tags: [software, real data]
  dataset: penguins
  model: sex ~ body_mass + bill_depth
  event: a penguin is male
  parts:
    - name: confusion_table
      points: 2
      hints: ['In R, `table(d$sex, fitted(fit) > 0.5)`. In statsmodels, `fit.pred_table()`.']
    - name: sensitivity
      hints: ['Of the males, what share does the model call male?']
    - name: positive_predictive_value
      hints: ['Of the penguins that the model calls male, what share are male?']
