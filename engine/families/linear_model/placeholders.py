"""The words for a model's groups, lines and terms in one variant, for prompts and solutions."""

from collections.abc import Mapping
from typing import Any

from engine.families.linear_model.structure import LOG_BASES, ModelStructure
from engine.families.shared.model_family import describe_case
from engine.rendering.number_formatting import format_number

PLACEHOLDER_NAMES = (
    *(
        "term",
        "term_change",
        "reduced_model",
        "anova_terms",
        "predictor_names",
        "response_column",
        "curve_predictor",
    ),
    *("group", "group_variable", "level_names", "reference", "level", "other_level", "coded_level"),
    *("predictor", "moderator", "moderator_baseline", "moderator_step", "interaction_term"),
    *("mean_case", "difference_case", "line_case", "group_slope_case", "slope_case"),
)


def build_placeholders(
    structure: ModelStructure, term: str, levels: list[str], case: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the placeholders that the model has, for the drawn `term`, pair of `levels` and new `case`."""
    design, group, x = structure.design, structure.group, structure.predictor
    variables = design.formula.variables

    def describe_held(among: Any, *varied: Any) -> str:
        columns = structure.list_held_columns(among, *varied)
        return f" when {describe_case({column: case[column] for column in columns})}" if columns else ""

    words: dict[str, Any] = {
        "term": term,
        "anova_terms": design.term_labels,
        "predictor_names": design.column_names[1:],
        "response_column": design.formula.response.columns[0],
    }
    if structure.reduced_design:
        words["reduced_model"] = structure.reduced_design.formula.text
    if term in structure.readable_terms:
        words["term_change"] = _describe_term_change(structure, term)
    if structure.parabola:
        words["curve_predictor"] = structure.parabola[0].columns[0]
    if group:
        names = [level.label for level in structure.levels]
        words |= {
            "group": group.columns[0] if group.is_column else group.name,
            "group_variable": group.name,
            "level_names": names,
            "reference": names[0],
            "level": levels[0],
            "other_level": levels[1],
            "coded_level": levels[levels[0] == names[0]],
            "mean_case": describe_held(variables, group),
            "difference_case": describe_held(structure.list_partners(group)),
        }
    if x:
        words |= {"predictor": x.name, "slope_case": describe_held(structure.list_partners(x))}
    if x and group:
        words["line_case"] = describe_held(variables, group, x)
        words["group_slope_case"] = describe_held(structure.list_partners(x), group)
    if z := structure.moderator:
        step = words["coded_level"] if z == group else "1"
        words |= {
            "moderator": words["group"] if z == group else z.name,
            "moderator_baseline": words["reference"] if z == group else "0",
            "moderator_step": step,
            "interaction_term": ":".join(
                variable.name + step * (variable == group) for variable in structure.list_terms(z)[-1]
            ),
        }
    return words


def _describe_term_change(structure: ModelStructure, term: str) -> str:
    variable, level = structure.readable_terms[term]
    [column] = variable.columns
    if level:
        change = f"when {column} goes from {structure.design.factors[variable][0].label} to {level.label}"
    elif variable.function in LOG_BASES:
        change = f"when {column} rises by {format_number(structure.spec.percent_increase)}%"
    else:
        change = f"when {column} rises by one unit"
    return change + ", with the other predictors held fixed" * (len(structure.formula.terms) > 1)
