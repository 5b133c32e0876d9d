"""True and false statements about adjusted R²."""

from engine.families.model_comparison.questions import HIGHEST_R_SQUARED
from engine.parts.handlers.choices import Misconception, MultipleChoiceHandler
from engine.parts.handlers.choices.option_builders import build_fact_options

ADJUSTED_ABOVE = Misconception(
    "adjusted_above_r_squared",
    "Expects adjusted R² to exceed R²",
    "Adjusted $R^2$ is $R^2$ less a penalty, so it can never be the larger of the two.",
)


FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about adjusted R²",
    skill="adjusted-r-squared",
    prompt="Which of these are true of least-squares fits with an intercept?",
    size=5,
    claims=[
        *build_fact_options(
            "ceiling",
            "Adjusted $R^2$ cannot be above $R^2$, however good the model.",
            "An adjusted $R^2$ above $R^2$ is a sign of overfitting.",
            "The factor $(n-1)/(n-k-1)$ is above 1, so the adjustment can only lower the value.",
            ADJUSTED_ABOVE,
        ),
        *build_fact_options(
            "floor",
            "Adjusted $R^2$ can be negative.",
            "Adjusted $R^2$ lies between 0 and 1.",
            "With a small $R^2$ and many predictors, the penalty takes it below 0.",
        ),
        *build_fact_options(
            "noise",
            "Adding a column of random numbers as a predictor never lowers $R^2$.",
            "Adding a column of random numbers as a predictor usually lowers $R^2$.",
            "The fit could give the new predictor a coefficient of 0, so SSE cannot rise.",
            HIGHEST_R_SQUARED,
        ),
        *build_fact_options(
            "added",
            "Adding a predictor can raise $R^2$ and lower adjusted $R^2$.",
            "Adding a predictor moves $R^2$ and adjusted $R^2$ the same way.",
            "Adjusted $R^2$ falls when the gain in fit is too small to cover the larger penalty.",
        ),
        *build_fact_options(
            "useless",
            "A useless predictor raises adjusted $R^2$ about a third of the time.",
            "A useless predictor lowers adjusted $R^2$ in nearly all samples.",
            "The penalty cancels its gain only on average. Adjusted $R^2$ rises whenever its $|t|$ is "
            "above 1.",
        ),
        *build_fact_options(
            "sample_size",
            "For the same $R^2$ and $k$, a larger sample makes the adjustment smaller.",
            "For the same $R^2$ and $k$, a larger sample makes the adjustment larger.",
            "As $n$ grows, the factor $(n-1)/(n-k-1)$ comes closer to 1.",
        ),
        *build_fact_options(
            "response",
            "Adjusted $R^2$ cannot rank a model of $y$ against a model of $\\log y$.",
            "Adjusted $R^2$ is a fair way to rank a model of $y$ against one of $\\log y$.",
            "Each is a share of the variation in its own response, and those are different totals.",
        ),
        *build_fact_options(
            "assumptions",
            "The model with the highest adjusted $R^2$ may still break the assumptions.",
            "The highest adjusted $R^2$ shows which model meets the assumptions.",
            "It measures only how much variation is explained. Residual plots check the assumptions.",
        ),
        *build_fact_options(
            "same_size",
            "For models with equal $k$ on the same data, $R^2$ and adjusted $R^2$ agree on the best.",
            "For models with equal $k$ on the same data, $R^2$ and adjusted $R^2$ may disagree on the best.",
            "They all pay the same penalty factor, which keeps their order.",
        ),
    ],
)
