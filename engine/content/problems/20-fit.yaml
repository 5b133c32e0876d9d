prediction-errors:
  title: Errors, MAE, MSE and RMSE
  family: error-metrics
  difficulty: 1
  parts:
    - residuals
    - &mae
      name: mae
      hints: ['Drop the sign of each error, and take the mean.']
    - &mse
      name: mse
      hints: ['Square each error, and take the mean.']
    - &rmse
      name: rmse
      hints: ['The root comes last, after the mean of the squared errors.']

rmse-against-mae:
  title: What RMSE says beside MAE
  family: error-metrics
  difficulty: 2
  n: [6, 7]
  parts: [*mae, *rmse, gap]

error-units:
  title: Units and properties of error measures
  family: error-metrics
  difficulty: 2
  parts: [*mse, units, properties]

errors-of-a-line:
  title: Measure the errors of your own line
  family: simple-regression
  difficulty: 3
  n: [5, 6]
  parts:
    - slope
    - intercept
    - sse
    - rmse
    - *mae
    - name: rse
      hints: ['Two coefficients were estimated, which leaves $n - 2$ degrees of freedom.']

r-squared-from-sums:
  title: R² from two sums of squares
  family: fit-summary
  difficulty: 1
  parts:
    - ssr
    - &r_squared
      name: r_squared
      hints: ['Find the share of the total variation that is left unexplained. $R^2$ is the rest.']

correlation-from-r-squared:
  title: The correlation from R²
  family: fit-summary
  difficulty: 1
  parts:
    - name: r
      hints: ['With one predictor, $R^2 = r^2$. A square has two roots, so look at the slope.']

anova-table:
  title: Complete an ANOVA table
  family: fit-summary
  difficulty: 2
  parts:
    - name: missing_cell
      hints:
        - Sums of squares add up down their column, and so do degrees of freedom.
        - A mean square is a sum of squares over its degrees of freedom, and $F$ is a ratio of mean squares.
    - *r_squared
    - rse

explained-variation:
  title: From the points to r and R²
  family: simple-regression
  difficulty: 3
  n: [5, 6]
  plot: true
  parts:
    - sst
    - name: sse
      hints: ['Fit the line first, and then square its residuals.']
    - *r_squared
    - r

slope-meaning:
  title: What the slope and intercept say
  family: interpretation
  difficulty: 1
  parts:
    - name: slope_meaning
      hints: ['Check what one unit of $x$ and one unit of $y$ are worth.']
    - name: intercept_meaning
      hints: ['Put $x = 0$ into the line. Do the data reach that far?']

read-a-fit:
  title: Read a fitted line
  family: interpretation
  difficulty: 2
  parts:
    - &change
      name: change
      hints: ['Convert the rise to the units of $x$, multiply by the slope, and convert the result.']
    - r_squared_meaning
    - extrapolation

limits-of-a-fit:
  title: Cause, range and other claims about a fit
  family: interpretation
  difficulty: 3
  parts:
    - name: causation
      hints: ['Could cases with high and low $x$ differ in some other way?']
    - extrapolation
    - {name: facts, points: 2}

explain-a-fit:
  title: Explain a fit in your own words
  family: interpretation
  difficulty: 2
  tags: [marked by staff]
  parts: [*change, {name: summary, points: 2}]
