"""True and false statements about least-squares lines."""

from engine.families.interpretation.questions import FIT_OVERINTERPRETED, RESIDUAL_SIGN
from engine.parts.handlers.choices import Misconception, MultipleChoiceHandler
from engine.parts.handlers.choices.option_builders import build_fact_options

FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about a fitted line",
    skill="interpretation",
    prompt="Which of these are true of least-squares lines with an intercept?",
    size=5,
    claims=[
        *build_fact_options(
            "residual_sum",
            "The residuals add up to zero, however poor the fit may be.",
            "The residuals add up to zero only when the fit is good.",
            "The intercept is chosen so that they cancel, so their sum says nothing about the fit.",
        ),
        *build_fact_options(
            "means",
            "The line passes through the point of the two means.",
            "The line has as many points above it as below it.",
            r"$b_0 = \bar y - b_1 \bar x$ puts $(\bar x, \bar y)$ on the line. The counts on each side may "
            "differ.",
        ),
        *build_fact_options(
            "r_squared",
            "With one predictor, $R^2$ is the square of the correlation $r$.",
            "With one predictor, $R^2$ is negative when the line slopes down.",
            "$R^2 = r^2$. The sign of the slope shows in $r$ and is lost in the square.",
        ),
        *build_fact_options(
            "negative_residual",
            "A negative residual is an overprediction.",
            "A negative residual is an underprediction.",
            r"$e = y - \hat y$ is negative when the prediction is the larger.",
            RESIDUAL_SIGN,
        ),
        *build_fact_options(
            "sums",
            "$S_{xy}$ must be divided by $n - 1$ to give the sample covariance.",
            "$S_{xy}$ is the sample covariance, and $S_{xx}$ the sample variance of $x$.",
            "Both are undivided sums. The divisor would cancel in the slope, so it is left out.",
            Misconception(
                "sums_as_covariance",
                "Took Sxy for the covariance",
                "A sum of squares or products grows with $n$. A variance or covariance does not.",
            ),
        ),
        *build_fact_options(
            "rmse",
            "RMSE changes when $y$ is recorded in other units.",
            "RMSE can rank fits to data sets in different units.",
            "RMSE carries the units of $y$, so it compares only fits to the same response.",
            Misconception(
                "rmse_as_unit_free", "Took RMSE to be free of units", "Work out which units RMSE is in."
            ),
        ),
        *build_fact_options(
            "significance",
            "A fit can have $R^2 = 0.6$ and a slope that is not significant.",
            "A fit with $R^2 = 0.6$ or more has a slope that is significant.",
            "Significance depends on $n$ too. With five points, $R^2 = 0.6$ gives $p = 0.12$.",
            FIT_OVERINTERPRETED,
        ),
        *build_fact_options(
            "curve",
            "$R^2$ can be near 0 although $y$ depends strongly on $x$.",
            "An $R^2$ near 0 shows that $y$ does not depend on $x$.",
            "$R^2$ measures the straight-line part only. A symmetric U shape has $R^2 = 0$.",
        ),
        *build_fact_options(
            "distance",
            "The line minimises the sum of squared vertical distances.",
            "The line minimises the sum of squared perpendicular distances.",
            "Errors are measured in $y$ alone, which is why exchanging $x$ and $y$ gives another line.",
        ),
    ],
)
