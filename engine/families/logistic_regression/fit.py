"""The maximum-likelihood fit, its table of coefficients, and its deviance."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy

from engine.families.linear_model import coefficients as linear
from engine.families.linear_model.fit import select_cell
from engine.families.linear_model.working import build_p_value_working, build_result_table
from engine.families.shared import mistakes
from engine.families.shared.inference import build_t_statistic
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import (
    CORRELATION_MARGIN,
    STATISTIC_MARGIN,
    Array,
    ErrorMargin,
    Mistake,
    Quantity,
    bind_inputs,
    declare_constant,
    mean,
    subtract_without_noise,
)
from engine.stats.design import Design
from engine.stats.logistic import LogisticFit, compute_binomial_deviance

SKILL = "logistic-regression"
# Models are told apart by differences of 1 or 2, however large the deviance is.
_DEVIANCE_MARGIN = ErrorMargin(absolute=0.5)
_OTHER_DEVIANCE = mistakes.MistakeType("other_deviance", "Null and residual deviance exchanged")
_FACTOR_LEFT_OUT = mistakes.MistakeType("log_likelihood_for_deviance", "Log-likelihood for deviance")


def _pack_fit(design: Array, y: Array) -> Array:
    """Return the results as one array, (cells, variants), so that a batch is fitted only once."""
    fit = LogisticFit(design, y)
    scalars = [fit.is_estimable, fit.r_iteration_counts]
    return np.concatenate(
        [scalars, fit.coefficients, fit.standard_errors, fit.r_standard_errors, fit.log_odds]
    )


def declare_fit(design: Design) -> list[Quantity]:
    size, has_intercept = len(design.columns), design.formula.has_intercept
    sections: dict[str, Callable[[Array], Array]] = {
        "_is_estimable": lambda fit: fit[0],
        "_r_iteration_count": lambda fit: fit[1],
        "_coefficients": lambda fit: fit[2 : 2 + size],
        "_standard_errors": lambda fit: fit[2 + size : 2 + 2 * size],
        "_r_standard_errors": lambda fit: fit[2 + 2 * size : 2 + 3 * size],
        "fitted_log_odds": lambda fit: fit[2 + 3 * size :],
    }

    def compute_null_deviance(y: Array) -> Array:
        return compute_binomial_deviance(y, scipy.special.logit(mean(y)) if has_intercept else 0 * y)

    return [
        Quantity("_fit", _pack_fit, exact=True),
        *(Quantity(name, bind_inputs(["_fit"], section), exact=True) for name, section in sections.items()),
        Quantity("fitted", lambda fitted_log_odds: scipy.special.expit(fitted_log_odds), exact=True),
        Quantity(
            "_deviance", lambda y, fitted_log_odds: compute_binomial_deviance(y, fitted_log_odds), exact=True
        ),
        Quantity("_null_deviance", compute_null_deviance, exact=True),
        declare_constant("coefficient_count", size),
        declare_constant("k", size - has_intercept),
        Quantity("df", lambda n: n - size, exact=True),
        Quantity("df_total", lambda n: n - has_intercept, exact=True),
    ]


def _compute_p_value(z: Array) -> Array:
    return 2 * scipy.special.ndtr(-np.abs(z))


def _build_z_statistic(
    name: str, estimate: str, error: str, source: Quantity, **settings: object
) -> Quantity:
    statistic = build_t_statistic(name, estimate, error, columns=("$z$",) * bool(source.columns), **settings)
    return replace(
        statistic,
        mistakes=tuple(replace(it, feedback=it.feedback.replace("$t$", "$z$")) for it in statistic.mistakes),
        rows=source.rows,
        has_shared_unit=False,
        is_printed=True,
        alternatives=(bind_inputs([f"_r_{name}"], np.positive),),
    )


_COEFFICIENT_TABLE = (
    replace(
        linear.COEFFICIENTS,
        working=(
            "Fit `{{model}}` with `glm` and `family = binomial` in R, or with `logit` in statsmodels, "
            "which may "
            "list the terms in another order. The estimates are on the scale of log odds.",
            build_result_table("coefficients"),
        ),
        mistakes=(
            *linear.COEFFICIENTS.mistakes,
            Mistake(
                "other_outcome",
                "Modelled the other outcome",
                lambda _coefficients: -_coefficients,
                "Every sign is reversed, so this models the other outcome. Check which one is coded as 1.",
                swapped_inputs=("_event", "_other_outcome"),
            ),
            Mistake(
                "least_squares_fit",
                "Fitted by least squares",
                lambda _least_squares: _least_squares,
                "These come from a straight-line fit. In R, `glm` needs `family = binomial`.",
            ),
        ),
    ),
    replace(
        linear.STANDARD_ERRORS,
        formula=lambda _standard_errors: _standard_errors,
        alternatives=(lambda _r_standard_errors: _r_standard_errors,),
        working=(
            "R's `summary(fit)` lists them under Std. Error, and statsmodels has them in `fit.bse`.",
            build_result_table("standard_errors"),
        ),
    ),
    Quantity(
        "_r_z_statistics",
        lambda _coefficients, _r_standard_errors: _coefficients / _r_standard_errors,
        exact=True,
    ),
    _build_z_statistic(
        "z_statistics",
        "coefficients",
        "standard_errors",
        linear.T_STATISTICS,
        label="z statistics",
        prompt="Give the $z$ statistic of each coefficient.",
        working=("Divide each estimate by its standard error.", build_result_table("z_statistics")),
    ),
    Quantity("_r_p_values", lambda _r_z_statistics: _compute_p_value(_r_z_statistics), exact=True),
    replace(
        linear.P_VALUES,
        formula=lambda z_statistics: _compute_p_value(z_statistics),
        alternatives=(lambda _r_p_values: _r_p_values,),
        working=(r"Each is the area of the normal curve beyond $\pm z$.", build_result_table("p_values")),
    ),
)

_ONE_TERM = (
    linear.COEFFICIENT,
    Quantity("_r_standard_error", bind_inputs(["_r_standard_errors", "_term"], select_cell), exact=True),
    Quantity("_r_z_statistic", bind_inputs(["_r_z_statistics", "_term"], select_cell), exact=True),
    replace(
        linear.STANDARD_ERROR.exclude_mistakes("rse_for_standard_error"),
        alternatives=(lambda _r_standard_error: _r_standard_error,),
    ),
    _build_z_statistic(
        "z_statistic",
        "coefficient",
        "standard_error",
        linear.T_STATISTIC,
        label="Its z statistic",
        prompt="Find the $z$ statistic for testing that the true coefficient of `{{term}}` is 0.",
        working=r"$$z = \frac{b_j}{\mathrm{SE}(b_j)} = \frac{ {{coefficient}} }{ {{standard_error}} } = "
        r"{{z_statistic}}$$",
    ),
    replace(
        linear.P_VALUE,
        formula=lambda z_statistic: _compute_p_value(z_statistic),
        alternatives=(lambda _r_z_statistic: _compute_p_value(_r_z_statistic),),
        working=build_p_value_working(
            "The area of the normal curve in both tails beyond $z = {{z_statistic}}$ is {{p}}.", "p_value"
        ),
    ),
)

_DEVIANCES = (
    Quantity(
        "deviance",
        lambda _deviance: _deviance,
        label="Residual deviance",
        prompt="Give the residual deviance of the model.",
        working=r"The deviance is $-2$ times the log-likelihood, here {{deviance}}. That is "
        r"`deviance(fit)` in R, "
        "and `-2 * fit.llf` in statsmodels.",
        mistakes=(
            _OTHER_DEVIANCE.bind_formula(
                lambda _null_deviance: _null_deviance,
                "This is the null deviance, of the model without predictors.",
            ),
            _FACTOR_LEFT_OUT.bind_formula(
                lambda _deviance: _deviance / -2, "This is the log-likelihood. Multiply it by $-2$."
            ),
            Mistake(
                "deviance_halved",
                "Factor of 2 left out",
                lambda _deviance: _deviance / 2,
                "The deviance is $-2$ times the log-likelihood, and this is only $-1$ times it.",
            ),
            Mistake(
                "aic_for_deviance",
                "AIC for deviance",
                lambda _deviance, coefficient_count: _deviance + 2 * coefficient_count,
                "This is the AIC, which adds a penalty for each coefficient to the deviance.",
            ),
        ),
        skill=SKILL,
        bounds=NON_NEGATIVE,
        margin=_DEVIANCE_MARGIN,
        is_printed=True,
    ),
    Quantity(
        "null_deviance",
        lambda _null_deviance: _null_deviance,
        label="Null deviance",
        prompt="Give the null deviance: that of the model without predictors.",
        working="Without predictors, every row gets the same probability, and the deviance is "
        "{{null_deviance}}.",
        mistakes=(
            _OTHER_DEVIANCE.bind_formula(
                lambda _deviance: _deviance, "This is the deviance with the predictors."
            ),
            _FACTOR_LEFT_OUT.bind_formula(
                lambda _null_deviance: _null_deviance / -2, "This is the log-likelihood. Multiply it by $-2$."
            ),
        ),
        skill=SKILL,
        bounds=NON_NEGATIVE,
        margin=_DEVIANCE_MARGIN,
        is_printed=True,
    ),
    Quantity("log_likelihood", lambda deviance: deviance / -2),
    Quantity("null_log_likelihood", lambda null_deviance: null_deviance / -2),
    Quantity(
        "deviance_drop",
        lambda null_deviance, deviance: subtract_without_noise(null_deviance, deviance),
        label="Likelihood-ratio statistic",
        prompt="Find the likelihood-ratio statistic $G$ for testing that none of the model's terms matters.",
        working="$G$ is the fall in deviance that the terms bring: ${{null_deviance}} - {{deviance}} = "
        "{{deviance_drop}}$.",
        mistakes=(
            mistakes.WRONG_SIGN.bind_formula(
                lambda null_deviance, deviance: deviance - null_deviance,
                "Terms cannot raise the deviance. Subtract the residual deviance from the null deviance.",
            ),
            _FACTOR_LEFT_OUT.bind_formula(
                lambda null_deviance, deviance: (null_deviance - deviance) / 2,
                "This is the gain in log-likelihood. Double it.",
            ),
        ),
        skill=SKILL,
        bounds=NON_NEGATIVE,
        margin=STATISTIC_MARGIN,
    ),
    Quantity(
        "deviance_p_value",
        lambda deviance_drop, k: scipy.special.chdtrc(k, deviance_drop),
        label="p-value of the likelihood-ratio test",
        prompt=f"Give the p-value of the likelihood-ratio test of all the terms. {linear.SMALL_P_VALUES}",
        working=build_p_value_working(
            r"The terms have {{k}} coefficients, so compare $G = {{deviance_drop}}$ with $\chi^2$ on "
            r"{{k}} degrees "
            "of freedom. The area above it is {{p}}.",
            "deviance_p_value",
        ),
        mistakes=(
            Mistake(
                "lower_tail",
                "Lower tail",
                lambda deviance_p_value: 1 - deviance_p_value,
                "This is the area below $G$. A large $G$ is the evidence, so take the area above it.",
            ),
        ),
        skill=SKILL,
        bounds=(0, 1),
        trivial=(0, 1),
        ratio=True,
        is_printed=True,
        is_p_value=True,
    ),
    Quantity(
        "aic",
        lambda deviance, coefficient_count: deviance + 2 * coefficient_count,
        label="AIC",
        prompt="Give the AIC of the model.",
        working=r"AIC adds 2 to the deviance for each coefficient: ${{deviance}} + 2 \times "
        r"{{coefficient_count}} "
        "= {{aic}}$.",
        mistakes=(
            Mistake(
                "penalty_left_out",
                "Penalty left out",
                lambda deviance: deviance,
                "This is the deviance. Add the penalty for the coefficients.",
            ),
            Mistake(
                "intercept_not_counted",
                "Intercept not counted",
                lambda deviance, k: deviance + 2 * k,
                "The intercept is a coefficient too, so it adds to the penalty.",
            ),
        ),
        skill=SKILL,
        bounds=NON_NEGATIVE,
        margin=_DEVIANCE_MARGIN,
        is_printed=True,
    ),
    Quantity(
        "pseudo_r_squared",
        lambda deviance, null_deviance: 1 - deviance / null_deviance,
        label="McFadden's pseudo-R²",
        prompt="Find McFadden's pseudo-$R^2$: the share of the null deviance that the model removes.",
        working=r"$$1 - \frac{ {{deviance}} }{ {{null_deviance}} } = {{pseudo_r_squared}}$$",
        mistakes=(
            Mistake(
                "share_left",
                "Share of deviance left",
                lambda deviance, null_deviance: deviance / null_deviance,
                "This is the share of the deviance that remains. Subtract it from 1.",
            ),
        ),
        skill=SKILL,
        bounds=(-math.inf, 1),
        key_bounds=(0, 1),
        trivial=(0, 1),
        proportion=True,
        margin=CORRELATION_MARGIN,
    ),
)

QUANTITIES = (
    *(replace(quantity, skill=SKILL) for quantity in (*_COEFFICIENT_TABLE, *_ONE_TERM)),
    *_DEVIANCES,
)
