estimate-correlation:
  title: Estimate a correlation by eye
  family: correlation
  difficulty: 1
  plots: 1
  parts:
    - name: estimate
      hints: &direction_then_strength
        - Settle the sign first. Do the points rise or fall from left to right?
        - Then draw an oval round the points in your mind. The thinner it is, the nearer $r$ is to 1 or −1.

find-the-plot:
  title: Find the plot with a given correlation
  family: correlation
  difficulty: 1
  parts:
    - {name: pick_plot, hints: *direction_then_strength}

match-correlations:
  title: Match correlations to scatter plots
  family: correlation
  difficulty: 2
  parts:
    - name: match
      points: 2
      hints:
        - Sort the plots into those that rise, those that fall and any that does neither.
        - Among those that go the same way, put the widest scatter with the value nearest to 0.

strength-or-steepness:
  title: Strong is not steep
  family: correlation
  difficulty: 2
  same_axes: true
  parts:
    - name: strongest
      hints:
        - Changing the units of $y$ changes the steepness of a plot, and leaves $r$ as it was.
        - In each plot, compare the scatter about the trend with how far the trend rises or falls.

same-statistics:
  title: The same statistics, different data
  family: anscombe
  difficulty: 1
  parts:
    - name: suitable
      hints: ['Look for the plot whose points scatter about the line with no pattern left over.']
    - name: shapes
      points: 2
      hints: ['Cover the line, and describe the points alone.']

same-statistics-next-step:
  title: What to do after plotting the data
  family: anscombe
  difficulty: 2
  parts:
    - name: next_steps
      points: 2
      hints: ['For each plot, ask what the line misses, and whether one point or many are to blame.']

simpsons-paradox: &schools
  title: A trend overall, and within groups
  family: custom
  difficulty: 2
  skills: [correlation]
  text: >
    A survey of {{n}} pupils at three schools records the weekly hours that each spends on {{activity}},
    and their score in a {{subject}} test.
  rows: [54, 54]
  variables:
    - {name: activity, values: [sport, video games, a music club, part-time work, social media]}
    - {name: subject, values: [mathematics, reading, science, history]}
    - {name: n, formula: "54", decimals: 0}
    - {name: within, values: [-1, 1]}
    - {name: between, values: [-1, 1]}
    - {name: direction, values: [-1, 1]}
    - {name: school, range: [1, 3], column: true}
    - {name: offset, range: [-2.5, 2.5], column: true, hidden: true}
    - {name: hours, formula: 8 + 4 * direction * (school - 2) + offset, decimals: 1, heading: Hours a week}
    - name: score
      mean: 60 + 19 * between * direction * (school - 2) + 2.8 * within * offset
      sd: 2.8
      decimals: 0
      heading: Test score
  steps:
    - {name: overall_r, formula: 'mean((hours - mean(hours)) * (score - mean(score))) / sd(hours) / sd(score) * n / (n - 1)'}
    - {name: first, formula: school = 1}
    - {name: second, formula: school = 2}
    - {name: third, formula: school = 3}
    - name: hours_within
      formula: hours - first * sum(first * hours) / sum(first) - second * sum(second * hours) / sum(second) - third * sum(third * hours) / sum(third)
    - {name: slope_first, formula: sum(first * hours_within * score) / sum(first * hours_within^2)}
    - {name: slope_second, formula: sum(second * hours_within * score) / sum(second * hours_within^2)}
    - {name: slope_third, formula: sum(third * hours_within * score) / sum(third * hours_within^2)}
  conditions:
    - sum(first) >= 13 and sum(second) >= 13 and sum(third) >= 13
    - overall_r * between > 0.65
    - slope_first * within > 1.8 and slope_second * within > 1.8 and slope_third * within > 1.8
    - 0 <= score <= 100
  figures_only: true
  figures:
    - {kind: scatter, x: hours, y: score, group: school, group_labels: [Hillside, Lakeview, Parkway]}
  parts:
    - name: trends
      label: Trend overall and within schools
      prompt: How does the score change as the hours increase?
      hints:
        - For the overall trend, ignore the shapes and colours of the points.
        - For the trend within a school, cover the other two.
      solution: >
        Over all pupils, $r = {{overall_r:2}}$. Within the three schools, the slopes are {{slope_first:1}},
        {{slope_second:1}} and {{slope_third:1}} points an hour. Where the two directions differ, this is
        Simpson's paradox.
      options:
        - {text: 'It rises over all pupils, and rises within each school', correct_if: between > 0 and within > 0}
        - {text: 'It rises over all pupils, and falls within each school', correct_if: between > 0 and within < 0}
        - {text: 'It falls over all pupils, and rises within each school', correct_if: between < 0 and within > 0}
        - {text: 'It falls over all pupils, and falls within each school', correct_if: between < 0 and within < 0}

adjusting-for-a-group:
  <<: *schools
  title: What adding a grouping variable does to a slope
  difficulty: 3
  parts:
    - name: adjusted
      label: Effect of adding the school
      prompt: The score is regressed on the hours. The school is then added as a predictor. What happens to the coefficient of the hours?
      hints: ['With the school in the model, the coefficient compares pupils at the same school.']
      solution: >
        Alone, the hours take the sign of the overall trend, which comes mostly from differences between the schools.
        With the school held fixed, they take the sign of the trend within a school. Neither shows that the hours
        cause the difference in scores.
      options:
        - {text: It stays positive, correct_if: between > 0 and within > 0}
        - {text: It turns from positive to negative, correct_if: between > 0 and within < 0}
        - {text: It turns from negative to positive, correct_if: between < 0 and within > 0}
        - {text: It stays negative, correct_if: between < 0 and within < 0}

regression-to-the-mean:
  title: Regression to the mean
  family: custom
  difficulty: 2
  skills: [correlation]
  text: >
    Many {{people}} take a test twice, with no teaching in between. On both occasions the scores have a mean of
    {{average}} and a standard deviation of {{spread}}. The two scores are linearly related, with $r = {{r}}$.
  variables:
    - {name: people, values: [students, job applicants, trainee pilots, chess players, army recruits]}
    - {name: average, range: [50, 65]}
    - {name: spread, range: [8, 12]}
    - {name: r, values: [0.3, 0.35, 0.4, 0.6, 0.65, 0.7, 0.75]}
    - {name: z, values: [-2.5, -2, -1.5, 1.5, 2, 2.5]}
    - {name: first, formula: average + z * spread, decimals: 0}
    - {name: later, formula: average - sign(z) * 1.3 * spread, decimals: 0}
  parts:
    - name: second
      label: Predicted second score
      prompt: Some scored {{first}} the first time. Predict their mean score the second time.
      formula: average + r * (first - average)
      hints:
        - The slope is $r \, s_y / s_x$, and here the two standard deviations are equal.
        - The line passes through the two means.
      mistakes:
        - formula: first
          label: Expected the same score
          feedback: That would need $r = 1$. Part of an extreme score is luck, which does not repeat.
        - formula: r * first
          label: Shrank towards zero
          feedback: Scores regress towards the mean, not towards 0. Multiply the distance from the mean by $r$.
        - formula: average + r^2 * (first - average)
          label: Used r² for r
          feedback: The slope uses $r$, not $r^2$.
    - name: earlier
      label: Estimated first score
      prompt: Others scored {{later}} the second time. Estimate their mean score the first time.
      formula: average + r * (later - average)
      hints: ['The correlation is the same whichever score you call the predictor.']
      solution: |
        $${{average}} + {{r}} \times ({{later}} - {{average}}) = {{earlier}}$$

        A score is partly ability and partly luck. People chosen for an extreme score had, on average, luck in that
        direction, which they did not have on the other occasion. So scores regress to the mean backwards in time too.
        Nobody's ability has to change, and the spread of the scores stays the same.
      mistakes:
        - formula: average + (later - average) / r
          label: Inverted the line
          feedback: The line that predicts the second score cannot be run backwards. Regress the first score on the second.
        - formula: later
          label: Expected the same score
          feedback: That would need $r = 1$. Part of an extreme score is luck, which differs between the occasions.
