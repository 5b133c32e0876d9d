import numpy as np
import pytest

from engine.audit import audit_problem
from engine.catalog.builtin import load_builtin_specs
from engine.grading.intervals import RoundingIntervals, to_point_interval
from engine.problem import CompiledProblem
from tests.engine.fairness import FairnessTrial, get_calculation_specs
from tests.engine.support import FIVE_POINTS, NUMERIC_PART_NAMES, build_problem, build_spec

YEARS = {"x": [2001, 2003, 2004, 2008, 2011, 2015, 2016], "y": [31, 35, 33, 44, 41, 55, 50]}
EDGE_CASE_SPECS = {
    "years": build_spec(NUMERIC_PART_NAMES, x_range=[1990, 2020], n=7),
    "backwards": build_spec(NUMERIC_PART_NAMES.split()[::-1], n=[5, 8]),
    "three points": build_spec(n=3),
    "thirty points": build_spec(n=30),
    "about zero": build_spec(x_range=[-10, 10]),
    "whole numbers": build_spec(decimals=0),
    "six decimals": build_spec(decimals=6),
    "steep": build_spec(slope=[2000, 9000]),
    "only the last step": build_spec("adj_r_squared"),
    "a plane": build_spec("coefficients prediction sse r_squared", family="multiple-regression"),
}


def run_audit(compiled, count=200):
    return audit_problem(compiled, count, np.random.default_rng(0))


@pytest.mark.parametrize("name", [*get_calculation_specs(), *EDGE_CASE_SPECS])
def test_reference_students_get_expected_marks(name):
    answer_counts, errors = FairnessTrial(
        EDGE_CASE_SPECS.get(name) or load_builtin_specs()[name], 25
    ).run_checks()
    assert answer_counts.total() >= 25
    assert not errors


def test_rounded_answers_pass_on_years_with_non_terminating_mean():
    assert all(
        is_fair
        for _, is_fair in FairnessTrial(
            build_spec(NUMERIC_PART_NAMES, data=YEARS), 150
        ).check_honest_answers()
    )


@pytest.mark.parametrize(
    "slug", [slug for slug, fields in load_builtin_specs().items() if CompiledProblem(fields).numeric]
)
def test_audit_of_builtin_problem_reports_nothing(slug):
    report = run_audit(CompiledProblem(load_builtin_specs()[slug]), 100)
    assert (report.variants, report.faults, report.notes) == (100, [], [])


def test_fairness_checks_fail_when_intervals_ignore_rounding(monkeypatch):
    monkeypatch.setattr(
        RoundingIntervals, "iter_method_intervals", lambda self, name: [to_point_interval(self.get_key(name))]
    )
    assert any("would lose the mark" in error for error in run_audit(build_problem()).faults)
    assert not all(is_fair for _, is_fair in FairnessTrial(build_spec(), 50).check_honest_answers())


def test_audit_with_fixed_tolerance_adds_note():
    report = run_audit(build_problem([{"name": "sse", "tolerance": 0.01}]))
    assert not report.faults
    assert any("with your tolerance" in note for note in report.notes)


def test_audit_of_fixed_data_lists_indistinguishable_mistakes():
    confusions = run_audit(build_problem("slope", data={"x": [1, 2, 3], "y": [1, 5, 5]})).indistinguishable
    assert {"part": "slope", "mistake": "first_to_last_point", "taken_for": None, "share": 1} in confusions


def test_audit_reports_raised_decimals():
    data = {"x": [85.5, 120, 64, 98, 143.5, 77, 110], "y": [212, 305.5, 171, 240, 388, 181, 290]}
    is_raised = [
        any(
            "told to keep" in note
            for note in run_audit(build_problem("sse", data=data, decimals=decimals)).notes
        )
        for decimals in (2, 4)
    ]
    assert is_raised == [True, False]


def test_audit_reports_unsatisfiable_condition():
    [error] = run_audit(build_problem(conditions=["r_squared > 2"])).faults
    assert "r_squared > 2" in error


def test_audit_reports_key_distribution():
    spread = run_audit(build_problem("slope", data=FIVE_POINTS)).spread["slope"]
    assert (spread["distinct"], spread["median"]) == (1, 0.6)
    # From 0.59, by r·sy/sx, up to the key, with half a unit on each side.
    assert 0.02 <= spread["range_width"] < 0.03
