read-output:
  title: Read a table of software output
  family: multiple-regression
  difficulty: 1
  show: output
  parts:
    - name: prediction
      hints: ['Multiply each estimate by its value, and add the intercept.']
    - meaning

design-matrix:
  title: Set up the normal equations
  family: multiple-regression
  difficulty: 2
  n: [5, 6]
  parts:
    - name: shapes
      hints: ['$X$ has a row for each case, and starts with a column of ones.']
    - name: xtx
      hints: ['Each entry is a sum of products of two columns of $X$.']
    - xty

fit-by-matrices:
  title: Fit two predictors by matrices
  family: multiple-regression
  difficulty: 3
  n: [5, 6]
  parts:
    - xty
    - name: coefficients
      points: 2
      hints: ['Multiply each row of $(X^\top X)^{-1}$ into $X^\top y$.']
    - prediction

fit-in-software:
  title: Fit a data set in R or Python
  family: multiple-regression
  difficulty: 2
  tags: [software]
  n: [40, 60]
  k: 3
  parts:
    - name: coefficients
      points: 2
      hints: ['In R, `summary(lm(y ~ ., data))`. In statsmodels, `ols("y ~ x1 + x2 + x3", data).fit()`.']
    - r_squared
    - adj_r_squared
    - prediction

adjust-r-squared:
  title: Adjust R² for the size of a model
  family: fit-summary
  difficulty: 1
  decimals: 3
  parts:
    - &adjusted
      name: adj_r_squared
      hints: ['Multiply $1 - R^2$ by $(n - 1)/(n - k - 1)$, and subtract that from 1.']

adjusted-from-sums:
  title: R² and adjusted R² from sums of squares
  family: fit-summary
  difficulty: 2
  decimals: 3
  parts: [r_squared, *adjusted]

two-models:
  title: Choose between two models
  family: model-comparison
  difficulty: 1
  model_count: 2
  parts: [*adjusted, best_model]

compare-models:
  title: Choose between models
  family: model-comparison
  difficulty: 2
  model_count: [3, 4]
  parts: [*adjusted, best_model, reason]

compare-four-models:
  title: Weigh fit against size
  family: model-comparison
  difficulty: 3
  model_count: 4
  parts:
    - name: best_model
      hints: ['Work out adjusted $R^2$ for each model.']
    - facts

justify-a-model:
  title: Justify a choice of model
  family: model-comparison
  difficulty: 2
  tags: [marked by staff]
  parts: [*adjusted, best_model, justification]

correlation-matrix:
  title: Spot collinearity in a correlation matrix
  family: collinearity
  difficulty: 1
  decimals: 3
  parts:
    - name: collinear_pair
      hints: ['Collinearity is between predictors, and its sign does not matter.']
    - name: pair_vif
      hints: ['The VIF is $1/(1 - R^2)$, where $R^2$ is that of one predictor on the other.']

variance-inflation:
  title: Variance inflation and its effects
  family: collinearity
  difficulty: 2
  parts:
    - name: vif
      hints: ['Use the $R^2$ that says how well the other predictors explain this one.']
    - name: error_inflation
      hints: ['The VIF multiplies a variance.']
    - symptoms

unstable-coefficients:
  title: Unstable coefficients and their remedies
  family: collinearity
  difficulty: 2
  parts: [added_predictor, remedies]

change-of-units:
  title: What a change of units does
  family: collinearity
  difficulty: 2
  parts:
    - name: rescaled_slope
      hints: ['A slope is in units of $y$ per unit of $x$.']
    - {name: unit_effects, points: 2}

slope-is-not-strength:
  title: Which predictor is the strongest?
  family: collinearity
  difficulty: 3
  parts:
    - name: correlations
      hints: ['Multiply the slope by $s_x / s_y$, which cancels its units.']
    - strongest

stepwise-selection:
  title: One step of forward or backward selection
  family: collinearity
  difficulty: 2
  parts:
    - name: selection_step
      hints: ['A small $p$-value is evidence that a predictor is needed.']
