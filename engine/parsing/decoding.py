"""Decodes the bytes of a user's text file."""

from typing import NamedTuple

import chardet

# Single-byte code pages cannot be told apart from a few names, so the user selects any but Windows-1252.
DETECTED_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
ENCODING_LABELS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "utf-32": "UTF-32",
    "cp1252": "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp1258": "Windows-1258 (Vietnamese)",
    "cp874": "Windows-874 (Thai)",
    "iso8859-2": "ISO 8859-2 (Central European)",
    "mac-roman": "Mac Roman (Western European)",
    "cp850": "DOS 850 (Western European)",
    "gb18030": "GB 18030 (Simplified Chinese)",
    "cp950": "Big5 (Traditional Chinese)",
    "cp932": "Shift JIS (Japanese)",
    "cp949": "EUC-KR (Korean)",
}


class DecodedText(NamedTuple):
    text: str
    encoding: str  # a key of ENCODING_LABELS


def decode_text(data: bytes, encoding: str = "", *, errors: str = "strict") -> DecodedText:
    """Decode `data` as `encoding`, or as the detected one. `errors` is as in `bytes.decode`."""
    encoding = (
        encoding
        or chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=DETECTED_ENCODINGS, compat_names=False
        )["encoding"]
        or "utf-8"
    )
    text = data.decode(encoding, errors).removeprefix("\ufeff")
    return DecodedText(text, "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding)
