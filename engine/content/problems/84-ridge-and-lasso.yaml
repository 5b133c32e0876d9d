read-a-lasso-path:
  title: Read a lasso path
  family: ridge-lasso
  difficulty: 1
  parts:
    - name: kept_predictors
      hints: ['A predictor whose coefficient is 0 has left the model. A negative one has not.']
    - last_predictor

ridge-or-lasso:
  title: Tell ridge from the lasso
  family: ridge-lasso
  difficulty: 1
  parts:
    - name: path_method
      hints: ['Look at the right-hand end of each path.']
    - facts

ridge-by-hand:
  title: A ridge line by hand
  family: ridge-lasso
  difficulty: 2
  parts:
    - slope
    - name: ridge_slope
      hints: ['The penalty adds $\lambda$ to $S_{xx}$.']
    - name: ridge_intercept
      hints: ['The intercept has no penalty. Through which point does the line still pass?']

lasso-by-hand:
  title: A lasso slope by hand
  family: ridge-lasso
  difficulty: 3
  parts:
    - slope
    - name: lasso_slope
      hints:
        - Suppose that the slope keeps its sign, so that the absolute value can be differentiated.
        - Move $S_{xy}$ towards 0 by $\lambda / 2$, and divide by $S_{xx}$.
    - zero_penalty

soft-thresholding:
  title: Shrink a set of coefficients
  family: ridge-lasso
  difficulty: 2
  parts:
    - name: lasso_coefficients
      hints: ['Each slope moves towards 0 by $\lambda / 2$, but not past it.']
    - name: ridge_coefficients
      hints: ['Each slope is divided by $1 + \lambda$.']

ridge-path-formula:
  title: Write a ridge slope as a function of the penalty
  family: ridge-lasso
  difficulty: 3
  parts:
    - name: path
      label: Ridge slope as a function
      skill: regularisation
      prompt: >
        Ridge regression adds $\lambda$ times the square of the slope to the sum of the squared residuals. Write the
        slope that minimises this total, as a function of $\lambda$.
      expression: sxy / (sxx + lambda)
      symbols: [lambda]
      hints:
        - For a slope $m$, the squared residuals add up to $S_{yy} - 2 m S_{xy} + m^2 S_{xx}$.
        - Add the penalty, differentiate in $m$, and set the result to zero.
      solution: >
        For a slope $m$ the total is $S_{yy} - 2 m S_{xy} + m^2 S_{xx} + \lambda m^2$. Its derivative is 0 where
        $m = S_{xy} / (S_{xx} + \lambda)$, which is
      mistakes:
        - formula: sxy / (sxx - lambda)
          label: Subtracted the penalty
          feedback: This slope grows steeper as $\lambda$ rises from 0. A penalty makes it flatter.
        - formula: sxy / (sxx + 2 * lambda)
          label: Kept a factor of 2
          feedback: Every term of the derivative has a factor of 2, so it cancels.
        - formula: slope / (1 + lambda)
          label: Assumed a standardised predictor
          feedback: That holds only where $S_{xx} = 1$.
