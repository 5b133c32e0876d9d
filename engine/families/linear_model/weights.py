"""The weights that turn the coefficients into a group's mean, a slope or a difference.

Each is a difference of rows of the design matrix, so it holds for any coding. Its shape is (coefficients,
levels, variants) or (coefficients, variants). `_level` and `_other_level` index the levels that are compared.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.families.linear_model.fit import select_cell
from engine.families.linear_model.structure import ModelStructure
from engine.parsing.model_formulas import ModelVariable
from engine.quantities import Array, Quantity, bind_inputs
from engine.stats.design import Design

# Takes the values of some variables, and returns rows of the design with all others at the new case.
type _RowBuilder = Callable[[Mapping[ModelVariable, Any]], Array]


def get_case_input(column: str) -> str:
    """Return the name of the quantity that holds the value of `column` in the new case."""
    return f"_new:{column}"


def select_level(weights: Array, index: Array) -> Array:
    """Return (coefficients, batch...): `weights`, (coefficients, levels, batch...), at the level `index`."""
    return select_cell(np.swapaxes(weights, 0, 1), index)


def declare_weights(structure: ModelStructure, designs: Sequence[Design]) -> list[Quantity]:
    variables, group, x = structure.formula.variables, structure.group, structure.predictor
    codes = np.array([level.code for level in structure.levels])[:, None]

    def declare_rows(name: str, held: Sequence[str], combine: Callable[[_RowBuilder], Array]) -> Quantity:
        def compute_weights(model_index: Array, *held_values: Array) -> Array:
            design = designs[int(model_index[0])]
            # A column that is not held cancels out, so any valid value will do.
            columns = dict.fromkeys(structure.formula.predictor_columns, np.ones(1))
            values = design.evaluate_variables(columns | dict(zip(held, held_values, strict=True)))
            values = {
                variable: np.nan_to_num(value, posinf=0, neginf=0) for variable, value in values.items()
            }

            def build_rows(varied: Mapping[ModelVariable, Any]) -> Array:
                # A wrong design has its variables at the same positions, under other names.
                changes = {design.formula.variables[variables.index(key)]: varied[key] for key in varied}
                shape = np.broadcast_shapes(model_index.shape, *map(np.shape, varied.values()))
                return design.build_from_variables(values | changes, shape)

            return combine(build_rows)

        inputs = ["_model_index", *map(get_case_input, held)]
        return Quantity(name, bind_inputs(inputs, compute_weights), exact=True)

    held = structure.list_held_columns
    declared = [
        Quantity(
            get_case_input(column), bind_inputs(["_new_columns"], lambda case, i=index: case[i]), exact=True
        )
        for index, column in enumerate(structure.formula.predictor_columns)
    ]
    if group:
        declared += [
            declare_rows("_mean_weights", held(variables, group), lambda rows: rows({group: codes})),
            declare_rows(
                "_offset_weights",
                held(structure.list_partners(group)),
                lambda rows: rows({group: codes}) - rows({group: codes[:1]}),
            ),
        ]
    if x:
        declared.append(
            declare_rows(
                "_slope_weights", held(structure.list_partners(x)), lambda rows: rows({x: 1}) - rows({x: 0})
            )
        )
    if x and group:
        declared += [
            declare_rows(
                "_intercept_weights", held(variables, group, x), lambda rows: rows({group: codes, x: 0})
            ),
            declare_rows(
                "_group_slope_weights",
                held(structure.list_partners(x), group),
                lambda rows: rows({group: codes, x: 1}) - rows({group: codes, x: 0}),
            ),
        ]
    return declared


def declare_filter(name: str, weights: str, is_kept: Sequence[bool]) -> Quantity:
    """Declare `weights` with only the coefficients in `is_kept`, or NaN where that drops nothing."""
    mask = np.array(is_kept)

    def filter_weights(values: Array) -> Array:
        drops_any = values[~mask].reshape(-1, values.shape[-1]).any(axis=0)
        return np.where(drops_any, (values.T * mask).T, np.nan)

    return Quantity(name, bind_inputs([weights], filter_weights), exact=True)
