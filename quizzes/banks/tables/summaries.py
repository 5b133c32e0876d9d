"""Detects the summary rows of a data set, such as totals and means."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from quizzes.banks.tables.cells import (
    infer_decimal_mark,
    list_columns,
    parse_cell,
    sample_evenly,
    select_cells,
)
from quizzes.tabular.reading import NumberedRow

MAX_FOOTER_ROWS = 15
# With fewer cases, a row can be their sum by chance.
MIN_SUMMED_ROWS = 4
STALE_TOTAL_TOLERANCE = 0.3
STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    "sum": np.sum,
    "mean": np.mean,
    "sd": lambda column: column.std(ddof=len(column) > 1),
    "min": np.min,
    "max": np.max,
    "count": len,
}

_TOTAL = (
    r"(?:sub-?)?totals?|totale|totaal|totaux|sums?|summe|somme|suma|soma|gesamt|insgesamt|"
    r"итого|合计|合計|[σ∑]"
)
_SUMMARY_LABEL = re.compile(
    rf"(?:(?:grand|overall|column|sample|class) )?(?:{_TOTAL}|means?|averages?|avg|median|mittelwert|"
    r"durchschnitt|moyenne|promedio|variance|(?:std|st|standard)[. ]*(?:dev(?:iation)?|err(?:or)?)|"
    r"stdev\.?[sp]?)[.:]?(?: ?\(.*\))?:?"
)
# These are also names or codes: SD is South Dakota.
_AMBIGUOUS_LABEL = re.compile(
    r"(?:s\.?d|s\.?e\.?m?|s|var|min|max|n|count|range|mode|media|média|all|q[13])[.:]?|"
    rf".*\b(?:{_TOTAL}|mean|average|median|std|minimum|maximum|overall|quartile|correlation)\b.*"
)
_SUBTOTAL_LABEL = re.compile(rf"(?:^|\s)(?:{_TOTAL})(?:$|[\s:])")


def find_summary_rows(rows: Sequence[NumberedRow], numeric_indices: list[int]) -> dict[int, str]:
    """Return the reason for each summary among `rows`, by row number."""
    finder = _SummaryFinder(rows, numeric_indices)
    with np.errstate(all="ignore"):  # a statistic that overflows matches nothing
        return {rows[index].number: reason for index, reason in finder.find_summaries().items()}


class _SummaryFinder:
    def __init__(self, rows: Sequence[NumberedRow], numeric_indices: list[int]) -> None:
        self.rows = rows
        columns = list_columns(rows)
        self.numeric_indices = [index for index in numeric_indices if index < len(columns)]
        self.mark = infer_decimal_mark(cell for row in sample_evenly(rows) for cell in row.cells) or "."
        self.values = np.array(
            [[parse_cell(cell, self.mark) for cell in columns[index]] for index in self.numeric_indices],
            float,
        ).T
        # A label is in a text column or in the first numeric column.
        self.label_columns = {
            index: Counter(cell.casefold() for cell in cells)
            for index, cells in enumerate(columns)
            if index not in self.numeric_indices[1:]
        }
        upper_rows = slice(1, len(rows) // 2 + 1)
        self.always_filled = [
            index for index, cells in enumerate(columns) if cells[upper_rows].count("") <= len(cells) // 20
        ]
        self.is_case = np.ones(len(rows), bool)
        self.reasons: dict[int, str] = {}

    def find_summaries(self) -> dict[int, str]:
        if len(self.rows) < 3 or not self.numeric_indices:
            return {}
        self._find_subtotals()
        self._find_footer()
        others = np.flatnonzero(self.is_case)[1:]
        if reason := self._get_summary_reason(0, others):
            self._exclude_row(0, reason)
        return self.reasons

    def _exclude_row(self, index: int, reason: str) -> None:
        self.is_case[index] = False
        self.reasons[index] = reason

    def _find_label(self, index: int, pattern: re.Pattern[str], *, is_unique: bool = True) -> str:
        """Return a cell of row `index` that matches `pattern`, or "".

        With `is_unique`, a cell that repeats in its column, such as the rating "Average", does not
        match.
        """
        cells = select_cells(self.rows[index], self.label_columns)
        for cell, counts in zip(cells, self.label_columns.values(), strict=True):
            label = cell.casefold()
            if len(label) < 80 and (
                pattern.fullmatch(label) and counts[label] == 1 if is_unique else pattern.search(label)
            ):
                return cell
        return ""

    def _find_subtotals(self) -> None:
        start = 0
        for index in range(len(self.rows)):
            label = self._find_label(index, _SUBTOTAL_LABEL, is_unique=False)
            if label and index > start and self._is_statistic(index, np.arange(start, index), ["sum"]):
                self._exclude_row(index, f"“{label}” is the sum of the rows above it")
                start = index + 1
            elif label:
                start = index + 1

    def _find_footer(self) -> None:
        """Exclude the last rows from the first one that is a summary, provided that all after it may be."""
        start = len(self.rows)
        while start > max(2, len(self.rows) - MAX_FOOTER_ROWS) and self._can_be_summary(start - 1):
            start -= 1
        is_footer = False
        for index in range(min(start, len(self.rows) - 1), len(self.rows)):
            if not self.is_case[index]:
                is_footer = True
                continue
            reason = self._get_summary_reason(index, np.flatnonzero(self.is_case[:index]))
            if not reason and is_footer and (label := self._find_label(index, _AMBIGUOUS_LABEL)):
                reason = f"“{label}” is a summary"
            if not reason and is_footer and self._is_unlabelled(index):
                reason = "an incomplete row under the summaries"
            if reason:
                is_footer = True
                self._exclude_row(index, reason)

    def _is_unlabelled(self, index: int) -> bool:
        """Whether row `index` lacks a value, such as a name, that the other rows have."""
        return not all(select_cells(self.rows[index], self.always_filled))

    def _can_be_summary(self, index: int) -> bool:
        return bool(
            not self.is_case[index]
            or self._is_unlabelled(index)
            or self._find_label(index, _SUMMARY_LABEL)
            or self._find_label(index, _AMBIGUOUS_LABEL)
            or self._get_summary_reason(index, np.flatnonzero(self.is_case[:index]))
        )

    def _get_summary_reason(self, index: int, cases: np.ndarray) -> str:
        """Return why row `index` is a summary of the rows `cases`, or "" if it is not."""
        label = self._find_label(index, _SUMMARY_LABEL)
        # In the first row, "Average" is more often a rating than a summary.
        if label and (index or self._is_statistic(index, cases, ["sum", "mean"])):
            return f"“{label}” is a summary"
        if len(cases) < 2:
            return ""
        label = self._find_label(index, _AMBIGUOUS_LABEL)
        if label and self._is_statistic(index, cases, list(STATISTICS)):
            return f"“{label}” is a summary"
        if self._is_unlabelled(index):
            is_summary = self._is_near_totals(index, cases) or self._is_statistic(
                index, cases, ["sum", "mean", "sd"] if index and len(cases) > 2 else ["sum"]
            )
            return (
                "it has no label, and holds the totals or other statistics of the rest" if is_summary else ""
            )
        is_total = len(cases) >= MIN_SUMMED_ROWS and self._is_statistic(index, cases, ["sum"], min_matches=2)
        return "it holds the totals of the other rows" if is_total else ""

    def _is_near_totals(self, index: int, cases: np.ndarray) -> bool:
        """Whether row `index` holds totals that were taken before a few cases were changed or removed."""
        is_present = ~np.isnan(self.values[index])
        totals, columns = self.values[index, is_present], np.nan_to_num(self.values[cases][:, is_present])
        is_near = np.abs(columns.sum(axis=0) - totals) <= STALE_TOTAL_TOLERANCE * np.abs(totals)
        is_outlier = np.abs(totals) > 2 * np.abs(columns).max(axis=0)
        return bool(is_present.any() and (is_near & is_outlier).all())

    def _is_statistic(self, index: int, cases: np.ndarray, names: list[str], min_matches: int = 1) -> bool:
        """Whether most numbers of row `index` are one of the statistics `names` of their column's `cases`."""
        sums = matches = number_count = 0
        for value, column in zip(self.values[index].tolist(), self.values[cases].T, strict=True):
            column = column[~np.isnan(column)]
            # A zero is no evidence: the centre point of a coded design equals the sum of the other runs.
            if np.isnan(value) or not value or not len(column) or column.min() == column.max() == value:
                continue
            # A summary is printed rounded, and may have been computed from unrounded cases.
            decimals = max(0, -int(Decimal(repr(value)).normalize().as_tuple().exponent))
            tolerance = max(0.51 * 10.0**-decimals if decimals else 0, 1e-3 * abs(value))
            matched = [name for name in names if abs(STATISTICS[name](column) - value) <= tolerance]
            number_count += 1
            matches += bool(matched)
            # A totals row may also hold rates and percentages, which are not sums.
            sums += "sum" in matched and len(column) >= MIN_SUMMED_ROWS and abs(value) > np.abs(column).max()
        if sums >= 2 and 2 * sums >= number_count:
            return True
        # One number alone equals a mean or a minimum by chance too easily.
        is_chance = number_count == 1 and names != ["sum"] and not sums
        return matches == number_count >= min_matches and not is_chance
