"""Every drawn plot is unambiguous, by measures that are computed here from the variant's data alone.

For more variants: `python -m tests.engine.families.test_plot_reading 2000`.
"""

import re
import sys

import numpy as np
import pytest
import statsmodels.api as sm

from engine.catalog.builtin import load_builtin_specs
from engine.problem import CompiledProblem
from engine.types import ProblemError
from tests.engine.support import build_problem, generate_variants


def get_key_texts(problem, variant):
    """Return the text of the right option by part, or a list of them for a matching."""
    texts = problem.describe_answers(variant, {name: variant["key"][name] for name in problem.handlers})
    return {name: values[0] if len(values) == 1 else values for name, values in texts.items()}


def list_plots(data):
    return [
        (np.array(data[f"x_{letter}"]), np.array(data[f"y_{letter}"]))
        for letter in "abcdef"
        if f"x_{letter}" in data
    ]


def correlate(x, y):
    return np.corrcoef(x, y)[0, 1]


def fit_line(x, y):
    return sm.OLS(y, sm.add_constant(x)).fit()


def parse_correlation(text):
    return float(text.removeprefix("r = ").replace("−", "-"))


def check_correlations(variant, keys):
    plots = list_plots(variant["data"])
    correlations = np.array([correlate(*plot) for plot in plots])
    assert (np.diff(np.sort(np.arctanh(correlations))) > 0.4).all()
    for (x, y), correlation in zip(plots, correlations, strict=True):
        assert abs(correlate(x.argsort().argsort(), y.argsort().argsort()) - correlation) < 0.13
    if "match" in keys:
        np.testing.assert_allclose(list(map(parse_correlation, keys["match"])), correlations, atol=0.005)
    if "estimate" in keys:
        assert parse_correlation(keys["estimate"]) == pytest.approx(correlations[0], abs=0.005)
    if "pick_plot" in keys:
        assert correlations["ABCD".index(keys["pick_plot"][-1])] == pytest.approx(
            variant["given"]["asked_r"], abs=0.005
        )
    if "strongest" in keys:
        second, first = np.sort(np.abs(correlations))[-2:]
        assert abs(correlations["ABCD".index(keys["strongest"][-1])]) == first > second + 0.15


def check_anscombe(variant, keys):
    plots = list_plots(variant["data"])
    statistics = [(correlate(x, y), *np.polyfit(x, y, 1)) for x, y in plots]
    assert (np.ptp(statistics, axis=0) < [0.01, 0.01, 0.1]).all()
    for letter, (x, y), text in zip("1234", plots, keys["shapes"], strict=True):
        residuals, is_left = fit_line(x, y).resid, x < x.mean()
        others = np.arange(len(x)) != np.abs(residuals).argmax()
        has_spread = len(set(x)) > 2
        facts = {
            "one distant x": not has_spread,
            "smooth bend": has_spread and np.std(y - np.polyval(np.polyfit(x, y, 2), x)) < 0.02,
            "one stray y": has_spread and abs(correlate(x[others], y[others])) > 0.999,
            "Two groups": has_spread and x[~is_left].min() - x[is_left].max() > 0.3 * np.ptp(x),
        }
        facts["Even scatter"] = not any(facts.values())
        assert [phrase in text for phrase in facts] == list(facts.values())
        assert (keys["suitable"] == f"Plot {letter}") == facts["Even scatter"]


def check_marked_point(variant, keys):
    x, y, row = np.array(variant["data"]["x"]), np.array(variant["data"]["y"]), variant["given"]["row"] - 1
    full, refit = fit_line(x, y), fit_line(np.delete(x, row), np.delete(y, row))
    leverage = full.get_influence().hat_matrix_diag[row] * len(x) / 2
    departure = abs(y[row] - refit.params @ [1, x[row]]) / np.sqrt(refit.scale)
    ratio = full.params[1] / refit.params[1]
    assert not 1 <= leverage <= 3 and not 1 <= departure <= 5 and not 0.04 <= abs(ratio - 1) <= 0.3
    if "point_type" in keys:
        openings = [["Ordinary", "An outlier"], ["A point of high", "Influential"]]
        assert keys["point_type"].startswith(openings[int(leverage > 3)][int(departure > 5)])
    if "refit" in keys:
        fit_change = "rises" if refit.rsquared > full.rsquared else "falls"
        assert keys["refit"].endswith("steeper" if ratio < 0.7 else "flatter" if ratio > 1.3 else fit_change)
        assert ratio > 0  # a line that changes direction is neither steeper nor flatter
    if "slope_with" in variant["key"]:
        assert [variant["key"]["slope_with"], variant["key"]["slope_without"]] == pytest.approx(
            [full.params[1], refit.params[1]]
        )


def check_picked_points(variant, keys):
    x, y = np.array(variant["data"]["x"]), np.array(variant["data"]["y"])
    fit = fit_line(x, y)
    distances = fit.get_influence().cooks_distance[0]
    measures = {
        "highest_leverage": (fit.get_influence().hat_matrix_diag, 1.3),
        "largest_residual": (np.abs(fit.resid), 1.3),
        "most_influential": (distances, 3),
        "highest_cook": (distances, 2.4),
    }
    for name in keys:
        (scores, lead), drawn = measures[name], variant["drawn"][name]
        index = int(variant["key"][name]) - 1
        assert scores[drawn["rows"][index]] > lead * np.sort(scores)[-2]
        assert index in drawn["lettered"] and len(set(drawn["lettered"])) == 6


def check_schools(variant, keys):
    school, hours, score = (np.array(variant["data"][name]) for name in ("school", "hours", "score"))
    overall, within = (
        correlate(hours, score),
        [correlate(hours[school == g], score[school == g]) for g in (1, 2, 3)],
    )
    assert abs(overall) > 0.6 and (min(within) > 0.4 or max(within) < -0.4)
    [text] = keys.values()
    directions = [word in ("rises", "positive") for word in re.findall("rises|falls|positive|negative", text)]
    assert [directions[0], directions[-1]] == [overall > 0, within[0] > 0]


def check_boxes(variant, keys):
    branch, time = np.array(variant["data"]["branch"]), np.array(variant["data"]["time"])
    lower, median, upper = np.transpose([np.percentile(time[branch == g], [25, 50, 75]) for g in (1, 2, 3)])
    names = ["East", "North", "West"]
    assert median[names.index(keys["median"])] >= np.sort(median)[-2] + 5
    assert (upper - lower)[names.index(keys["spread"])] >= 1.3 * np.sort(upper - lower)[-2]


def check_pairs(variant, keys):
    data = {name: np.array(values) for name, values in variant["data"].items()}
    first, second = keys["collinear"].lower().split(" and ")
    [other] = {"nitrogen", "moisture", "clay"} - {first, second}
    assert correlate(data[first], data[second]) > 0.9 and keys["model"].endswith(other)
    assert (
        max(
            abs(correlate(data[name], data[against]))
            for name in (first, second)
            for against in (other, "crop")
        )
        < 0.3
    )
    x, y = data[other], data["crop"]
    line, curve = (1 - np.var(y - np.polyval(np.polyfit(x, y, degree), x)) / np.var(y) for degree in (1, 2))
    assert curve > 0.6 and (curve - line > 0.4 if "quadratic" in keys["model"] else curve - line < 0.04)


CHECKS = {
    **dict.fromkeys(
        ["estimate-correlation", "find-the-plot", "match-correlations", "strength-or-steepness"],
        check_correlations,
    ),
    "same-statistics": check_anscombe,
    **dict.fromkeys(["classify-a-point", "refit-without-a-point", "refit-in-software"], check_marked_point),
    **dict.fromkeys(
        ["pick-leverage-and-residual", "pick-influential-point", "influence-from-diagnostics"],
        check_picked_points,
    ),
    **dict.fromkeys(["simpsons-paradox", "adjusting-for-a-group"], check_schools),
    "read-box-plots": check_boxes,
    "read-pairs-plot": check_pairs,
}


def count_ambiguous_variants(slug, count):
    problem, failure_count = CompiledProblem(load_builtin_specs()[slug]), 0
    for variant in generate_variants(problem, count):
        try:
            CHECKS[slug](variant, get_key_texts(problem, variant))
        except AssertionError:
            failure_count += 1
    return failure_count


@pytest.mark.parametrize("slug", CHECKS)
def test_key_is_clear_from_the_drawn_data(slug):
    assert count_ambiguous_variants(slug, 40) == 0


def test_steepest_and_flattest_plots_are_no_guide_to_the_strongest():
    variants = generate_variants(CompiledProblem(load_builtin_specs()["strength-or-steepness"]), 400)
    slopes = np.abs(
        [[np.polyfit(*plot, 1)[0] for plot in list_plots(variant["data"])] for variant in variants]
    )
    keys = np.array(["abcd".index(variant["key"]["strongest"]) for variant in variants])
    assert (slopes.argmax(axis=1) == keys).mean() < 0.35 and (slopes.argmin(axis=1) == keys).mean() < 0.35


@pytest.mark.parametrize(
    ("parts", "fields", "message"),
    [
        (
            "match",
            {"family": "correlation", "correlations": [0, 0.5, 0.6, 0.9]},
            "After 0.5, use 0.74 or more",
        ),
        ("match", {"family": "correlation", "correlations": [0, 0.9]}, "4 plots need 4 correlations"),
        ("match", {"family": "correlation", "plots": 1}, "needs 2 plots"),
        ("point_type most_influential", {"family": "influence"}, "would give it away"),
        ("refit", {"family": "influence", "point_types": ["ordinary"]}, "no right option"),
    ],
)
def test_ambiguous_settings_are_refused(parts, fields, message):
    with pytest.raises(ProblemError, match=message):
        build_problem(parts, **fields)


if __name__ == "__main__":
    for name in CHECKS:
        print(name, "ambiguous variants:", count_ambiguous_variants(name, int(sys.argv[1])), flush=True)
