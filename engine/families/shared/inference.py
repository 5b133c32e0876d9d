"""The slope's standard error, its t statistic and its confidence interval."""

from typing import Any

import numpy as np
import scipy

from engine.evaluation.context import VariantContext
from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import (
    STATISTIC_MARGIN,
    Array,
    Mistake,
    Quantity,
    Route,
    bind_inputs,
    compute_clamped_sqrt,
    declare_constant,
    stack_cells,
)
from engine.text import data_table


def compute_critical_t(df: Array, confidence: Array, has_t_table: Array | bool = True) -> Array:
    """Return the two-sided critical value: to a table's three decimals if `has_t_table`, otherwise exact."""
    exact = scipy.special.stdtrit(df, (1 + confidence / 100) / 2)
    return np.where(has_t_table, np.round(exact, 3), exact)


def _compute_interval_with_extra_df(
    slope: Array, slope_se: Array, df: Array, confidence: Array, has_t_table: Array
) -> Array:
    """Return the interval for `df` + 1, or NaN where a t table gives the same critical value for both."""
    differs = compute_critical_t(df + 1, confidence) != compute_critical_t(df, confidence)
    return _build_interval(
        slope, np.where(differs, compute_critical_t(df + 1, confidence, has_t_table), np.nan) * slope_se
    )


def render_t_table(context: VariantContext) -> str:
    """Render five rows of a t table, so that the student must still determine the degrees of freedom."""
    first = max(1, context["df"] - 1 - round(context["sum_y"]) % 2)
    dfs = np.arange(first, first + 5)
    columns = {
        "Degrees of freedom": dfs.tolist(),
        context.render_inline("$t^*$"): compute_critical_t(dfs, context["confidence"]).tolist(),
    }
    return data_table(columns, caption=context.render_plain("Critical values for {{confidence}}% confidence"))


def _build_interval(centre: Array, margin: Array) -> Array:
    return stack_cells(centre - margin, centre + margin)[None]


def _describe_interval(context: VariantContext) -> str:
    [[lower, upper]] = context["slope_interval"].tolist()
    verdict = (
        "holds 0, so the data are consistent with"
        if lower <= 0 <= upper
        else "leaves out 0, which is evidence against"
    )
    sentence = f"That is from {{{{lower}}}} to {{{{upper}}}}. It {verdict} a flat line."
    return context.render(sentence, lower=lower, upper=upper)


SLOPE_SE = Quantity(
    "slope_se",
    lambda rse, root_sxx: rse / root_sxx,
    label="Standard error of the slope",
    skill="inference",
    prompt=r"Find the standard error of the slope, $\mathrm{SE}(b_1)$.",
    working=r"This is how far the slope would typically move from one sample to the next."
    r"$$\mathrm{SE}(b_1) = \frac{s}{\sqrt{S_{xx}}} = \frac{ {{rse}} }{\sqrt{ {{sxx}} }} = {{slope_se}}$$",
    routes=(Route(lambda slope_variance: compute_clamped_sqrt(slope_variance)),),
    mistakes=(
        Mistake(
            "se_of_a_mean",
            "s/√n for the slope's standard error",
            lambda rse, n: rse / compute_clamped_sqrt(n),
            r"$s/\sqrt n$ is the standard error of a mean. A slope's depends on $S_{xx}$, the spread of $x$.",
        ),
        mistakes.ROOT_LEFT_OUT.bind_formula(
            lambda rse, sxx: rse / sxx,
            r"You divided by $S_{xx}$. Divide by its square root.",
        ),
        mistakes.DF_N_MINUS_1.bind_formula(
            lambda sse, n, sxx: compute_clamped_sqrt(sse / (n - 1) / sxx),
            "You used $n - 1$ degrees of freedom in $s$. A line has two coefficients, which leaves $n - 2$.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)


def build_t_statistic(name: str, estimate: str, standard_error: str, **settings: Any) -> Quantity:
    """Return the quantity `name`: the ratio of the quantities `estimate` and `standard_error`."""
    return Quantity(
        name,
        bind_inputs([estimate, standard_error], lambda value, error: value / error),
        skill="inference",
        margin=STATISTIC_MARGIN,
        mistakes=(
            mistakes.RATIO_INVERTED.bind_formula(
                bind_inputs([estimate, standard_error], lambda value, error: error / value),
                "The ratio is upside down: $t$ counts how many standard errors the estimate lies from 0.",
            ),
            mistakes.WRONG_SIGN.bind_formula(
                bind_inputs([name], lambda t: -t), "Check the sign: $t$ has the sign of the estimate."
            ),
        ),
        **settings,
    )


SLOPE_T = build_t_statistic(
    "slope_t",
    "slope",
    "slope_se",
    label="t statistic of the slope",
    prompt="Find the $t$ statistic for testing that the true slope is 0.",
    working=r"$t$ counts the standard errors between the slope and 0."
    r"$$t = \frac{b_1}{\mathrm{SE}(b_1)} = \frac{ {{slope}} }{ {{slope_se}} } = {{slope_t}}$$",
)

SLOPE_INTERVAL = Quantity(
    "slope_interval",
    lambda slope, margin: _build_interval(slope, margin),
    label="Confidence interval for the slope",
    skill="inference",
    prompt="Find a {{confidence}}% confidence interval for the slope.",
    columns=("Lower limit", "Upper limit"),
    rows=lambda context: [context.render_inline("$b_1$")],
    working=(
        r"With $n - 2 = {{df}}$ degrees of freedom, $t^* = {{t_critical}}$."
        r"$$\begin{aligned} b_1 \pm t^* \mathrm{SE}(b_1)"
        r" &= {{slope}} \pm {{t_critical}} \times {{slope_se}} \\"
        r"&= {{slope}} \pm {{margin}} \end{aligned}$$",
        _describe_interval,
    ),
    mistakes=(
        mistakes.Z_FOR_T.bind_formula(
            lambda slope, slope_se, confidence: _build_interval(
                slope, scipy.special.ndtri((1 + confidence / 100) / 2) * slope_se
            ),
            "You used the normal value, such as 1.96. Since $s$ is estimated, use $t$ with $n - 2$ degrees "
            "of freedom.",
        ),
        mistakes.DF_N_MINUS_1.bind_formula(
            _compute_interval_with_extra_df,
            "You took $t$ with $n - 1$ degrees of freedom. A line's two coefficients leave $n - 2$.",
        ),
        mistakes.CRITICAL_VALUE_LEFT_OUT.bind_formula(
            lambda slope, slope_se: _build_interval(slope, slope_se),
            "This reaches one standard error each way. Multiply the standard error by the critical value.",
        ),
    ),
)

INFERENCE = (
    Quantity("slope_variance", lambda error_variance, sxx: error_variance / sxx),
    declare_constant("has_t_table", 1),
    Quantity("t_critical", compute_critical_t),
    Quantity("margin", lambda t_critical, slope_se: t_critical * slope_se),
    SLOPE_SE,
    SLOPE_T,
    SLOPE_INTERVAL,
)
