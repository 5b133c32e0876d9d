"""Pieces of worked solutions that several quantities share."""

from collections.abc import Callable, Sequence

from engine.evaluation.context import VariantContext
from engine.quantities import Array
from engine.rendering.number_formatting import format_number
from engine.text import Tex, data_table

_MIN_SHOWN_DIGITS = 5


def format_digits(context: VariantContext, value: float) -> str:
    """Format `value` with more significant digits than any part asks for, so that the working adds up."""
    precision = context.batch.precision
    digits = max(_MIN_SHOWN_DIGITS, precision.digits + 1 if precision.is_software else 0)
    if 0 < abs(value) < 1e-7:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    return format_number(float(f"{value:.{digits}g}"))


def format_weighted_sum(context: VariantContext, weights: Array) -> Tex:
    """Return the sum of the coefficients times `weights`, (coefficients,), without its zero terms."""
    pieces = []
    for coefficient, weight in zip(context["coefficients"].tolist(), weights.tolist(), strict=True):
        if weight:
            term = format_digits(context, abs(coefficient))
            if abs(weight) != 1:
                factor = format_digits(context, weight)
                term += rf" \times ({factor})" if weight < 0 else rf" \times {factor}"
            is_subtracted = (coefficient < 0) != (weight == -1)
            pieces.append(f"{'-' if is_subtracted else '+'} {term}")
    return Tex(" ".join(pieces).removeprefix("+ ").replace("\u202f", r"\,").replace("−", "-") or "0")


def list_term_labels(context: VariantContext) -> Sequence[str]:
    return [context.render_inline("`{{name}}`", name=name) for name in context["terms"]]


def build_result_table(name: str) -> Callable[[VariantContext], str]:
    """Return a renderer for the values of the table quantity `name`, under its own headings."""

    def render_table(context: VariantContext) -> str:
        quantity = context.graph.quantities[name]
        rows = quantity.rows(context) if quantity.rows else ()
        columns = context[name].reshape(len(rows), -1).T.tolist()
        cells = [
            (context.render_inline(heading), [format_digits(context, value) for value in values])
            for heading, values in zip(quantity.columns, columns, strict=True)
        ]
        return data_table([("", rows), *cells], row_headers=True)

    return render_table


def build_p_value_working(template: str, name: str) -> Callable[[VariantContext], str]:
    """Return a renderer for `template`, where {{p}} is the p-value `name`, however small."""
    return lambda context: context.render(template, p=format_p_value(context[name]))


def format_p_value(p: float) -> str:
    return "below 0.0001" if p < 0.0001 else format_number(float(f"{p:.4g}"))


def build_digits_working(template: str, **names: str) -> Callable[[VariantContext], str]:
    """Return a renderer for `template`. `names` maps placeholders to the quantities that they show."""
    return lambda context: context.render(
        template,
        **{placeholder: format_digits(context, context[name]) for placeholder, name in names.items()},
    )
