"""Plots for the insight pages, each with a text alternative."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from engine.api import (
    SKILLS,
    MasteryLevel,
    PartStatistics,
    PlotCanvas,
    build_axis,
    get_series_class,
    plot_bars,
    plot_histogram,
)
from quizzes.analytics.queries.reports import PartStatisticsRow

LOW_CREDIT_THRESHOLD = 0.3
# The standard error of a correlation near zero is about 1 / √students.
STANDARD_ERRORS = 2


def plot_score_distribution(percents: Sequence[float]) -> str:
    # Rounded, or 69.99999999 would fall in the wrong bin.
    values = np.clip(np.round(percents, 6), 0, 100)
    edges = np.linspace(0, 100, 21 if len(values) >= 200 else 11)
    return plot_histogram(values, x_label="Score (%)", y_label="Students", edges=edges)


def plot_class_skills(levels: Mapping[str, Sequence[MasteryLevel]]) -> str:
    means = [fmean([level.mean for level in skill_levels]) for skill_levels in levels.values()]
    texts = [
        f"{mean:.0%} · {sum(level.stage == 'weak' for level in skill_levels)} "
        f"of {len(skill_levels)} need work"
        for mean, skill_levels in zip(means, levels.values(), strict=True)
    ]
    return plot_bars([SKILLS[name].label for name in levels], means, maximum=1, texts=texts)


def get_part_warning(part: PartStatistics) -> str:
    """Return the reason why the instructor should review `part`, or "" if there is none."""
    if part.discrimination is not None and part.discrimination < -STANDARD_ERRORS / part.students**0.5:
        return "Strong students did worse: check the key"
    if part.mean_credit is not None and part.mean_credit < LOW_CREDIT_THRESHOLD:
        return "Few got it right"
    return ""


def plot_part_statistics(rows: Sequence[PartStatisticsRow]) -> str:
    measured = [row.statistics for row in rows if row.statistics.discrimination is not None]
    if not measured:
        return ""
    points = np.array([(part.mean_credit, part.discrimination) for part in measured], dtype=float) * (100, 1)
    is_flagged = np.array([bool(get_part_warning(part)) for part in measured])
    canvas = PlotCanvas(
        build_axis("Mean credit (%): hard to easy", 0, 100),
        build_axis("Discrimination", max(-1, min(-0.2, points[:, 1].min() - 0.1)), 1),
    )
    canvas.draw_line([0, 100], [0, 0], "plot-reference")
    canvas.draw_points(points[~is_flagged, 0], points[~is_flagged, 1], get_series_class(0))
    if is_flagged.any():
        canvas.draw_points(
            points[is_flagged, 0], points[is_flagged, 1], f"plot-marked {get_series_class(1)}", "Worth a look"
        )
    return canvas.render_figure(
        f"Discrimination against mean credit for {len(measured)} parts. "
        f"Worth a look: {is_flagged.sum()}. The table of parts has every value.",
        "",
    )
