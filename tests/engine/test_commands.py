import json
import os
import statistics
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pytest
import yaml
from django.core.management import CommandError, call_command

from engine.catalog.builtin import load_builtin_specs
from tests.engine.support import FIVE_POINTS, build_spec

MANAGE = Path(__file__).parents[2] / "manage.py"


def run_command(*arguments):
    printed = StringIO()
    call_command(*map(str, arguments), stdout=printed, stderr=StringIO())
    return printed.getvalue().splitlines()


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return tmp_path / name

    return write_file


def test_problems_command_lists_slug_first():
    assert [line.split()[0] for line in run_command("problems")] == list(load_builtin_specs())


def test_variants_command_with_same_seed_is_deterministic():
    first, again, other = (
        run_command("variants", "fit-and-judge", "--count=5", f"--seed={seed}") for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(set(first)) == 5
    variant = json.loads(first[0])
    assert (list(variant), list(variant["data"])) == (["data", "given", "precision", "key"], ["x", "y"])


@pytest.mark.parametrize(
    "family", ["simple-regression", "multiple-regression", "model-comparison", "residual-pattern"]
)
def test_mark_command_accepts_generated_keys(family, write_file):
    source = write_file("problem.yaml", build_spec(family=family))
    variants = map(json.loads, run_command("variants", source, "--count=20", "--seed=1"))
    answer_sets = write_file(
        "sheets.jsonl", "\n".join(json.dumps({**v, "answers": v["key"]}) for v in variants)
    )
    marked = list(map(json.loads, run_command("mark", source, answer_sets)))
    assert len(marked) == 20
    assert {(mark["verdict"], mark["credit"]) for line in marked for mark in line.values()} == {
        ("correct", 1)
    }


def test_engine_commands_run_without_database(write_file, tmp_path):
    def run_leastwise(*arguments, stdin_text=None):
        environment = {**os.environ, "LEASTWISE_DATA": str(tmp_path / "data"), "DATABASE_URL": "nonsense"}
        line = [sys.executable, MANAGE, *arguments]
        return subprocess.run(line, input=stdin_text, env=environment, capture_output=True, text=True)

    source = write_file("problem.yaml", build_spec(data=FIVE_POINTS))
    answers = {"slope": "-0,6", "intercept": "5.8", "sse": "lots", "r_squared": "60%"}
    process = run_leastwise("mark", source, "-", stdin_text=json.dumps({"answers": answers}))
    assert json.loads(process.stdout) == {
        "slope": {"verdict": "incorrect", "credit": 0, "read_as": -0.6, "mistake": "wrong_sign"},
        "intercept": {"verdict": "follow_through", "credit": 1, "read_as": 5.8, "mistake": None},
        "sse": {"verdict": "unreadable", "credit": 0, "read_as": None, "mistake": None},
        "r_squared": {"verdict": "correct", "credit": 1, "read_as": 0.6, "mistake": None},
        "adj_r_squared": {"verdict": "blank", "credit": 0, "read_as": None, "mistake": None},
    }
    failed_process = run_leastwise("variants", "fit-and-judeg")
    assert (failed_process.returncode, failed_process.stdout) == (1, "")
    assert "Did you mean fit-and-judge?" in failed_process.stderr
    assert "Traceback" not in failed_process.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("title: [oops", "This is not YAML"),
        ({"title": "No family"}, "family: this is required"),
        (build_spec("slpoe"), "Did you mean slope"),
        (build_spec(n=2), "too few rows"),
        (build_spec(n=[8, 5]), "lowest, highest"),
        (build_spec(decimals=-1), "decimals"),
        (build_spec(x_range=[4, 4]), "x would be constant"),
        (build_spec(decimal=2), "no such setting"),
    ],
)
def test_invalid_problem_file_raises_error_with_cause(content, cause, write_file):
    with pytest.raises(CommandError, match=cause):
        run_command("variants", write_file("problem.yaml", content))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{not json", "Line 2 is not one JSON object"),
        (json.dumps({"data": FIVE_POINTS}), 'Line 2 needs "answers"'),
        (json.dumps({"data": {"x": [1, 2, 3]}, "answers": {}}), "Line 2 .* no 'y'"),
        (json.dumps({"data": {"x": [1, 2, 3], "y": [1]}, "answers": {}}), "Line 2: .* one length"),
    ],
)
def test_invalid_input_line_error_names_line_number(line, cause, write_file):
    good = json.dumps({"data": FIVE_POINTS, "answers": {}})
    with pytest.raises(CommandError, match=cause):
        run_command("mark", "fit-and-judge", write_file("sheets.jsonl", f"{good}\n{line}\n{good}\n"))


def test_audit_command_fails_only_for_defective_problem(write_file):
    assert "no faults in 50 variants" in run_command("audit", "fit-a-line", "--count=50")[0]
    with pytest.raises(CommandError, match="Problems with faults: 1"):
        run_command(
            "audit", "fit-a-line", write_file("bad.yaml", build_spec(conditions=["sse < 0"])), "--count=50"
        )


@pytest.mark.parametrize("sample", [None, 80])
def test_variants_of_large_dataset_hold_values_and_can_be_marked(sample, write_file):
    x = list(range(200))
    data = {"age": x, "price": [3 * value + value * 37 % 101 for value in x]}
    fields = {"family": "simple-regression", "data": data, "response": "price", "sample": sample}
    path = write_file("large.yaml", {"title": "Large", "parts": ["slope"], **fields})
    [variant] = map(json.loads, run_command("variants", path, "--seed=1"))
    assert "dataset" not in variant
    assert len(variant["data"]["x"]) == (sample or 200)
    assert variant["data"]["y"] == [data["price"][age] for age in variant["data"]["x"]]

    slope = statistics.linear_regression(variant["data"]["x"], variant["data"]["y"]).slope
    line = (variant if sample else {}) | {"answers": {"slope": f"{slope:.6f}"}}
    [marks] = map(json.loads, run_command("mark", path, write_file("answers.jsonl", json.dumps(line))))
    assert marks["slope"]["verdict"] == "correct"
