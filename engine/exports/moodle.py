"""Writes Moodle XML: a category for each problem, and a cloze question for each variant."""

import math
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from html import escape
from itertools import batched
from string import ascii_lowercase

from engine.exports.markup import (
    TABLE_START,
    AttachedFiles,
    convert_to_text,
    render_earlier_prompts,
    render_prompt,
)
from engine.exports.ranges import format_decimal, round_range
from engine.exports.types import (
    ExportedPart,
    ExportedProblem,
    ExportedVariant,
    ExportNotes,
    NumberKey,
    NumberRange,
    ResponseType,
    ScoredOption,
)

LIMITATIONS = (
    "Moodle has no follow-through: an early slip also costs each later part that depends on it.",
    "Moodle reads only plain numbers, such as -1.25, and not fractions, percentages or arithmetic.",
    "Moodle does not give the problem's hints or its optional fields for working.",
)
_ESSAY_NOTE = (
    "A cloze question cannot hold a part that staff mark. Each is a separate essay question in its own "
    "category, so a student who gets both at random gets different data for each."
)
_FILE_URL_PREFIX = "@@PLUGINFILE@@/"
_NUMBER_INSTRUCTION = (
    "<p><small>Type each number with a decimal point, such as -1.25, and with no unit, fraction or "
    "percent sign.</small></p>"
)
_MAX_TOTAL_WEIGHT = 5000
# A brace could start a gap. The others are what Moodle's filters would turn into an emoticon: log(y), 8-).
_ACTIVE_TEXT = re.compile(r"\{|\((?=(?:[ynh ]|yes|no|heart|martin)\))|(?<=[:;-])[()]")
_GAP_ESCAPES = str.maketrans({"&": "&amp;", "#": r"\#", "}": "&#125;", "~": "&#126;", "\\": "&#92;"})


def iter_moodle_xml(title: str, problems: Iterable[ExportedProblem], notes: ExportNotes) -> Iterator[str]:
    """Yield the document in pieces. `title` names the parent category, and is empty for a single problem."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n'
    for problem in problems:
        current_path: tuple[str, ...] = ()
        for number, variant in enumerate(problem.variants, 1):
            for category, question in _iter_questions(problem, variant, number, notes):
                if (path := (title, problem.pool, category)) != current_path:
                    current_path = path
                    yield _render_category(path)
                yield question
    yield "</quiz>\n"


def _iter_questions(
    problem: ExportedProblem, variant: ExportedVariant, number: int, notes: ExportNotes
) -> Iterator[tuple[str, str]]:
    """Yield (category name, question XML) for the cloze question of `variant`, and for each essay."""
    if parts := [part for part in variant.parts if part.response_type is not ResponseType.ESSAY]:
        weights = _compute_weights(
            tuple((problem.points[part.question.part.name], _count_gaps(part)) for part in parts)
        )
        yield problem.title, _render_cloze(f"{problem.title}, variant {number:03}", variant, parts, weights)
    for part in variant.parts:
        if part.response_type is ResponseType.ESSAY:
            if len(variant.parts) > 1:
                notes.add_note(_ESSAY_NOTE, problem.title)
            category, points = (
                f"{problem.title}: {part.question.part.label}",
                problem.points[part.question.part.name],
            )
            yield category, _render_essay(f"{category}, variant {number:03}", variant, part, points)


def _render_category(names: Sequence[str]) -> str:
    path = "/".join(name.strip("/ ")[:250].replace("/", "//") for name in names if name.strip("/ "))
    text = f"<text>$course$/top/{escape(path)}</text>"
    return f'<question type="category"><category>{text}</category></question>\n'


def _count_gaps(part: ExportedPart) -> int:
    return len(part.numbers) or len(part.rows) or 1


@lru_cache(maxsize=256)
def _compute_weights(parts: tuple[tuple[float, int], ...]) -> list[int]:
    """Return a whole-number weight for the gaps of each of `parts`, which are (points, gap count)."""
    total_points = sum(points for points, _ in parts)
    shares = [
        Fraction(points / total_points if total_points else 1).limit_denominator(10_000) / gap_count
        for points, gap_count in parts
    ]
    scale = min(math.lcm(*(share.denominator for share in shares)), _MAX_TOTAL_WEIGHT)
    return [max(round(share * scale), bool(share)) for share in shares]


def _render_cloze(name: str, variant: ExportedVariant, parts: list[ExportedPart], weights: list[int]) -> str:
    files, solution_files = AttachedFiles(_FILE_URL_PREFIX), AttachedFiles(_FILE_URL_PREFIX)
    text, solution = [_escape_text(files.convert_statement(variant))], []
    if any(part.numbers for part in parts):
        text.append(_NUMBER_INSTRUCTION)
    for index, (part, weight) in enumerate(zip(parts, weights, strict=True)):
        label = f"<strong>{ascii_lowercase[index % 26]}.</strong> " if len(parts) > 1 else ""
        text += [_escape_text(files.convert_html(render_prompt(part, label))), _render_response(part, weight)]
        solution.append(part.solution_html.replace("<p>", f"<p>{label}", 1))
    solution_html = solution_files.convert_html("".join(solution) + variant.solution_figures_html)
    return (
        f'<question type="cloze">{_render_name(name)}{_render_field("questiontext", "".join(text), files)}'
        f"{_render_field('generalfeedback', _escape_text(solution_html), solution_files)}"
        "<penalty>0</penalty></question>\n"
    )


def _render_essay(name: str, variant: ExportedVariant, part: ExportedPart, points: float) -> str:
    files, solution_files = AttachedFiles(_FILE_URL_PREFIX), AttachedFiles(_FILE_URL_PREFIX)
    prompt = render_earlier_prompts(variant, part) + render_prompt(part)
    text = _escape_text(files.convert_statement(variant) + files.convert_html(prompt))
    solution = _escape_text(solution_files.convert_html(part.solution_html))
    settings: dict[str, object] = {"defaultgrade": f"{points:g}", "responseformat": "editor"}
    if limits := part.upload_limits:
        settings |= {
            "responseformat": "noinline",
            "responserequired": 0,
            "attachments": limits.max_files if limits.max_files <= 3 else -1,  # 1, 2, 3 or unlimited
            "attachmentsrequired": 1,
            "maxbytes": limits.max_bytes,
            "filetypeslist": ",".join(limits.extensions).lower(),
        }
    return (
        f'<question type="essay">{_render_name(name)}{_render_field("questiontext", text, files)}'
        f"{_render_field('generalfeedback', solution, solution_files)}"
        f"{_render_field('graderinfo', solution, solution_files)}"
        f"{''.join(f'<{tag}>{value}</{tag}>' for tag, value in settings.items())}</question>\n"
    )


def _render_name(name: str) -> str:
    return f"<name><text>{escape(name[-250:])}</text></name>"


def _render_field(tag: str, html: str, files: AttachedFiles) -> str:
    attachments = "".join(
        f'<file name="{name}" path="/" encoding="base64">{b64encode(content).decode()}</file>'
        for name, content in files.contents.items()
    )
    text = html.replace("]]>", "]]]]><![CDATA[>")
    return f'<{tag} format="html"><text><![CDATA[{text}]]></text>{attachments}</{tag}>'


def _render_response(part: ExportedPart, weight: int) -> str:
    match part.response_type:
        case ResponseType.NUMBERS:
            return _render_numbers(part, weight)
        case ResponseType.DROP_DOWNS:
            return _render_drop_downs(part, weight)
        case ResponseType.PHRASE:
            answers = (
                _render_answer(option, _escape_gap(option.text.replace("*", r"\*")))
                for option in part.options
                if option.is_correct or option.feedback_html
            )
            return f"<p>{_render_gap(weight, 'SHORTANSWER', answers)}</p>"
        case ResponseType.MULTIPLE_CHOICE:
            # As in the engine: the fraction of true options ticked, minus the fraction of false ones.
            true_count = sum(option.is_correct for option in part.options)
            penalty = f"%-{100 / max(len(part.options) - true_count, 1):.5f}%"
            answers = (
                _render_answer(option, _escape_gap_html(option.html), penalty) for option in part.options
            )
            return f"<div>{_render_gap(weight, 'MULTIRESPONSE', answers)}</div>"
    answers = (_render_answer(option, _escape_gap_html(option.html)) for option in part.options)
    return f"<div>{_render_gap(weight, 'MULTICHOICE_V', answers)}</div>"


def _render_numbers(part: ExportedPart, weight: int) -> str:
    question = part.question
    gaps = [_render_gap(weight, "NUMERICAL", _iter_number_answers(key)) for key in part.numbers]
    if not question.columns:
        return f"<p>{gaps[0]} {_escape_text(escape(question.unit))}</p>"
    headings = "".join(f'<th scope="col">{_escape_text(column)}</th>' for column in question.columns)
    rows = "".join(
        f'<tr><th scope="row">{_escape_text(label)}</th><td>{"</td><td>".join(cells)}</td></tr>'
        for label, cells in zip(question.rows, batched(gaps, len(question.columns), strict=True), strict=True)
    )
    return f"{TABLE_START}<thead><tr><td></td>{headings}</tr></thead><tbody>{rows}</tbody></table>"


def _iter_number_answers(key: NumberKey) -> Iterator[str]:
    """The first match wins, and is the one shown as correct, so the key comes first and mistakes last."""
    lowest, value, highest = round_range(key.accepted[0], key.value)
    margins = sorted((value - lowest, highest - value))
    yield f"={format_decimal(value)}:{format_decimal(margins[0])}"
    # A tolerance is symmetric, so a range that is not centred on the key is also an answer of its own.
    yield from (f"={_format_range(limits)}" for limits in key.accepted[margins[0] == margins[1] :])
    yield from (
        f"%0%{_format_range(limits)}#{_escape_feedback(limits.feedback_html)}" for limits in key.mistakes
    )


def _format_range(limits: NumberRange) -> str:
    _, centre, highest = round_range(limits)
    return f"{format_decimal(centre)}:{format_decimal(highest - centre)}"


def _render_drop_downs(part: ExportedPart, weight: int) -> str:
    texts, rows = [_escape_gap_html(option.html) for option in part.options], []
    for label, key_index in part.rows:
        answers = (("=" if index == key_index else "%0%") + text for index, text in enumerate(texts))
        gap = _render_gap(weight, "MULTICHOICE", answers)
        rows.append(
            f'<tr><th scope="row" style="font-weight:normal">{_escape_text(label)}</th><td>{gap}</td></tr>'
        )
    return f'<table class="table table-sm w-auto"><tbody>{"".join(rows)}</tbody></table>'


def _render_answer(option: ScoredOption, escaped_text: str, wrong_prefix: str = "%0%") -> str:
    feedback = f"#{_escape_feedback(option.feedback_html)}" if option.feedback_html else ""
    return f"{'=' if option.is_correct else wrong_prefix}{escaped_text or '&nbsp;'}{feedback}"


def _render_gap(weight: int, gap_type: str, answers: Iterable[str]) -> str:
    return f"{{{weight}:{gap_type}:{'~'.join(answers)}}}"


def _escape_text(html: str) -> str:
    return _ACTIVE_TEXT.sub(lambda match: f"&#{ord(match[0])};", html)


def _escape_gap(text: str) -> str:
    """Escape `text` for Moodle's gap parser, which decodes entities once and then unescapes `\\#`."""
    return text.translate(_GAP_ESCAPES)


def _escape_gap_html(html: str) -> str:
    return _escape_gap(_escape_text(html).replace("\\", "&#92;"))


@lru_cache(maxsize=2048)
def _escape_feedback(html: str) -> str:
    """Flatten `html`, since the popover that shows it deletes MathML."""
    return _escape_gap_html(escape(convert_to_text(html), quote=False))
