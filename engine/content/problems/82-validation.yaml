train-and-test:
  title: Training error and test error
  family: validation
  difficulty: 1
  parts:
    - name: training_mse
      hints: ['Predict each row of the training set from the line. Square the errors, and take their mean.']
    - name: test_mse
      hints: ['Use the same line. Nothing is refitted to the test set.']

k-fold-error:
  title: Combine the rounds of a cross-validation
  family: validation
  difficulty: 1
  parts:
    - name: training_size
      hints: ['Each round holds out one fold.']
    - name: cv_error
      hints: ['Which column comes from cases that the fit has not seen?']

choose-a-degree:
  title: Choose the degree of a polynomial
  family: validation
  difficulty: 2
  parts:
    - &best_setting
      name: best_setting
      hints: ['Which of the two errors says how a model does on cases that it has not seen?']
    - facts

leave-one-out:
  title: Leave-one-out error from a single fit
  family: validation
  difficulty: 3
  parts:
    - name: loo_errors
      points: 2
      hints: ['Without its own pull on the line, the error of a case is $e / (1 - h)$.']
    - loocv_mse

one-standard-error-rule:
  title: Choose a degree by the one-standard-error rule
  family: validation
  difficulty: 3
  parts:
    - *best_setting
    - &one_se_setting
      name: one_se_setting
      hints: ['Add its standard error to the lowest error. Then look for the stiffest model below that limit.']

choose-a-penalty:
  title: Choose a penalty by cross-validation
  family: validation
  difficulty: 2
  tuned: penalty
  parts: [*best_setting, *one_se_setting]
