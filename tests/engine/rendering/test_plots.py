import re
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest

from engine.rendering.plots import (
    PlotLine,
    plot_bars,
    plot_curves,
    plot_histogram,
    plot_qq,
    plot_residuals,
    plot_scatter,
    plot_timeline,
)
from engine.rendering.plots.axes import fit_axis

LABEL = '<b>"Price" & tax'
START = datetime(2026, 3, 2, 9)


def parse_percentage(element, attribute):
    return float(element.get(attribute).removesuffix("%"))


def get_tick_positions(plot, axis):
    texts = ElementTree.fromstring(plot).find(f".//g[@class='plot-{axis}-ticks']")
    return {text.text: parse_percentage(text, axis) for text in texts}


def test_scatter_points_align_with_ticks():
    plot = plot_scatter([1, 2, 5], [-2, 4, 0], x_label="x", y_label="y")
    positions = [
        (parse_percentage(dot, "cx"), parse_percentage(dot, "cy"))
        for dot in ElementTree.fromstring(plot).iter("circle")
    ]
    x_ticks, y_ticks = get_tick_positions(plot, "x"), get_tick_positions(plot, "y")
    expected = [(x_ticks["1"], y_ticks["−2"]), (x_ticks["2"], y_ticks["4"]), (x_ticks["5"], y_ticks["0"])]
    np.testing.assert_allclose(positions, expected, atol=0.06)
    assert y_ticks["4"] < y_ticks["0"]


@pytest.mark.parametrize(
    "values", [[0, 0], [5], [], [0.001, 0.0013], [-3e6, 9e6], [2001, 2003], [1e9, 1e9 + 1], [1, np.nan, 2]]
)
def test_ticks_are_distinct_and_inside_the_axis(values):
    axis = fit_axis("", values)
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 9
    assert all(axis.low <= value <= axis.high for value, _ in axis.ticks)


@pytest.mark.parametrize(
    "plot",
    [
        plot_scatter(
            [1, 2], [3, 3], x_label=LABEL, y_label=LABEL, lines=[PlotLine(3, 0, LABEL)], residuals=True
        ),
        plot_residuals([1, 2], [0, 0], x_label=LABEL, joined=True),
        plot_qq([1, 2, 4], y_label=LABEL),
        plot_histogram([], x_label=LABEL),
        plot_histogram([5, 5], x_label="x", caption=LABEL),
        plot_bars([LABEL], [0]),
        plot_curves([1, 2], {LABEL: [1, np.nan]}, x_label="x", y_label="y"),
        plot_timeline({"a": []}, y_label=LABEL),
        plot_timeline({"a": [(START, 5)]}, y_label=LABEL),
    ],
    ids=range(9),
)
def test_degenerate_data_renders_valid_markup(plot):
    assert LABEL in "".join(ElementTree.fromstring(plot).itertext())
    assert not re.search(r"\bnan|\binf| style=| id=", plot)


@pytest.mark.parametrize("line", [PlotLine(-1e12, 5e11), PlotLine(1e300, 1e300), PlotLine(500, 0)])
def test_extreme_line_is_clipped_to_plot_area(line):
    plot = plot_scatter([1, 3], [1, 3], x_label="x", y_label="y", lines=[PlotLine(0, 1), line])
    coordinates = [float(n) for d in re.findall(r' d="M(.*?)"', plot) for n in re.split("[ ,]", d)]
    assert min(coordinates) > -0.1 and max(coordinates) < 100.1


def test_histogram_description_lists_counts():
    assert "0 to 50: 1; 50 to 100: 2." in plot_histogram([10, 50, 100], x_label="Score", edges=[0, 50, 100])


def test_timeline_over_weeks_has_ticks_on_mondays():
    plot = plot_timeline({"Score": [(START, 40), (START + timedelta(weeks=4), 80)]}, y_label="Score")
    assert list(get_tick_positions(plot, "x")) == ["2 Mar", "9 Mar", "16 Mar", "23 Mar", "30 Mar"]
