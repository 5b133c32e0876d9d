"""Convert the engine's MathML to Typst's math syntax."""

import re
from xml.etree.ElementTree import Element

from quizzes.paper_exams.typesetting.literals import escape_character, quote_string

_EMPTY = '""'
_INVISIBLE_OPERATORS = "\u2061\u2062\u2063\u2064"
_OPENING_FENCES, _CLOSING_FENCES = "([{|‖⟨⌊⌈", ")]}|‖⟩⌋⌉"
_OVER_FUNCTIONS = {
    **dict.fromkeys("ˆ^\u0302", "hat"),
    **dict.fromkeys("¯\u0304", "macron"),
    **dict.fromkeys("˜~\u0303", "tilde"),
    **dict.fromkeys("‾_\u0305\u0332", "overline"),
    **dict.fromkeys("˙\u0307", "dot"),
    **dict.fromkeys("→\u20d7", "arrow"),
    "⏞": "overbrace",
}
_UNDER_FUNCTIONS = {**dict.fromkeys("_\u0332", "underline"), "⏟": "underbrace"}
_SCRIPT_POSITIONS = {
    "msub": "b",
    "msup": "t",
    "msubsup": "bt",
    "munder": "b",
    "mover": "t",
    "munderover": "bt",
}


def convert_math(element: Element) -> str:
    """Return the `<math>` element as an equation in Typst markup."""
    body = _convert_row(element)
    return f"$ {body} $" if element.get("display") == "block" else f"${body}$"


def _convert_row(element: Element) -> str:
    # No separator: Typst would keep a space beside a string.
    body = "".join(map(_convert_element, element)) or _EMPTY
    is_fenced = len(element) > 1 and (
        _is_stretchy_fence(element[0], _OPENING_FENCES) or _is_stretchy_fence(element[-1], _CLOSING_FENCES)
    )
    return f"lr({body})" if is_fenced else body


def _is_stretchy_fence(element: Element, fences: str) -> bool:
    return element.tag == "mo" and element.get("stretchy") != "false" and (element.text or " ") in fences


def _convert_element(element: Element) -> str:
    text = element.text or ""
    if element.tag in _SCRIPT_POSITIONS and len(element) == len(_SCRIPT_POSITIONS[element.tag]) + 1:
        return _convert_scripts(element)
    match element.tag, list(element):
        case "mo", _ if text in _INVISIBLE_OPERATORS:
            return ""
        case "mo" | "mi", _ if len(text) == 1:
            symbol = escape_character(text)
            return f"upright({symbol})" if element.get("mathvariant") == "normal" else symbol
        case "mi" | "mn" | "mo" | "mtext", _:
            return quote_string(text)
        case "mspace", _:
            width = re.fullmatch(r"(-?\d{0,2}\.?\d+)em", element.get("width", ""))
            return f"#h({float(width[1]):.3f}em);" if width else ""
        case "mfrac", [numerator, denominator]:
            top, bottom = _convert_argument(numerator), _convert_argument(denominator)
            if element.get("linethickness") == "0":
                return f"vec(delim: #none, {top}, {bottom})"
            return f"frac({top}, {bottom})"
        case "msqrt", _:
            return f"sqrt({_convert_row(element)})"
        case "mroot", [radicand, index]:
            return f"root({_convert_argument(index)}, {_convert_argument(radicand)})"
        case "mtable", rows if rows:
            return _convert_table(element)
        case "mphantom", _:
            return f"#hide(${_convert_row(element)}$);"
        case "menclose", _ if "strike" in element.get("notation", ""):
            return f"cancel({_convert_row(element)})"
    return _convert_row(element)


def _convert_argument(element: Element) -> str:
    return _convert_element(element) or _EMPTY


def _convert_scripts(element: Element) -> str:
    base, *scripts = map(_convert_argument, element)
    functions = {"mover": _OVER_FUNCTIONS, "munder": _UNDER_FUNCTIONS}.get(element.tag, {})
    if function := functions.get(element[1].text or ""):
        return f"{function}({base})"
    if element.tag in ("munder", "mover", "munderover"):
        base = f"limits({base})"
    positions = zip(_SCRIPT_POSITIONS[element.tag], scripts, strict=True)
    return f"attach({base}, {', '.join(f'{position}: {script}' for position, script in positions)})"


def _convert_table(table: Element) -> str:
    if any("math-tight" in cell.get("class", "") for cell in table.iter("mtd")):  # aligned equations
        rows = ("&".join(f"display({_convert_row(cell)})" for cell in row) or _EMPTY for row in table)
    else:
        rows = (", ".join(map(_convert_row, row)) or _EMPTY for row in table)
    return f"mat(delim: #none, {'; '.join(rows)})"
