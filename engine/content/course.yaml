# Fourteen weeks. Nothing here needs marking by staff, so the course runs by itself at any size.
# The exams have no problem that needs R or Python, so they can be sat on paper.

- title: "Week 1 practice: means, sums and the line"
  kind: practice
  problems:
    [means-and-sums, deviation-table, shortcut-sums, line-step-by-step, write-the-line, fit-a-line,
     line-from-sums]

- title: "Week 2 practice: predictions, residuals and error"
  kind: practice
  problems:
    [predict-and-miss, several-predictions, residual-table, prediction-errors, rmse-against-mae, error-units,
     errors-of-a-line]
- title: "Homework 1: fitting a line"
  kind: homework
  problems:
    [line-from-sums, write-the-line, several-predictions, residual-table, rmse-against-mae]

- title: "Week 3 practice: R² and correlation"
  kind: practice
  problems:
    [r-squared-from-sums, correlation-from-r-squared, explained-variation, anova-table, estimate-correlation,
     find-the-plot, match-correlations, strength-or-steepness, same-statistics]

- title: "Week 4 practice: what a fit means, and where it comes from"
  kind: practice
  problems:
    [slope-meaning, read-a-fit, limits-of-a-fit, regression-to-the-mean, simpsons-paradox,
     derivatives-at-a-guess, minimise-a-parabola, derive-the-line]
- title: "Homework 2: judging a fit"
  kind: homework
  problems:
    [explained-variation, anova-table, match-correlations, slope-meaning, read-a-fit, derive-the-line]

- title: "Week 5 practice: residual plots and assumptions"
  kind: practice
  problems:
    [residual-plot, name-the-fault, diagnose-residuals, residual-histogram, qq-plot, five-assumptions,
     broken-assumption, consequences-and-remedies, realistic-residuals]

- title: "Week 6 practice: tests and intervals"
  kind: practice
  problems:
    [state-the-hypotheses, two-sided-test, one-sided-test, errors-of-a-test, slope-test, test-a-claimed-slope,
     slope-interval, interval-from-output, mean-or-new-case, derive-properties]
- title: "Homework 3: diagnostics and inference"
  kind: homework
  problems:
    [diagnose-residuals, qq-plot, broken-assumption, slope-test, one-sided-test, slope-interval]

- title: "Week 7 practice: multiple regression"
  kind: practice
  problems:
    [read-output, read-t-and-p, complete-a-row-of-output, design-matrix, fit-by-matrices, normal-equations,
     fit-in-software, adjust-r-squared, recover-hidden-output]
- title: "Mock midterm exam"
  kind: exam
  time_limit: 90
  problems:
    [fit-and-judge, rmse-against-mae, anova-table, read-a-fit, find-the-plot, diagnose-residuals,
     residual-histogram, state-the-hypotheses, interval-from-output, read-output]

- title: "Week 8 practice: categorical predictors and interactions"
  kind: practice
  problems:
    [read-box-plots, group-means-from-output, change-the-reference, anova-as-regression, penguin-species,
     line-for-each-group, slope-at-a-given-value, where-lines-cross, penguin-bills-reversal]
- title: "Homework 4: several predictors"
  kind: homework
  problems:
    [fit-by-matrices, fit-in-software, predict-from-output-with-a-factor, change-the-reference,
     line-for-each-group, where-lines-cross]

- title: "Week 9 practice: logarithms and polynomials"
  kind: practice
  problems:
    [read-a-logged-response, read-a-logged-predictor, elasticity-of-food, find-the-turning-point,
     back-transform-an-interval, predict-a-strike]

- title: "Week 10 practice: comparing models"
  kind: practice
  problems:
    [two-models, compare-models, overall-f-from-anova, complete-an-anova-table, partial-f-from-output,
     test-a-factor, test-for-parallel-lines, choose-by-aic, aic-against-bic, stepwise-selection]
- title: "Homework 5: building a model"
  kind: homework
  problems:
    [read-a-logged-response, engel-elasticity, find-the-turning-point, compare-models,
     read-a-model-comparison, aic-against-bic]

- title: "Week 11 practice: collinearity and influence"
  kind: practice
  problems:
    [correlation-matrix, read-pairs-plot, variance-inflation, unstable-coefficients, change-of-units,
     classify-a-point, pick-leverage-and-residual, refit-without-a-point, four-diagnostic-plots,
     outlier-or-leverage, build-cooks-distance]

- title: "Week 12 practice: bias, variance and validation"
  kind: practice
  problems:
    [over-or-underfit, bias-and-variance, derive-bias-variance, train-and-test, k-fold-error, choose-a-degree,
     leave-one-out, one-standard-error-rule]
- title: "Homework 6: when to trust a model"
  kind: homework
  problems:
    [variance-inflation, slope-is-not-strength, influence-from-diagnostics, an-influential-state,
     bias-and-variance, leave-one-out, one-standard-error-rule]

- title: "Week 13 practice: ridge, lasso and gradient descent"
  kind: practice
  problems:
    [ridge-or-lasso, read-a-lasso-path, ridge-by-hand, lasso-by-hand, soft-thresholding, choose-a-penalty,
     read-loss-curves, gradient-at-the-start, one-gradient-step, learning-rate-limit]

- title: "Week 14 practice: logistic regression"
  kind: practice
  problems:
    [log-odds-to-probability, read-an-odds-ratio, odds-ratio-for-a-larger-step, wald-test, compare-deviances,
     confusion-table-rates, fit-a-logistic-model, derive-from-probability]
- title: "Homework 7: penalties and classification"
  kind: homework
  problems:
    [ridge-by-hand, soft-thresholding, one-gradient-step, read-an-odds-ratio, median-effective-dose,
     classify-penguins]
- title: "Mock final exam"
  kind: exam
  time_limit: 120
  problems:
    [line-from-sums, realistic-residuals, read-t-and-p, group-means-from-output, slope-at-a-given-value,
     read-a-logged-predictor, compare-models, variance-inflation, classify-a-point, choose-a-degree,
     lasso-by-hand, log-odds-to-probability]
