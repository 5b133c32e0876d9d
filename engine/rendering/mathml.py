"""TeX to MathML that needs no style attributes, and MathML to plain text."""

import re
from functools import lru_cache
from html import escape
from itertools import accumulate
from xml.etree import ElementTree

from math_core import LatexError

from engine.rendering.tex_converter import convert_tex

MAX_DEPTH = 200

TAGS = {
    *("math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mstyle", "mpadded", "mphantom", "menclose"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mmultiscripts", "mprescripts", "mtable", "mtr", "mtd"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "form", "accent", "accentunder", "notation"),
    *("stretchy", "symmetric", "largeop", "movablelimits", "minsize", "maxsize", "lspace", "rspace"),
    *("width", "height", "depth", "linethickness"),
}
# The site's content security policy forbids style attributes, so those that lay out tables become classes.
STYLE_CLASSES = {
    "text-align: left": "math-left",
    "text-align: right": "math-right",
    "padding-left: 0": "math-tight-left",
    "padding-right: 0": "math-tight-right",
    "border-top": "math-rule-top",
    "border-right": "math-rule-right",
}

_DEFINITION = re.compile(r"\\(?:\w*command|[egx]?def|let|DeclareMathOperator)(?![a-zA-Z])")
_ACCENTS = {"ˆ": "\u0302", "¯": "\u0304", "˜": "\u0303"}
_SPACED_OPERATORS = set("=≈≠<>≤≥+−×")
_SUBSCRIPTS = str.maketrans("0123456789ij", "₀₁₂₃₄₅₆₇₈₉ᵢⱼ")
_SUPERSCRIPTS = str.maketrans("0123456789−⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ")


def to_mathml(tex: str, *, display: bool = False) -> str:
    """Convert `tex` to MathML. Raise math_core.LatexError if it is invalid."""
    # A macro can turn a line of text into megabytes.
    if definition := _DEFINITION.search(tex):
        raise LatexError(f"{definition[0]} is not allowed.")
    mathml = convert_tex(tex, display)
    tags = re.findall(r"<(/?)[^<>]*(?<!/)>", mathml)
    if max(accumulate(-1 if closes else 1 for closes in tags)) > MAX_DEPTH:
        raise LatexError("It is nested too deeply.")
    return re.sub(r' style="([^"]*)"(?=[^<>]*>)', _convert_style_to_class, mathml)


def _convert_style_to_class(style: re.Match[str]) -> str:
    classes = [name for declaration, name in STYLE_CLASSES.items() if declaration in style[1]]
    return f' class="{" ".join(classes)}"' if classes else ""


def to_plain(mathml: str) -> str:
    """Convert `mathml` to one line of plain text, such as `R² = 1 − SSE/SST`."""
    without_entities = re.sub(r"&(?!lt;|gt;|amp;)\w+;", "", mathml)
    return _flatten_element(ElementTree.fromstring(without_entities)).strip()


@lru_cache(maxsize=1024)
def add_aria_label(heading: str) -> str:
    """Add an aria-label to a `heading` that is only maths, so that screen readers can announce its cells."""
    if heading.startswith("<math>") and heading.index("</math>") == len(heading) - len("</math>"):
        return f'<math aria-label="{escape(to_plain(heading))}">{heading.removeprefix("<math>")}'
    return heading


def _flatten_element(element: ElementTree.Element) -> str:
    pieces = [_flatten_element(child) for child in element]
    match element.tag, pieces:
        case "mfrac", [numerator, denominator]:
            return f"{_wrap_in_parentheses(numerator)}/{_wrap_in_parentheses(denominator)}"
        case "msqrt", _:
            return "√" + _wrap_in_parentheses("".join(pieces))
        case "mover", [base, accent]:
            return base + _ACCENTS.get(accent, accent)
        case "msub", [base, low]:
            return base + low.translate(_SUBSCRIPTS)
        case "msup", [base, high]:
            return base + _format_exponent(high)
        case "msubsup", [base, low, high]:
            return base + _format_exponent(high) + low.translate(_SUBSCRIPTS)
        case "mtr", _:
            return " ".join(pieces)
        case "mtable", _:
            return "; ".join(pieces)
        case "mo", _ if element.text in _SPACED_OPERATORS and element.get("lspace") != "0":
            return f" {element.text} "
    return (element.text or "") + "".join(pieces)


def _format_exponent(exponent: str) -> str:
    if all(ord(character) in _SUPERSCRIPTS for character in exponent):
        return exponent.translate(_SUPERSCRIPTS)
    return "^" + _wrap_in_parentheses(exponent)


def _wrap_in_parentheses(term: str) -> str:
    return f"({term})" if re.search(r".[ /+−×]", term) else term
