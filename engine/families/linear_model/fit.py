"""The least-squares fit as exact quantities, on which every other quantity of the family builds.

Names that start with an underscore are internal: students never round them, and the guide does not list them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.quantities import Array, Quantity, bind_inputs, declare_constant
from engine.stats.design import Design
from engine.stats.least_squares import LeastSquaresFit


def select_cell(values: Array, index: Array) -> Array:
    """Return (batch...): the cell of `values`, (cells, batch...), at each variant's `index`, from 0."""
    shape = np.broadcast_shapes(values.shape[1:], index.shape)
    indices = np.broadcast_to(index.astype(int), (1, *shape))
    return np.take_along_axis(np.broadcast_to(values, (len(values), *shape)), indices, axis=0)[0]


def declare_fit(
    designs: Sequence[Design], reduced_designs: Sequence[Design] | None, column_names: Sequence[str]
) -> list[Quantity]:
    """Declare all that reads the raw columns. `_model_index` selects among the designs, for a whole batch."""
    predictors = designs[0].formula.predictor_columns

    def unpack_columns(packed: Array) -> dict[str, Array]:
        return dict(zip(column_names, packed, strict=True))

    def select_design(model_index: Array, options: Sequence[Design] = designs) -> Design:
        return options[int(model_index.flat[0])]

    def fit_design(design: Design, packed: Array) -> LeastSquaresFit:
        columns, has_intercept = unpack_columns(packed), design.formula.has_intercept
        return LeastSquaresFit(
            design.build_matrix(columns)[has_intercept:], design.build_response(columns), has_intercept
        )

    def pack_fit(_columns: Array, _model_index: Array) -> Array:
        """Return the results as one array, (cells, variants), so that a batch is fitted only once."""
        fit = fit_design(select_design(_model_index), _columns)
        root = fit.covariance_root.reshape(-1, *fit.sse.shape)
        scalars = [fit.sse, fit.sst, fit.independence]
        return np.concatenate([scalars, fit.coefficients, fit.effects, root, fit.residuals, fit.leverages])

    def build_observed_terms(_columns: Array, observation: Array, _model_index: Array) -> Array:
        row = select_cell(np.swapaxes(_columns, 0, 1), observation - 1)
        return select_design(_model_index).build_matrix(unpack_columns(row))

    formulas: dict[str, Callable[..., Array]] = {
        "_fit": pack_fit,
        "y": lambda _columns, _model_index: select_design(_model_index).build_response(
            unpack_columns(_columns)
        ),
        "x_new": lambda _new_columns, _model_index: select_design(_model_index).build_matrix(
            dict(zip(predictors, _new_columns, strict=True))
        ),
        "_observed_terms": build_observed_terms,
    }
    if reduced_designs:
        formulas["_reduced_sse"] = lambda _columns, _model_index: (
            fit_design(select_design(_model_index, reduced_designs), _columns).sse
        )
        formulas["reduced_coefficient_count"] = bind_inputs((), lambda: len(reduced_designs[0].columns))
    return [Quantity(name, formula, exact=True) for name, formula in formulas.items()]


def declare_fit_sections(design: Design) -> list[Quantity]:
    """Declare the sections of `_fit`, and the model's counts."""
    size, has_intercept = len(design.columns), design.formula.has_intercept
    effects_start = 3 + size
    root_start = effects_start + size - has_intercept
    rows_start = root_start + size * size
    sections: dict[str, Callable[[Array], Array]] = {
        "_sse": lambda fit: fit[0],
        "_sst": lambda fit: fit[1],
        "_independence": lambda fit: fit[2],
        "_coefficients": lambda fit: fit[3:effects_start],
        "_effects": lambda fit: fit[effects_start:root_start],
        "_covariance_root": lambda fit: fit[root_start:rows_start].reshape(size, size, *fit.shape[1:]),
        "_residuals": lambda fit: np.split(fit[rows_start:], 2)[0],
        "leverages": lambda fit: np.split(fit[rows_start:], 2)[1],
    }
    return [
        *(Quantity(name, bind_inputs(["_fit"], section), exact=True) for name, section in sections.items()),
        declare_constant("coefficient_count", size),
        declare_constant("k", size - has_intercept),
        Quantity("df_total", lambda n: n - has_intercept, exact=True),
        Quantity("fitted", lambda y, _residuals: y - _residuals, exact=True),
        Quantity("residuals", lambda _residuals: _residuals, exact=True),
    ]
