over-or-underfit:
  title: Overfitting and underfitting
  family: bias-variance
  difficulty: 1
  parts:
    - name: roles
      hints: ['For each model, do its predictions centre on the truth, and do they agree with each other?']
    - diagnosis

bias-and-variance:
  title: Bias, variance and expected error
  family: bias-variance
  difficulty: 2
  parts:
    - bias
    - name: variance
      hints: ["Measure from the model's own mean prediction, not from the truth."]
    - noise
    - &expected_error
      name: expected_error
      hints: ['Add three terms, all in squared units.']

bias-variance-trade-off:
  title: The trade-off between bias and variance
  family: bias-variance
  difficulty: 3
  parts: [*expected_error, trade_off, facts]

derivatives-at-a-guess:
  title: Differentiate the squared errors at a guess
  family: derivation
  difficulty: 1
  parts:
    - trial_residuals
    - name: intercept_derivative
      hints: ['By the chain rule, each $e^2$ gives $2e$ times the derivative of $e$.']
    - slope_derivative

derive-the-line:
  title: Derive the least-squares line
  family: derivation
  difficulty: 2
  parts: [order, missing_step]

normal-equations:
  title: The normal equations and what they say
  family: derivation
  difficulty: 3
  derivations: [line, matrix, hat-matrix]
  parts: [missing_step, consequences]

minimise-a-parabola:
  title: Write the squared errors as a function
  family: custom
  difficulty: 2
  skills: [derivation]
  rows: 3
  text: 'A line through the origin, $\hat y = m x$, is to be fitted to the points in the table.'
  variables:
    - {name: steepness, range: [1.0, 3.0]}
    - {name: x, range: [1, 6], distinct: true, heading: $x$}
    - {name: y, mean: steepness * x, sd: 1.5, decimals: 0, heading: $y$}
    - {name: sum_xx, formula: sum(x^2)}
    - {name: sum_xy, formula: sum(x * y)}
    - {name: sum_yy, formula: sum(y^2)}
  conditions: [y > 0]
  parts:
    - name: loss
      label: Squared errors as a function
      prompt: 'Write the sum of the squared residuals, $S$, as a function of $m$. Any equal form will do.'
      expression: sum_yy - 2 * sum_xy * m + sum_xx * m^2
      symbols: [m]
      tolerance: 0
      hints: ['Each point gives a term $(y - m x)^2$.']
      solution: 'Add $(y - mx)^2$ over the points. Multiplied out, that is $\sum y^2 - 2m \sum xy + m^2 \sum x^2$:'
      mistakes:
        - formula: sum_yy + 2 * sum_xy * m + sum_xx * m^2
          label: Added the prediction
          feedback: A residual subtracts the prediction from $y$.
        - formula: (sum(y) - sum(x) * m)^2
          label: Squared the sum
          feedback: Square each residual first, and then add.
        - formula: sum_yy - sum_xx * m^2
          label: Squared the two terms apart
          feedback: $(y - mx)^2$ has a cross term. It is not $y^2 - m^2 x^2$.
    - name: best_slope
      label: Best slope
      prompt: Find the value of $m$ that makes $S$ smallest.
      formula: sum_xy / sum_xx
      hints: ['Set the derivative of $S$ to zero.']
      solution: >
        The derivative is $-2 \times {{sum_xy}} + 2 \times {{sum_xx}}\,m$, which is 0 where
        $m = {{sum_xy}} / {{sum_xx}} = {{best_slope}}$.
      mistakes:
        - formula: 2 * sum_xy / sum_xx
          label: Lost the factor of 2
          feedback: The derivative of $m^2$ is $2m$.

derive-other-estimates:
  title: Derive another least-squares estimate
  family: derivation
  difficulty: 2
  derivations: [mean, ridge, weighted]
  parts:
    - &order
      name: order
      hints: ['Start from a definition. Each line should follow from the one before by a single operation.']
    - &missing_step
      name: missing_step
      hints: ['Work the next line out yourself before you read the options. They differ in small ways.']

derive-properties:
  title: Prove a property of least squares
  family: derivation
  difficulty: 3
  derivations: [unbiased, slope-variance, sums-of-squares, r-squared]
  parts: [*order, *missing_step]

derive-from-probability:
  title: Derive from a probability model
  family: derivation
  difficulty: 3
  derivations: [unbiased, slope-variance, likelihood, logistic]
  parts: [*order, *missing_step]

derive-bias-variance:
  title: Split a squared error into its parts
  family: derivation
  difficulty: 3
  derivations: [bias-variance]
  parts: [order, cross_term]
