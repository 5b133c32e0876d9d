read-box-plots:
  title: Compare groups in box plots
  family: custom
  difficulty: 1
  skills: [categorical-predictors]
  text: >
    {{who}} times 120 {{jobs}} at three branches, before fitting a model with the branch as its predictor.
  rows: [120, 120]
  variables:
    - {name: who, values: [A manager, An auditor, An analyst]}
    - {name: jobs, values: [repairs, deliveries, installations, inspections]}
    - {name: level, range: [45, 70]}
    - {name: highest, range: [1, 3]}
    - {name: widest, range: [1, 3]}
    - {name: branch, range: [1, 3], column: true, heading: Branch}
    - {name: tilt, values: [-3, 3]}
    - {name: noise, sd: 1, decimals: 2, column: true, hidden: true}
    - name: time
      formula: level + 19 * (branch = highest) + tilt * (branch - 2) + (3.5 + 6.5 * (branch = widest)) * noise
      decimals: 0
      heading: Time (minutes)
  # In each branch about half of the noise is below 0, and about half is within the normal quartiles.
  conditions:
    - sum(branch = 1) >= 30 and sum(branch = 2) >= 30 and sum(branch = 3) >= 30
    - sum((branch = widest) * (noise < -0.5)) > 0.26 * sum(branch = widest) + 1
    - sum((branch = widest) * (noise > 0.5)) > 0.26 * sum(branch = widest) + 1
    - abs(sum((branch = widest) * sign(noise))) < 0.25 * sum(branch = widest)
    - sum((branch = 1) * (abs(noise) > 1)) < 0.45 * sum(branch = 1)
    - sum((branch = 2) * (abs(noise) > 1)) < 0.45 * sum(branch = 2)
    - sum((branch = 3) * (abs(noise) > 1)) < 0.45 * sum(branch = 3)
  figures_only: true
  figures:
    - {kind: box, y: time, group: branch, group_labels: [East, North, West]}
  parts:
    - name: median
      label: Highest median
      prompt: Which branch has the highest median time?
      hints: ['The median is the line inside the box.']
      solution: The median is the line inside each box. The top of a whisker is one extreme value, and says little about the rest.
      shuffle: false
      options:
        - {text: East, correct_if: highest = 1}
        - {text: North, correct_if: highest = 2}
        - {text: West, correct_if: highest = 3}
    - name: spread
      label: Largest residuals
      prompt: The model predicts each branch's mean. In which branch will the residuals be most spread out?
      hints:
        - A residual is a time's distance from the mean of its own branch.
        - The height of a box is the range of the middle half of the times.
      solution: >
        The residuals vary as the times do within a branch, so they are most spread out where the box is tallest,
        however high it sits. A difference this large puts the assumption of constant variance in doubt.
      shuffle: false
      options:
        - {text: East, correct_if: widest = 1}
        - {text: North, correct_if: widest = 2}
        - {text: West, correct_if: widest = 3}

read-pairs-plot:
  title: Read a pairs plot
  family: custom
  difficulty: 2
  skills: [collinearity]
  text: >
    Before modelling the yield of 70 {{plots}}, an agronomist plots it and three measures of the soil against one another.
    Each panel has the variable of its row on the vertical axis, and that of its column on the horizontal.
  rows: [70, 70]
  variables:
    - {name: plots, values: [wheat fields, barley fields, maize fields, trial plots]}
    - {name: apart, range: [1, 3]}
    - {name: is_curved, values: [0, 1]}
    - {name: direction, values: [-1, 1]}
    - {name: shared, range: [-1.0, 1.0], step: 0.01, column: true, hidden: true}
    - {name: separate, range: [-1.0, 1.0], step: 0.01, column: true, hidden: true}
    - {name: nitrogen, mean: '40 + 15 * if(apart = 1, separate, shared)', sd: 1.8, heading: Nitrogen}
    - {name: moisture, mean: '25 + 9 * if(apart = 2, separate, shared)', sd: 1.1, heading: Moisture}
    - {name: clay, mean: '30 + 12 * if(apart = 3, separate, shared)', sd: 1.4, heading: Clay}
    - name: crop
      mean: '60 + if(is_curved, 10 - 32 * separate^2, 16 * direction * separate)'
      sd: 2.6
      heading: Yield
  steps:
    - {name: measured, formula: 'if(apart = 1, nitrogen, if(apart = 2, moisture, clay))'}
    - {name: u, formula: (measured - mean(measured)) / sd(measured)}
    - {name: v, formula: (crop - mean(crop)) / sd(crop)}
    - {name: bend, formula: u^2 - mean(u^2) - u * mean(u^3) / mean(u^2)}
    - {name: bend_share, formula: sum(bend * v)^2 / sum(bend^2) / sum(v^2)}
  conditions:
    - if(is_curved, bend_share > 0.65, bend_share < 0.02) = 1
    - abs(mean((shared - mean(shared)) * separate)) < 0.12 * sd(shared) * sd(separate)
    - abs(mean((shared - mean(shared)) * crop)) < 0.12 * sd(shared) * sd(crop)
    - is_curved = 0 or abs(mean((separate - mean(separate)) * crop)) < 0.25 * sd(separate) * sd(crop)
    - abs(mean(separate)) < 0.1 and sd(separate) > 0.53 and sd(shared) > 0.53
  figures_only: true
  figures:
    - {kind: pairs, columns: [crop, nitrogen, moisture, clay]}
  parts:
    - name: collinear
      label: Collinear predictors
      prompt: Which two predictors are so closely related that their effects would be hard to separate?
      hints: ['Leave out the row and the column of the yield. Among the other panels, look for a narrow band.']
      solution: >
        Collinearity is between predictors. Where two of them lie in a narrow band, the data hardly ever has one
        high and the other low, so both coefficients get large standard errors.
      options:
        - {text: Moisture and clay, correct_if: apart = 1}
        - {text: Nitrogen and clay, correct_if: apart = 2}
        - {text: Nitrogen and moisture, correct_if: apart = 3}
    - name: model
      label: Model to start from
      prompt: Which model of the yield would you start from?
      hints: ['Read along the row of the yield. Which panel shows a pattern, and is it straight?']
      solution: >
        In the row of the yield, one panel has a clear pattern. A straight band calls for a line. An arch calls for a
        squared term, although its correlation is near 0.
      shuffle: false
      options:
        - {text: A straight line in nitrogen, correct_if: apart = 1 and is_curved = 0}
        - {text: A quadratic in nitrogen, correct_if: apart = 1 and is_curved = 1}
        - {text: A straight line in moisture, correct_if: apart = 2 and is_curved = 0}
        - {text: A quadratic in moisture, correct_if: apart = 2 and is_curved = 1}
        - {text: A straight line in clay, correct_if: apart = 3 and is_curved = 0}
        - {text: A quadratic in clay, correct_if: apart = 3 and is_curved = 1}

four-diagnostic-plots:
  title: Read the four diagnostic plots
  family: residual-pattern
  difficulty: 2
  skills: [residual-plots]
  n: [80, 90]
  patterns: [none, curve, funnel, outlier]
  text: &four_plots >
    {{introduction}} A least-squares line is fitted, to predict {{y_name}} from {{x_name}}.
    These are its four standard diagnostic plots. A solid curve is a smooth through the points.
  figures_only: true
  figures: [{kind: diagnostics}]
  parts:
    - name: finding
      label: Main finding
      prompt: What is the main finding?
      hints:
        - A bend shows in the residuals against the fitted values, and a change of spread as a trend in the scale-location plot.
        - An outlier stands apart from the other points in all four plots.
      options:
        - text: No assumption is clearly in doubt
          correct_if: pattern_index = 0
          feedback: That fits only if the residuals form a level band of even width, with no point far from it.
        - text: The relationship is not a straight line
          correct_if: pattern_index = 1
          feedback: A wrong shape shows as a U or an arch in the residuals against the fitted values.
        - text: The error variance is not constant
          correct_if: pattern_index = 2
          feedback: Unequal variance shows as a funnel in the residuals, and as a steady rise or fall in the scale-location plot.
        - text: One observation is far from the rest
          correct_if: pattern_index = 4
          feedback: An outlier shows as a single standardised residual far beyond ±3, while the others follow the Q-Q line.

diagnostic-plot-purposes:
  title: What each diagnostic plot is for
  family: residual-pattern
  difficulty: 1
  skills: [residual-plots]
  n: [60, 60]
  patterns: [none]
  text: >
    {{introduction}} A least-squares line is fitted, and software draws its four diagnostic plots.
  figures_only: true
  figures:
    - {kind: diagnostics, name: residuals against fitted values, panels: [residuals]}
    - {kind: diagnostics, name: normal Q-Q, panels: [qq]}
    - {kind: diagnostics, name: scale-location, panels: [scale_location]}
    - {kind: diagnostics, name: residuals against leverage, panels: [leverage]}
  parts:
    - name: linearity
      label: Plot for linearity
      prompt: Which plot would show best that the line should have been a curve?
      hints: ['You need to see where the line is too high and where it is too low, from one end to the other.']
      options:
        - figure: residuals against fitted values
          correct: true
          feedback: A missing curve leaves residuals of one sign at both ends of the fitted values, and of the other between.
        - figure: normal Q-Q
          feedback: A Q-Q plot sorts the residuals by size. A bend there is about their distribution, not about the line.
        - figure: scale-location
          feedback: The scale-location plot drops the signs of the residuals. It is for checking constant variance.
        - figure: residuals against leverage
          feedback: Leverage is high at both ends of the line, so this plot folds them together. It is for finding influential points.

diagnostic-plots-normality:
  title: Normality in the four diagnostic plots
  family: residual-pattern
  difficulty: 3
  n: [80, 100]
  text: *four_plots
  figures_only: true
  figures: [{kind: diagnostics}]
  parts:
    - name: shape
      hints:
        - Only one of the four plots compares the residuals with a normal distribution.
        - In that plot, see whether each end lies above or below the dashed line.
