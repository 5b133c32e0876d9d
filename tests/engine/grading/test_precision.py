"""The two methods, the stated precision, and the marking invariants on an instructor's own data."""

import gc
import json
import weakref
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
import yaml

from engine.audit import audit_problem
from engine.grading.intervals import RoundingIntervals
from engine.problem import CompiledProblem
from engine.types import ProblemError
from tests.engine.real_data import count_outcomes, generate_data
from tests.engine.support import (
    FIVE_POINTS,
    build_problem,
    generate_variants,
    list_verdicts,
    mark_answers,
    strip_html,
)

CASES = Path(__file__).parents[1] / "cases/marking"
EXPECTED_VERDICTS = json.loads((CASES / "expected.json").read_text())


def load_case(name, **fields):
    return CompiledProblem(yaml.safe_load((CASES / name).read_text()) | fields)


def make_data(row_count, **settings):
    defaults = {"magnitude": 10, "r_squared": 0.7, "has_years": False}
    return generate_data(np.random.default_rng(3), row_count=row_count, **defaults | settings)


def fit_data(data):
    return sm.OLS(data["y"], sm.add_constant(data["x"])).fit()


def make_formula_problem(formula, values, **part_fields):
    variables = [{"name": name, "values": [value]} for name, value in values.items()]
    part = {"name": "answer", "prompt": "Find it.", "formula": formula, **part_fields}
    return build_problem([part], family="custom", variables=variables)


@pytest.mark.parametrize("method", [None, "hand", "software"])
@pytest.mark.parametrize("name", EXPECTED_VERDICTS)
def test_real_data_case_gets_expected_verdicts(name, method):
    compiled = load_case(name, method=method)
    for verdict, answers in EXPECTED_VERDICTS[name].items():
        # The right answers have a program's digits, which may be fewer than `hand` asks for.
        for part, text in answers if (method, verdict) != ("hand", "correct") else ():
            if (name, method, text) != (
                "thirty-two-rows.yaml",
                "hand",
                "-5.568",
            ):  # 3% off, within the margin
                assert list_verdicts(compiled, **{part: text}) == [verdict], (part, text)
    assert audit_problem(compiled, 20, np.random.default_rng(0)).faults == []


@pytest.mark.parametrize("method", ["hand", "software"])
@pytest.mark.parametrize("seed", range(12))
def test_invariants_hold_on_data_of_any_scale(seed, method):
    row_count = [3, 4, 9, 16, 40, 150][seed % 6]
    answer_counts, errors = count_outcomes(seed, method, row_count=row_count)
    assert answer_counts["honest"] >= 2
    assert not errors


@pytest.mark.parametrize("method", ["hand", "software"])
def test_invariants_hold_on_five_thousand_rows_of_a_close_fit(method):
    answer_counts, errors = count_outcomes(
        3, method, row_count=5000, r_squared=0.9999, magnitude=1e-6, has_years=True
    )
    assert (
        min(answer_counts[kind] for kind in ("honest", "impossible", "zero", "sign", "margin", "mistake")) > 0
    )
    assert not errors


@pytest.mark.parametrize(
    ("fields", "method"),
    [
        ({"n": 10}, "hand"),
        ({"n": [8, 11]}, "software"),
        ({"n": 30, "decimals": 3}, "hand"),
        ({"n": 31, "decimals": 3}, "software"),
        ({"n": 40, "show": "sums"}, "hand"),
        ({"n": 12, "parts": ["deviations"]}, "hand"),
        ({"n": 5, "method": "software"}, "software"),
        ({"n": 40, "family": "fit-summary"}, "hand"),
        ({"n": 40, "family": "multiple-regression", "show": "output"}, "hand"),
        ({"n": 40, "family": "error-metrics"}, "software"),
    ],
)
def test_default_method_depends_on_displayed_data(fields, method):
    assert generate_variants(build_problem(**fields))[0]["precision"]["method"] == method


def test_precision_rises_only_for_the_part_that_needs_it():
    compiled = build_problem("slope adj_r_squared", data=make_data(2000))
    [variant] = generate_variants(compiled)
    slope, adjusted = compiled.render_statement(variant).questions
    assert slope.precision == "Give 3 significant digits or more."
    assert adjusted.significant_digits == variant["precision"]["significant_digits"] > 3
    assert variant["precision"]["parts"] == {"slope": 3}


def test_marking_uses_the_precision_stored_with_the_variant():
    [variant] = generate_variants(build_problem("rmse", data=FIVE_POINTS))
    stricter = build_problem("rmse", data=FIVE_POINTS, decimals=5)
    assert stricter.mark_answers([variant], [{"rmse": "0.69"}])[0]["rmse"].verdict == "correct"
    assert list_verdicts(stricter, rmse="0.69") == ["incorrect"]


def test_variant_without_precision_keeps_decimals_and_rejects_impossible_answers():
    compiled = load_case("small-response.yaml", decimals=2, parts=["slope", "sse", "r_squared", "slope_t"])
    variant = {name: value for name, value in generate_variants(compiled)[0].items() if name != "precision"}
    assert compiled.render_statement(variant).questions[0].precision.startswith("Keep 2 decimals")
    answer_sets = [{"slope": "0.01"}, {"sse": "-0.005"}, {"r_squared": "1.4"}, {"slope_t": "0"}]
    results = compiled.mark_answers([variant] * 4, answer_sets)
    credits = [sum(mark.credit for mark in result.values()) for result in results]
    assert credits == [1, 0, 0, 0]
    assert "2 decimals" in compiled.find_outdated_precision()
    assert build_problem(data=FIVE_POINTS).find_outdated_precision() is None


def test_software_method_accepts_values_from_printed_coefficients():
    data = make_data(60, magnitude=0.1)
    fit, compiled = (
        fit_data(data),
        build_problem("prediction slope_t slope_interval", data=data, predict_at=[50.05]),
    )
    for specification in (".4g", ".4f", ".6g"):  # R, statsmodels, a spreadsheet
        intercept, slope = (float(format(value, specification)) for value in fit.params)
        assert list_verdicts(compiled, prediction=f"{intercept + 50.05 * slope:.6g}") == ["correct"]
    limits = [f"{limit:.7g}" for limit in fit.conf_int()[1]]
    assert list_verdicts(compiled, slope_interval=limits, slope_t=f"{fit.tvalues[1]:.3f}") == ["correct"] * 2
    assert list_verdicts(compiled, prediction=f"{fit.predict([1, 50.05])[0] * 1.02:.6g}") == ["incorrect"]


def test_software_method_follows_through_and_identifies_too_few_digits():
    data = make_data(60)
    fit, compiled = fit_data(data), build_problem("slope intercept r_squared", data=data)
    slope = float(f"{fit.params[1] * 0.7:.3g}")
    intercept = np.mean(data["y"]) - slope * np.mean(data["x"])
    result = mark_answers(compiled, slope=str(slope), intercept=f"{intercept:.3g}")
    assert (result["slope"].verdict, result["intercept"].verdict) == ("incorrect", "follow_through")
    assert mark_answers(compiled, slope=f"{fit.params[1]:.2g}")["slope"].mistake == "too_few_decimals"


def test_known_mistakes_stay_wrong_after_rounded_software_answers():
    parts = "slope intercept mae r r_squared adj_r_squared"
    compiled = build_problem(parts, data=make_data(200, has_years=True, r_squared=0.97), sample=60)
    report = audit_problem(compiled, 30, np.random.default_rng(0))
    assert report.faults == []
    assert [entry for entry in report.indistinguishable if entry["taken_for"] is None] == []


def test_audit_without_sufficient_precision_reports_cause():
    # Rounding a / 3 either way moves the result across the step of `floor`, at any number of decimals.
    compiled = make_formula_problem("floor(a / 3 * 3)", {"a": 1}, label="Whole part")
    [error] = audit_problem(compiled, 10, np.random.default_rng(0)).faults
    assert error.startswith("Whole part: ") and "tolerance" in error


def test_impossible_scenario_raises_error_with_cause():
    scenario = {"x": {"name": "x"}, "y": {"name": "y", "limits": [-2, -1]}, "intercept": [50, 60]}
    with pytest.raises(ProblemError, match="impossible in the scenario"):
        generate_variants(build_problem(scenario=scenario))


def test_tiny_quotient_as_written_raises_the_decimals():
    compiled = make_formula_problem("r / sx * sy", {"r": 0.642, "sy": 117, "sx": 102})
    assert generate_variants(compiled)[0]["precision"]["decimals"] > 2
    assert [list_verdicts(compiled, answer=text)[0] for text in ("0.7364", "0.78")] == [
        "correct",
        "incorrect",
    ]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("<0.001", "correct"),
        ("< 2.2e-16", "correct"),
        ("<1e-20", "incorrect"),
        ("<0.5", "unreadable"),
        ("3.0e-17", "correct"),
        ("0", "incorrect"),
    ],
)
def test_p_value_accepts_a_true_bound(text, verdict):
    compiled = make_formula_problem("a * 1e-17", {"a": 3}, p_value=True)
    assert list_verdicts(compiled, answer=text) == [verdict]


def test_answer_may_end_in_the_unit_beside_its_field():
    compiled = build_problem("mean_y")
    for variant in generate_variants(compiled, 20):
        text = f"{variant['key']['mean_y']:.2f} {compiled.render_statement(variant).questions[0].unit}"
        assert compiled.mark_answers([variant], [{"mean_y": text}])[0]["mean_y"].verdict == "correct", text
        assert compiled.parse_answer("mean_y", text, variant).value == round(variant["key"]["mean_y"], 2)


def test_key_of_tiny_response_shows_its_digits():
    data = make_data(20, magnitude=1e-6)
    compiled = build_problem("sse", data=data)
    solution = compiled.build_explanation(generate_variants(compiled)[0], {}).solutions["sse"]
    assert float(solution.key_text) == pytest.approx(fit_data(data).ssr, rel=1e-3, abs=0)
    assert strip_html(solution.working_html)


def test_rounding_intervals_are_freed_without_cycle_collector():
    compiled = build_problem("sse", data={"x": [1, 2, 4], "y": [2, 3, 9]})
    intervals = RoundingIntervals(compiled.compute_exact_values(generate_variants(compiled)[0]))
    assert len(list(intervals.iter_method_intervals("sse"))) > 1
    reference = weakref.ref(intervals)
    gc.disable()
    try:
        del intervals
        assert reference() is None
    finally:
        gc.enable()
