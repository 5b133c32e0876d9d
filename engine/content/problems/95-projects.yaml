# Projects, in which students upload their own analysis.

analyse-and-report:
  title: Analyse your data and report on it
  family: simple-regression
  difficulty: 3
  tags: [software, marked by staff]
  n: [40, 60]
  parts:
    - slope
    - r_squared
    - name: analysis
      kind: file
      label: Script or notebook
      points: 4
      prompt: >-
        Download your data. Upload the script or notebook in which you plot them, fit the line and check the residuals.
      file_types: [script, notebook]
      max_files: 2
      solution: >-
        It reads the student's own data, draws a scatterplot, fits the line, with slope {{slope}}, and plots the
        residuals against the fitted values.
    - name: conclusion
      kind: text
      points: 4
      prompt: In three or four sentences, tell a reader who knows no statistics what you found, and how far to trust it.
      solution: >-
        A full answer gives the slope, {{slope}}, with its units and as an average; says how much of the variation
        the line accounts for; and names a limit, such as that association is not cause.
