"""Builds the QTI 1.2 items of one variant, in the dialect that Canvas imports."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from html import escape
from typing import NamedTuple

from engine.exports.markup import AttachedFiles, render_prompt
from engine.exports.ranges import format_decimal, round_range
from engine.exports.types import ExportedPart, NumberKey, ResponseType

_SET_FULL_SCORE = '<setvar action="Set" varname="SCORE">100</setvar>'
_MIN_WIDTH_FOR_ROUNDED_INPUT = 0.002
_MIN_TYPEABLE_SIZE = 1e-6
_NUMBER_INSTRUCTION = "Type a plain number, with no unit, fraction or percent sign."


class QtiItem(NamedTuple):
    """One question, without the statement and the solution, which a variant's items share."""

    label: str  # plain text
    question_type: str
    prompt_html: str
    response_xml: str = ""
    conditions_xml: str = ""
    feedback_xml: str = ""


def build_items(part: ExportedPart, files: AttachedFiles, context_html: str) -> list[QtiItem]:
    """Return the items of `part`: one, or one for each cell of a table, which Canvas cannot mark whole."""
    label, prompt = part.question.part.label, files.convert_html(context_html + render_prompt(part))
    match part.response_type:
        case ResponseType.NUMBERS:
            return list(_iter_number_items(part, prompt))
        case ResponseType.DROP_DOWNS:
            return [_build_drop_downs(part, prompt)]
        case ResponseType.PHRASE:
            # Canvas gives full credit for every listed phrase, so mistakes are left out.
            tests = "".join(_render_equality(option.text) for option in part.options if option.is_correct)
            conditions = _render_condition(tests, _SET_FULL_SCORE)
            return [QtiItem(label, "short_answer_question", prompt, _render_text_field(), conditions)]
        case ResponseType.ESSAY if part.upload_limits:
            return [QtiItem(label, "file_upload_question", prompt)]
        case ResponseType.ESSAY:
            return [QtiItem(label, "essay_question", prompt, _render_text_field())]
    return [_build_choice(part, prompt)]


def render_material(html: str) -> str:
    return f'<material><mattext texttype="text/html">{escape(html, quote=False)}</mattext></material>'


def render_feedback(identifier: str, html: str) -> str:
    return f'<itemfeedback ident="{identifier}"><flow_mat>{render_material(html)}</flow_mat></itemfeedback>'


def render_feedback_condition(test: str, identifier: str) -> str:
    action = f'<displayfeedback feedbacktype="Response" linkrefid="{identifier}"/>'
    return _render_condition(test, action, continues=True)


def _render_condition(test: str, action: str, *, continues: bool = False) -> str:
    return (
        f'<respcondition continue="{"Yes" if continues else "No"}">'
        f"<conditionvar>{test}</conditionvar>{action}</respcondition>"
    )


def _render_equality(value: object, response: str = "response1") -> str:
    return f'<varequal respident="{response}">{escape(str(value), quote=False)}</varequal>'


def _render_text_field(attributes: str = "") -> str:
    return (
        '<response_str ident="response1" rcardinality="Single">'
        f'<render_fib{attributes}><response_label ident="answer1"/></render_fib></response_str>'
    )


def _iter_number_items(part: ExportedPart, prompt: str) -> Iterator[QtiItem]:
    question, field = part.question, _render_text_field(' fibtype="Decimal"')
    unit = f" The unit is: {escape(question.unit)}." if question.unit else ""
    for index, key in enumerate(part.numbers):
        label, cell_html = question.part.label, ""
        if question.columns:
            row, column = divmod(index, len(question.columns))
            cell = f"row <strong>{question.rows[row]}</strong>"
            cell += (
                f", column <strong>{question.columns[column]}</strong>" if question.columns[column] else ""
            )
            label, cell_html = f"{label}, cell {index + 1}", f"<p>Here, give only the value for {cell}.</p>"
        html = f"{prompt}{cell_html}<p><small>{_NUMBER_INSTRUCTION}{unit}</small></p>"
        yield QtiItem(label, "numerical_question", html, field, "".join(_iter_number_conditions(key)))


def _iter_number_conditions(key: NumberKey) -> Iterator[str]:
    """Canvas gives full credit for every range, whatever its score, so mistakes are left out."""
    for limits in key.accepted:
        lowest, _, highest = round_range(limits)
        yield _render_condition(_render_limits(lowest, highest), _SET_FULL_SCORE)
    lowest_value, highest_value, _ = key.accepted[0]
    if highest_value - lowest_value < _MIN_WIDTH_FOR_ROUNDED_INPUT and key.value != round(key.value, 4):
        yield _render_condition(_render_precision_test(key.value), _SET_FULL_SCORE)


def _render_precision_test(value: float) -> str:
    """Match `value` to 8 digits. Without such an answer, Canvas rounds what is typed to 4 decimals."""
    exact = Decimal(f"{value:.7e}")
    margin = Decimal(5).scaleb(exact.adjusted() - 8)
    return (
        f'<or>{_render_equality(f"{exact:f}")}<and><vargt respident="response1">{exact - margin:f}</vargt>'
        f'<varlte respident="response1">{exact + margin:f}</varlte></and></or>'
    )


def is_typeable(key: NumberKey) -> bool:
    """Return whether `key` accepts a number that Canvas's input field does not change to 0."""
    return any(
        lowest <= 0 <= highest or max(-lowest, highest) >= _MIN_TYPEABLE_SIZE
        for lowest, highest, _ in key.accepted
    )


def _render_limits(lowest: Decimal, highest: Decimal) -> str:
    return (
        f'<vargte respident="response1">{format_decimal(lowest)}</vargte>'
        f'<varlte respident="response1">{format_decimal(highest)}</varlte>'
    )


def _render_labels(materials: Sequence[str], first_identifier: int) -> str:
    labels = "".join(
        f'<response_label ident="{identifier}">{material}</response_label>'
        for identifier, material in enumerate(materials, first_identifier)
    )
    return f"<render_choice>{labels}</render_choice>"


def _build_choice(part: ExportedPart, prompt: str) -> QtiItem:
    is_multiple = part.response_type is ResponseType.MULTIPLE_CHOICE
    options = dict(enumerate(part.options, 101))
    labels = _render_labels([render_material(option.html) for option in part.options], 101)
    cardinality = "Multiple" if is_multiple else "Single"
    feedback = {
        identifier: option.feedback_html for identifier, option in options.items() if option.feedback_html
    }
    # Canvas takes an option's score from the last condition that names it, so feedback comes first.
    conditions = [
        render_feedback_condition(_render_equality(identifier), f"{identifier}_fb") for identifier in feedback
    ]
    tests = [
        _render_equality(identifier) if option.is_correct else f"<not>{_render_equality(identifier)}</not>"
        for identifier, option in options.items()
        if option.is_correct or is_multiple
    ]
    conditions += [
        _render_condition(test, _SET_FULL_SCORE)
        for test in ([f"<and>{''.join(tests)}</and>"] if is_multiple else tests)
    ]
    return QtiItem(
        part.question.part.label,
        "multiple_answers_question" if is_multiple else "multiple_choice_question",
        prompt,
        f'<response_lid ident="response1" rcardinality="{cardinality}">{labels}</response_lid>',
        "".join(conditions),
        "".join(render_feedback(f"{identifier}_fb", html) for identifier, html in feedback.items()),
    )


def _build_drop_downs(part: ExportedPart, prompt: str) -> QtiItem:
    materials = [
        f'<material><mattext texttype="text/plain">{escape(option.text, quote=False)}</mattext></material>'
        for option in part.options
    ]
    rows, responses, conditions = [], [], []
    for number, (label, key_index) in enumerate(part.rows, 1):
        blank = f"leastwise{number}"
        rows.append(f"<tr><td>{label}</td><td>[{blank}]</td></tr>")
        responses.append(
            f'<response_lid ident="response_{blank}"><material><mattext>{blank}</mattext></material>'
            f"{_render_labels(materials, number * 100)}</response_lid>"
        )
        action = f'<setvar action="Add" varname="SCORE">{100 / len(part.rows):.2f}</setvar>'
        test = _render_equality(number * 100 + key_index, f"response_{blank}")
        conditions.append(_render_condition(test, action, continues=True))
    return QtiItem(
        part.question.part.label,
        "multiple_dropdowns_question",
        f'{prompt}<table cellpadding="4"><tbody>{"".join(rows)}</tbody></table>',
        "".join(responses),
        "".join(conditions),
    )
