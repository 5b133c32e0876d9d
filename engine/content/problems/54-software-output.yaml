complete-a-row-of-output:
  title: Complete a row of software output
  family: linear-model
  difficulty: 1
  tags: [real data]
  dataset: state-crime
  model: violent ~ poverty + graduates + urban
  show: output
  parts:
    - name: t_statistic
      hints: ['The first two numbers of the row are all that you need.']
    - name: p_value
      hints: ['Use the $t$ distribution with the residual degrees of freedom, and both of its tails.']
    - name: coefficient_interval
      hints: ['Go $t^*$ standard errors each way from the estimate.']

recover-hidden-output:
  title: Recover what the output leaves out
  family: linear-model
  difficulty: 2
  tags: [real data]
  dataset: stack-loss
  model: stack_loss ~ air_flow + temperature
  show: output
  parts:
    - name: standard_error
      hints: ['$t$ is the estimate divided by its standard error.']
    - name: df
      hints: ['Count the rows, and then the coefficients.']
    - name: sse
      hints: ['The residual standard error is the root of this sum over its degrees of freedom.']
    - name: adj_r_squared
      hints: ['Start from $R^2$, the number of rows and the number of predictors.']

complete-an-anova-table:
  title: Complete a sequential ANOVA table
  family: linear-model
  difficulty: 2
  tags: [real data]
  dataset: penguins
  model: bill_length ~ species + sex
  show: output
  tables: [anova]
  blank: [anova_mean_squares]
  parts:
    - name: anova_df
      hints: ['A factor has one coefficient fewer than it has levels. There are three species.']
    - name: mse_error
      hints: ['A mean square is a sum of squares divided by its degrees of freedom.']
    - name: anova_f
      hints: ['Every $F$ has the same denominator.']

summary-from-anova:
  title: Rebuild the summary from an ANOVA table
  family: linear-model
  difficulty: 3
  tags: [real data]
  dataset: travel
  model: car_cost ~ car_time + party_size + income
  show: output
  tables: [anova]
  parts:
    - name: rse
      hints: ['Look at the last row.']
    - name: r_squared
      hints: ['The sums of squares of all the rows add up to the total.']
    - name: f_statistic
      hints: ['Pool the terms: add their sums of squares, and add their degrees of freedom.']

read-a-model-comparison:
  title: Finish a comparison of two models
  family: linear-model
  difficulty: 2
  tags: [real data]
  dataset: penguins
  model: flipper_length ~ body_mass * species
  reduced_model: flipper_length ~ body_mass + species
  show: output
  tables: [comparison]
  parts:
    - name: extra_sum
      hints: ['Compare the two residual sums of squares.']
    - name: partial_f
      hints: ['The denominator is the residual mean square of the larger model.']
    - name: partial_f_p_value
      hints: ['The numerator has one degree of freedom for each added coefficient.']

predict-from-output-with-a-factor:
  title: Predict from output with a factor
  family: linear-model
  difficulty: 1
  tags: [real data]
  dataset: penguins
  model: body_mass ~ flipper_length + sex
  show: output
  parts:
    - name: prediction
      hints: ['The reference level has no row of its own: its indicator terms are all 0.']
    - name: f_statistic
      hints: ['$F$ follows from $R^2$ and the two degrees of freedom.']
