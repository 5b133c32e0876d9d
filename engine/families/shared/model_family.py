"""Base class of families that fit a model formula to numeric and categorical columns."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from engine.catalog.datasets import BUNDLED_DATASETS
from engine.evaluation.context import VariantContext
from engine.evaluation.dataset_rows import Columns
from engine.evaluation.graph import QuantityGraph
from engine.families.base import Family
from engine.families.shared.dataset_family import MAX_ROWS_SHOWN, format_full_precision
from engine.families.shared.datasets import MAX_COLUMNS, Cell, Column, RowSampler
from engine.families.shared.model_sources import TableSource, build_source
from engine.families.shared.simulation_spec import NumericSimulationSpec
from engine.families.shared.software.layout import FittedModel
from engine.families.shared.software.output import BoundOutput, OutputSpec, SoftwareOutput
from engine.families.shared.software.starter_code import render_starter_code
from engine.parsing.formulas import FormulaError
from engine.parsing.model_expressions import MAX_MODEL_LENGTH
from engine.parsing.model_formulas import ModelFormula, parse_model_formula
from engine.parsing.numbers import parse_number
from engine.quantities import Array, Quantity, bind_inputs
from engine.rendering.number_formatting import format_exactly
from engine.specs import MAX_ROWS, Between, Label
from engine.stats.design import Design
from engine.stats.least_squares import LeastSquaresFit
from engine.text import data_table, find_placeholders, to_html
from engine.types import Conventions, ProblemError, Variant

_MAX_AXIS_LABEL = 48  # characters
_FORMULA_FIELDS = ("formula", "expression", "correct_if", "conditions", "mean", "sd")

ModelText = Annotated[str, Field(min_length=1, max_length=MAX_MODEL_LENGTH)]
TermName = Annotated[
    str,
    Field(
        max_length=400,
        title="Coefficient asked about",
        description="As R names it. Empty draws one for each student.",
    ),
]


def _validate_dataset(name: str) -> str:
    if name not in BUNDLED_DATASETS:
        raise ValueError(f"there is no data set {name!r}; choose from {', '.join(BUNDLED_DATASETS)}")
    return name


class ModelSpec(OutputSpec):
    model: ModelText = Field(title="Model", description="As in R: log(price) ~ area * district + I(age^2).")
    data: Annotated[dict[Label, Column], Field(min_length=2, max_length=MAX_COLUMNS)] | None = Field(
        None, title="Fixed data", description="Columns by name, of numbers or of words."
    )
    dataset: Annotated[str, AfterValidator(_validate_dataset)] | None = Field(None, title="Real data set")
    simulation: NumericSimulationSpec | None = Field(None, title="Simulation")
    sample: Between[Annotated[int, Field(ge=2, le=MAX_ROWS)]] | None = Field(
        None,
        title="Rows for each student",
        description="A random sample. Empty gives all of your own data, or a share of a real data set.",
    )
    predict_at: Annotated[dict[Label, Cell], Field(max_length=MAX_COLUMNS)] = Field(
        {},
        title="Predict at",
        description="A value for each predictor. Any left out is drawn for each student.",
    )
    context: str = Field(
        "", max_length=1000, title="Opening sentence", description="What the data is about, in plain text."
    )
    descriptions: Annotated[
        dict[Label, Annotated[str, Field(max_length=200)]], Field(max_length=MAX_COLUMNS)
    ] = Field({}, title="What the columns mean", description="Such as area: floor area in m².")


@contextmanager
def wrap_formula_errors(field: str) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise ProblemError((field, str(error))) from None


class ModelFamily[S: ModelSpec](Family[S]):
    """Variants keep the raw columns under the author's names, and `given.terms` names the coefficients.

    The input `_columns` is (columns, rows, variants) in the order of `columns`, with text as the index of its
    level. `_new_columns` is (predictor columns, variants): the case to predict.
    """

    choice_inputs: Mapping[str, Sequence[str]] = {}  # the quantities that decide each choice part
    # The inputs, the keys of `given` and the placeholders, which a column of the same name must not hide.
    reserved_names: tuple[str, ...] = (
        *("n", "rounding", "design", "y", "x_new", "predict_at", "unusual_row"),
        *("model", "terms", "y_name", "context", "new_case", "column_list", "reference_list"),
    )

    def __init__(self, spec: S, conventions: Conventions) -> None:
        if spec.show == "data" and (field := next(iter({"tables", "blank"} & spec.model_fields_set), None)):
            raise ProblemError((field, "this applies to output, so set show to output or both"))
        if spec.show != "data":
            if spec.method == "hand":
                raise ProblemError(("method", "answers from output are marked by the software method"))
            spec = spec.model_copy(update={"method": "software"})
        super().__init__(spec, conventions)
        self.has_download = spec.show != "output"
        self.bundled = BUNDLED_DATASETS.get(spec.dataset or "")
        source = build_source(spec)
        formulas = {}
        for field, text in self.list_formula_texts().items():
            with wrap_formula_errors(field):
                formulas[field] = parse_model_formula(text, source.column_names)
        self.formula: ModelFormula = formulas["model"]
        if not self.formula.terms:
            raise ProblemError(("model", "the model needs at least one term after ~"))
        used = {column for formula in formulas.values() for column in formula.columns}
        factors = {column for formula in formulas.values() for column in formula.factor_columns}
        self.columns = [column for column in source.column_names if column in used]
        self.source = source.select_columns(self.columns, factors)
        self.levels = {
            column: self.source.list_levels(column)
            for column in self.columns
            if column in factors or self.source.is_categorical(column)
        }
        self._level_indices = {
            column: {level: index for index, level in enumerate(levels)}
            for column, levels in self.levels.items()
            if self.source.is_categorical(column)
        }
        self.designs: dict[str, Design] = {}  # by field
        for field, formula in formulas.items():
            with wrap_formula_errors(field):
                self.designs[field] = Design(formula, self.levels)
        self.design = self.designs["model"]
        self.max_row_count = self.source.sizes[1]
        self.predict_at = self._parse_predict_at(source.column_names)
        for column in spec.descriptions:
            _find_column(column, source.column_names, f"descriptions.{column}")
        self._validate_rows()

    @property
    def data_set(self) -> RowSampler | None:
        """The table that variants refer to, unless they are simulated."""
        return self.source.rows if isinstance(self.source, TableSource) else None

    @cached_property
    def output(self) -> SoftwareOutput | None:  # type: ignore[override]
        if self.spec.show == "data":
            return None
        return SoftwareOutput(
            self.describe_fitted_model(), self.spec, self.asked, self.conventions.software, self.choice_inputs
        )

    def describe_fitted_model(self) -> FittedModel:
        return FittedModel(self.design, self.designs.get("reduced_model"))

    def list_candidate_terms(self, requested: str) -> list[str]:
        """Return the coefficient that the setting `term` names as `requested`, or all but the intercept."""
        names = self.design.column_names
        if not requested:
            return names[self.formula.has_intercept :]
        key = requested.replace(" ", "").casefold()
        if not (matches := [name for name in names if name.replace(" ", "").casefold() == key]):
            raise ProblemError(
                ("term", f"the model has no coefficient {requested!r}. It has {', '.join(names)}")
            )
        return [requested] if requested in names else matches[:1]

    def list_formula_texts(self) -> Mapping[str, str]:
        """Return the spec's model formulas by field."""
        return {"model": self.spec.model}

    def encode_column(self, column: str, values: list[Any]) -> list[Any]:
        indices = self._level_indices.get(column)
        return values if indices is None else [indices[value] for value in values]

    def unpack_columns(self, packed: Array) -> dict[str, Array]:
        return dict(zip(self.columns, packed, strict=True))

    def _parse_predict_at(self, column_names: Sequence[str]) -> dict[str, Any]:
        values = {}
        for name, value in self.spec.predict_at.items():
            field = f"predict_at.{name}"
            column = _find_column(name, column_names, field)
            if column in self.formula.predictor_columns and value not in (None, ""):
                values[column] = self.parse_cell(column, value, field)
        encoded = {column: np.array(self.encode_column(column, [values[column]]), float) for column in values}
        for variable in self.formula.variables:
            if encoded.keys() >= {*variable.columns} and not np.isfinite(
                variable.expression.evaluate(encoded)
            ):
                field = f"predict_at.{variable.columns[0]}"
                raise ProblemError((field, f"the term {variable.name} is not defined at this value"))
        return values

    def parse_cell(self, column: str, value: Any, field: str) -> Any:
        """Return the author's `value` for `column` as the data holds it, or raise an error on `field`."""
        levels = self.levels.get(column, ())
        if column in self._level_indices:
            matches = [level for level in levels if level.casefold() == str(value).casefold()]
            parsed = value if value in matches or not matches else matches[0]
        elif (parsed := parse_number(value).value if isinstance(value, str) else value) is None:
            raise ProblemError((field, f"the column {column} is numeric, but {value!r} is not a number"))
        if levels and parsed not in levels:
            listed = ", ".join(map(str, levels))
            raise ProblemError(
                (field, f"the column {column} has no level {value!r}. Its levels are {listed}")
            )
        return parsed

    def _validate_rows(self) -> None:
        min_rows = max(len(design.columns) for design in self.designs.values()) + 1
        if self.source.sizes[0] < min_rows:
            raise ProblemError(
                (
                    "sample" if self.spec.sample else "model",
                    f"too few rows: a model with {min_rows - 1} coefficients needs {min_rows} or more, "
                    f"and a student would get {self.source.sizes[0]}",
                )
            )
        if rows := self.source.get_all_rows():
            columns = {name: np.array(self.encode_column(name, rows[name]), float) for name in self.columns}
            for field, design in self.designs.items():
                with wrap_formula_errors(field):
                    _validate_design(design, columns, rows)

    @property
    def is_case_drawn(self) -> bool:
        """Whether each student gets their own case to predict."""
        return len(self.predict_at) < len(self.formula.predictor_columns) and self.is_input_used(
            "_new_columns"
        )

    def is_input_used(self, name: str) -> bool:
        """Return whether the problem depends on the input `name`, which is otherwise not drawn."""
        return name in self.used_names

    @cached_property
    def graph(self) -> QuantityGraph:
        return QuantityGraph(part for part in self.declare() if isinstance(part, Quantity))

    @cached_property
    def used_names(self) -> frozenset[str]:
        """The parts asked and the names in the author's formulas and text, with all that they depend on."""
        fields = self.spec.model_dump(exclude={"data"}, serialize_as_any=True)
        names = {*self.asked, *_iter_mentioned_names(fields, is_formula=False)}
        names.update(*(self.choice_inputs.get(part, ()) for part in self.asked))
        return frozenset(names.union(*map(self.graph.get_ancestors, names)))

    @cached_property
    def drawn_settings(self) -> dict[str, Sequence[Any]]:
        """The values that each further key of `given` can take."""
        return {}

    @cached_property
    def is_fixed(self) -> bool:  # type: ignore[override]
        is_drawn = any(len(values) > 1 for values in self.drawn_settings.values())
        return self.source.is_fixed and not self.is_case_drawn and not is_drawn

    def declare_design(self) -> list[Quantity]:
        """Declare `design` (coefficients, rows), the response `y` (rows), and `x_new` (coefficients)."""
        design, predictors = self.design, self.formula.predictor_columns
        return [
            Quantity(
                "design", lambda _columns: design.build_matrix(self.unpack_columns(_columns)), exact=True
            ),
            Quantity("y", lambda _columns: design.build_response(self.unpack_columns(_columns)), exact=True),
            Quantity(
                "x_new",
                lambda _new_columns: design.build_matrix(dict(zip(predictors, _new_columns, strict=True))),
                exact=True,
            ),
        ]

    def declare_columns(self, declared_names: Collection[str]) -> list[Quantity]:
        """Declare each numeric column for authors' formulas, unless its name is in use."""
        return [
            Quantity(column, bind_inputs(["_columns"], lambda packed, index=index: packed[index]), exact=True)
            for index, column in enumerate(self.columns)
            if re.fullmatch(r"[^\W\d_]\w*", column)
            and column not in {*declared_names, *self._level_indices, *self.reserved_names}
        ]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        variants = self.source.sample_variants(count, rng)
        predictors = self.formula.predictor_columns
        for variant in variants:
            variant["given"]["terms"] = self.design.column_names
        if self.is_case_drawn:
            for variant, shares in zip(variants, rng.random((count, len(predictors))).tolist(), strict=False):
                variant["given"]["predict_at"] = {
                    column: self.predict_at[column]
                    if column in self.predict_at
                    else (values := variant["data"][column])[int(share * len(values))]
                    for column, share in zip(predictors, shares, strict=True)
                }
        elif self.predict_at:
            for variant in variants:
                variant["given"]["predict_at"] = self.predict_at
        for key, values in self.drawn_settings.items():
            for variant, index in zip(
                variants, rng.integers(len(values), size=len(variants)).tolist(), strict=True
            ):
                variant["given"][key] = values[index]
        return variants

    def get_new_case(self, variant: Variant) -> dict[str, Any]:
        """Return each predictor column's value in the case to predict. The first row fills any gap."""
        values = self.predict_at | variant.get("given", {}).get("predict_at", {})
        return {
            column: values[column] if column in values else variant["data"][column][0]
            for column in self.formula.predictor_columns
        }

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        data, given = variant["data"], variant.get("given", {})
        if given.get("terms", self.design.column_names) != self.design.column_names:
            raise ValueError(f"the variant has the terms {given['terms']}, not {self.design.column_names}")
        columns = [self.encode_column(column, data[column]) for column in self.columns]
        case = self.predict_at | given.get("predict_at", {})
        new_columns = [
            self.encode_column(column, [case[column]])[0]
            if column in case
            else columns[self.columns.index(column)][0]
            for column in self.formula.predictor_columns
        ]
        unusual = {"unusual_row": given["unusual_row"]} if "unusual_row" in given else {}
        return {"_columns": columns, "_new_columns": new_columns, "n": len(columns[0]), **unusual}

    def list_notes(self) -> Sequence[str]:
        return self.source.list_notes()

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        return {
            "model": self.formula.text,
            "terms": self.design.column_names,
            "y_name": self.formula.response.name,
            "context": self.spec.context or (self.bundled.description if self.bundled else ""),
            "new_case": describe_case(self.get_new_case(context.variant)),
            "column_list": join_phrases(
                [
                    f"{column} ({_flatten_unit(text)})"
                    if (text := self.describe_column(column)) not in ("", column, column.replace("_", " "))
                    else column
                    for column in self.columns
                ]
            ),
            "reference_list": join_phrases(
                [
                    f"{levels[0].label} for {variable.columns[0]}"
                    for variable, levels in self.design.factors.items()
                    if not variable.is_logical
                ]
            ),
        }

    def describe_column(self, column: str) -> str:
        return next(
            (text for name, text in self.spec.descriptions.items() if name.casefold() == column.casefold()),
            self.bundled.columns.get(column, "") if self.bundled else "",
        )

    def get_column_heading(self, context: VariantContext, name: str) -> str:
        if name == "y" and name not in self.columns:
            name = self.formula.response.name
        description = self.describe_column(name)
        return description[0].upper() + description[1:] if 0 < len(description) <= _MAX_AXIS_LABEL else name

    def introduce_data(self) -> str:
        """Return the template of the statement's first paragraph."""
        subject = "The data has {{n}} rows"
        if self.bundled:
            subject = f"Your data covers {{{{n}}}} of the {self.bundled.cases}"
        return "{{context}} " + subject + ", with the columns {{column_list}}.\n\n"

    def exhibits(self, context: VariantContext) -> str:
        output = context.graph.output
        html = output.render_output(context) if isinstance(output, BoundOutput) else ""
        if self.has_download:
            html += self._render_rows(context)
        if self.has_download and self.spec.starter_code:
            levels = {column: self.levels[column] for column in self._level_indices}
            html += render_starter_code(
                self.describe_fitted_model(), self.columns, levels, self.conventions.software
            )
        if self.bundled:
            html += (
                f'<p class="data-credit">Data: {to_html(self.bundled.credit)} ({self.bundled.licence}).</p>'
            )
        return html

    def _render_rows(self, context: VariantContext) -> str:
        row_count = int(context["n"])
        shown = row_count if row_count <= MAX_ROWS_SHOWN else 10
        columns = {column: context.data[column][:shown] for column in self.columns}
        cells = [
            (column, values if column in self._level_indices else format_full_precision(values))
            for column, values in columns.items()
        ]
        caption = f"The first {shown} of {row_count} rows. The download has them all." * (shown < row_count)
        rows = [str(row + 1) for row in range(shown)]
        return data_table(
            [("", rows), *cells], row_headers=True, caption=caption, is_excerpt=shown < row_count
        )


def join_phrases(phrases: Sequence[str]) -> str:
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}" if len(phrases) > 1 else "".join(phrases)


def describe_case(values: Mapping[str, Any]) -> str:
    return join_phrases(
        [
            f"{column} is {value if type(value) is str else format_exactly(value)}"
            for column, value in values.items()
        ]
    )


def _flatten_unit(description: str) -> str:
    """Rewrite "mass (g)" as "mass, g", since the description is itself put in brackets."""
    return re.sub(r" \(([^()]*)\)$", r", \1", description)


def _iter_mentioned_names(value: Any, is_formula: bool) -> Iterator[str]:
    """Yield the names in the formulas and placeholders of `value`, a spec's fields."""
    if isinstance(value, str):
        yield from re.findall(r"\w+", value) if is_formula else find_placeholders(value)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _iter_mentioned_names(item, key in _FORMULA_FIELDS)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _iter_mentioned_names(item, is_formula)


def _find_column(name: str, column_names: Sequence[str], field: str) -> str:
    matches = [column for column in column_names if column.casefold() == name.casefold()]
    if not matches:
        raise ProblemError(
            (field, f"the data has no column {name!r}. Its columns are {', '.join(column_names)}")
        )
    return name if name in matches else matches[0]


def _validate_design(design: Design, columns: Mapping[str, Array], rows: Columns) -> None:
    """Raise FormulaError if a term is undefined in some row, or cannot be estimated from all the rows."""
    formula = design.formula
    for variable in (formula.response, *formula.variables):
        if len(undefined := np.flatnonzero(~(np.abs(variable.expression.evaluate(columns)) < 1e100))):
            case = describe_case({column: rows[column][undefined[0]] for column in variable.columns})
            raise FormulaError(f"The term {variable.name} is undefined or too large in the row where {case}.")
    predictors = design.build_matrix(columns)[formula.has_intercept :]
    dependent = LeastSquaresFit(
        predictors, design.build_response(columns), formula.has_intercept
    ).is_dependent
    if dependent.any():
        index = int(dependent.argmax())
        cause = (
            "has the same value in every row"
            if np.ptp(predictors[index]) == 0
            else "follows exactly from the terms before it"
        )
        name = design.column_names[index + formula.has_intercept]
        raise FormulaError(f"The coefficient of {name} cannot be estimated, because its column {cause}.")
