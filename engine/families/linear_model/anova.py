"""Sums of squares, measures of fit, the overall F test and R's sequential ANOVA table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from engine.evaluation.context import VariantContext
from engine.families.linear_model.coefficients import MIN_P_VALUE, SMALL_P_VALUES
from engine.families.linear_model.working import build_p_value_working, build_result_table
from engine.families.shared import goodness_of_fit, mistakes, residuals
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import (
    STATISTIC_MARGIN,
    Array,
    ErrorMargin,
    Mistake,
    Quantity,
    Route,
    bind_inputs,
    total,
)
from engine.stats.design import Design

DF_EXCHANGED = mistakes.MistakeType("df_exchanged", "Degrees of freedom exchanged")
DF_LEFT_OUT = mistakes.MistakeType("df_left_out", "Sums not divided by their degrees of freedom")
# A count in the thousands needs its fourth digit too.
COUNT_MARGIN = ErrorMargin(absolute=0.6)
# Where a difference is a smaller share of its terms, their rounding would swamp it.
_MIN_DIFFERENCE_SHARE = 0.1


def compute_f_p_value(f: Array, numerator_df: Array, denominator_df: Array) -> Array:
    return np.maximum(scipy.special.fdtrc(numerator_df, denominator_df, f), MIN_P_VALUE)


def build_f_p_value(name: str, statistic: str, numerator_df: str, label: str, prompt: str) -> Quantity:
    """Return the p-value `name` of the F quantity `statistic`, on `numerator_df` and `df`."""
    inputs = [statistic, numerator_df, "df"]
    return Quantity(
        name,
        bind_inputs(inputs, compute_f_p_value),
        label=label,
        skill="model-tests",
        prompt=f"{prompt} {SMALL_P_VALUES}",
        working=build_p_value_working(
            f"With {{{{{numerator_df}}}}} and {{{{df}}}} degrees of freedom, the area of the $F$ "
            f"distribution above {{{{{statistic}}}}} is {{{{p}}}}.",
            name,
        ),
        mistakes=(
            DF_EXCHANGED.bind_formula(
                bind_inputs(inputs, lambda f, first, second: compute_f_p_value(f, second, first)),
                "The degrees of freedom are in the wrong order. Those of the terms tested come first, and "
                "the residual ones second.",
            ),
            Mistake(
                "lower_tail",
                "Lower tail of F",
                bind_inputs([name], lambda p: 1 - p),
                "This is the area below $F$. A large $F$ is the evidence, so take the area above it.",
            ),
        ),
        bounds=(0, 1),
        trivial=(0, 1),
        ratio=True,
        is_printed=True,
        is_p_value=True,
    )


def _subtract_if_stable(whole: Array, part: Array) -> Array:
    return np.where(whole - part > _MIN_DIFFERENCE_SHARE * whole, whole - part, np.nan)


DF = Quantity(
    "df",
    lambda _df: _df,
    label="Residual degrees of freedom",
    skill="inference",
    prompt="How many residual degrees of freedom does the model have?",
    working="Each of the {{coefficient_count}} coefficients uses up one degree of freedom, which leaves "
    "${{n}} - {{coefficient_count}} = {{df}}$.",
    mistakes=(
        mistakes.DF_N_MINUS_1.bind_formula(
            lambda n, coefficient_count: np.where(coefficient_count > 1, n - 1, np.nan),
            "Every coefficient uses up a degree of freedom. Subtract them all from $n$.",
        ),
        Mistake(
            "df_n_minus_k",
            "n − k degrees of freedom",
            lambda n, k, coefficient_count: np.where((coefficient_count > k) & (k > 1), n - k, np.nan),
            "The intercept uses up a degree of freedom too.",
        ),
    ),
    bounds=(1, np.inf),
    margin=COUNT_MARGIN,
    exact=True,
)

SSE = replace(
    residuals.SSE,
    formula=lambda _sse: _sse,
    working="The squared residuals add up to $\\mathrm{SSE} = {{sse}}$. That is `deviance(fit)` in R, and "
    "`fit.ssr` in statsmodels.",
    mistakes=(
        mistakes.SUMS_EXCHANGED.bind_formula(
            lambda _sst: _sst, "This is SST. SSE uses the model's residuals."
        ),
        mistakes.EXPLAINED_SUM.bind_formula(
            lambda _effects: total(_effects**2),
            "This is the part that the model explains. SSE is what it leaves.",
        ),
    ),
)

SST = replace(
    goodness_of_fit.SST,
    formula=lambda _sst: _sst,
    prompt="Find the total sum of squares, SST.",
    working="SST is the variation that there is to explain: the sums in `anova(fit)` add up to {{sst}}.",
    mistakes=(
        mistakes.SUMS_EXCHANGED.bind_formula(
            lambda _sse: _sse, "This is SSE, the part that the model leaves."
        ),
        mistakes.EXPLAINED_SUM.bind_formula(
            lambda _effects: total(_effects**2),
            "This is the part that the model explains. Add what it leaves.",
        ),
    ),
)

SSR = Quantity(
    "ssr",
    lambda _effects: total(_effects**2),
    label="SSR",
    skill="model-tests",
    prompt="Find SSR, the sum of squares that the model explains.",
    working=r"$$\mathrm{SSR} = \mathrm{SST} - \mathrm{SSE} = {{sst}} - {{sse}} = {{ssr}}$$",
    routes=(Route(lambda sst, sse: _subtract_if_stable(sst, sse), needs=("sst", "sse")),),
    mistakes=(
        Mistake(
            "residual_sum",
            "The residual sum of squares",
            lambda _sse: _sse,
            "This is the sum of squared residuals, which statsmodels calls `ssr`. The explained sum is `ess` "
            "there.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

MSR = Quantity(
    "msr",
    lambda ssr, k: ssr / k,
    label="Regression mean square",
    skill="model-tests",
    prompt="Find the regression mean square: the explained sum of squares for each of its degrees of "
    "freedom.",
    working=r"The model's terms have $k = {{k}}$ coefficients, so the regression mean square is "
    r"${{ssr}} / {{k}} = {{msr}}$.",
    mistakes=(
        Mistake(
            "intercept_counted",
            "Intercept counted among the terms",
            lambda ssr, k: ssr / (k + 1),
            "You divided by one too many. The intercept is not among the coefficients that are tested.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

MSE_ERROR = Quantity(
    "mse_error",
    lambda sse, df: sse / df,
    label="Residual mean square",
    skill="model-tests",
    prompt="Find the residual mean square $s^2$, which estimates the variance of the errors.",
    working=r"$$s^2 = \frac{\mathrm{SSE}}{\text{df}} = \frac{ {{sse}} }{ {{df}} } = {{mse_error}}$$",
    routes=(Route(lambda rse: rse**2, needs=("rse",)),),
    mistakes=(
        mistakes.DIVIDED_BY_N.bind_formula(
            lambda sse, n: sse / n, "You divided by $n$. Divide by the residual degrees of freedom."
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

RSE = replace(
    residuals.RSE,
    formula=lambda sse, df: np.sqrt(sse / df),
    unit="",
    working=r"$$s = \sqrt{\frac{\mathrm{SSE}}{\text{df}}} = \sqrt{\frac{ {{sse}} }{ {{df}} }} = {{rse}}$$",
    routes=(Route(lambda mse_error: np.sqrt(mse_error), needs=("mse_error",)),),
    mistakes=(
        *residuals.RSE.exclude_mistakes("root_left_out").mistakes,
        mistakes.ROOT_LEFT_OUT.bind_formula(
            lambda sse, df: sse / df, "This is the variance $s^2$. Take its square root."
        ),
    ),
)

F_STATISTIC = Quantity(
    "f_statistic",
    lambda msr, mse_error: msr / mse_error,
    label="Overall F statistic",
    skill="model-tests",
    prompt="Find the $F$ statistic for testing that none of the model's terms matters.",
    working=r"$F$ compares the two mean squares:$$F = \frac{ {{msr}} }{ {{mse_error}} } = {{f_statistic}}$$",
    routes=(
        Route(
            lambda r_squared, k, df: (
                r_squared / k / _subtract_if_stable(np.ones_like(r_squared), r_squared) * df
            ),
            needs=("r_squared",),
        ),
    ),
    mistakes=(
        DF_EXCHANGED.bind_formula(
            lambda ssr, sse, k, df: (ssr / df) / (sse / k),
            "The degrees of freedom are exchanged. SSR goes with the number of slopes, and SSE with the "
            "residual degrees of freedom.",
        ),
        DF_LEFT_OUT.bind_formula(
            lambda ssr, sse: ssr / sse, "Divide each sum of squares by its degrees of freedom first."
        ),
        mistakes.RATIO_INVERTED.bind_formula(
            lambda msr, mse_error: mse_error / msr,
            "The ratio is upside down: the residual mean square goes below.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)


def _list_anova_labels(context: VariantContext) -> Sequence[str]:
    return [*(context.render_inline("`{{name}}`", name=name) for name in context["anova_terms"]), "Residuals"]


def _append_row(rows: Array, last: Array) -> Array:
    return np.stack(np.broadcast_arrays(*rows, last))


def _declare_sequential_table(design: Design) -> list[Quantity]:
    has_intercept = design.formula.has_intercept
    _, starts, counts = np.unique(design.term_indices[has_intercept:], return_index=True, return_counts=True)
    return [
        Quantity(
            "anova_df",
            lambda _df: np.stack(np.broadcast_arrays(*counts, _df)),
            label="ANOVA table: degrees of freedom",
            skill="model-tests",
            prompt="Give the degrees of freedom in each row of the ANOVA table.",
            columns=("df",),
            rows=_list_anova_labels,
            working=(
                "A term has one degree of freedom for each of its coefficients, and the residuals have the "
                "rest.",
                build_result_table("anova_df"),
            ),
            has_shared_unit=False,
            margin=COUNT_MARGIN,
            exact=True,
        ),
        Quantity(
            "anova_sums",
            lambda _effects, sse: _append_row(np.add.reduceat(_effects**2, starts), sse),
            label="ANOVA table: sums of squares",
            skill="model-tests",
            prompt="Give the sequential sums of squares, with the terms entered in the order shown.",
            columns=("Sum of squares",),
            rows=_list_anova_labels,
            working=(
                "Each term's sum is the fall in SSE when it joins the terms above it, as R's `anova(fit)` "
                "gives. statsmodels enters factors first, so there fit the models one after another.",
                build_result_table("anova_sums"),
            ),
            working_inputs=(),
            bounds=NON_NEGATIVE,
            has_shared_unit=False,
            margin=STATISTIC_MARGIN,
            is_printed=True,
        ),
        Quantity(
            "anova_mean_squares",
            lambda anova_sums, anova_df: anova_sums / anova_df,
            label="ANOVA table: mean squares",
            skill="model-tests",
            prompt="Give the mean square in each row of the sequential ANOVA table.",
            columns=("Mean square",),
            rows=_list_anova_labels,
            working=(
                "Divide each sum of squares by its degrees of freedom.",
                build_result_table("anova_mean_squares"),
            ),
            bounds=NON_NEGATIVE,
            has_shared_unit=False,
            margin=STATISTIC_MARGIN,
            is_printed=True,
        ),
        # A step of its own, since it may round the opposite way to the other cells.
        Quantity("_residual_mean_square", lambda anova_mean_squares: anova_mean_squares[-1]),
        Quantity(
            "anova_f",
            lambda anova_mean_squares, _residual_mean_square: anova_mean_squares[:-1] / _residual_mean_square,
            label="ANOVA table: F statistics",
            skill="model-tests",
            prompt="Give the $F$ statistic of each term in the sequential ANOVA table.",
            columns=("$F$",),
            rows=lambda context: _list_anova_labels(context)[:-1],
            working=("Divide each term's mean square by the residual one.", build_result_table("anova_f")),
            mistakes=(
                DF_LEFT_OUT.bind_formula(
                    lambda anova_sums: anova_sums[:-1] / anova_sums[-1],
                    "Divide each sum of squares by its degrees of freedom first.",
                ),
            ),
            bounds=NON_NEGATIVE,
            has_shared_unit=False,
            margin=STATISTIC_MARGIN,
            is_printed=True,
        ),
        Quantity(
            "anova_p_values",
            lambda anova_f, anova_df: compute_f_p_value(anova_f, anova_df[:-1], anova_df[-1]),
            has_shared_unit=False,
            is_printed=True,
        ),
    ]


def declare_anova(design: Design) -> list[Quantity]:
    adjusted = replace(
        goodness_of_fit.ADJUSTED_R_SQUARED,
        working=r"The total has {{df_total}} degrees of freedom, and the residuals have {{df}}."
        r"$$R^2_\text{adj} = 1 - (1 - {{r_squared}}) \times \frac{ {{df_total}} }{ {{df}} } = "
        r"{{adj_r_squared}}$$",
    )
    rse = RSE
    if not design.formula.has_intercept:  # the feedback of these is about n − k − 1
        adjusted = adjusted.exclude_mistakes("df_n_minus_k", "df_n_minus_k_minus_2")
        rse = rse.exclude_mistakes("divided_by_n_minus_1")
    return [
        Quantity("_df", lambda n, coefficient_count: n - coefficient_count, exact=True),
        Quantity("penalty", lambda df_total, df: df_total / df, ratio=True),
        DF,
        SSE,
        SST,
        SSR,
        MSR,
        MSE_ERROR,
        rse,
        goodness_of_fit.R_SQUARED.exclude_mistakes("r_for_r_squared"),
        adjusted,
        F_STATISTIC,
        build_f_p_value(
            "f_p_value",
            "f_statistic",
            "k",
            "p-value of the overall F",
            "Give the p-value of the overall $F$ test.",
        ),
        *_declare_sequential_table(design),
    ]
