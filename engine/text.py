"""Markdown with maths and {{placeholders}}: compiled and sanitised once, then filled in cheaply.

{{x}}    the value      {{x:2}}   to two decimals
{{x:+}}  "+ 3", "− 3"   {{x:()}}  "3", "(−3)"       Both take decimals too: {{x:+2}}
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from html import escape, unescape
from typing import Any, Literal, NamedTuple

import nh3
import numpy as np
from markdown_it import MarkdownIt
from math_core import LatexError

from engine.rendering import mathml
from engine.rendering.number_formatting import MINUS, format_column, format_number
from engine.rendering.tex_converter import needs_child_process

MAX_LENGTH = 20_000
MAX_COMPLEX_FORMULAS = 40  # in one text; each starts a process
Values = Mapping[str, Any]
_NO_VALUES: Values = {}


class TextError(ValueError):
    """An invalid template. The message is shown to its author."""


class Html(str):
    """Trusted markup from the engine. Any other string is escaped on output."""


class Tex(str):
    """A value to render as maths, such as a symbol that depends on the course's notation."""


def render(template: str, values: Values = _NO_VALUES, overrides: Values = _NO_VALUES) -> Html:
    """Render `template` as block HTML. The second mapping overrides `values`."""
    return Html(_fill_slots(_compile_template(template, "block"), values, overrides))


def render_inline(template: str, values: Values = _NO_VALUES, overrides: Values = _NO_VALUES) -> Html:
    """Render `template` as inline HTML, for a prompt, an option or a heading."""
    return Html(_fill_slots(_compile_template(template, "inline"), values, overrides))


def render_plain(template: str, values: Values = _NO_VALUES, overrides: Values = _NO_VALUES) -> str:
    """Render `template` as unescaped plain text, for a <select> or a sheet."""
    return _fill_slots(_compile_template(template, "plain"), values, overrides).replace("  ", " ")


def find_placeholders(template: str) -> set[str]:
    return {match["name"] for match in _PLACEHOLDER.finditer(template)}


def check_template(template: str, names: Collection[str]) -> None:
    """Raise TextError unless `template` compiles and uses only placeholders in `names`."""
    _compile_template(template, "block")
    if unknown := find_placeholders(template).difference(names):
        raise _build_placeholder_error(min(unknown), names)


def to_html(text: str) -> str:
    return text if isinstance(text, Html) or text.isalnum() else escape(text)


def data_table(
    columns: Mapping[str, Sequence[Any]] | Sequence[tuple[str, Sequence[Any]]],
    *,
    caption: str = "",
    decimals: int | None = None,
    row_headers: bool = False,
    total_row: bool = False,
    is_excerpt: bool = False,
) -> Html:
    """Render `columns`, (heading, cells) pairs. A cell is a number, text, Html, or None for a gap.

    With `row_headers` the first column labels the rows; with `total_row` the last row is a footer. A table
    that `is_excerpt` of a variant's data is replaced by all the data where there is no download.
    """
    pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
    headings, cells, row = [], [], ""
    for index, (heading, values) in enumerate(pairs):
        texts = _format_cells(values, decimals)
        align = ' class="data-table-text"' if _is_prose(values) else ""
        if row_headers and index == 0:
            row, texts = f'<th scope="row"{align}>%s</th>', list(map(mathml.add_aria_label, texts))
        else:
            row += f"<td{align}>%s</td>"
        headings.append(
            f'<th scope="col"{align}>{mathml.add_aria_label(to_html(heading))}</th>'
            if heading
            else "<td></td>"
        )
        cells.append(texts)
    rows = list(map(f"<tr>{row}</tr>".__mod__, zip(*cells, strict=True)))
    foot = f"<tfoot>{rows.pop()}</tfoot>" if total_row else ""
    title = f"<caption>{to_html(caption)}</caption>" if caption else ""
    # The frame scrolls when the table is too large, so the keyboard must be able to reach it.
    return Html(
        f'<div class="data-table-frame{" data-excerpt" * is_excerpt}" tabindex="0">'
        f'<table class="data-table">{title}'
        f"<thead><tr>{''.join(headings)}</tr></thead><tbody>{''.join(rows)}</tbody>{foot}</table></div>"
    )


def _is_prose(values: Sequence[Any]) -> bool:
    return all(isinstance(value, str) and not _NUMERAL.fullmatch(value) for value in values)


def _format_cells(values: Sequence[Any], decimals: int | None) -> list[str]:
    numbers = [value for value in values if value is not None and not isinstance(value, str)]
    if len(numbers) == len(values):
        return format_column(numbers, decimals)
    numerals = iter(format_column(numbers, decimals) if numbers else ())
    return [
        "" if value is None else to_html(value) if isinstance(value, str) else next(numerals)
        for value in values
    ]


_OutputFormat = Literal["block", "inline", "plain"]


class _PlaceholderSlot(NamedTuple):
    name: str
    style: str
    decimals: int | None
    write: Callable[[Any], str]


# While a template is compiled, one private-use character stands for each placeholder and each formula.
_FIRST_SLOT, _FIRST_FORMULA = 0xF0000, 0x100000
_SLOT = "[\U000f0000-\U000ffffd]"
_RESERVED = re.compile(
    r"[\U000f0000-\U0010ffff]|&#(?:[xX]0*[0-9a-fA-F]{5,6}|0*[0-9]{6,7});"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"  # not characters in XML
)
_PLACEHOLDER = re.compile(
    r"\{\{ *(?P<name>[^\W\d]\w*) *(?:: *(?P<style>\+|\(\))?(?P<decimals>\d\d?)? *)?\}\}"
)
_MISTYPED_PLACEHOLDER = re.compile(r"\{\{[^{}\n]{0,40}\}\}")
_LISTS = (list, tuple, np.ndarray)
_SIGNS = ("+ ", f"{MINUS} ")
_NUMERAL = re.compile(r"[-−+(]*[\d.\u202f]+[)%]?")
_MATHS = re.compile(
    rf"""
      ```.*?``` | `[^`\n]*` | \\[\\$]                         # code and escapes are left alone
    | \$\$ (?P<display> (?:\\.|[^$\\])+ ) \$\$
    | \\\[ (?P<bracketed> (?:\\[^][]|[^\\])+ ) \\\]
    | \\\( (?P<parenthesised> (?:\\[^()]|[^\\])+ ) \\\)
    | (?<![A-Za-z0-9]) \$ (?![\s),/])                         # not US$, 5$, ($) or $/hour
      (?! (?:\d|{_SLOT}) [^$\\]*? \s[a-z]{{2,}}\b )           # not "$5 for each"
      (?P<inline> (?:\\.|[^$\\\n]|\n(?!\n))+ ) (?<![\s(]) \$ (?!\d|{_SLOT})
    | \$ [ ] (?=[^$\n]*[\\^_=]) (?P<padded> [^$\n]+ ) [ ] \$ (?!\w|\\|{_SLOT})
    """,
    re.VERBOSE | re.DOTALL,
)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_CLEANER = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "em", "strong", "code", "pre", "blockquote", "a", "ul", "ol", "li"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
        *mathml.TAGS,
    },
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}, **dict.fromkeys(mathml.TAGS, mathml.ATTRIBUTES)},
    allowed_classes={
        "table": {"data-table"},
        "th": {"data-table-text"},
        "td": {"data-table-text"},
        "mtd": set(mathml.STYLE_CLASSES.values()),
    },
    url_schemes={"http", "https", "mailto"},
)


@lru_cache(maxsize=8192)
def _compile_template(template: str, form: _OutputFormat) -> tuple[str | _PlaceholderSlot, ...]:
    if len(template) > MAX_LENGTH:
        raise TextError(f"This text is longer than {MAX_LENGTH:,} characters.")
    placeholder_matches: list[re.Match[str]] = []
    formulas: dict[int, str] = {}
    complex_formulas: set[str] = set()

    def replace_placeholder(match: re.Match[str]) -> str:
        placeholder_matches.append(match)
        return chr(_FIRST_SLOT + len(placeholder_matches) - 1)

    def replace_formula(match: re.Match[str]) -> str:
        if match.lastgroup is None:
            return match[0]
        tex = match[match.lastgroup]
        if needs_child_process(tex):
            complex_formulas.add(tex)
            if len(complex_formulas) > MAX_COMPLEX_FORMULAS:
                raise TextError(f"This text has more than {MAX_COMPLEX_FORMULAS} long formulas.")
        try:
            markup = mathml.to_mathml(tex, display=match.lastgroup in ("display", "bracketed"))
        except LatexError as error:
            source_tex = re.sub(_SLOT, lambda slot: placeholder_matches[ord(slot[0]) - _FIRST_SLOT][0], tex)
            raise _build_tex_error(source_tex, error) from None
        code = _FIRST_FORMULA + len(formulas)
        formulas[code] = escape(mathml.to_plain(markup)) if form == "plain" else markup
        return chr(code)

    source = _PLACEHOLDER.sub(replace_placeholder, _RESERVED.sub("\ufffd", template))
    source = _MATHS.sub(replace_formula, source)
    if mistyped := _MISTYPED_PLACEHOLDER.search(source):
        raise TextError(
            f"{mistyped[0]} is not a placeholder. Write {{{{name}}}}, or {{{{name:2}}}} for decimals."
        )
    html = _MARKDOWN.render(source) if form == "block" else _MARKDOWN.renderInline(source)
    html = html.replace("<table>", '<table class="data-table">')
    html = re.sub('<(t[dh])(?: style="text-align:left")?>', r'<\1 class="data-table-text">', html)
    html = _CLEANER.clean(html.translate(formulas)).strip()
    if form == "plain":
        html = unescape(re.sub("<[^>]*>", "", html))
    else:  # browsers would let the punctuation after maths start a line
        html = re.sub(
            "<math>(?:(?!</math>).)*</math>[,.;:?)]+", r'<span class="text-nowrap">\g<0></span>', html
        )
    return _split_at_slots(html, placeholder_matches, form)


def _split_at_slots(
    html: str, placeholder_matches: list[re.Match[str]], form: _OutputFormat
) -> tuple[str | _PlaceholderSlot, ...]:
    pieces: list[str | _PlaceholderSlot] = []
    for index, piece in enumerate(re.split(f"(<mi>{_SLOT}</mi>|{_SLOT})", html)):
        if index % 2 == 0:
            pieces.append(piece)
            continue
        match = placeholder_matches[ord(piece.removeprefix("<mi>")[0]) - _FIRST_SLOT]
        write = _write_plain if form == "plain" else _write_maths if len(piece) > 1 else _write_prose
        decimals = int(match["decimals"]) if match["decimals"] else None
        pieces.append(_PlaceholderSlot(match["name"], match["style"] or "", decimals, write))
    return tuple(pieces)


def _fill_slots(pieces: tuple[Any, ...], values: Values, overrides: Values) -> str:
    """Substitute `values` into `pieces`, which alternate between text and slots."""
    if len(pieces) == 1:
        return pieces[0]
    filled = list(pieces)
    for index in range(1, len(filled), 2):
        slot = filled[index]
        try:
            value = overrides[slot.name] if slot.name in overrides else values[slot.name]
        except KeyError:
            raise _build_placeholder_error(slot.name, {*values, *overrides}) from None
        if isinstance(value, _LISTS) and np.ndim(value):
            filled[index] = slot.write(", ".join([_format_value(item, slot) for item in value]))
        else:
            filled[index] = slot.write(_format_value(value, slot))
    return "".join(filled)


def _format_value(value: Any, slot: _PlaceholderSlot) -> str:
    text = value if isinstance(value, str) else format_number(float(value), slot.decimals)
    if slot.style == "+":
        return f"{MINUS} {text[1:]}" if text.startswith(MINUS) else f"+ {text}"
    return f"({text})" if slot.style == "()" and text.startswith(MINUS) else text


def _write_prose(text: str) -> str:
    return _render_tex(text) if isinstance(text, Tex) else to_html(text)


def _write_plain(text: str) -> str:
    if isinstance(text, Tex):
        return render_plain(rf"\({text}\)")
    return " " + text if text.startswith(_SIGNS) else text


def _write_maths(text: str) -> str:
    if isinstance(text, Tex):
        return f"<mrow>{_render_tex(text).removeprefix('<math>').removesuffix('</math>')}</mrow>"
    if _NUMERAL.fullmatch(text):
        return f"<mn>{text}</mn>"
    if text.startswith(_SIGNS):
        return f'<mrow><mo lspace="0.2222em" rspace="0.2222em">{text[0]}</mo>{_write_maths(text[2:])}</mrow>'
    return f"<mtext>{escape(text)}</mtext>"


@lru_cache(maxsize=2048)
def _render_tex(tex: str) -> str:
    try:
        return _CLEANER.clean(mathml.to_mathml(tex))
    except LatexError as error:
        raise _build_tex_error(tex, error) from None


def _build_tex_error(tex: str, error: LatexError) -> TextError:
    reason = re.sub(r"^\d+: ", "", str(error))
    return TextError(f"The maths “{tex.strip()[:200]}” cannot be set. {reason} For a dollar sign, write \\$.")


def _build_placeholder_error(name: str, names: Collection[str]) -> TextError:
    available = ", ".join(sorted(name for name in names if not name.startswith("_")))
    suggestion = f"You can use: {available}." if available else "This text has no values to show."
    return TextError(f"There is no value called {{{{{name}}}}}. {suggestion}")
