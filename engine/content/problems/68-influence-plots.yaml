classify-a-point:
  title: Outlier, leverage point or influential?
  family: influence
  difficulty: 1
  parts:
    - name: point_type
      hints:
        - Is the $x$ of P far from those of the other points? That is leverage.
        - Extend the trend of the other points as far as P. Does P lie near it?

refit-without-a-point:
  title: What changes without the point?
  family: influence
  difficulty: 2
  parts:
    - name: refit
      hints:
        - Cover P, and picture the line through the rest.
        - If the slope stays, ask whether P added to the scatter about the line, or to the spread along it.

refit-in-software:
  title: Refit without an influential point
  family: influence
  difficulty: 2
  tags: [software]
  parts:
    - slope_with
    - name: slope_without
      hints: ['Delete the whole row, not only its $y$.']
    - name: change
      label: Change in the slope
      prompt: By what percentage does the slope change when P is left out? Take the first slope as the base, and give a fall in size as negative.
      formula: 100 * (slope_without / slope_with - 1)
      unit: '%'
      skill: influence
      hints: ['Divide the change by the slope that you started from.']
      mistakes:
        - formula: 100 * (slope_with / slope_without - 1)
          label: Took the second slope as the base
          feedback: That is the change when P is put back. Divide by the slope from all the points.

pick-leverage-and-residual:
  title: Pick the leverage point and the largest residual
  family: influence
  difficulty: 1
  parts:
    - name: highest_leverage
      hints: ['Leverage depends on $x$ alone. Find the middle of the $x$ values first.']
    - name: largest_residual
      hints: ['Measure from each point straight up or down to the line.']

pick-influential-point:
  title: Pick the most influential point
  family: influence
  difficulty: 3
  parts:
    - name: most_influential
      hints:
        - Cover each unusual point in turn, and ask how far the line would move.
        - A point needs both leverage and a sizeable residual to move the line.

influence-from-diagnostics:
  title: Find the influential point in a diagnostic plot
  family: influence
  difficulty: 2
  skills: [influence]
  text: >
    {{introduction}} A least-squares line is fitted, to predict {{y_name}} from {{x_name}}.
    The plot shows each point's standardised residual against its leverage.
  steps:
    - {name: dx, formula: x - mean(x)}
    - {name: hat, formula: 1 / n + dx^2 / sum(dx^2)}
    - {name: e, formula: y - mean(y) - dx * sum(dx * y) / sum(dx^2)}
    - {name: standardised, formula: e / sqrt(sum(e^2) / (n - 2) * (1 - hat))}
  parts:
    - name: highest_cook
      label: Largest Cook's distance
      prompt: Pick the point with the largest Cook's distance.
      x: hat
      y: standardised
      x_label: Leverage
      y_label: Standardised residual
      line: false
      pick: formula
      formula: standardised^2 / 2 * hat / (1 - hat)
      lead: 1.5
      hints: ["Cook's distance grows with both the leverage and the size of the residual."]
      solution: >
        With two coefficients, Cook's distance is $D = \frac{r^2}{2} \cdot \frac{h}{1 - h}$, for a standardised
        residual $r$ and a leverage $h$. It is small if either of them is, so look towards the two right-hand corners.
