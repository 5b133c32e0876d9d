"""Built-in choices whose wording or drawn data can easily favour one option."""

import numpy as np
import pytest

from engine.catalog.builtin import load_builtin_specs
from engine.problem import CompiledProblem
from tests.engine.guessing import measure_strategy_credits


@pytest.mark.parametrize(
    ("slug", "part"),
    [
        ("errors-of-a-test", "outcome"),
        ("interval-from-output", "interval_conclusion"),
        ("odds-ratio-for-a-larger-step", "verdict"),
        ("read-an-odds-ratio", "meaning"),
        ("slope-at-a-given-value", "interaction_meaning"),
    ],
)
def test_no_strategy_beats_chance_by_12_points(slug, part):
    problem = CompiledProblem(load_builtin_specs()[slug])
    credit_by_strategy = measure_strategy_credits(problem, 400, np.random.default_rng(0))[part]
    del credit_by_strategy["commonest key"]
    assert max(credit_by_strategy.values()) < credit_by_strategy["chance"] + 0.12, credit_by_strategy
