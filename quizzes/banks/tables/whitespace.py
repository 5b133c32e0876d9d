"""Splits a table whose cells are separated or aligned by whitespace, such as console output."""

import re
from bisect import bisect_right
from itertools import islice, pairwise
from statistics import mode
from typing import NamedTuple

from quizzes.banks.tables.cells import is_number, is_word, sample_evenly
from quizzes.tabular.reading import NumberedRow, TableError
from quizzes.tabular.reading.rows import MAX_COLUMNS, check_size

COMMENT = re.compile(r"^(?:#+|%|//)(?: .*)?$", re.MULTILINE)
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|\S+')


class TextToken(NamedTuple):
    text: str
    start: int
    end: int
    is_quoted: bool = False


TokenLine = list[TextToken]
ColumnSpan = tuple[int, int]


def split_on_whitespace(text: str) -> list[NumberedRow]:
    """Raise TableError if the lines have different numbers of values and are not aligned."""
    lines = _split_into_tokens(text)
    data = {number: lines[number] for number in _find_data_lines(lines)}
    widths = set(map(len, data.values()))
    # Without a header, a few long lines are variables, whose names may have several words.
    if len(widths) > 1 or (len(data) == len(lines) and len(data) < min(widths, default=0) - 1):
        merged = {number: _merge_words(line) for number, line in data.items()}
        if len(set(map(len, merged.values()))) > 1:
            spans = _find_aligned_spans(data)
            if spans is None:
                raise _build_width_error(data if len(widths) > 1 else merged)
            return [NumberedRow(number, _split_at_spans(line, spans)) for number, line in lines.items()]
        data = merged
    width = max(map(len, data.values()), default=0)
    return [
        NumberedRow(
            number,
            [token.text for token in data[number]] if number in data else _split_other_line(line, width),
        )
        for number, line in lines.items()
    ]


def _split_into_tokens(text: str) -> dict[int, TokenLine]:
    lines: dict[int, TokenLine] = {}
    token_count = 0
    for number, line in enumerate(text.split("\n"), 1):
        tokens = [
            TextToken(match[0], *match.span())
            if match[1] is None
            else TextToken(match[1].replace('""', '"'), *match.span(), True)
            for match in islice(_TOKEN.finditer(line.expandtabs()), MAX_COLUMNS + 1)
        ]
        token_count += len(tokens) or 1
        check_size(len(lines), len(tokens), token_count)
        if tokens:
            lines[number] = tokens
    return lines


def _is_comment(line: TokenLine) -> bool:
    return line[0].text.startswith("#") or bool(COMMENT.match(line[0].text))


def _find_data_lines(lines: dict[int, TokenLine]) -> list[int]:
    """Return the numbers of the lines that hold cases, and not a title, header, comment or note."""
    counts = {
        number: count
        for number, line in lines.items()
        if not _is_comment(line) and (count := sum(is_number(token.text) for token in line))
    }
    if not counts:
        return []
    modal_count = mode(reversed(counts.values()))
    has_labels = mode(is_word(lines[number][0].text) for number in sample_evenly(list(counts)))
    candidates = [number for number in counts if has_labels or not is_word(lines[number][0].text)]
    full = [number for number in candidates if counts[number] >= modal_count] or candidates
    return [
        number
        for number in counts
        if full[0] <= number <= full[-1]
        or _is_short_case(lines[number], has_labels, counts[number], modal_count)
    ]


def _is_short_case(line: TokenLine, has_labels: bool, number_count: int, modal_count: int) -> bool:
    """Whether `line` is a first or last case that lacks a value, and not a title or note with a number."""
    if has_labels:
        return 2 * number_count > modal_count
    return not is_word(line[0].text) and 2 * sum(is_word(token.text) for token in line) < len(line)


def _merge_words(line: TokenLine) -> TokenLine:
    """Merge the adjacent word tokens of `line`, as in the name Red Oak."""
    merged = line[:1]
    for token in line[1:]:
        last = merged[-1]
        if token.start == last.end + 1 and all(
            is_word(candidate.text) and not candidate.is_quoted for candidate in (last, token)
        ):
            merged[-1] = TextToken(f"{last.text} {token.text}", last.start, token.end)
        else:
            merged.append(token)
    return merged


def _split_other_line(line: TokenLine, width: int) -> list[str]:
    """Split a line that may be the header into `width` cells, or one fewer. Keep any other line whole."""
    if line[0].text == "#" and len(line) == width + 1 > 1:
        line = [line[1]._replace(text=f"# {line[1].text}"), *line[2:]]
    words = [token.text for token in line]
    if words[0] in ("%", "//"):
        return [" ".join(words)]
    if len(words) in (width, width - 1):
        return words
    for joins_brackets_only in (True, False):
        cells = words[:1]
        for previous, token in pairwise(line):
            if token.text[:1] in "([" if joins_brackets_only else token.start == previous.end + 1:
                cells[-1] += f" {token.text}"
            else:
                cells.append(token.text)
        if len(cells) in (width, width - 1):
            return cells
    return [" ".join(words)]


def _find_aligned_spans(data: dict[int, TokenLine]) -> list[ColumnSpan] | None:
    """Return the character ranges of the columns, or None unless a gap separates them in every line."""
    spans: list[ColumnSpan] = []
    for start, end in sorted({(token.start, token.end) for line in data.values() for token in line}):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    cells = (cell.split() for line in data.values() for cell in _split_at_spans(line, spans))
    is_aligned = len(spans) <= max(map(len, data.values())) + 1 and not any(
        len(words) > 1 and is_number(words[0]) and is_number(words[1]) for words in cells
    )
    return spans if is_aligned else None


def _build_width_error(data: dict[int, TokenLine]) -> TableError:
    """Return an error that names the first line of `data` with an atypical token count. One must exist."""
    modal_width = mode(map(len, data.values()))
    number = next(number for number, line in data.items() if len(line) != modal_width)
    return TableError(
        f"Line {number} has {len(data[number])} values, where most have {modal_width}. "
        "Write NA for a missing value, and put a name with spaces in quotation marks."
    )


def _split_at_spans(line: TokenLine, spans: list[ColumnSpan]) -> list[str]:
    if _is_comment(line):
        return [" ".join(token.text for token in line)]
    cells = [""] * len(spans)
    for text, start, end, _ in line:
        index = max(bisect_right(spans, (end - 1, end + spans[-1][1])) - 1, 0)
        # A heading that is wider than its column belongs to the column that it overlaps most, or is nearest.
        index = max(
            range(max(index - 1, 0), min(index + 2, len(spans))),
            key=lambda index: min(end, spans[index][1]) - max(start, spans[index][0]),
        )
        cells[index] = f"{cells[index]} {text}".lstrip()
    return cells
