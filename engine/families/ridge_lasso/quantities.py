"""Ridge and lasso estimates that have a closed form. The penalty is added to SSE, which is not halved."""

from typing import Any

import numpy as np

from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import SLOPE_MARGIN, Array, Mistake, Quantity, Route

_PENALTY_IGNORED = mistakes.MistakeType("penalty_ignored", "Left out the penalty")
_INTERCEPT_PENALISED = mistakes.MistakeType("intercept_penalised", "Penalised the intercept")
_RIDGE_ZERO = mistakes.MistakeType("ridge_gives_zeros", "Expected ridge to give zeros")
_THRESHOLD_NOT_HALVED = mistakes.MistakeType("threshold_not_halved", "Used λ for λ/2")
_LEAST_SQUARES = "This is the least-squares value. The penalty pulls it towards 0."
_NO_INTERCEPT_PENALTY = (
    "The penalty leaves the intercept out. Otherwise the fit would depend on where $y = 0$ lies."
)
_NO_RIDGE_ZEROS = (
    "Ridge scales a coefficient down, but never to 0. It is the lasso that subtracts, and gives zeros."
)
_HALF = r"The derivative of SSE has a factor of 2, so the threshold is $\lambda / 2$."


def apply_soft_threshold(values: Array, threshold: Array) -> Array:
    return np.sign(values) * np.maximum(np.abs(values) - threshold, 0)


def _keep_intercept(original: Array, shrunk: Array) -> Array:
    """Return `shrunk`, (coefficients, batch...), with the first row of `original`."""
    is_intercept = (np.arange(len(original)) == 0).reshape(-1, *[1] * (shrunk.ndim - 1))
    return np.where(is_intercept, original, shrunk)


ONE_PREDICTOR = (
    Quantity(
        "slope",
        lambda sxy, sxx: sxy / sxx,
        label="Least-squares slope",
        skill="line",
        prompt="Find the least-squares slope, with no penalty.",
        working=r"$$b_1 = \frac{S_{xy}}{S_{xx}} = \frac{ {{sxy}} }{ {{sxx}} } = {{slope}}$$",
        margin=SLOPE_MARGIN,
    ),
    Quantity(
        "ridge_slope",
        lambda sxy, sxx, ridge_penalty: sxy / (sxx + ridge_penalty),
        label="Ridge slope",
        skill="regularisation",
        prompt=r"Ridge regression minimises $\text{SSE} + \lambda b_1^2$. Find its slope for $\lambda = "
        "{{ridge_penalty}}$.",
        working=r"The derivative in $b_1$ is $-2S_{xy} + 2 b_1 S_{xx} + 2\lambda b_1$. Setting it to 0 gives "
        r"$$b_1 = \frac{S_{xy}}{S_{xx} + \lambda} = \frac{ {{sxy}} }{ {{sxx}} + {{ridge_penalty}} } = "
        "{{ridge_slope}}$$",
        routes=(
            Route(lambda slope, sxx, ridge_penalty: slope * sxx / (sxx + ridge_penalty), needs=("slope",)),
        ),
        margin=SLOPE_MARGIN,
        mistakes=(
            _PENALTY_IGNORED.bind_formula(lambda sxy, sxx: sxy / sxx, _LEAST_SQUARES),
            _RIDGE_ZERO.bind_formula(lambda sxy: 0 * sxy, _NO_RIDGE_ZEROS),
            Mistake(
                "penalty_subtracted",
                "Subtracted the penalty",
                lambda sxy, sxx, ridge_penalty: sxy / (sxx - ridge_penalty),
                r"Subtracting $\lambda$ from $S_{xx}$ makes the slope steeper. A penalty makes it flatter.",
            ),
        ),
    ),
    Quantity("ridge_rise", lambda ridge_slope, mean_x: ridge_slope * mean_x),
    Quantity(
        "ridge_intercept",
        lambda mean_y, ridge_rise: mean_y - ridge_rise,
        label="Ridge intercept",
        skill="regularisation",
        prompt=r"Find the intercept of the ridge line for $\lambda = {{ridge_penalty}}$.",
        working="The intercept has no penalty, so the line still passes through the point of means.$$b_0 = "
        r"\bar y - b_1 \bar x = {{mean_y}} - {{ridge_slope:()}} \times {{mean_x}} = {{ridge_intercept}}$$",
        terms=lambda ridge_rise: ridge_rise,
        mistakes=(
            _INTERCEPT_PENALISED.bind_formula(
                lambda mean_y, ridge_rise, n, ridge_penalty: (mean_y - ridge_rise) * n / (n + ridge_penalty),
                _NO_INTERCEPT_PENALTY,
            ),
            Mistake(
                "intercept_shrunk",
                "Shrank the intercept like the slope",
                lambda mean_y, mean_x, slope, sxx, ridge_penalty: (
                    (mean_y - slope * mean_x) * sxx / (sxx + ridge_penalty)
                ),
                _NO_INTERCEPT_PENALTY,
            ),
            Mistake(
                "intercept_not_refitted",
                "Kept the least-squares intercept",
                lambda mean_y, mean_x, slope: mean_y - slope * mean_x,
                "This intercept belongs to the least-squares slope. A flatter line through the means has "
                "another.",
            ),
        ),
    ),
    Quantity("thresholded_sxy", lambda sxy, lasso_penalty: apply_soft_threshold(sxy, lasso_penalty / 2)),
    Quantity(
        "lasso_slope",
        lambda thresholded_sxy, sxx: thresholded_sxy / sxx,
        label="Lasso slope",
        skill="regularisation",
        prompt=r"The lasso minimises $\text{SSE} + \lambda |b_1|$. Find its slope for $\lambda = "
        "{{lasso_penalty}}$.",
        working=r"Away from 0, the derivative is $-2S_{xy} + 2 b_1 S_{xx} \pm \lambda$, with the sign of "
        r"$b_1$. So move $S_{xy}$ towards 0 by $\lambda / 2$, which leaves {{thresholded_sxy}}, and divide "
        r"by $S_{xx}$.$$b_1 = \frac{ {{thresholded_sxy}} }{ {{sxx}} } = {{lasso_slope}}$$",
        routes=(
            Route(
                lambda slope, sxx, lasso_penalty: apply_soft_threshold(slope, lasso_penalty / 2 / sxx),
                needs=("slope",),
            ),
        ),
        margin=SLOPE_MARGIN,
        mistakes=(
            _PENALTY_IGNORED.bind_formula(lambda sxy, sxx: sxy / sxx, _LEAST_SQUARES),
            _THRESHOLD_NOT_HALVED.bind_formula(
                lambda sxy, sxx, lasso_penalty: apply_soft_threshold(sxy, lasso_penalty) / sxx, _HALF
            ),
            Mistake(
                "moved_away_from_zero",
                "Moved the slope away from 0",
                lambda sxy, sxx, lasso_penalty: (sxy + np.sign(sxy) * lasso_penalty / 2) / sxx,
                "A penalty moves a slope towards 0, so a negative slope moves up and a positive one down.",
            ),
            Mistake(
                "ridge_for_lasso",
                "Ridge for the lasso",
                lambda sxy, sxx, lasso_penalty: sxy / (sxx + lasso_penalty),
                "This is the ridge slope. The lasso subtracts from the size of $S_{xy}$.",
            ),
        ),
    ),
    Quantity(
        "zero_penalty",
        lambda sxy: 2 * np.abs(sxy),
        label="Penalty that gives a slope of 0",
        skill="regularisation",
        prompt=r"Find the smallest $\lambda$ for which the slope that minimises $\text{SSE} + \lambda "
        "|b_1|$ is 0.",
        working=r"The slope is 0 once $\lambda / 2$ reaches $|S_{xy}|$, so $\lambda = 2 \times |{{sxy}}| = "
        "{{zero_penalty}}$. No ridge penalty, however large, gives exactly 0.",
        bounds=NON_NEGATIVE,
        exact=True,
        mistakes=(_THRESHOLD_NOT_HALVED.bind_formula(lambda sxy: np.abs(sxy), _HALF),),
    ),
)

COEFFICIENT_NAMES = ("Intercept", "$x_1$", "$x_2$", "$x_3$", "$x_4$")
_TABLE: dict[str, Any] = {
    "skill": "regularisation",
    "columns": ("Coefficient",),
    "rows": lambda context: [context.render_inline(name) for name in COEFFICIENT_NAMES],
}

ORTHONORMAL = (
    Quantity("threshold", lambda penalty: penalty / 2, exact=True),
    Quantity("divisor", lambda penalty: 1 + penalty, exact=True),
    Quantity(
        "lasso_coefficients",
        lambda estimates, threshold: _keep_intercept(estimates, apply_soft_threshold(estimates, threshold)),
        label="Lasso coefficients",
        prompt=r"Find the coefficients that minimise $\text{SSE} + \lambda \sum |b_j|$ for $\lambda = "
        "{{penalty}}$.",
        working="With such predictors the lasso is soft thresholding. Each slope moves towards 0 by "
        r"$\lambda / 2 = {{threshold}}$, and stops at 0. The intercept stays. That gives "
        "{{lasso_coefficients}}.",
        mistakes=(
            _INTERCEPT_PENALISED.bind_formula(
                lambda estimates, threshold: apply_soft_threshold(estimates, threshold), _NO_INTERCEPT_PENALTY
            ),
            _THRESHOLD_NOT_HALVED.bind_formula(
                lambda estimates, penalty: _keep_intercept(
                    estimates, apply_soft_threshold(estimates, penalty)
                ),
                _HALF,
            ),
            Mistake(
                "hard_threshold",
                "Did not shrink the slopes that stay",
                lambda estimates, threshold: _keep_intercept(
                    estimates, estimates * (np.abs(estimates) > threshold)
                ),
                "The lasso also shrinks the slopes that it keeps, each by the same amount.",
            ),
            Mistake(
                "shrunk_past_zero",
                "Shrank a slope past 0",
                lambda estimates, threshold: _keep_intercept(
                    estimates, estimates - np.sign(estimates) * threshold
                ),
                "A slope stops at 0. A penalty never changes its sign.",
            ),
        ),
        **_TABLE,
    ),
    Quantity(
        "ridge_coefficients",
        lambda estimates, divisor: _keep_intercept(estimates, estimates / divisor),
        label="Ridge coefficients",
        prompt=r"Find the coefficients that minimise $\text{SSE} + \lambda \sum b_j^2$ for $\lambda = "
        "{{penalty}}$.",
        working=r"With such predictors ridge divides each slope by $1 + \lambda = {{divisor}}$, so none "
        "reaches 0. The intercept stays. That gives {{ridge_coefficients}}.",
        mistakes=(
            _INTERCEPT_PENALISED.bind_formula(
                lambda estimates, divisor: estimates / divisor, _NO_INTERCEPT_PENALTY
            ),
            _RIDGE_ZERO.bind_formula(
                lambda estimates, threshold: _keep_intercept(
                    estimates, apply_soft_threshold(estimates, threshold)
                ),
                _NO_RIDGE_ZEROS,
            ),
        ),
        **_TABLE,
    ),
)
