read-loss-curves:
  title: Judge learning rates from their losses
  family: gradient-descent
  difficulty: 1
  parts:
    - name: runs
      hints: ['Steps that are too short make slow progress. What do steps that are too long do?']
    - facts

gradient-at-the-start:
  title: The loss and its gradient
  family: gradient-descent
  difficulty: 1
  parts:
    - residuals
    - loss
    - &intercept_gradient
      name: intercept_gradient
      hints: ['By the chain rule, each $e^2$ gives $2e$ times the derivative of $e$. Keep the factor before the sum.']
    - &slope_gradient
      name: slope_gradient
      hints: ['The derivative of a residual with respect to the slope is $-x$.']

one-gradient-step:
  title: Take one step of gradient descent
  family: gradient-descent
  difficulty: 2
  parts:
    - *intercept_gradient
    - *slope_gradient
    - name: new_intercept
      hints: ['Subtract the learning rate times the derivative.']
    - new_slope

learning-rate-limit:
  title: Find where gradient descent diverges
  family: gradient-descent
  difficulty: 3
  parts:
    - new_slope
    - name: behaviour
      hints: ['The best slope is $\sum xy / \sum x^2$. Where did the first step land?']
    - name: max_rate
      hints: ["Each step multiplies the distance to the best slope by $1 - \\alpha J''$."]
