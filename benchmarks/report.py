"""Format measurements with their targets, and record the missed targets."""

from collections.abc import Iterable, Sequence

import numpy as np

missed_targets: list[str] = []


def check_maximum(description: str, value: float, target: float, digits: int = 1) -> str:
    return _format_with_target(description, value, value <= target, f"≤ {target:,g}", digits)


def check_minimum(description: str, value: float, target: float, digits: int = 0) -> str:
    return _format_with_target(description, value, value >= target, f"≥ {target:,g}", digits)


def _format_with_target(description: str, value: float, is_met: bool, target: str, digits: int) -> str:
    formatted_value = f"{value:,.{digits}f} ({target})"
    if not is_met:
        missed_targets.append(f"{description}: {formatted_value}")
    return formatted_value if is_met else f"{formatted_value} MISSED"


def compute_percentile_ms(seconds: Sequence[float], percentile: float) -> float:
    return 1000 * float(np.percentile(seconds, percentile))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` as a Markdown table."""
    cells = [
        [f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for row in cells:
        print(
            "|",
            " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)),
            "|",
            flush=True,
        )
