format: 1
title: One of each family
problems:
  - title: Means and sums of squares
    family: simple-regression
    difficulty: 1
    n: 5
    parts:
      - mean_x
      - mean_y
      - name: sxx
        hints:
          - Subtract $\bar x$ from each $x$, square each result, and add. Do not divide.
      - name: sxy
        hints:
          - In each row, multiply $x - \bar x$ by $y - \bar y$. Keep the signs when you add.
  - title: Judge learning rates from their losses
    family: gradient-descent
    difficulty: 1
    parts:
      - name: runs
        hints:
          - Steps that are too short make slow progress. What do steps that are too long do?
      - facts
  - title: Read a lasso path
    family: ridge-lasso
    difficulty: 1
    parts:
      - name: kept_predictors
        hints:
          - A predictor whose coefficient is 0 has left the model. A negative one has not.
      - last_predictor
  - title: Training error and test error
    family: validation
    difficulty: 1
    parts:
      - name: training_mse
        hints:
          - Predict each row of the training set from the line. Square the errors, and take their mean.
      - name: test_mse
        hints:
          - Use the same line. Nothing is refitted to the test set.
  - title: Differentiate the squared errors at a guess
    family: derivation
    difficulty: 1
    parts:
      - trial_residuals
      - name: intercept_derivative
        hints:
          - By the chain rule, each $e^2$ gives $2e$ times the derivative of $e$.
      - slope_derivative
  - title: A trend overall, and within groups
    family: custom
    difficulty: 2
    skills: [correlation]
    text: |
      A survey of {{n}} pupils at three schools records the weekly hours that each spends on {{activity}}, and their score in a {{subject}} test.
    rows: [54, 54]
    variables:
      - name: activity
        values:
          - sport
          - video games
          - a music club
          - part-time work
          - social media
      - name: subject
        values: [mathematics, reading, science, history]
      - name: n
        formula: '54'
        decimals: 0
      - name: within
        values: [-1, 1]
      - name: between
        values: [-1, 1]
      - name: direction
        values: [-1, 1]
      - name: school
        range: [1, 3]
        column: true
      - name: offset
        range: [-2.5, 2.5]
        column: true
        hidden: true
      - name: hours
        formula: 8 + 4 * direction * (school - 2) + offset
        decimals: 1
        heading: Hours a week
      - name: score
        mean: 60 + 19 * between * direction * (school - 2) + 2.8 * within * offset
        sd: 2.8
        decimals: 0
        heading: Test score
    steps:
      - name: overall_r
        formula: mean((hours - mean(hours)) * (score - mean(score))) / sd(hours) / sd(score) * n / (n - 1)
      - name: first
        formula: school = 1
      - name: second
        formula: school = 2
      - name: third
        formula: school = 3
      - name: hours_within
        formula: hours - first * sum(first * hours) / sum(first) - second * sum(second * hours) / sum(second) - third * sum(third * hours) / sum(third)
      - name: slope_first
        formula: sum(first * hours_within * score) / sum(first * hours_within^2)
      - name: slope_second
        formula: sum(second * hours_within * score) / sum(second * hours_within^2)
      - name: slope_third
        formula: sum(third * hours_within * score) / sum(third * hours_within^2)
    conditions:
      - sum(first) >= 13 and sum(second) >= 13 and sum(third) >= 13
      - overall_r * between > 0.65
      - slope_first * within > 1.8 and slope_second * within > 1.8 and slope_third * within > 1.8
      - 0 <= score <= 100
    figures_only: true
    figures:
      - kind: scatter
        x: hours
        y: score
        group: school
        group_labels: [Hillside, Lakeview, Parkway]
    parts:
      - name: trends
        label: Trend overall and within schools
        prompt: How does the score change as the hours increase?
        hints:
          - For the overall trend, ignore the shapes and colours of the points.
          - For the trend within a school, cover the other two.
        solution: |
          Over all pupils, $r = {{overall_r:2}}$. Within the three schools, the slopes are {{slope_first:1}}, {{slope_second:1}} and {{slope_third:1}} points an hour. Where the two directions differ, this is Simpson's paradox.
        options:
          - text: It rises over all pupils, and rises within each school
            correct_if: between > 0 and within > 0
          - text: It rises over all pupils, and falls within each school
            correct_if: between > 0 and within < 0
          - text: It falls over all pupils, and rises within each school
            correct_if: between < 0 and within > 0
          - text: It falls over all pupils, and falls within each school
            correct_if: between < 0 and within < 0
  - title: Overfitting and underfitting
    family: bias-variance
    difficulty: 1
    parts:
      - name: roles
        hints:
          - For each model, do its predictions centre on the truth, and do they agree with each other?
      - diagnosis
  - title: From log odds to a probability
    family: logistic-regression
    difficulty: 1
    model: passed ~ hours
    event: a learner passes
    context: A driving school records how long each learner practised, and whether they passed the test at the first try.
    descriptions:
      hours: hours of practice
    simulation:
      n: [120, 180]
      predictors:
        hours:
          range: [10, 60]
      coefficients:
        (Intercept): [-3.4, -2.6]
        hours: [0.07, 0.1]
      outcomes: ['no', 'yes']
    show: output
    parts:
      - name: log_odds
        hints:
          - The estimates give a straight line, as in any regression. Its height is the log odds.
      - name: odds
        hints:
          - Undo the natural logarithm.
      - name: probability
        hints:
          - Odds of 3 mean three passes for each failure, which is a probability of 3/4.
  - title: An interval for a coefficient, from output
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
        area:
          range: [30, 120]
        floor:
          range: [0, 9]
        distance:
          range: [0.5, 12]
          decimals: 1
      coefficients:
        (Intercept): [320, 420]
        area: [7, 10]
        floor:
          value: [12, 25]
          null_probability: 0.3
        distance:
          value: [-25, -12]
          null_probability: 0.25
      error_sd: [70, 100]
      decimals: 0
      limits: [150, 3000]
    show: output
    parts:
      - name: coefficient_interval
        points: 2
        hints:
          - The interval is the estimate plus or minus $t^*$ standard errors.
          - 'Take $t^*$ with the residual degrees of freedom: `qt(0.975, df)` in R, or `t.ppf(0.975, df)` in SciPy.'
      - name: interval_conclusion
        hints:
          - Does your interval hold 0?
  - title: Outlier, leverage point or influential?
    family: influence
    difficulty: 1
    parts:
      - name: point_type
        hints:
          - Is the $x$ of P far from those of the other points? That is leverage.
          - Extend the trend of the other points as far as P. Does P lie near it?
  - title: Spot collinearity in a correlation matrix
    family: collinearity
    difficulty: 1
    decimals: 3
    parts:
      - name: collinear_pair
        hints:
          - Collinearity is between predictors, and its sign does not matter.
      - name: pair_vif
        hints:
          - The VIF is $1/(1 - R^2)$, where $R^2$ is that of one predictor on the other.
  - title: Choose between two models
    family: model-comparison
    difficulty: 1
    model_count: 2
    parts:
      - name: adj_r_squared
        hints:
          - Multiply $1 - R^2$ by $(n - 1)/(n - k - 1)$, and subtract that from 1.
      - best_model
  - title: R² from two sums of squares
    family: fit-summary
    difficulty: 1
    parts:
      - ssr
      - name: r_squared
        hints:
          - Find the share of the total variation that is left unexplained. $R^2$ is the rest.
  - title: Which predictors are significant?
    family: multiple-regression
    difficulty: 1
    show: output
    k: 3
    parts:
      - name: t_statistic
        hints:
          - $t$ counts how many standard errors the estimate lies from 0.
      - significant
  - title: State the hypotheses for a slope
    family: hypothesis-test
    difficulty: 1
    decimals: 2
    parts:
      - name: slope_hypotheses
        hints:
          - The claim is the alternative hypothesis. Does it name a direction?
      - name: slope_t
        hints:
          - Count the standard errors from the slope of the null hypothesis to the estimate.
  - title: Name the pattern in a residual plot
    family: residual-pattern
    difficulty: 1
    parts:
      - name: pattern
        hints:
          - Against the fitted values, look for a bend, a change in spread or a stray point.
          - In order of collection, look for long runs on one side of zero.
  - title: The assumptions and their checks
    family: assumptions
    difficulty: 1
    parts: [meanings, checks]
  - title: The same statistics, different data
    family: anscombe
    difficulty: 1
    parts:
      - name: suitable
        hints:
          - Look for the plot whose points scatter about the line with no pattern left over.
      - name: shapes
        points: 2
        hints:
          - Cover the line, and describe the points alone.
  - title: Estimate a correlation by eye
    family: correlation
    difficulty: 1
    plots: 1
    parts:
      - name: estimate
        hints:
          - Settle the sign first. Do the points rise or fall from left to right?
          - Then draw an oval round the points in your mind. The thinner it is, the nearer $r$ is to 1 or −1.
  - title: A prediction and its residual
    family: interpretation
    difficulty: 1
    parts:
      - name: residual
        hints:
          - First put this value of $x$ into the line, to find $\hat y$.
      - residual_meaning
      - name: last_residual
        hints:
          - What do the residuals of a least-squares line add up to?
  - title: Errors, MAE, MSE and RMSE
    family: error-metrics
    difficulty: 1
    parts:
      - residuals
      - name: mae
        hints:
          - Drop the sign of each error, and take the mean.
      - name: mse
        hints:
          - Square each error, and take the mean.
      - name: rmse
        hints:
          - The root comes last, after the mean of the squared errors.
