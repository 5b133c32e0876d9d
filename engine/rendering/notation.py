"""The engine's text is written with SSE, SST and b₁. A course may read RSS, TSS and β̂₁ instead."""

import re
from functools import lru_cache

from engine.types import Conventions

_RSS_NAMES = {"SSE": "RSS", "SST": "TSS", "SSR": "ESS"}
_SYMBOL = re.compile(r"\{\{\w+(?::[^{}]*)?\}\}|\bSS[ETR](?![A-Za-z])|(?<![\w\\])b(?=_|[₀-₉])")


def apply_notation(text: str, conventions: Conventions) -> str:
    return _convert_to_rss(text) if conventions.notation == "rss" else text


@lru_cache(maxsize=4096)
def _convert_to_rss(text: str) -> str:
    def translate_symbol(symbol: re.Match[str]) -> str:
        if symbol[0] == "b":
            return r"\hat\beta" if text[symbol.end()] == "_" else "β̂"
        return _RSS_NAMES.get(symbol[0], symbol[0])

    return _SYMBOL.sub(translate_symbol, text)
