format: 1
title: One of each family
problems:
  - title: Differentiate the squared errors at a guess
    family: derivation
    difficulty: 1
    parts:
      - trial_residuals
      - name: intercept_derivative
        hints:
          - By the chain rule, each $e^2$ gives $2e$ times the derivative of $e$.
      - slope_derivative
  - title: Overfitting and underfitting
    family: bias-variance
    difficulty: 1
    parts:
      - name: roles
        hints:
          - For each model, do its predictions centre on the truth, and do they agree with each other?
      - diagnosis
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
  - title: The assumptions and their checks
    family: assumptions
    difficulty: 1
    parts: [meanings, checks]
  - title: Name the pattern in a residual plot
    family: residual-pattern
    difficulty: 1
    parts:
      - name: pattern
        hints:
          - Against the fitted values, look for a bend, a change in spread or a stray point.
          - In order of collection, look for long runs on one side of zero.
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
