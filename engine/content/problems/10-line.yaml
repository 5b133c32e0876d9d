# Titles and hints are shown as written, so they name nothing that depends on a course's notation.

means-and-sums:
  title: Means and sums of squares
  family: simple-regression
  difficulty: 1
  n: 5
  parts:
    - mean_x
    - mean_y
    - &sxx
      name: sxx
      hints: ['Subtract $\bar x$ from each $x$, square each result, and add. Do not divide.']
    - &sxy
      name: sxy
      hints: ['In each row, multiply $x - \bar x$ by $y - \bar y$. Keep the signs when you add.']

deviation-table:
  title: Fill in the deviation table
  family: simple-regression
  difficulty: 1
  n: [4, 5]
  parts:
    - name: deviations
      points: 2
      hints: ['Find the two means first. As a check, each column of deviations adds up to 0.']
    - *sxx
    - *sxy

shortcut-sums:
  title: Sums of squares from raw totals
  family: simple-regression
  difficulty: 2
  show: sums
  n: [8, 10]
  parts:
    - name: sxx
      hints: ['$S_{xx} = \sum x^2 - (\sum x)^2 / n$']
    - name: sxy
      hints: ['$S_{xy} = \sum xy - (\sum x)(\sum y) / n$']
    - syy

line-step-by-step:
  title: Fit a line, step by step
  family: simple-regression
  difficulty: 1
  n: 5
  plot: true
  parts:
    - mean_x
    - mean_y
    - *sxx
    - *sxy
    - &slope
      name: slope
      hints:
        - The slope compares how $x$ and $y$ vary together with how $x$ varies alone.
        - It is $S_{xy} / S_{xx}$.
    - &intercept
      name: intercept
      hints:
        - The line passes through the point $(\bar x, \bar y)$.
        - Subtract the slope times $\bar x$ from $\bar y$.

fit-a-line:
  title: Fit a line and predict
  family: simple-regression
  difficulty: 2
  n: [5, 6]
  parts:
    - *slope
    - *intercept
    - &prediction
      name: prediction
      hints: ['Write the new value in the units of the table, and put it into your line.']

line-from-sums:
  title: Fit a line from the sums
  family: simple-regression
  difficulty: 2
  show: sums
  n: [8, 12]
  parts:
    - name: slope
      hints:
        - Solve the two normal equations, or find $S_{xy}$ and $S_{xx}$ from the sums.
        - $S_{xy} = \sum xy - (\sum x)(\sum y) / n$, and $S_{xx} = \sum x^2 - (\sum x)^2 / n$.
    - *intercept

fit-and-judge:
  title: Fit a line and judge it
  family: simple-regression
  difficulty: 3
  n: 6
  parts:
    - *slope
    - *intercept
    - name: sse
      hints: ['Find each fitted value and its residual. Then square the residuals, and add.']
    - name: r_squared
      hints: ['Set the squared errors of the line against those of always guessing $\bar y$.']
    - name: adj_r_squared
      hints: ['Multiply $1 - R^2$ by $(n - 1)/(n - k - 1)$, with $k = 1$, and subtract that from 1.']

predict-and-miss:
  title: A prediction and its residual
  family: interpretation
  difficulty: 1
  parts:
    - name: residual
      hints: ['First put this value of $x$ into the line, to find $\hat y$.']
    - residual_meaning
    - name: last_residual
      hints: ['What do the residuals of a least-squares line add up to?']

several-predictions:
  title: Predict from your own line
  family: simple-regression
  difficulty: 2
  n: 5
  plot: true
  parts: [*slope, *intercept, predictions, residual]

residual-table:
  title: Fill in the residual table
  family: simple-regression
  difficulty: 2
  n: [4, 5]
  parts:
    - *slope
    - *intercept
    - name: residual_table
      points: 2
      hints: ['A residual is observed minus fitted. As a check, the residuals add up to about 0.']
    - sse
