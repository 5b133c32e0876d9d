"""Renders, parses, marks and explains a part whose answer is a number or a table of numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine.evaluation.context import VariantContext
from engine.evaluation.graph import QuantityGraph
from engine.grading.findings import MAX_P_VALUE_BOUND, TOO_FEW_DECIMALS, QuantityResult
from engine.grading.precision import MAX_NEGLIGIBLE_P_VALUE
from engine.grading.stated_precision import StatedPrecision
from engine.parsing.numbers import PLAIN_DECIMAL, parse_number
from engine.quantities import Array, Quantity, reduce_any
from engine.rendering.notation import apply_notation
from engine.rendering.number_formatting import count_decimals, format_number
from engine.rendering.worked_solutions import write_working
from engine.specs import PartSpec, ProblemSpec
from engine.text import data_table, render_inline, to_html
from engine.types import (
    Conventions,
    Mark,
    ParsedNumber,
    ParsedUpperBound,
    Part,
    Question,
    Remark,
    Solution,
    Verdict,
)

UNREADABLE = math.inf  # sentinel among parsed values; NaN means blank
# R prints any smaller p-value as < 2e-16 or < 2.2e-16, and students copy that without the sign.
_R_P_VALUE_FLOORS = (2e-16, 2.2e-16)
_MIN_POSITIONAL_P_VALUE = 1e-5
_NO_ANSWER = Mark(Verdict.BLANK, 0.0)
_CELL_SEPARATOR = re.compile(r"\s*[;\n\t]\s*|,\s+|\s+|,(?=.*\.)|(?<=\.\d),")


class NumericPart:
    def __init__(
        self,
        quantity: Quantity,
        settings: PartSpec,
        spec: ProblemSpec,
        conventions: Conventions,
        is_first: bool,
    ) -> None:
        self.quantity = quantity
        self.name = quantity.name
        self.fields = quantity.column_quantities or (quantity.name,)  # the quantities that its cells hold
        self.has_variable_unit = "{{" in quantity.unit
        self.tolerance = settings.tolerance
        self._shows_rounding_rule = is_first
        self._arithmetic = spec.arithmetic
        self._conventions = conventions
        self._accepts_decimal_point = conventions.number_format != "comma"
        self._carried_credit = spec.get_follow_through_credit(settings)

    def parse_text(self, text: str, unit: str = "") -> ParsedNumber:
        """Parse `text`. `unit` is the field's unit, for a quantity whose unit depends on the variant."""
        parsed = parse_number(
            text,
            number_format=self._conventions.number_format,
            proportion=self.quantity.proportion,
            arithmetic=self._arithmetic,
            unit=unit if self.has_variable_unit else self.quantity.unit,
            upper_bound=self.quantity.is_p_value,
        )
        if parsed.is_upper_bound and (parsed.value or 0) > MAX_P_VALUE_BOUND:
            return ParsedNumber(
                None, f"Give the value itself. Only a bound of {MAX_P_VALUE_BOUND} or less is accepted."
            )
        if self.quantity.is_p_value and parsed.value in _R_P_VALUE_FLOORS:
            return ParsedUpperBound(parsed.value)
        return parsed

    def parse_answers(
        self, answers: Sequence[object], key: Array, get_context: Callable[[int], VariantContext]
    ) -> Array:
        """Parse `answers` to (cells, variants). The context callback takes an index into `answers`."""
        if self.quantity.columns:
            cell_count = key.size // len(answers)
            return np.array([self._parse_cells(answer, cell_count) for answer in answers]).T
        numbers = np.array([list(map(self.parse_value, answers))])
        # A unit can depend on the variant. Few answers have one, so only those are parsed again.
        if self.has_variable_unit:
            for index, answer in enumerate(answers):
                if isinstance(answer, str) and answer and not PLAIN_DECIMAL.fullmatch(answer):
                    parsed = self.parse_text(answer, self.get_unit(get_context(index)))
                    if parsed.value is not None:
                        numbers[0, index] = parsed.value
        return numbers

    def get_unit(self, context: VariantContext) -> str:
        return self.quantity.unit and context.render_plain(self.quantity.unit)

    def split_by_field(self, cells: Array) -> dict[str, Array]:
        """Split `cells`, (rows × fields, variants), into a (rows, variants) array for each field."""
        numbers = np.where(cells == UNREADABLE, np.nan, cells)
        return {name: numbers[column :: len(self.fields)] for column, name in enumerate(self.fields)}

    def parse_value(self, answer: object) -> float:
        if not isinstance(answer, str):
            return math.nan if answer is None else UNREADABLE
        if self._accepts_decimal_point and PLAIN_DECIMAL.fullmatch(answer):
            return float(answer)
        value, error_message = self.parse_text(answer)
        return value if value is not None else UNREADABLE if error_message else math.nan

    def _parse_cells(self, answer: object, count: int) -> list[float]:
        answer = _split_cells(answer, count)
        if isinstance(answer, list) and len(answer) == count:
            return [self.parse_value(cell) for cell in answer]
        is_blank = not answer or isinstance(answer, str) or (isinstance(answer, list) and not any(answer))
        return [math.nan if is_blank else UNREADABLE] * count

    def find_upper_bounds(self, answers: Sequence[object], key: Array) -> Array:
        """Return (cells, variants): whether each cell of `answers` is a bound, such as `<0.001`."""
        keys = key.reshape(-1, len(answers))
        mask = np.zeros(keys.shape, bool)
        for index, answer in enumerate(answers):
            cells = _split_cells(answer, len(keys)) if self.quantity.columns else [answer]
            for row, text in enumerate(cells if isinstance(cells, list) and len(cells) == len(keys) else ()):
                if isinstance(text, str) and not PLAIN_DECIMAL.fullmatch(text):
                    parsed = self.parse_text(text)
                    # R's floor may also be the key itself, rounded down.
                    is_value = parsed.value in _R_P_VALUE_FLOORS and keys[row, index] >= parsed.value
                    mask[row, index] = parsed.is_upper_bound and not is_value
        return mask

    def build_marks(self, cells: Array, results: Mapping[str, QuantityResult]) -> list[Mark]:
        """Return one mark per variant. `cells` is (cells, variants)."""
        if self.quantity.columns:
            return self._build_table_marks(cells, [results[name] for name in self.fields])
        result, correct = results[self.name], Verdict.CORRECT
        return [
            Mark(correct, 1.0, value) if right else self._build_non_correct_mark(value, result, position)
            for position, (value, right) in enumerate(
                zip(cells[0].tolist(), result.is_correct[0].tolist(), strict=True)
            )
        ]

    def _build_non_correct_mark(self, value: float, result: QuantityResult, position: int) -> Mark:
        if not math.isfinite(value):
            return Mark(Verdict.UNREADABLE, 0.0) if value == UNREADABLE else _NO_ANSWER
        if position in result.carried_from:
            return Mark(Verdict.FOLLOW_THROUGH, self._carried_credit, value)
        mistake = result.mistakes.get(position)
        return Mark(Verdict.INCORRECT, 0.0, value, mistake.name if mistake else None)

    def _build_table_marks(self, cells: Array, columns: list[QuantityResult]) -> list[Mark]:
        """Give equal credit per cell, or none if a wrong table repeats one number in every cell."""
        size = len(cells)
        right = sum(column.is_correct.sum(axis=0) for column in columns).tolist()  # type: ignore[union-attr]
        followed = sum(column.is_follow_through.sum(axis=0) for column in columns).tolist()  # type: ignore[union-attr]
        marks = []
        for position, values in enumerate(cells.T.tolist()):
            credit = (right[position] + followed[position] * self._carried_credit) / size
            read_as = [value if math.isfinite(value) else None for value in values]
            if right[position] + followed[position] == size:
                marks.append(
                    Mark(Verdict.FOLLOW_THROUGH if followed[position] else Verdict.CORRECT, credit, read_as)
                )
            elif UNREADABLE in values:
                marks.append(Mark(Verdict.UNREADABLE, credit, read_as))
            elif read_as.count(None) == size:
                marks.append(_NO_ANSWER)
            else:
                named = (column.mistakes[position].name for column in columns if position in column.mistakes)
                credit *= len(set(read_as)) > 1
                marks.append(Mark(Verdict.INCORRECT, credit, read_as, next(named, None)))
        return marks

    def build_remarks(self, results: Mapping[str, QuantityResult]) -> dict[int, Remark]:
        """Return the remarks by variant index."""
        remarks: dict[int, Remark] = defaultdict(Remark)
        columns = [results[name] for name in self.fields]
        # A table's cells run row by row.
        wrong = np.stack([column.is_wrong for column in columns], axis=1).reshape(
            -1, columns[0].is_correct.shape[1]
        )
        is_wrong = reduce_any(wrong).tolist()
        if self.quantity.columns:
            for position, cell in enumerate(wrong.argmax(axis=0).tolist()):
                if is_wrong[position]:
                    remarks[position]["cell"] = cell
        for name, column in zip(self.fields, columns, strict=True):
            for position, mistake in column.mistakes.items():
                remarks[position].setdefault(
                    "mistake", (column.wrong_steps.get(position, name), mistake.name)
                )
            for position, step in column.wrong_steps.items():
                remarks[position].setdefault("step", step)
            for position in column.denied_follow_through:
                remarks[position]["refused"] = True
            for position, names in column.carried_from.items():
                if not is_wrong[position] and (sources := names.difference(self.fields)):
                    remarks[position].setdefault("sources", []).extend(sorted(sources))
        return remarks

    def render_question(self, context: VariantContext, part: Part) -> Question:
        quantity = self.quantity
        return Question(
            part,
            context.render_inline(quantity.prompt or quantity.label),
            precision=self._describe_precision(context.batch.precision),
            significant_digits=self.get_significant_digits(context.batch.precision),
            unit=self.get_unit(context),
            rows=self._list_row_labels(context),
            columns=tuple(map(context.render_inline, quantity.columns)),
        )

    def render_step_question(self, context: VariantContext, part: Part) -> Question:
        """Return an optional field with the label alone, since the prompt would reveal the method."""
        columns = tuple(map(context.render_inline, self.quantity.columns))
        return Question(part, to_html(part.label), rows=self._list_row_labels(context), columns=columns)

    def _list_row_labels(self, context: VariantContext) -> tuple[str, ...]:
        if self.quantity.rows:
            return tuple(self.quantity.rows(context))
        return tuple(map(str, range(1, len(context[self.name]) + 1))) if self.quantity.columns else ()

    def get_significant_digits(self, precision: StatedPrecision) -> int:
        is_rounded = self.tolerance is None and not self.quantity.exact
        return precision.get_significant_digits(self.fields[0]) if is_rounded else 0

    def _describe_precision(self, precision: StatedPrecision) -> str:
        if self.tolerance is not None:
            return (
                f"Answer to within {format_number(self.tolerance)}." if self.tolerance else "Answer exactly."
            )
        if digits := self.get_significant_digits(precision):
            scope = "" if self.quantity.is_printed else ", and keep as many in the values that you work from"
            return f"Give {digits} significant digits or more{scope}."
        if self.quantity.exact:
            return ""
        decimals = self.quantity.get_required_decimals(precision.digits)
        rule = (
            f"Keep {decimals} decimal{'s' * (decimals > 1)} or more" if decimals else "Whole numbers will do"
        )
        if self._shows_rounding_rule:
            return f"{rule} at every step. If a value would round to 0, keep two significant digits."
        return f"{rule}."

    def build_solution(self, context: VariantContext, remark: Remark, steps: Sequence[Quantity]) -> Solution:
        """Return the key, feedback and the working of `steps`, which may be empty."""
        key = context[self.name]
        values = [key] if isinstance(key, float) else key.ravel().tolist()
        working_html = write_working(context, steps)
        if steps and not self.quantity.working:
            working_html += self._render_key_table(context, values)
        key_text = ", ".join(self._format_key(value, context.batch.precision) for value in values)
        return Solution(key_text, working_html, self.render_feedback(context, remark))

    def _format_key(self, value: float, precision: StatedPrecision) -> str:
        """Format `value` with one digit more than is asked, so that its rounding is visible."""
        if self.quantity.is_p_value and value == 0:
            return f"< {MAX_NEGLIGIBLE_P_VALUE}"
        if self.quantity.is_p_value and value < _MIN_POSITIONAL_P_VALUE:
            return (
                f"{value:.{self.get_significant_digits(precision) or 3}e}" if value > 1e-300 else "< 1e-300"
            )
        if digits := self.get_significant_digits(precision):
            shown = StatedPrecision("software", digits).get_display_decimals(value)
        else:
            decimals = self.quantity.get_required_decimals(2 if precision.is_software else precision.digits)
            shown = max(decimals + 1, count_decimals(value) if abs(value) * 10**decimals < 1 else 0)
        is_whole = math.isclose(value, round(value, count_decimals(value)), rel_tol=1e-12)
        return format_number(value, min(shown, count_decimals(value)) if is_whole else shown)

    def _render_key_table(self, context: VariantContext, values: list[float]) -> str:
        width = len(self.quantity.columns)
        columns = [
            (
                context.render_inline(heading),
                [self._format_key(value, context.batch.precision) for value in values[index::width]],
            )
            for index, heading in enumerate(self.quantity.columns)
        ]
        return data_table([("", self._list_row_labels(context)), *columns], row_headers=True) if width else ""

    def render_feedback(self, context: VariantContext, remark: Remark) -> str:
        """Return the feedback HTML for `remark`. It never contains a key."""
        sentences = [self._describe_wrong_cell(context, remark["cell"])] if "cell" in remark else []
        if step := context.graph.quantities.get(remark.get("step", "")):
            label = apply_notation(step.label, self._conventions)
            sentences.append(render_inline("The slip is in an earlier step, “{{label}}”.", {"label": label}))
        if "mistake" in remark:
            field, name = remark["mistake"]
            quantity = context.graph.quantities.get(field)
            candidates = (*(quantity.mistakes if quantity else ()), TOO_FEW_DECIMALS)
            sentences += [
                context.render_inline(mistake.feedback) for mistake in candidates if mistake.name == name
            ][:1]
        elif "refused" in remark:
            sentences.append(
                "This follows from an earlier answer, but a value on the way is impossible or makes the step "
                "trivial, so it earns no follow-through credit."
            )
        if "sources" in remark:
            sentences.append(self._render_follow_through_note(context.graph, remark["sources"]))
        text = " ".join(filter(None, sentences))
        return f"<p>{text}</p>" if text else ""

    def _render_follow_through_note(self, graph: QuantityGraph, sources: list[str]) -> str:
        labels = [quantity.label for name, quantity in graph.quantities.items() if name in sources]
        named = " and ".join(f"“{apply_notation(label, self._conventions)}”" for label in labels if label)
        return render_inline(
            "Your method is right. The value differs only because it follows from your answer to {{named}}.",
            {"named": named or "an earlier part"},
        )

    def _describe_wrong_cell(self, context: VariantContext, cell: int) -> str:
        width = len(self.quantity.columns)
        row, column = divmod(cell, width)
        heading = f", under {context.render_inline(self.quantity.columns[column])}" if width > 1 else ""
        return f"The first wrong cell is in row {row + 1}{heading}."


def _split_cells(answer: object, count: int) -> object:
    """Return the cells of `answer`, if it is a table typed as one text. Otherwise return it unchanged."""
    if isinstance(answer, str) and answer.strip():
        return _CELL_SEPARATOR.split(re.sub(r"<\s+", "<", answer.strip().strip("[]()").strip()), count)
    return answer
