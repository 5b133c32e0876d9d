"""Writes a QTI 1.2 package for Canvas, as one quiz of random groups or as one quiz for each variant."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from html import escape
from typing import NamedTuple

from engine.exports.markup import DETAILS, AttachedFiles, render_earlier_prompts
from engine.exports.qti_items import (
    QtiItem,
    build_items,
    is_typeable,
    render_feedback,
    render_feedback_condition,
    render_material,
)
from engine.exports.types import ExportedProblem, ExportedVariant, ExportNotes

# Writes the text or bytes of one file of the package, given in pieces, under a path.
type FileWriter = Callable[[str, Iterable[str | bytes]], None]

LIMITATIONS = (
    "Canvas has no follow-through, and each cell of a table is a question of its own.",
    "Canvas gives full credit for every listed number or phrase, so it names mistakes only in choices.",
    "Canvas reads only plain numbers, and does not give the problem's hints or optional fields for working.",
    "In a part with several true options, each wrong tick costs as much as a right tick earns.",
)
GROUPS_LIMITATION = (
    "Canvas draws each question separately. Each question therefore repeats its data, and a student gets "
    "different data for each part of a problem."
)
VERSIONS_LIMITATION = "Each variant is a quiz of its own. Assign each quiz to some of your students."
# Canvas discards a question text of over 16,384 characters, after it has lengthened the links.
MAX_TEXT_LENGTH = 15_000
MAX_CELLS_PER_TABLE = 12  # in groups, where each cell comes with different data
_SHORTENED_NOTE = (
    "Canvas limits a question's length, so long tables and starter code are in a linked page, "
    "and not in the question."
)
_TOO_LONG_NOTE = "Questions that are too long for Canvas were left out."
_TOO_SMALL_NOTE = "Questions whose answer is smaller than 0.000001 were left out: Canvas reads it as 0."
_CELLS_NOTE = f"Only the first {MAX_CELLS_PER_TABLE} cells of a table are asked."
_FILE_DIRECTORY = "files"
_FILE_URL_PREFIX = f"%24IMS-CC-FILEBASE%24/{_FILE_DIRECTORY}/"
_TABLE = re.compile(r"<table.*?</table>", re.DOTALL)
_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class _PlacedItem(NamedTuple):
    """An item with its context. The HTML is shared among items, and joined only when it is written."""

    item: QtiItem
    title: str
    points: float
    statement_html: str
    solution_pieces: tuple[str, ...]


class _Section(NamedTuple):
    items: list[_PlacedItem]
    is_group: bool  # each student gets one of `items`


def write_qti_package(
    title: str,
    problems: Iterable[ExportedProblem],
    notes: ExportNotes,
    write_file: FileWriter,
    *,
    has_quiz_per_variant: bool,
) -> None:
    written_names: dict[str, None] = {}
    sections: dict[str, list[_Section]] = defaultdict(list)  # by quiz title
    for problem in problems:
        groups: dict[tuple[str, int], list[_PlacedItem]] = defaultdict(list)
        for number, variant in enumerate(problem.variants, 1):
            files = AttachedFiles(_FILE_URL_PREFIX)
            items = _arrange_items(problem, variant, number, files, notes, has_quiz_per_variant)
            if has_quiz_per_variant:
                sections[f"{title}, variant {number:03}"].append(_Section(list(items.values()), False))
            else:
                for group_key, item in items.items():
                    groups[group_key].append(item)
            for name, content in files.contents.items():
                if name not in written_names:
                    written_names[name] = None
                    write_file(f"{_FILE_DIRECTORY}/{name}", [content])
        part_names = list(problem.points)
        for group_key in sorted(groups, key=lambda key: (part_names.index(key[0]), key[1])):
            sections[title].append(_Section(groups[group_key], True))
    identifiers = [_write_quiz(quiz_title, sections[quiz_title], write_file) for quiz_title in sections]
    write_file("imsmanifest.xml", _iter_manifest(identifiers, written_names))


def _arrange_items(
    problem: ExportedProblem,
    variant: ExportedVariant,
    number: int,
    files: AttachedFiles,
    notes: ExportNotes,
    shares_statement: bool,
) -> dict[tuple[str, int], _PlacedItem]:
    """Return the items of `variant` by (part name, cell index)."""
    items_by_part = [
        build_items(part, files, "" if shares_statement else render_earlier_prompts(variant, part))
        for part in variant.parts
    ]
    prompt_length = 0 if shares_statement else max(len(items[0].prompt_html) for items in items_by_part)
    statement = files.convert_statement(variant)
    if len(statement) + prompt_length > MAX_TEXT_LENGTH:
        notes.add_note(_SHORTENED_NOTE, problem.title)
        statement = _shorten_html(statement, MAX_TEXT_LENGTH - prompt_length, files)
    placed: dict[tuple[str, int], _PlacedItem] = {}
    solutions: list[str] = []
    if shares_statement:
        if len(statement) > MAX_TEXT_LENGTH:
            notes.add_note(_TOO_LONG_NOTE, problem.title)
            return {}
        item = QtiItem("", "text_only_question", statement)
        placed["", 0], statement = _PlacedItem(item, problem.title, 0, "", ()), ""
    for part, items in zip(variant.parts, items_by_part, strict=True):
        # A solution omits the steps that earlier parts show, so a question that stands alone repeats them.
        earlier = tuple(solutions) if part.numbers and not shares_statement else ()
        figures_html = variant.solution_figures_html if part is variant.parts[-1] else ""
        solution = files.convert_html(part.solution_html + figures_html)
        if len(items) > MAX_CELLS_PER_TABLE and not shares_statement:
            notes.add_note(_CELLS_NOTE, problem.title)
            del items[MAX_CELLS_PER_TABLE:]
        name = part.question.part.name
        for index, item in enumerate(items):
            if part.numbers and not is_typeable(part.numbers[index]):
                notes.add_note(_TOO_SMALL_NOTE, problem.title)
                continue
            if (budget := MAX_TEXT_LENGTH - len(statement)) < len(item.prompt_html):
                item = item._replace(prompt_html=_shorten_html(item.prompt_html, budget, files))
                notes.add_note(_SHORTENED_NOTE, problem.title)
            if budget < len(item.prompt_html):
                notes.add_note(_TOO_LONG_NOTE, problem.title)
                continue
            title = f"{problem.title}: {item.label}, variant {number:03}"
            points = problem.points[name] / len(items)
            placed[name, index] = _PlacedItem(item, title, points, statement, (*earlier, solution))
        solutions += [solution] if part.numbers else []
    return placed


def _shorten_html(html: str, max_length: int, files: AttachedFiles) -> str:
    """Move folded blocks, then tables from the longest, to an attached page until `html` fits."""
    moved, max_length = [], max_length - 200  # for the link
    for pattern in (DETAILS, _TABLE):
        for block in sorted(pattern.findall(html), key=len, reverse=True):
            if len(html) > max_length and "[leastwise" not in block:
                moved.append(block.replace("<details", "<details open", 1))
                html = html.replace(block, "", 1)
    if not moved:
        return html
    page = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Tables</title>{"".join(moved)}</html>'
    )
    url = files.add_file("tables", "html", page.encode())
    return f'{html}<p><a href="{url}" target="_blank">Open the tables that belong to this question</a></p>'


def _write_quiz(title: str, sections: Sequence[_Section], write_file: FileWriter) -> str:
    """Write the questions and the settings of one quiz, and return its identifier."""
    # Canvas overwrites what it imported under the same identifier, so that depends on the content.
    digest = sha256(title.encode(errors="replace"))
    for section in sections:
        for placed in section.items:
            digest.update(f"{placed.title}{placed.item}{placed.statement_html}".encode(errors="replace"))
    identifier = f"q{digest.hexdigest()[:20]}"
    write_file(f"{identifier}/{identifier}.xml", _iter_assessment(identifier, title, sections))
    points = sum(
        placed.points for section in sections for placed in section.items[: 1 if section.is_group else None]
    )
    settings = (
        f'{_XML_DECLARATION}<quiz identifier="{identifier}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">'
        f"<title>{escape(title)}</title><description/><quiz_type>assignment</quiz_type>"
        f"<points_possible>{points:g}</points_possible><allowed_attempts>1</allowed_attempts>"
        "<shuffle_answers>false</shuffle_answers></quiz>\n"
    )
    write_file(f"{identifier}/assessment_meta.xml", [settings])
    return identifier


def _iter_assessment(identifier: str, title: str, sections: Sequence[_Section]) -> Iterator[str]:
    yield (
        f'{_XML_DECLARATION}<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">'
        f'<assessment ident="{identifier}" title="{escape(title)}"><section ident="root_section">\n'
    )
    for section_index, (items, is_group) in enumerate(sections):
        prefix = f"{identifier}_{section_index}"
        if is_group:
            yield (
                f'<section ident="{prefix}" title="{escape(items[0].title.rpartition(",")[0])}">'
                "<selection_ordering><selection><selection_number>1</selection_number><selection_extension>"
                f"<points_per_item>{items[0].points:g}</points_per_item>"
                "</selection_extension></selection></selection_ordering>\n"
            )
        yield from (_render_item(f"{prefix}_{index}", placed) for index, placed in enumerate(items))
        yield "</section>\n" * is_group
    yield "</section></assessment></questestinterop>\n"


def _render_item(identifier: str, placed: _PlacedItem) -> str:
    item = placed.item
    metadata = "".join(
        f"<qtimetadatafield><fieldlabel>{label}</fieldlabel><fieldentry>{value}</fieldentry></qtimetadatafield>"
        for label, value in (("question_type", item.question_type), ("points_possible", f"{placed.points:g}"))
    )
    processing = ""
    if placed.solution_pieces:
        processing = (
            '<resprocessing><outcomes><decvar varname="SCORE" vartype="Decimal" minvalue="0" maxvalue="100"/>'
            f"</outcomes>{render_feedback_condition('<other/>', 'general_fb')}{item.conditions_xml}"
            f"</resprocessing>{render_feedback('general_fb', ''.join(placed.solution_pieces))}"
        )
    return (
        f'<item ident="{identifier}" title="{escape(placed.title[-250:])}">'
        f"<itemmetadata><qtimetadata>{metadata}</qtimetadata></itemmetadata><presentation>"
        f"{render_material(placed.statement_html + item.prompt_html)}{item.response_xml}</presentation>"
        f"{processing}{item.feedback_xml}</item>\n"
    )


def _iter_manifest(identifiers: Sequence[str], file_names: Iterable[str]) -> Iterator[str]:
    yield (
        f'{_XML_DECLARATION}<manifest identifier="manifest" '
        'xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"><metadata><schema>IMS Content</schema>'
        "<schemaversion>1.1.3</schemaversion></metadata><organizations/><resources>\n"
    )
    for identifier in identifiers:
        settings_path = f"{identifier}/assessment_meta.xml"
        yield (
            f'<resource identifier="{identifier}" type="imsqti_xmlv1p2">'
            f'<file href="{identifier}/{identifier}.xml"/><dependency identifierref="{identifier}_meta"/>'
            f'</resource><resource identifier="{identifier}_meta" href="{settings_path}" '
            'type="associatedcontent/imscc_xmlv1p1/learning-application-resource">'
            f'<file href="{settings_path}"/></resource>\n'
        )
    for name in file_names:
        path = f"{_FILE_DIRECTORY}/{name}"
        yield f'<resource identifier="{name}" type="webcontent" href="{path}">'
        yield f'<file href="{path}"/></resource>\n'
    yield "</resources></manifest>\n"
