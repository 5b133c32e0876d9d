"""Goodness-of-fit quantities: R², adjusted R² and the correlation. Inputs: `sse`, `sst`, `n` and `k`."""

import math
from dataclasses import replace

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.families.shared.sums import list_sum_mistakes
from engine.quantities import (
    CORRELATION_MARGIN,
    STATISTIC_MARGIN,
    ErrorMargin,
    Formula,
    Mistake,
    Quantity,
    Route,
    compute_clamped_sqrt,
    subtract_without_noise,
)

# Under follow-through a line can fit worse than the mean, so only the upper bound applies.
UPPER_BOUND_ONE = (-math.inf, 1)


def build_percentage_mistake(formula: Formula) -> Mistake:
    return Mistake(
        "percentage_for_proportion",
        "Percentage for proportion",
        formula,
        "This looks like a percentage. Give a proportion, or add the % sign.",
    )


SUMS_EXCHANGED = (
    "SSE measures the distances from the line, and SST those from the mean of $y$. This is the other one."
)

SST = Quantity(
    "sst",
    lambda syy: syy,
    label="SST",
    skill="r-squared",
    prompt=r"Find the total sum of squares, $\mathrm{SST} = \sum (y - \bar y)^2$.",
    working=r"SST is all the variation of $y$ about its mean: $\mathrm{SST} = S_{yy} = {{sst}}$.",
    mistakes=(
        *list_sum_mistakes("sst", "sum_yy"),
        mistakes.SUMS_EXCHANGED.bind_formula(lambda sse: sse, SUMS_EXCHANGED),
        mistakes.EXPLAINED_SUM.bind_formula(
            lambda ssr: ssr,
            r"This is SSR, the part that the line explains. SST uses the observed $y$, not $\hat y$.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)


def _describe_r_squared(context: VariantContext) -> str:
    sentence = "So the fit explains {{percent:1}}% of the variation in {{y_name}}."
    return context.render(sentence, percent=100 * context["r_squared"])


def _describe_adjustment(context: VariantContext) -> str:
    if context["adj_r_squared"] < 0:
        return context.render(
            "It is negative, which can happen: the fit explains less than chance alone would."
        )
    return context.render(
        "Any predictor raises $R^2$, even a useless one. The adjustment takes that gain back only on "
        "average: a useless predictor still raises adjusted $R^2$ about a third of the time."
    )


_R_FOR_R_SQUARED = Mistake(
    "r_for_r_squared",
    "r for R²",
    lambda r: r,
    "This is the correlation $r$, or its size. Square it for the share of the variation that is explained.",
)

R_SQUARED = Quantity(
    "r_squared",
    lambda sse, sst: subtract_without_noise(sst, sse) / sst,
    label="R²",
    skill="r-squared",
    prompt="Find the coefficient of determination $R^2$.",
    working=(
        r"$$R^2 = 1 - \frac{\mathrm{SSE}}{\mathrm{SST}} = 1 - \frac{ {{sse}} }{ {{sst}} } = {{r_squared}}$$",
        _describe_r_squared,
    ),
    mistakes=(
        Mistake(
            "unexplained_share",
            "SSE/SST for R²",
            lambda sse, sst: sse / sst,
            "SSE/SST is the share that the fit leaves unexplained. Subtract it from 1.",
        ),
        _R_FOR_R_SQUARED,
        replace(_R_FOR_R_SQUARED, formula=lambda r: np.where(r < 0, -r, np.nan)),
        Mistake(
            "adjusted_for_plain",
            "Adjusted R² for R²",
            lambda adj_r_squared: adj_r_squared,
            "This is adjusted $R^2$. The plain one makes no allowance for the number of predictors.",
        ),
        build_percentage_mistake(lambda r_squared: 100 * r_squared),
    ),
    bounds=UPPER_BOUND_ONE,
    trivial=(0, 1),
    proportion=True,
    terms=lambda: 1,
    margin=CORRELATION_MARGIN,
    is_printed=True,
    key_bounds=(0, 1),
    tight=3,
)

ADJUSTED_R_SQUARED = Quantity(
    "adj_r_squared",
    lambda r_squared, penalty: subtract_without_noise(np.ones_like(penalty), (1 - r_squared) * penalty),
    label="Adjusted R²",
    skill="adjusted-r-squared",
    prompt="Find adjusted $R^2$.",
    working=(
        r"With $n = {{n}}$ and $k = {{k}}$, which does not count the intercept,"
        r"$$\begin{aligned} R^2_\text{adj} &= 1 - (1 - R^2) \frac{n - 1}{n - k - 1} \\"
        r"&= 1 - (1 - {{r_squared}}) \times \frac{ {{df_total}} }{ {{df}} }"
        r" = {{adj_r_squared}} \end{aligned}$$",
        _describe_adjustment,
    ),
    routes=(
        Route(lambda r_squared, df_total, df, rounding: 1 - ((1 - r_squared) * df_total + rounding) / df),
    ),
    mistakes=(
        Mistake(
            "plain_for_adjusted",
            "R² not adjusted",
            lambda r_squared: r_squared,
            "This is plain $R^2$. Adjusted $R^2$ is lower, because it charges for each predictor.",
        ),
        Mistake(
            "df_n_minus_k",
            "n − k degrees of freedom",
            # With one predictor this is the same as not adjusting.
            lambda r_squared, df_total, df: np.where(
                df + 1 < df_total, 1 - (1 - r_squared) * df_total / (df + 1), np.nan
            ),
            "You divided by $n - k$. The intercept uses a degree of freedom too, which leaves $n - k - 1$.",
        ),
        Mistake(
            "df_n_minus_k_minus_2",
            "n − k − 2 degrees of freedom",
            lambda r_squared, df_total, df: 1 - (1 - r_squared) * df_total / (df - 1),
            "You counted the intercept twice. In $n - k - 1$, $k$ counts the predictors alone.",
        ),
        mistakes.RATIO_INVERTED.bind_formula(
            lambda r_squared, df_total, df: 1 - (1 - r_squared) * df / df_total,
            "The ratio is upside down, with $n - 1$ below. Adjusted $R^2$ can never be above $R^2$.",
        ),
        Mistake(
            "last_subtraction_left_out",
            "Not subtracted from 1",
            lambda r_squared, penalty: (1 - r_squared) * penalty,
            "One step is missing: subtract this from 1.",
        ),
        build_percentage_mistake(lambda adj_r_squared: 100 * adj_r_squared),
    ),
    bounds=UPPER_BOUND_ONE,
    trivial=(0, 1),
    proportion=True,
    terms=lambda: 1,
    # With three degrees of freedom or fewer, the adjustment magnifies the rounding of R².
    margin=ErrorMargin(absolute=lambda df: np.where(df > 3, 0.03, 0.05)),
    is_printed=True,
)

ADJUSTMENT = (
    Quantity("df_total", lambda n: n - 1, exact=True),
    Quantity("variance_y", lambda sst, df_total: sst / df_total),
    Quantity("penalty", lambda df_total, df: df_total / df, ratio=True),
)

# Route for problems that have the sums of squares: adjusted R² from the ratio of the two variances.
FROM_VARIANCES = Route(lambda error_variance, variance_y: 1 - error_variance / variance_y)

CORRELATION = Quantity(
    "r",
    lambda slope, r_squared: np.sign(slope) * compute_clamped_sqrt(r_squared),
    label="Correlation r",
    skill="r-squared",
    prompt="Find the correlation $r$.",
    working=r"With one predictor, $r$ is the root of $R^2$ with the sign of the slope:"
    r"$$|r| = \sqrt{ {{r_squared}} }, \quad r = {{r}}$$",
    mistakes=(
        Mistake(
            "r_squared_for_r",
            "R² for r",
            lambda r_squared: r_squared,
            "This is $R^2$. Take its square root, and give that the sign of the slope.",
        ),
        mistakes.WRONG_SIGN.bind_formula(
            lambda r: -r,
            "Check the sign: $r$ has the sign of the slope, so it is negative when the line falls.",
        ),
    ),
    bounds=(-1, 1),
    trivial=(-1, 0, 1),
    ratio=True,
    margin=CORRELATION_MARGIN,
    is_printed=True,
    tight=3,
)
