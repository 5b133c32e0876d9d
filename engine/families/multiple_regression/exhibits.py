"""Tables of precomputed results that would take too long to calculate by hand."""

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.multiple_regression.questions import format_p_value
from engine.quantities import Array
from engine.rendering.number_formatting import format_number
from engine.text import data_table


def compute_integer_inverse(context: VariantContext) -> tuple[Array, int] | None:
    """Return (XᵀX)⁻¹ as (integer matrix, divisor), or None. Rounding it would distort the coefficients."""
    xtx = context["xtx"]
    divisor = round(float(np.linalg.det(xtx)))
    if (xtx % 1).any() or not 0 < divisor <= 1e9:
        return None
    adjugate = np.rint(context["xtx_inverse"] * divisor).astype(np.int64)
    common = int(np.gcd(np.gcd.reduce(adjugate, None), divisor))
    return adjugate // common, divisor // common


def render_xtx_inverse(context: VariantContext) -> str:
    if not (inverse := compute_integer_inverse(context)):
        return ""
    caption = context.render_inline(
        r"$(X^\top X)^{-1}$ is this matrix divided by {{divisor}}", divisor=inverse[1]
    )
    return render_matrix(inverse[0], caption)


def render_matrix(matrix: Array, caption: str = "") -> str:
    return data_table(
        [(str(index + 1), cells) for index, cells in enumerate(matrix.T.tolist())], caption=caption
    )


def render_output_table(context: VariantContext) -> str:
    """Render the coefficient table. Omit the t column if a t statistic is asked."""
    estimates, errors = context["coefficients"], context["standard_errors"]
    columns = {
        "Term": ["(Intercept)", *context["predictor_names"]],
        "Estimate": [format_number(value) for value in estimates.tolist()],
        "Std. error": [format_number(value) for value in errors.tolist()],
        "t": [format_number(value, 2) for value in (estimates / errors).tolist()],
        "p-value": [format_p_value(value) for value in context["p_values"].tolist()],
    }
    if "t_statistic" in context.family.asked:
        del columns["t"]
    caption = context.render_inline("Least-squares fit: $n = {{n}}$, $R^2 = {{r_squared}}$")
    return data_table(columns, caption=caption, row_headers=True)
