"""Means, deviations, and sums of squares and products."""

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.shared import mistakes
from engine.quantities import (
    ROUNDING,
    STATISTIC_MARGIN,
    Array,
    Formula,
    Mistake,
    Quantity,
    Route,
    bind_inputs,
    mean,
    side_by_side,
    subtract_without_noise,
    total,
)
from engine.rendering.worked_solutions import build_table_renderer

DX, DY = r"$x - \bar x$", r"$y - \bar y$"
DX_SQUARED, DY_SQUARED, DX_DY = r"$(x - \bar x)^2$", r"$(y - \bar y)^2$", r"$(x - \bar x)(y - \bar y)$"


def list_mean_mistakes(column: str) -> tuple[Mistake, ...]:
    """Return the known mistakes in the mean of the input `column`."""
    return (
        mistakes.SUM_FOR_MEAN.bind_formula(
            bind_inputs([column], total), "This is the sum. Divide it by $n$ for the mean."
        ),
        mistakes.DIVIDED_BY_N_MINUS_1.bind_formula(
            bind_inputs([column], lambda values: total(values) / (len(values) - 1)),
            "A mean divides by $n$, not by $n - 1$.",
        ),
    )


def build_mean_quantities(column_name: str) -> list[Quantity]:
    """Return the quantities for the sum, mean and deviations of the input `column_name`."""
    return [
        Quantity(f"sum_{column_name}", bind_inputs([column_name], total)),
        Quantity(
            f"mean_{column_name}",
            bind_inputs([f"sum_{column_name}", "n"], lambda summed, n: summed / n),
            label=f"Mean of {column_name}",
            skill="sums",
            is_printed=True,
            prompt=rf"Find the mean $\bar {column_name}$.",
            unit=f"{{{{{column_name}_unit}}}}",
            working=rf"$$\bar {column_name} = \frac{{\sum {column_name} }}{{n}} = "
            rf"\frac{{ {{{{sum_{column_name}}}}} }}{{ {{{{n}}}} }}"
            rf" = {{{{mean_{column_name}}}}}$$",
            mistakes=list_mean_mistakes(column_name),
        ),
        Quantity(
            f"d{column_name}",
            bind_inputs([column_name, f"mean_{column_name}"], subtract_without_noise),
            mistakes=(
                Mistake(
                    "deviation_reversed",
                    "Deviations the wrong way round",
                    bind_inputs([column_name, f"mean_{column_name}"], lambda column, centre: centre - column),
                    "A deviation is the value minus the mean. You subtracted the other way round.",
                ),
            ),
        ),
    ]


def list_sum_mistakes(centred_name: str, raw_name: str) -> tuple[Mistake, ...]:
    """Return the known mistakes in the sum `centred_name`, whose uncentred form is `raw_name`."""
    undivided = "It is a plain sum: dividing gives a variance or a covariance instead."
    return (
        mistakes.DIVIDED_BY_N.bind_formula(
            bind_inputs([centred_name, "n"], lambda summed, n: summed / n),
            f"You divided by $n$. {undivided}",
        ),
        mistakes.DIVIDED_BY_N_MINUS_1.bind_formula(
            bind_inputs([centred_name, "n"], lambda summed, n: summed / (n - 1)),
            f"You divided by $n - 1$. {undivided}",
        ),
        mistakes.MEANS_NOT_SUBTRACTED.bind_formula(
            bind_inputs([raw_name], lambda summed: summed),
            "You summed the raw values. Subtract the mean from each value before you multiply.",
        ),
    )


def build_centred_sum(u: str, v: str, from_sums: bool) -> list[Quantity]:
    """Return the quantities for Sxx, Sxy or Syy, with routes by deviations and by Σxy − n·x̄·ȳ."""
    uv, symbol = u + v, f"S_{{{u}{v}}}"
    heading = {"xx": DX_SQUARED, "xy": DX_DY, "yy": DY_SQUARED}[uv]

    def build_product_formula(left: str, right: str) -> Formula:
        return (
            bind_inputs([left], lambda a: a * a) if u == v else bind_inputs([left, right], lambda a, b: a * b)
        )

    from_deviations = bind_inputs([f"d{u}_d{v}"], total)
    shortcut = bind_inputs(
        [f"sum_{uv}", "n", f"mean_{uv}", ROUNDING],
        lambda raw, n, means, rounding: (
            subtract_without_noise(raw, n * means) + _compute_float_error(raw, rounding)
        ),
    )
    from_rounded_means = bind_inputs(
        [f"sum_{uv}", "n", f"mean_{u}", f"mean_{v}", ROUNDING],
        lambda raw, n, mean_u, mean_v, rounding: (
            raw - n * (mean_u * mean_v + rounding) - _compute_float_error(raw, rounding)
        ),
    )
    raw_sum = rf"\sum {u}^2" if u == v else rf"\sum {uv}"
    sums = rf"(\sum {u})^2" if u == v else rf"\sum {u} \sum {v}"
    by_shortcut = (
        rf"$$\begin{{aligned}} {symbol} &= {raw_sum} - \frac{{ {sums} }}{{n}} \\ &= {{{{sum_{uv}}}}} - "
        rf"\frac{{ {{{{sum_{u}:()}}}} \times {{{{sum_{v}:()}}}} }}{{ {{{{n}}}} }}"
        rf" = {{{{s{uv}}}}} \end{{aligned}}$$"
    )
    columns = {**({DX: "dx"} if u == "x" else {}), **({DY: "dy"} if v == "y" else {}), heading: f"d{u}_d{v}"}
    table = build_table_renderer(columns)

    def render_table_unless_shown(context: VariantContext) -> str:
        return (
            "" if "deviations" in context.family.asked and heading in _DEVIATION_COLUMNS else table(context)
        )

    by_table = (render_table_unless_shown, rf"$${symbol} = \sum {heading.strip('$')} = {{{{s{uv}}}}}$$")
    return [
        Quantity(f"{u}_times_{v}", build_product_formula(u, v)),
        Quantity(f"sum_{uv}", bind_inputs([f"{u}_times_{v}"], total)),
        Quantity(f"mean_{uv}", bind_inputs([u, v], lambda left, right: mean(left) * mean(right))),
        Quantity(f"d{u}_d{v}", build_product_formula(f"d{u}", f"d{v}")),
        Quantity(
            f"s{uv}",
            from_deviations if u == v else bind_inputs(["dx_dy"], _sum_with_cancellation),
            label=f"S{uv}",
            skill="sums",
            prompt=rf"Find ${symbol} = \sum {heading.strip('$')}$.",
            working=by_shortcut if from_sums else by_table,
            working_inputs=() if from_sums else None,
            routes=(Route(shortcut), Route(from_rounded_means, needs=(f"mean_{u}", f"mean_{v}"))),
            mistakes=list_sum_mistakes(f"s{uv}", f"sum_{uv}"),
            bounds=(0 if u == v else -float("inf"), float("inf")),
            margin=STATISTIC_MARGIN,
            is_printed=True,
        ),
    ]


def _compute_float_error(raw_sum: Array, rounding: Array) -> Array:
    """Return the floating-point error of `raw_sum`, which the shortcut's cancellation exposes."""
    return np.sign(rounding) * np.abs(raw_sum) * 2e-15


def _sum_with_cancellation(products: Array) -> Array:
    return subtract_without_noise(total(products * (products > 0)), -total(products * (products < 0)))


def build_sums_of_squares(from_sums: bool) -> list[Quantity]:
    return [
        *build_mean_quantities("x"),
        *build_mean_quantities("y"),
        *build_centred_sum("x", "x", from_sums),
        *build_centred_sum("x", "y", from_sums),
        *build_centred_sum("y", "y", from_sums),
    ]


_DEVIATION_COLUMNS = {DX: "dx", DY: "dy", DX_SQUARED: "dx_dx", DX_DY: "dx_dy"}
DEVIATION_TABLE = side_by_side(
    "deviations",
    _DEVIATION_COLUMNS,
    label="Deviation table",
    is_working=True,
    skill="sums",
    prompt="Complete the table of deviations from the means.",
    working=(
        "Subtract each mean, then square and multiply. As a check, both columns of deviations sum to 0.",
        build_table_renderer(_DEVIATION_COLUMNS),
    ),
)
