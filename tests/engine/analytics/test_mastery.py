from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr

from engine.analytics.item_analysis import compute_part_statistics
from engine.analytics.mastery import MasteryLevel, choose_next_skill
from engine.catalog.skills import SKILLS


def build_level(*results):
    return reduce(MasteryLevel.add_result, results, MasteryLevel())


@given(st.lists(st.floats(0, 1), min_size=1, max_size=60))
def test_level_mean_matches_documented_weighted_mean(results):
    weights = [0.7**age for age in reversed(range(len(results)))]
    assert build_level(*results).mean == pytest.approx(np.average(results, weights=weights), abs=1e-9)


@pytest.mark.parametrize(
    ("results", "stage"),
    [((), "new"), ((1, 0), "weak"), ((1, 1), "growing"), ((1, 1, 1), "mastered"), ((0, 1, 1), "growing")],
)
def test_level_stage_follows_results(results, stage):
    assert build_level(*results).stage == stage


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ({}, "sums"),
        ({"sums": build_level(1)}, "line"),
        (
            {"sums": build_level(0.5), "line": build_level(0)},
            "sums",
        ),  # the weakest skill has an unmet prerequisite
        ({"sums": build_level(0.9), "line": build_level(0.7), "prediction": build_level(0.2)}, "prediction"),
        (
            {name: build_level(1, 1, 1) for name in SKILLS} | {"inference": build_level(1, 1, 0.9)},
            "inference",
        ),
    ],
)
def test_next_skill_returns_weakest_ready_skill(levels, expected):
    assert choose_next_skill(levels, SKILLS) == expected


def test_next_skill_ignores_unavailable_prerequisite():
    offered = set(SKILLS) - {"line"}
    assert choose_next_skill({}, offered) == "sums"
    assert choose_next_skill({"sums": build_level(1)}, offered) == "prediction"
    assert choose_next_skill({}, ()) is None


def test_discrimination_equals_correlation_with_other_parts():
    rng = np.random.default_rng(0)
    maxima = np.array([1.0, 2, 1, 3])
    points = (rng.random((40, 4)) < rng.random((40, 1))) * maxima
    for column, actual in enumerate(compute_part_statistics(points, maxima)):
        rest = np.delete(points, column, axis=1).sum(axis=1)
        assert actual.discrimination == pytest.approx(pearsonr(points[:, column], rest)[0])
        assert actual.mean_credit == pytest.approx(np.mean(points[:, column] > 0))


def test_discrimination_with_few_students_or_no_variance_is_none():
    points = np.array([[1, index % 2, index % 2, np.nan if index > 3 else index % 2] for index in range(12)])
    same, varied, _, rare = compute_part_statistics(points, np.ones(4))
    assert same == (12, 1, None) and rare == (4, 0.5, None)
    assert varied.discrimination > 0.9
