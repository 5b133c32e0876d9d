write-the-line:
  title: Write the equation of the line
  family: simple-regression
  difficulty: 1
  n: 5
  plot: true
  parts:
    - name: slope
      hints: ['It is $S_{xy} / S_{xx}$.']
    - name: line
      label: Equation of the line
      skill: line
      prompt: 'Write the equation of the fitted line. $\hat y =$'
      expression: intercept + slope * x
      symbols: [x]
      hints: ['The line passes through $(\bar x, \bar y)$, which gives its intercept.']
      solution: >
        The line passes through the point of means, so its intercept is
        ${{mean_y}} - {{slope:()}} \times {{mean_x}} = {{intercept}}$. Then $\hat y$ is
      mistakes:
        - formula: slope + intercept * x
          label: Slope and intercept exchanged
          feedback: The slope is the number that multiplies $x$.
        - formula: slope * x
          label: Intercept left out
          feedback: This line passes through the origin. The least-squares line passes through $(\bar x, \bar y)$.
        - formula: mean_y + slope * mean_x + slope * x
          label: Added in the intercept
          feedback: For the intercept, subtract the slope times $\bar x$ from $\bar y$.
        - formula: mean_y + slope * x
          label: Mean taken for the intercept
          feedback: $\bar y$ is the height of the line at $\bar x$, not at 0.
