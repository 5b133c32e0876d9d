"""Translates an algebraic expression, as students write it, to the formula grammar."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache

from engine.parsing.formulas import CALCULATOR_FUNCTIONS, FormulaError, FormulaNode, parse_formula
from engine.parsing.numbers import MAX_LENGTH, normalize_text, parse_number
from engine.types import NumberFormat

EULER_SYMBOL = "ℯ"  # the name of Euler's number in a parsed expression, which no author's symbol can be
GREEK_LETTERS = dict(
    zip(
        ("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "lambda", "mu", "rho", "sigma", "tau"),
        "αβγδεηθλμρστ",
        strict=True,
    )
)
_SPELLINGS = str.maketrans(
    {
        **{letter: name for name, letter in GREEK_LETTERS.items()},
        **dict(zip("₀₁₂₃₄₅₆₇₈₉ₓᵧ", "0123456789xy", strict=True)),
        **dict.fromkeys("\u0304\u0305", "bar"),
        "\u0302": "hat",
        "_": "",
    }
)
_TOKEN = re.compile(
    r"(?P<number>[.,]?\d[\d.,]*(?:e[-+]?\d+)?)|(?P<word>[^\W\d]\w*)|(?P<sign>\*\*|[-+*/^()√])|(?P<other>\S)"
)
_LEFT_SIDE = re.compile(r"[^\W\d][\w ()|^']*")
_FUNCTION_NAMES = (*CALCULATOR_FUNCTIONS, "log")


def normalize_symbol(text: str) -> str:
    """Return the spelling that `x̄`, `xbar`, `x-bar` and `X_bar` share. `text` may hold several symbols."""
    text = re.sub(r"_\((\w+)\)", r"\1", unicodedata.normalize("NFD", text.lower()))
    return re.sub(r"(?<=\w)[- ](bar|hat)", r"\1", text.translate(_SPELLINGS))


@lru_cache(maxsize=1024)  # a page parses each answer for its note, its mark and its feedback
def parse_expression(text: str, symbols: tuple[str, ...], number_format: NumberFormat) -> FormulaNode:
    """Parse `text`, in which a product needs no sign. Raise FormulaError if it is invalid or ambiguous."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"This is longer than {MAX_LENGTH} characters.")
    names = {normalize_symbol(symbol): symbol for symbol in symbols}
    source = _strip_left_side(normalize_symbol(normalize_text(text)), names)
    if re.search(r"\d·\d", source):
        raise FormulaError("A raised dot can be a decimal point or a product. Use . or * instead.")
    if "r2" in names and "r" not in names:
        source = re.sub(r"r\^(?:2(?![\d.,])|\(2\))", "r2", source)
    tokens = list(_iter_tokens(source.replace("·", "*"), names, number_format))
    formula = " ".join(_insert_product_signs(tokens, (*symbols, EULER_SYMBOL)))
    return parse_formula(formula, (*symbols, EULER_SYMBOL), functions=CALCULATOR_FUNCTIONS)


def _strip_left_side(text: str, names: Mapping[str, str]) -> str:
    """Remove a label such as `yhat =` from `text`."""
    left, has_sign, right = text.partition("=")
    if not has_sign:
        return text
    left = left.strip()
    if "=" in right or left in names or (left and not _LEFT_SIDE.fullmatch(left)):
        raise FormulaError("Type only the right-hand side of the equation.")
    return right


def _iter_tokens(text: str, names: Mapping[str, str], number_format: NumberFormat) -> Iterator[str]:
    for token in _TOKEN.finditer(text):
        if token["number"]:
            value, error_message = parse_number(token["number"], number_format=number_format)
            if value is None:
                raise FormulaError(error_message)
            yield f"{value:.15g}"
        elif token["word"]:
            yield from _split_word(token["word"], names, text[token.end() :].lstrip())
        elif token["sign"]:
            yield token["sign"].replace("**", "^")
        else:
            raise FormulaError(f"“{token[0]}” cannot be used here.")


def _split_word(word: str, names: Mapping[str, str], following_text: str) -> list[str]:
    """Split `word`, such as `b1xbar`, into symbols. The last may be a function, or the e of a power."""
    endings = {name: name for name in _FUNCTION_NAMES} if following_text.startswith("(") else {}
    if following_text.startswith(("^", "**")):
        endings["e"] = EULER_SYMBOL
    if word in (known := {**endings, **names}):
        return [known[word]]
    # For each prefix length, up to two ways to split that prefix. A second way makes `word` ambiguous.
    splits: list[list[list[str]]] = [[[]]]
    for end in range(1, len(word) + 1):
        candidates = known if end == len(word) else names
        splits.append(
            [
                [*split, name]
                for spelling, name in candidates.items()
                if word.endswith(spelling, 0, end)
                for split in splits[end - len(spelling)]
            ][:2]
        )
    if len(splits[-1]) == 1:
        return splits[-1][0]
    if splits[-1]:
        raise FormulaError(f"“{word}” can be read two ways. Put * between the symbols.")
    if function := next((name for name in _FUNCTION_NAMES if word.startswith(name)), None):
        raise FormulaError(f"Put brackets around what follows {function}.")
    raise FormulaError(f"“{word}” is not one of the symbols here. Use only {', '.join(names.values())}.")


def _insert_product_signs(tokens: list[str], symbols: tuple[str, ...]) -> Iterator[str]:
    """Yield `tokens` with * between adjacent factors, unless they follow a division or the ^ of e^2x."""
    ambiguous_operators = [""]  # for each open bracket, the operator whose operand has no clear end
    for previous, token in zip(["(", *tokens], tokens, strict=False):
        ends_factor = previous == ")" or previous in symbols or previous[0].isdigit()
        if ends_factor and (token in ("(", "√", *_FUNCTION_NAMES) or token in symbols):
            if operator := ambiguous_operators[-1]:
                raise FormulaError(
                    f"A product straight after {operator} can be read two ways. Add * or brackets."
                )
            yield "*"
        if token == "(":
            ambiguous_operators.append("")
        elif token == ")" and len(ambiguous_operators) > 1:
            ambiguous_operators.pop()
        elif token == "/" or (token == "^" and previous == EULER_SYMBOL):
            ambiguous_operators[-1] = token
        elif token in ("+", "-", "*") and ends_factor:
            ambiguous_operators[-1] = ""
        yield token
