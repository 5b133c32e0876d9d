"""Categorical columns, references to rows of a data set, and the memory that batches of them take."""

import tracemalloc

import numpy as np
import orjson
import pytest

from engine.evaluation.batches import iter_batches
from engine.evaluation.dataset_rows import attach_data, detach_data, inline_data
from engine.problem import CompiledProblem
from engine.types import ProblemError

SPEC = {"title": "Houses", "family": "multiple-regression", "parts": ["coefficients"]}
COLUMNS = {"area": [1, 2, 4, 5, 7], "garage": ["None", "double", "NA", 1, True], "y": [2, 4, 5, 4, 9]}


def build_random_columns(row_count, predictor_count):
    values = np.random.default_rng(0).normal(50, 10, (predictor_count + 1, row_count)).round(1)
    values[-1] += values[0]
    return dict(zip([*(f"v{index}" for index in range(predictor_count)), "y"], values.tolist(), strict=True))


def test_categorical_column_is_kept_but_is_not_a_default_predictor():
    problem = CompiledProblem(SPEC | {"data": COLUMNS})
    assert problem.spec.data["garage"] == ["None", "double", None, "1", "true"]
    assert problem.generate_variants(1, np.random.default_rng(0))[0]["data"] == {
        "area": COLUMNS["area"],
        "y": COLUMNS["y"],
    }
    assert "garage" in problem.family.list_notes()[0]


@pytest.mark.parametrize(
    "changes",
    [
        {"predictors": ["area", "garage"]},
        {"response": "garage"},
        {"data": {"garage": COLUMNS["garage"], "y": COLUMNS["y"]}},
    ],
)
def test_fitting_categorical_column_raises_error_that_names_it(changes):
    with pytest.raises(ProblemError, match="garage is categorical"):
        CompiledProblem(SPEC | {"data": COLUMNS} | changes)


def test_mistyped_number_is_reported_and_column_is_not_skipped():
    with pytest.raises(ProblemError, match=r"data\.age\.2: 'l0' is not a number"):
        CompiledProblem(SPEC | {"data": COLUMNS | {"age": [3, 1, "l0", 8, 2]}})


@pytest.mark.parametrize("extra", [{}, {"variables": [{"name": "bonus", "range": [1, 9]}]}])
def test_reference_restores_sampled_rows_and_skips_incomplete_ones(extra):
    columns = build_random_columns(300, 2)
    columns["v1"][::3] = [None] * 100
    [variant] = CompiledProblem(SPEC | {"data": columns, "sample": 150} | extra).generate_variants(
        1, np.random.default_rng(0)
    )

    stored = orjson.loads(orjson.dumps(detach_data(variant)))
    restored = inline_data(attach_data(stored, lambda _: columns))

    assert "data" not in stored
    assert restored == inline_data(variant)
    rows = set(zip(*restored["data"].values(), strict=True))
    assert len(rows) == 150
    assert rows <= {row for row in zip(*columns.values(), strict=True) if None not in row}


def test_batching_memory_does_not_grow_with_variant_count():
    problem = CompiledProblem(SPEC | {"data": build_random_columns(5000, 9), "sample": 4000})
    variants = problem.family.sample(200, np.random.default_rng(0))
    tracemalloc.start()
    try:
        positions = [
            index for batch, _ in iter_batches(problem.family, problem.graph, variants) for index in batch
        ]
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert positions == list(range(200))
    assert peak_bytes < 25e6  # all 200 at once would take 64 MB
