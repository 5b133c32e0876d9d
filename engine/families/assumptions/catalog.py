"""The five assumptions and their wordings. Variants store indices into these tuples: append only."""

from typing import NamedTuple


class AssumptionDefinition(NamedTuple):
    title: str
    meanings: tuple[str, ...]
    checks: tuple[str, ...]
    symptoms: tuple[str, ...]
    consequences: tuple[str, ...]
    remedies: tuple[str, ...]
    harm: str  # explains `consequences`
    cure: str  # explains `remedies`


ASSUMPTIONS = {
    "linearity": AssumptionDefinition(
        "Linearity",
        meanings=(
            "The mean of y changes at a steady rate with each predictor",
            "The errors average zero at every value of the predictors",
        ),
        checks=(
            "Look for a bend in the residuals against the fitted values",
            "Test whether a squared term improves the fit",
        ),
        symptoms=(
            "The residuals are mostly negative at low and high {{x_name}}, and mostly positive in between.",
            "Plotted against the fitted values, the residuals form a U-shaped band of even thickness.",
            "Each extra step in {{x_name}} goes with a smaller change in {{y_name}} than the step before.",
        ),
        consequences=(
            "Predictions are too high in some ranges and too low in others",
            "The fitted mean is biased, however large the sample",
        ),
        remedies=("Add polynomial terms to the model", "Add the square of the predictor"),
        harm="A straight line cannot follow a bend, so it misses in the same direction over whole ranges "
        "of $x$. More data will not help.",
        cure="A term such as $x^2$ lets the fit bend with the data.",
    ),
    "independence": AssumptionDefinition(
        "Independent errors",
        meanings=(
            "One case's error says nothing about another's",
            "Errors are unrelated from one observation to the next",
        ),
        checks=(
            "Plot the residuals in the order of collection",
            "Work out the Durbin-Watson statistic of the residuals",
        ),
        symptoms=(
            "In the order of collection, the residuals come in long runs of the same sign.",
            "The Durbin-Watson statistic is {{durbin_watson}}, far below 2.",
            "Each residual has a correlation of {{lag_correlation}} with the one recorded just before it.",
        ),
        consequences=(
            "The sample holds less information than its size suggests",
            "Cases partly repeat each other, so standard errors are too small",
        ),
        remedies=("Model the dependence between errors", "Fit a model with autoregressive errors"),
        harm="Errors that move together partly repeat each other. The coefficients stay unbiased, but the "
        "usual standard errors count every case as new information and are typically too small.",
        cure="A model of how each error depends on the last gives honest standard errors.",
    ),
    "constant_variance": AssumptionDefinition(
        "Constant variance",
        meanings=(
            "The errors are equally spread at every fitted value",
            "The scatter about the line is the same size everywhere",
        ),
        checks=(
            "Look for a funnel in the residuals against the fitted values",
            "Run a Breusch-Pagan test on the residuals",
        ),
        symptoms=(
            "The residuals centre on zero throughout, but fan out as the fitted values grow.",
            "The residuals are about {{spread_ratio}} times as spread out at high {{x_name}} as at low.",
            "The residuals centre on zero throughout, in a band that narrows sharply from left to right.",
        ),
        consequences=(
            "Prediction intervals are too wide in places and too narrow in others",
            "Noisy cases get as much say as precise ones",
        ),
        remedies=(
            "Use weighted least squares",
            "Give the noisier cases less weight",
            "Use standard errors robust to a funnel",
        ),
        harm="Least squares uses one error variance for all cases. If the spread changes, the coefficients "
        "stay unbiased, but standard errors and intervals are wrong.",
        cure="Weighting each case by the inverse of its variance evens out the spread. Robust standard "
        "errors also serve: they keep the line, and correct its tests and intervals.",
    ),
    "normality": AssumptionDefinition(
        "Normal errors",
        meanings=(
            "The errors follow a symmetric, bell-shaped distribution",
            "The errors are neither skewed nor heavy-tailed",
        ),
        checks=("Draw a Q-Q plot of the residuals", "Look at the shape of a histogram of the residuals"),
        symptoms=(
            "A histogram of the residuals has a long tail to the right and a short one to the left.",
            "In a Q-Q plot of the residuals, the points curve upwards, away from the reference line.",
            "At every fitted value, most residuals are slightly negative and a few are large and positive.",
        ),
        consequences=(
            "Tests on the coefficients are inexact, mainly in small samples",
            "Prediction intervals miss more often on one side than the other",
        ),
        remedies=("Take the log of y to pull in a long tail", "Use log y as the response"),
        harm="The $t$ and $F$ distributions are exact only for normal errors. Large samples rescue tests "
        "on the coefficients, but not intervals for single cases.",
        cure=r"For a positive response with a long right tail, $\log y$ often has errors closer to normal.",
    ),
    "no_collinearity": AssumptionDefinition(
        "No strong collinearity",
        meanings=(
            "No predictor is close to a linear combination of the others",
            "Each predictor brings information of its own",
        ),
        checks=(
            "Work out the variance inflation factor of each predictor",
            "Look at the correlations between the predictors",
        ),
        symptoms=(
            "The variance inflation factor of {{x_name}} is {{inflation}}.",
            "The overall $F$ test is highly significant, yet no single slope is.",
            "When {{twin_name}} is left out, the slope of {{x_name}} changes sign, yet $R^2$ hardly moves.",
        ),
        consequences=(
            "Single coefficients swing widely, though predictions hold up",
            "The effects of the predictors cannot be told apart",
        ),
        remedies=("Use ridge or lasso regression", "Penalise the size of the coefficients"),
        harm="Only exact collinearity breaks the model, by leaving it without a unique fit. Near "
        "collinearity leaves the coefficients unbiased and their tests valid, but inflates their variances.",
        cure="Ridge and lasso accept a little bias to steady the coefficients.",
    ),
}
