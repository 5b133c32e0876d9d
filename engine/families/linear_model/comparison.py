"""Information criteria, and the partial F test of the model against a reduced one."""

import math
from collections.abc import Callable

import numpy as np

from engine.families.linear_model.anova import DF_EXCHANGED, DF_LEFT_OUT, build_f_p_value
from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import (
    STATISTIC_MARGIN,
    Array,
    ErrorMargin,
    Formula,
    Mistake,
    Quantity,
    Route,
    bind_inputs,
    subtract_without_noise,
)

# Models are told apart by differences of 1 or 2, however large the criterion is.
_CRITERION_MARGIN = ErrorMargin(absolute=0.5)
# For sums of squares whose difference is asked too: rounding them must not move F by much.
DIFFERENCE_MARGIN = ErrorMargin(absolute=lambda _sse, _df: 0.03 * _sse / _df)
_PENALTIES: dict[str, Callable[[Array], Array | float]] = {"aic": lambda n: 2.0, "bic": np.log}


def compute_deviance(sse: Array, n: Array) -> Array:
    """Return −2 × the maximum log-likelihood of a model with normal errors."""
    return n * (np.log(2 * math.pi * sse / n) + 1)


def _build_criterion(criterion: str, prefix: str, model: str) -> Quantity:
    """Return the AIC or BIC of the model whose quantities start with `prefix`, and which `model` names."""
    name, label, penalty = prefix + criterion, criterion.upper(), _PENALTIES[criterion]
    [other] = _PENALTIES.keys() - {criterion}
    sse, count = f"{prefix}sse", f"{prefix}coefficient_count"

    def bind_fit(function: Callable[[Array, Array, Array], Array]) -> Formula:
        return bind_inputs([sse, "n", count], function)

    # statsmodels does not count the error variance as a parameter.
    statsmodels_value = bind_fit(lambda sse, n, count: compute_deviance(sse, n) + penalty(n) * count)
    routes = [Route(statsmodels_value, needs=(sse,))]
    if prefix:  # a slip that shifts the full model's criterion shifts this one alike
        routes.append(
            Route(
                bind_inputs(
                    [criterion, "_sse", "_reduced_sse", "n", "coefficient_count", count],
                    lambda value, sse, reduced_sse, n, full_count, count: (
                        value + n * np.log(reduced_sse / sse) + penalty(n) * (count - full_count)
                    ),
                ),
                needs=(criterion,),
            )
        )
    penalty_tex = "2" if criterion == "aic" else r"\ln {{n}}"
    return Quantity(
        name,
        bind_fit(lambda sse, n, count: compute_deviance(sse, n) + penalty(n) * (count + 1)),
        label=f"{label} of the reduced model" if prefix else label,
        skill="model-tests",
        prompt=f"Give the {label} of {model}, as R's `{label}()` or statsmodels' `{criterion}` reports it.",
        working=rf"R counts the {{{{{count}}}}} coefficients and the error variance as parameters:"
        rf"$$\begin{{aligned}} \mathrm{{{label}}} &= {{{{n}}}} \left(\ln \frac{{2\pi \times {{{{{sse}}}}} }}"
        rf"{{ {{{{n}}}} }} + 1\right) + {penalty_tex} \times ({{{{{count}}}}} + 1) \\ &= {{{{{name}:2}}}} "
        rf"\end{{aligned}}$$"
        f"statsmodels does not count the variance, so its value is lower by ${penalty_tex}$. Both are right.",
        routes=tuple(routes),
        alternatives=(statsmodels_value,),
        mistakes=(
            Mistake(
                "other_criterion",
                "AIC and BIC exchanged",
                bind_fit(lambda sse, n, count: compute_deviance(sse, n) + _PENALTIES[other](n) * (count + 1)),
                rf"This is the {other.upper()}. AIC charges 2 for each parameter, and BIC charges $\ln n$.",
            ),
            Mistake(
                "constant_left_out",
                "Criterion without its constant",
                bind_fit(lambda sse, n, count: n * np.log(sse / n) + penalty(n) * count),
                "This is the version that R's `step` and `extractAIC` print, which drops a constant. It "
                "ranks models alike, but the question asks for the full value.",
            ),
            Mistake(
                "penalty_left_out",
                "Penalty left out",
                bind_fit(lambda sse, n, count: compute_deviance(sse, n)),
                r"This is $-2$ times the log-likelihood. Add the penalty for the parameters.",
            ),
        ),
        margin=_CRITERION_MARGIN,
        is_printed=True,
    )


CRITERIA = (
    Quantity("log_likelihood", lambda sse, n: compute_deviance(sse, n) / -2, is_printed=True),
    _build_criterion("aic", "", "`{{model}}`"),
    _build_criterion("bic", "", "`{{model}}`"),
)

REDUCED_MODEL = (
    Quantity(
        "reduced_sse",
        lambda _reduced_sse: _reduced_sse,
        label="SSE of the reduced model",
        skill="model-tests",
        prompt="Find the sum of squared residuals of `{{reduced_model}}`.",
        working=r"Fitting `{{reduced_model}}` to the same rows leaves $\mathrm{SSE}_R = {{reduced_sse}}$.",
        mistakes=(
            Mistake(
                "other_model",
                "The other model's value",
                lambda _sse: _sse,
                "This belongs to the other model. Fit the one that the question names.",
            ),
        ),
        bounds=NON_NEGATIVE,
        margin=STATISTIC_MARGIN,
        is_printed=True,
    ),
    _build_criterion("aic", "reduced_", "`{{reduced_model}}`"),
    _build_criterion("bic", "reduced_", "`{{reduced_model}}`"),
)

PARTIAL_F = Quantity(
    "partial_f",
    lambda extra_sum, extra_df, mse_error: extra_sum / extra_df / mse_error,
    label="Partial F statistic",
    skill="model-tests",
    prompt="Find the partial $F$ statistic for testing `{{reduced_model}}` against the full model.",
    working=r"Compare the fall in SSE for each added coefficient with the full model's residual mean square:"
    r"$$F = \frac{ {{extra_sum}} / {{extra_df}} }{ {{mse_error}} } = {{partial_f}}$$"
    "That is `anova(reduced, full)` in R, and `full.compare_f_test(reduced)` in statsmodels.",
    mistakes=(
        Mistake(
            "reduced_error_below",
            "Reduced model's error in the denominator",
            lambda extra_sum, extra_df, reduced_sse, df: (
                extra_sum / extra_df / (reduced_sse / (df + extra_df))
            ),
            "The denominator is the residual mean square of the full model, not of the reduced one.",
        ),
        Mistake(
            "reduced_sse_below",
            "Reduced model's SSE in the denominator",
            lambda extra_sum, extra_df, reduced_sse, df: extra_sum / extra_df / (reduced_sse / df),
            "The denominator uses the SSE of the full model, not of the reduced one.",
        ),
        DF_EXCHANGED.bind_formula(
            lambda extra_sum, extra_df, sse, df: extra_sum / df / (sse / extra_df),
            "The degrees of freedom are exchanged. Divide the fall in SSE by the number of added "
            "coefficients.",
        ),
        DF_LEFT_OUT.bind_formula(
            lambda extra_sum, extra_df, mse_error: np.where(extra_df > 1, extra_sum / mse_error, np.nan),
            "Divide the fall in SSE by the number of added coefficients.",
        ),
        Mistake(
            "overall_for_partial",
            "Overall F for partial F",
            lambda f_statistic, extra_df, k: np.where(extra_df == k, np.nan, f_statistic),
            "This is the overall $F$, which tests all the terms. Test only those that the reduced model "
            "lacks.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

NESTED_MODELS = (
    Quantity(
        "extra_df",
        lambda coefficient_count, reduced_coefficient_count: coefficient_count - reduced_coefficient_count,
        label="Coefficients tested",
        skill="model-tests",
        prompt="How many numerator degrees of freedom does the partial $F$ test have?",
        working="The full model has {{coefficient_count}} coefficients and the reduced one has "
        "{{reduced_coefficient_count}}, which differ by {{extra_df}}.",
        mistakes=(
            DF_EXCHANGED.bind_formula(
                lambda _df: _df, "These are the denominator's. The numerator counts the added coefficients."
            ),
        ),
        bounds=(1, math.inf),
        exact=True,
    ),
    Quantity(
        "extra_sum",
        lambda reduced_sse, sse: subtract_without_noise(reduced_sse, sse),
        label="Extra sum of squares",
        skill="model-tests",
        prompt="By how much do the added terms lower the sum of squared residuals?",
        working=r"The added terms lower SSE by ${{reduced_sse}} - {{sse}} = {{extra_sum}}$.",
        mistakes=(
            mistakes.WRONG_SIGN.bind_formula(
                lambda reduced_sse, sse: sse - reduced_sse,
                "Added terms cannot raise SSE. Subtract the full model's from the reduced model's.",
            ),
        ),
        bounds=NON_NEGATIVE,
        margin=STATISTIC_MARGIN,
        is_printed=True,
    ),
    PARTIAL_F,
    build_f_p_value(
        "partial_f_p_value",
        "partial_f",
        "extra_df",
        "p-value of the partial F",
        "Give the p-value of the partial $F$ test.",
    ),
)
