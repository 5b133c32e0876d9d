"""Parses a student's numeric answer. Ambiguous text is rejected with a message, never guessed."""

import math
import re
import unicodedata
from functools import lru_cache

import numpy as np

from engine.parsing.formulas import CALCULATOR_FUNCTIONS, FormulaError, FormulaNode, parse_formula
from engine.types import NumberFormat, ParsedNumber, ParsedUpperBound

MAX_LENGTH = 200

PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{0,30})?")
# Only three decimals can be taken for a group of thousands.
_UNAMBIGUOUS_DECIMAL = re.compile(
    r" {0,9}[-−+]?(?:0?[.,][0-9]{1,30}|[0-9]{1,20}(?:[.,](?:[0-9]{1,2}|[0-9]{4,30}))?)"
    r"(?:[eE]-?[0-9]{1,2})? {0,9}"
)

# Unicode's own normalisation is no use here: it turns 0.77² into 0.772 and 1½ into 11⁄2.
_CHARACTER_REPLACEMENTS = {
    **dict.fromkeys("−➖˗⁒", "-"),
    **dict.fromkeys("×✕✖⨯∗⋆\u2062", "*"),
    **dict.fromkeys("÷⁄∕➗", "/"),
    **dict.fromkeys("⋅∙•", "·"),
    **dict.fromkeys("’‘ʼ٬", "'"),
    **dict.fromkeys("≈≃≅≐~", "="),
    **dict.fromkeys("\u2063\u2064", " "),
    **dict.fromkeys("\ufe0e\ufe0f\u034f\u3164\u2800", ""),
    **dict(zip("[]{}٫。٪➕ˆ", "()()..%+^", strict=True)),
    "…": "...",
    "⋯": "...",
    "℃": "°c",
    "℉": "°f",
    **dict.fromkeys("º˚", "°"),
    "µ": "μ",
    "⩽": "≤",
}
_ALREADY_NORMALIZED = re.compile(r"[\w .,+*/^()%=-]*", re.ASCII)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_CURRENCY = re.compile(
    r"(?:\b(?:us|ca?|au?|nz|hk|r))?¤|(?<![a-z])(?:usd|eur|gbp|chf|cad|aud|inr|jpy)(?![a-z])"
)
_LABEL = re.compile(r"(?:[^\W\d]|[∑√\\])(?:[\w\s\u0300-\u036f^()\\/*'∑√¤%-]|\.(?!\d))*")
_NUMERAL = re.compile(
    r"(?<![a-z\d])(?P<digits>[.,]?\d(?:[\d.,']| (?=[\d.,]))*)"
    r"(?: ?e ?(?P<exponent>[-+]?\d+))?(?P<percent> ?%)?"
)
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<separator>[.,' ])\d{3}(?:(?P=separator)\d{3})*)"
    r"(?:(?!(?P=separator))[.,](?P<fraction>\d*))?"
)
_LAKH_GROUPED = re.compile(r"[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d*)?")
# Persian writes the decimal mark as a slash.
_PERSIAN_SLASH = re.compile(r"[۰-۹٠-٩]\s*/\s*[۰-۹٠-٩]")
# The lookbehind and the possessive quantifier keep a long run of dots from taking cubic time.
_ELLIPSIS = re.compile(r"(?<![\d.,' ])[\d.,' ]*?(?:[.,](?P<fraction>\d+))? ?\.{2,}+(?=%?$)")
_RECURRING_DIGITS = re.compile(r"(\d+?)\1+$")
_UPPER_BOUND = re.compile(rf"(?:(?:{_LABEL.pattern})[:=]? ?)??(?:<=?|≤|less than )(?P<limit>[^=]+?)[ *]*")
_UNIT_TOKEN = re.compile(r"\^\(?-?\d+\)?|[^\W\d]+|\d+|[^\s.]")
_UNIT_TOKEN_PATTERNS = {
    **dict.fromkeys(["per", "/"], "(?:per|/)"),
    **dict.fromkeys(["°", "degrees"], "(?:°|deg(?:rees?)?)"),
}
_MIXED_NUMBER = re.compile(r"([-+]?) ?(\d+) (\d+) ?/ ?(\d+)")
_WITHOUT_ARITHMETIC = re.compile(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|\d+/-?\d+|(?:[\d.]+\*)?10\^\(?[-+]?\d+\)?)")
_SINGLE_NUMBER = re.compile(
    r"[-+¤ a-z]*(?P<digits>[.,]?\d[\d.,' ]*)(?:e ?[-+]?\d+|[*x·] ?10\^\(?[-+]?\d+\)?)?"
    r"(?: ?(?:[^\W\d]|[%°¤(]).*)?"  # a unit
)

_AMBIGUOUS_PATTERNS = [
    (re.compile(pattern), error_message)
    for pattern, error_message in [
        (r"^\( ?[\d.,' ]+%?\)$", "Brackets can mean a negative number. Use a minus sign, or leave them out."),
        (
            r"(?:^[-+]? ?[\d.,]+%?|[\d%)] )\(-?[\d.,/ ]+%?\)$",
            "Type one number. To multiply, put * before the bracket.",
        ),
        (
            r"^[-+]?[\d.,]+ [-+][\d.,]+$",
            "This looks like two numbers. Type one, or put a space after the sign.",
        ),
        (r"±|∓|\+ ?/ ?-|\+- |^[-+] ?[-+]", "Type one number with one sign."),
        (
            r"(?<![\d.,])\d+·\d(?!0 ?\^)",
            "A raised dot can be a decimal point or a product. Use . or * instead.",
        ),
        (
            r"[*·x] ?10[-+]\d+$",
            "For a power of ten type 10^-3. To add or subtract, put spaces around the sign.",
        ),
        (r"[<>≤≥≠]|!=", "Type one number, not a comparison."),
        (
            r"^[-+]?(?:0/0*[1-9]\d*|\d+/0+[1-9]\d*)$",
            "A slash divides. For decimals use a point, such as 0.67.",
        ),
        (r"^-?0x", "Type the number in ordinary decimals."),
    ]
]


class _NumberSyntaxError(Exception):
    """Invalid or ambiguous numeric text. The message is shown to the student."""


def parse_number(
    text: str,
    *,
    number_format: NumberFormat = "auto",
    proportion: bool = False,
    arithmetic: bool = True,
    unit: str = "",
    upper_bound: bool = False,
) -> ParsedNumber:
    """Parse `text` as one number.

    `proportion` lets 60% stand for 0.6. `unit` is the text printed beside the field, which may follow the
    number. `upper_bound` accepts a bound such as `<0.001`, and reports it in `ParsedNumber.is_upper_bound`.
    """
    if PLAIN_DECIMAL.fullmatch(text) and (number_format != "comma" or "." not in text):
        return ParsedNumber(float(text))
    if _UNAMBIGUOUS_DECIMAL.fullmatch(text):
        return ParsedNumber(float(text.replace(",", ".").replace("−", "-")) + 0.0)
    if len(text) > MAX_LENGTH:
        return ParsedNumber(None, f"This is longer than {MAX_LENGTH} characters." if text.strip() else "")
    if _PERSIAN_SLASH.search(text):
        return ParsedNumber(
            None, "A slash can be a decimal mark or a division. Use . for one, or ÷ for the other."
        )
    if upper_bound and (bound := _UPPER_BOUND.fullmatch(normalize_text(text))):
        limit = _parse_expression(bound["limit"], number_format, proportion, arithmetic, unit)
        return limit if limit.value is None else ParsedUpperBound(limit.value)
    return _parse_expression(text, number_format, proportion, arithmetic, unit)


def count_significant_digits(text: str, parsed: ParsedNumber) -> int | None:
    """Return how many significant digits `text` has, given its `parsed`. Trailing zeros count.

    Return None unless `text` is one plain number: arithmetic, fractions and bounds are not rounded values.
    """
    if parsed.value is None or parsed.is_upper_bound:
        return None
    if not (number := _SINGLE_NUMBER.fullmatch(_split_equation(normalize_text(text))[-1])):
        return None
    digits = re.sub(r"\D", "", number["digits"]).lstrip("0")
    # What looks like a unit may be arithmetic, as in "2 sqrt(3)". The value then has other digits.
    significand = f"{abs(parsed.value):.14e}".partition("e")[0].replace(".", "")
    return len(digits) if significand.rstrip("0") == digits.rstrip("0") else None


@lru_cache(maxsize=256)  # a page parses each answer for its note, and again for its plot
def _parse_expression(
    text: str, number_format: NumberFormat, proportion: bool, arithmetic: bool, unit: str
) -> ParsedNumber:
    normalized = normalize_text(text)
    if not normalized:
        return ParsedNumber(None)
    try:
        values = [
            _evaluate_arithmetic(
                _translate_to_formula(_strip_units(step, unit), number_format, proportion), arithmetic
            )
            for step in _split_equation(normalized)
        ]
    except (_NumberSyntaxError, FormulaError) as error:
        return ParsedNumber(None, str(error))
    if not all(math.isclose(value, values[-1], rel_tol=0.02, abs_tol=0.005) for value in values):
        return ParsedNumber(None, "The two sides of “=” differ. Type your final answer alone.")
    return ParsedNumber(values[-1] + 0.0)


def normalize_text(text: str) -> str:
    """Normalize the digits, signs and spaces of `text`, and remove invisible characters."""
    if not _ALREADY_NORMALIZED.fullmatch(text):
        text = "".join(map(_normalize_character, text))
        text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+", lambda power: f"^({power[0].translate(_SUPERSCRIPTS)})", text)
        text = re.sub(r"(\d\s*)?([¼-¾⅐-⅞])", _expand_fraction, text)
    return " ".join(text.lower().split())


def _expand_fraction(match: re.Match[str]) -> str:
    """Expand a Unicode fraction: 1½ is a mixed number, and the ½ of 2^½ is parenthesized."""
    fraction = unicodedata.normalize("NFKC", match[2]).replace("⁄", "/")
    return f"{match[1]} {fraction} " if match[1] else f"({fraction})"


def _normalize_character(character: str) -> str:
    if character in _CHARACTER_REPLACEMENTS:
        return _CHARACTER_REPLACEMENTS[character]
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd" and character not in "〜〰゠⹀":
        return "-"
    if category == "Sc" and character not in "¢￠":
        return "¤"
    # A right-to-left override makes digits look reversed, so it is kept, and rejected later.
    if category == "Cf" and character != "\u202e":
        return ""
    if unicodedata.decomposition(character).startswith(("<wide>", "<small>", "<font>")):
        return unicodedata.normalize("NFKC", character)
    return character


def _split_equation(text: str) -> list[str]:
    """Split `text`, such as `b1 = 6/10 = 0.6`, into its expressions, without the labels."""
    label, colon, rest = text.partition(":")
    if colon and _LABEL.fullmatch(label):
        text = rest
    *earlier, last = (step.strip() for step in re.split("(?<![<>!])=", text))
    while earlier and (not earlier[0] or _LABEL.fullmatch(earlier[0])):
        del earlier[0]
    return [*earlier, last]


def _strip_units(text: str, unit: str) -> str:
    text = _normalize_percent(text)
    if unit_pattern := _compile_unit_pattern(unit):
        text = unit_pattern.sub("", text).rstrip()
    text = re.sub(r"(?<=[\d)%])\.$", "", text)
    if ".." in text:
        text = _ELLIPSIS.sub(_expand_ellipsis, text, count=1)
    text = _CURRENCY.sub("¤", text)
    if re.search(r"[\d.,] ?¤+ ?[\d.,]", text):
        raise _NumberSyntaxError("A currency sign stands between two numbers. Type one number.")
    return text.replace("¤", "").strip()


def _normalize_percent(text: str) -> str:
    return re.sub(r" ?per ?cent(?![a-z])", "%", text)


@lru_cache(maxsize=256)
def _compile_unit_pattern(unit: str) -> re.Pattern[str] | None:
    """Return a pattern for `unit` as typed after a number, or None if `unit` could be part of the number."""
    text = _normalize_percent(normalize_text(unit))
    text = text[1:-1] if re.fullmatch(r"\([^()]*\)", text) else text
    if not re.search(r"[^\d\s.,+*/^()-]", text):
        return None
    tokens = _UNIT_TOKEN.findall(text)
    patterns = [_build_unit_token_pattern(token) for token in tokens]
    # The currency of "$ per hour" may precede the number, and the "°" of "°C" is hard to type.
    if tokens[0] in "¤°" and any(token.isalpha() for token in tokens):
        patterns[0] += "?"
    body = "[ .]{0,2}".join(patterns)
    # A unit that starts with a digit, such as "100 km", needs a space before it.
    return re.compile(rf"(?:(?<= )|(?<=[\d.)%])(?!\d))(?:{body}|\({body}\))\.?$")


def _build_unit_token_pattern(token: str) -> str:
    if token in _UNIT_TOKEN_PATTERNS:
        return _UNIT_TOKEN_PATTERNS[token]
    if token.startswith("^") and (exponent := token.strip("^()")):
        return rf"(?:\^\({exponent}\)|\^?{exponent})"
    # Only words have a plural: "ms" is not the plural of "m".
    if token.isalpha() and len(singular := token.removesuffix("s")) >= 3:
        return f"{singular}s?"
    return re.escape(token)


def _expand_ellipsis(match: re.Match[str]) -> str:
    """Return the digits that `0.66...` or `0.7745...` stands for. Raise if too few are given to tell."""
    fraction = match["fraction"] or ""
    digits = match[0].rstrip(". ")
    if recurring := _RECURRING_DIGITS.search(fraction):
        return digits + recurring[1] * (16 // len(recurring[1]))
    if len(fraction) >= 3 and len(re.sub(r"\D", "", digits).lstrip("0")) >= 4:
        return f"{digits}0"  # a fourth decimal cannot be taken for a group of thousands
    raise _NumberSyntaxError(
        "The dots leave out digits that matter. Type more decimals, or a fraction such as 2/3."
    )


def _translate_to_formula(text: str, number_format: NumberFormat, proportion: bool) -> str:
    """Translate `text` to the formula grammar's syntax."""
    if not re.search(r"\d", text):
        raise _NumberSyntaxError("There is no number here. Type it in digits, such as 2.5.")
    for pattern, error_message in _AMBIGUOUS_PATTERNS:
        if pattern.search(text):
            raise _NumberSyntaxError(error_message)
    if mixed := _MIXED_NUMBER.fullmatch(text):
        sign, whole, numerator, denominator = mixed.groups()
        if int(numerator) < int(denominator):
            if len(numerator) == 3:
                raise _NumberSyntaxError(
                    "This can be a mixed number or a division. Leave the space out, or use +."
                )
            return f"{sign}{int(whole) * int(denominator) + int(numerator)}/{denominator}"
    text = re.sub(r"(?<=[\d)]) ?x ?(?=[\d(.√])|·", "*", text)
    text = re.sub(r"sqrt(?= ?[\d.])", "√", text)
    for word in re.findall(r"[^\W\d]+(?:10)?", re.sub(r"(?<=[\d.]) ?e ?[-+]?\d", "", text)):
        if word not in CALCULATOR_FUNCTIONS and word != "log":
            raise _NumberSyntaxError(
                f"“{word}” is not part of a number. Type the number alone, without words or units."
            )
    return _NUMERAL.sub(lambda numeral: _normalize_numeral(numeral, number_format, proportion), text)


def _normalize_numeral(numeral: re.Match[str], number_format: NumberFormat, proportion: bool) -> str:
    digits = _normalize_separators(numeral["digits"], number_format)
    exponent = int(numeral["exponent"] or 0)
    if numeral["percent"]:
        if not proportion:
            raise _NumberSyntaxError("This answer is not a proportion. Type it without the % sign.")
        exponent -= 2
    literal = f"{digits}e{exponent}" if exponent else digits
    if digits.strip("0.") and not 0 < float(literal) < math.inf:
        raise _NumberSyntaxError("This number is too large or too small to work with.")
    return f" {literal} "


def _normalize_separators(digits: str, number_format: NumberFormat) -> str:
    """Return `digits` without thousands separators, and with a point as the decimal mark."""
    grouped = _GROUPED.fullmatch(digits)
    if re.fullmatch(r"\d*[.,]?\d*", digits) and not digits.endswith(","):
        with_point = digits.replace(",", ".")
        if not grouped:
            return with_point
        match grouped["separator"], number_format:
            case (",", "comma") | (".", "auto" | "point"):
                return with_point
            # Problems print decimal points in every course, so 3.145 is in doubt where commas are the rule.
            case (",", "auto") | (".", "comma"):
                decimal = with_point if number_format == "auto" else digits.replace(".", ",")
                raise _NumberSyntaxError(
                    f"“{digits}” can be read two ways. Type {decimal} if it has decimals, "
                    f"or {with_point.replace('.', '')} if it is in the thousands."
                )
    if grouped:
        whole = grouped["whole"].replace(grouped["separator"], "")
        return f"{whole}.{grouped['fraction']}" if grouped["fraction"] else whole
    if _LAKH_GROUPED.fullmatch(digits):
        return digits.replace(",", "")
    if " " in digits:
        raise _NumberSyntaxError(
            f"“{digits}” looks like more than one number. Type one, without spaces inside it."
        )
    raise _NumberSyntaxError(
        f"The separators in “{digits}” do not make a number. Use one decimal point and no others."
    )


def _evaluate_arithmetic(formula: str, arithmetic: bool) -> float:
    if plain := PLAIN_DECIMAL.fullmatch(formula.strip().replace("- ", "-")):
        return float(plain[0])
    parsed = parse_formula(formula, functions=CALCULATOR_FUNCTIONS)
    if not arithmetic and not _WITHOUT_ARITHMETIC.fullmatch(formula.replace(" ", "")):
        raise _NumberSyntaxError("Work this out and type the result: this question takes no arithmetic.")
    with np.errstate(all="ignore"):
        return _evaluate_finite(parsed)


def _evaluate_finite(formula: FormulaNode) -> float:
    """Evaluate `formula`. Every intermediate value must be finite, or 1/(1/0) would parse as 0."""
    operands = [_evaluate_finite(operand) for operand in formula.operands]
    value = formula.compute(*operands)
    value = float(value) if isinstance(value, float) else np.asarray(value).item()
    if math.isfinite(value):
        return value
    if formula.operation == "divide" and operands[1] == 0:
        raise _NumberSyntaxError("This divides by zero.")
    if math.isnan(value) or 0 in operands:
        raise _NumberSyntaxError(
            "This has no value: check for a root or logarithm of a negative number or zero."
        )
    raise _NumberSyntaxError("This number is too large to work with.")
