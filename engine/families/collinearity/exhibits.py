"""Table renderers, and the parts that require each table."""

from collections.abc import Callable

from engine.evaluation.context import VariantContext
from engine.text import data_table

VARIABLES = ("$x_1$", "$x_2$", "$x_3$", "$y$")
SINGLE_PREDICTORS = "uvw"
CANDIDATES = "ABCD"


def _render_correlation_matrix(context: VariantContext) -> str:
    names = [context.render_inline(name) for name in VARIABLES]
    columns = [("", names), *zip(names, context.given["matrix"], strict=True)]
    return data_table(columns, caption="Correlations", decimals=2, row_headers=True)


def _render_added_predictor_table(context: VariantContext) -> str:
    columns = [
        ("Predictors", [context.render_inline("$x$"), context.render_inline("$x$ and $z$")]),
        (context.render_inline("Slope of $x$"), context.given["slopes"]),
        ("Its standard error", context.given["errors"]),
        (context.render_inline("$R^2$"), context.given["fits"]),
    ]
    return data_table(
        columns, caption=context.render_inline("Two fits, where $x$ is {{x_name}}"), row_headers=True
    )


def render_predictor_labels(context: VariantContext) -> list[str]:
    return [context.render_inline(f"${name}$") for name in SINGLE_PREDICTORS]


def _render_separate_fits(context: VariantContext) -> str:
    columns = [
        ("Predictor", render_predictor_labels(context)),
        ("Slope", context.given["lone_slopes"]),
        ("Standard deviation", context.given["spreads"]),
    ]
    caption = context.render_inline(
        "Three fits with one predictor each; $y$ has standard deviation {{y_spread}}"
    )
    return data_table(columns, caption=caption, row_headers=True)


def _render_candidate_table(context: VariantContext) -> str:
    is_forward = context.given["search"] == "forward"
    caption = "Each candidate, if it alone is added next" if is_forward else "The predictors now in the model"
    columns = [
        ("Predictor", list(CANDIDATES)),
        (context.render_inline("$p$-value"), context.given["p_values"]),
    ]
    return data_table(columns, caption=caption, decimals=3, row_headers=True)


PARTS_BY_RENDERER: dict[Callable[[VariantContext], str], set[str]] = {
    _render_correlation_matrix: {"collinear_pair", "pair_vif"},
    _render_added_predictor_table: {"added_predictor"},
    _render_separate_fits: {"correlations", "strongest"},
    _render_candidate_table: {"selection_step"},
}
