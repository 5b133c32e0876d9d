"""The partial derivatives of SSE, evaluated at trial coefficients."""

from engine.families.shared import mistakes
from engine.families.shared.residuals import REVERSED
from engine.quantities import Mistake, Quantity, total

_SIGN = "The bracket holds $-b_0 - b_1 x$, so the chain rule brings a minus sign."
_FACTOR = "Differentiating a square brings down a factor of 2."

NUMBERS = (
    Quantity(
        "trial_residuals",
        lambda x, y, trial_intercept, trial_slope: y - trial_intercept - trial_slope * x,
        label="Residuals of the guess",
        skill="prediction",
        prompt="Find each residual, $e = y - b_0 - b_1 x$, at the first guess.",
        working="Take ${{trial_intercept}} + {{trial_slope}}x$ from each $y$. That leaves "
        "{{trial_residuals}}.",
        columns=("$e$",),
        exact=True,
        mistakes=(
            mistakes.RESIDUAL_REVERSED.bind_formula(
                lambda x, y, trial_intercept, trial_slope: trial_intercept + trial_slope * x - y,
                REVERSED,
            ),
        ),
    ),
    Quantity("residual_total", lambda trial_residuals: total(trial_residuals), exact=True),
    Quantity("weighted_total", lambda x, trial_residuals: total(x * trial_residuals), exact=True),
    Quantity(
        "intercept_derivative",
        lambda residual_total: -2 * residual_total,
        label="Derivative in the intercept",
        skill="derivation",
        prompt=r"Find $\partial\,\text{SSE} / \partial b_0$ at the first guess.",
        working=r"The residuals are {{trial_residuals}}, so $$\frac{\partial\,\text{SSE}}{\partial b_0} = "
        r"-2\sum e = -2 \times {{residual_total:()}} = {{intercept_derivative}}$$ At the least-squares line "
        "this is 0, which is why its residuals sum to zero.",
        exact=True,
        mistakes=(
            mistakes.DERIVATIVE_SIGN.bind_formula(
                lambda residual_total: 2 * residual_total,
                _SIGN,
            ),
            mistakes.DERIVATIVE_FACTOR.bind_formula(lambda residual_total: -residual_total, _FACTOR),
        ),
    ),
    Quantity(
        "slope_derivative",
        lambda weighted_total: -2 * weighted_total,
        label="Derivative in the slope",
        skill="derivation",
        prompt=r"Find $\partial\,\text{SSE} / \partial b_1$ at the first guess.",
        working=r"Multiply each residual by its $x$, and add: $$\frac{\partial\,\text{SSE}}{\partial b_1} = "
        r"-2\sum xe = -2 \times {{weighted_total:()}} = {{slope_derivative}}$$ SSE falls when $b_1$ moves a "
        "little against the sign of this derivative.",
        exact=True,
        mistakes=(
            mistakes.DERIVATIVE_SIGN.bind_formula(
                lambda weighted_total: 2 * weighted_total,
                _SIGN,
            ),
            mistakes.DERIVATIVE_FACTOR.bind_formula(lambda weighted_total: -weighted_total, _FACTOR),
            Mistake(
                "chain_rule_slip",
                "Slipped in the chain rule",
                lambda residual_total: -2 * residual_total,
                "$b_1$ is multiplied by $x$ inside the bracket, so the chain rule brings a factor of $x$.",
            ),
        ),
    ),
)
