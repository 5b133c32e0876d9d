"""Typst literals. All text enters a document through these, so that it can never be read as code."""

import re
from collections.abc import Iterable


def quote_string(text: str) -> str:
    """Return `text` as a Typst string literal."""
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: escape_character(match[0]), text)
    return f'"{escaped}"'


def write_array(elements: Iterable[str]) -> str:
    """Return an array of `elements`, which are Typst code."""
    return f"({''.join(f'{element}, ' for element in elements)})"


def escape_character(character: str) -> str:
    return f"\\u{{{ord(character):x}}}"
