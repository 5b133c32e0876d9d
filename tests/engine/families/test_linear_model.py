import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from engine.audit import audit_problem
from engine.families.linear_model.family import LinearModelFamily
from engine.types import ProblemError
from quizzes.web.input_notes import build_input_note
from tests.engine import linear_models
from tests.engine.support import build_problem, generate_variants, list_verdicts, mark_answers, strip_html


def generate_houses(row_count=80):
    rng = np.random.default_rng(2)
    area, age = rng.integers(50, 200, row_count), rng.integers(1, 60, row_count)
    district = rng.choice(["north", "south", "east"], row_count)
    log_price = 4.5 + (0.006 + 0.002 * (district == "north")) * area - 0.01 * age + 1e-4 * age**2
    price = np.exp(log_price + rng.normal(0, 0.1, row_count)).round()
    return {
        "price": price.tolist(),
        "area": area.tolist(),
        "district": district.tolist(),
        "age": age.tolist(),
    }


HOUSES = generate_houses()
FRAME = pd.DataFrame(HOUSES)
CASE = {"area": 120, "district": "south", "age": 10}
# Between them, these models have what every part needs.
MODELS = ["log(price) ~ area * district + age + I(age^2)", "log(price) ~ log(area) + district + age"]


def build_model(parts, model="log(price) ~ area * district + I(age^2)", **fields):
    return build_problem(parts, **{"family": "linear-model", "model": model, "data": HOUSES, **fields})


def format_values(values):
    return [f"{value:.7g}" for value in values]


def select_option(problem, variant, part, opening):
    """Return the values of the options of `part` whose text starts with `opening`."""
    [question] = [item for item in problem.render_statement(variant).questions if item.part.name == part]
    return [option.value for option in question.options if option.text.startswith(opening)]


@pytest.mark.parametrize("seed", range(18))
def test_keys_and_marking_invariants_hold_on_random_models(seed):
    tried, errors = linear_models.count_outcomes(seed)
    assert tried["honest"] and tried["zero"] and not errors


@pytest.mark.parametrize("method", ["software", "hand"])
def test_every_part_passes_the_audit_and_renders(method):
    remaining = {part.name for part in LinearModelFamily.list_available_parts()}
    for model in MODELS:
        fields = {"model": model, "reduced_model": "log(price) ~ age", "sample": 50, "method": method}
        declared = [part.name for part in build_model("df", **fields).family.declare() if part.label]
        parts = [name for name in declared if name in remaining]
        if model == MODELS[0]:
            parts = [name for name in parts if name != "percent_change"]
        remaining -= set(parts)
        for start in range(0, len(parts), 10):
            report = audit_problem(
                build_model(parts[start : start + 10], **fields), 12, np.random.default_rng(0)
            )
            assert report.faults == []
    assert remaining == set()


def test_variant_names_terms_as_r_does_and_keeps_raw_columns():
    problem = build_model(
        "coefficients prediction", predict_at={"Area": "120", "district": "SOUTH", "age": 10}
    )
    [variant] = generate_variants(problem)
    assert problem.family.is_fixed and dict(variant["data"]) == HOUSES
    assert variant["given"] == {
        "terms": [
            *("(Intercept)", "area", "districtnorth", "districtsouth", "I(age^2)"),
            *("area:districtnorth", "area:districtsouth"),
        ],
        "predict_at": CASE,
    }
    assert (
        "area is 120, district is south and age is 10"
        in problem.render_statement(variant).questions[1].prompt_html
    )


@pytest.mark.parametrize("method", ["software", "hand"])
def test_aic_and_bic_accept_both_conventions_and_nothing_between(method):
    problem = build_model("aic bic", "price ~ area", method=method)
    fit = smf.ols("price ~ area", FRAME).fit()
    assert generate_variants(problem)[0]["key"]["aic"] == pytest.approx(fit.aic + 2)
    for shift, verdict in [
        (0, "correct"),
        (1, "correct"),
        (0.5, "incorrect"),
        (2, "incorrect"),
        (-1, "incorrect"),
    ]:
        answers = {"aic": f"{fit.aic + 2 * shift:.2f}", "bic": f"{fit.bic + math.log(80) * shift:.2f}"}
        assert list_verdicts(problem, **answers) == [verdict] * 2


def test_aic_accepts_the_other_convention_with_the_opposite_sign():
    scale = math.exp(-(smf.ols("price ~ area", FRAME).fit().aic + 1) / 160)
    problem = build_model("aic", "price ~ area", data=HOUSES | {"price": (FRAME.price * scale).tolist()})
    assert [list_verdicts(problem, aic=text)[0] for text in ("1", "-1", "0")] == [
        "correct",
        "correct",
        "incorrect",
    ]


def test_p_value_cells_accept_only_true_bounds():
    problem = build_model("p_values", "price ~ area + I(age^3)")
    _, tiny, large = generate_variants(problem)[0]["key"]["p_values"]
    assert tiny < 2e-16 and large > 1e-6
    first = f"{generate_variants(problem)[0]['key']['p_values'][0]:.3g}"
    for bound in ("<0.001", "< 2.2e-16", "2e-16", "<2e-16 ***"):
        assert list_verdicts(problem, p_values=[first, bound, f"{large:.3g}"]) == ["correct"]
    for cells in (["0", f"{large:.3g}"], ["<0.001", "2e-16"], ["<0.001", "<1e-7"]):
        assert list_verdicts(problem, p_values=[first, *cells]) == ["incorrect"]


def test_field_note_shows_a_tiny_p_value_and_r_floor():
    problem = build_model("p_value")
    [variant] = generate_variants(problem)
    notes = [
        build_input_note(problem, variant, problem.parts[0], text).text for text in ("3.12e-40", "2e-16")
    ]
    assert notes == ["Read as 3.12e-40", "Read as less than 2e-16"]


def test_p_value_near_underflow_is_marked_and_shown():
    x = np.arange(130)
    data = {"x": x.tolist(), "y": (x + np.random.default_rng(0).normal(0, 1.2, 130)).round(2).tolist()}
    problem = build_model("p_value", "y ~ x", data=data)
    [variant] = generate_variants(problem)
    assert 1e-200 < (p := variant["key"]["p_value"]) < 1e-170
    assert list_verdicts(problem, p_value=f"{p:.3g}") == ["correct"]
    assert problem.build_explanation(variant, {}).solutions["p_value"].key_text == f"{p:.3e}"


def test_p_value_that_underflows_accepts_zero_and_bounds_only():
    x = np.arange(400)
    data = {"x": x.tolist(), "y": (x + np.random.default_rng(0).normal(0, 1, 400)).round(2).tolist()}
    problem = build_model("p_value", "y ~ x", data=data)
    verdicts = [list_verdicts(problem, p_value=text)[0] for text in ("0", "<2e-16", "0.004")]
    assert verdicts == ["correct", "correct", "incorrect"]


@pytest.mark.parametrize(
    ("formula", "mistake"),
    [("np.log10(price) ~ area + age", "log10_for_ln"), ("price ~ area + age", "response_not_transformed")],
)
def test_wrong_fit_is_named_and_costs_one_part(formula, mistake):
    problem = build_model(
        "rse aic prediction_interval coefficients", "log(price) ~ area + age", predict_at=CASE
    )
    fit = smf.ols(formula, FRAME).fit()
    answers = {
        "rse": f"{fit.mse_resid**0.5:.7g}",
        "aic": f"{fit.aic:.7g}",
        "prediction_interval": format_values(fit.get_prediction(pd.DataFrame([CASE])).conf_int(obs=True)[0]),
        "coefficients": format_values(fit.params),
    }
    marks = mark_answers(problem, **answers).values()
    assert sorted(mark.credit for mark in marks) == [0, 1, 1, 1]
    assert [mark.mistake for mark in marks if not mark.credit] == [mistake]


def test_wrong_sum_of_squares_carries_to_the_partial_f_test_and_its_conclusion():
    problem = build_model(
        "sse reduced_sse partial_f partial_f_p_value partial_f_conclusion",
        "price ~ area + age",
        reduced_model="price ~ area",
    )
    [variant] = generate_variants(problem)
    assert variant["key"]["partial_f_p_value"] < 0.01
    sse = variant["key"]["sse"]
    answers = {
        "sse": f"{sse:.7g}",
        "reduced_sse": f"{sse * (1 + 1 / 77):.7g}",
        "partial_f": "1.00",
        "partial_f_p_value": "0.320",
    }
    [keep] = select_option(problem, variant, "partial_f_conclusion", "Keep the reduced model: the evidence")
    assert list_verdicts(problem, **answers, partial_f_conclusion=keep) == [
        "correct",
        "incorrect",
        *["follow_through"] * 3,
    ]
    assert list_verdicts(problem, partial_f_p_value="0", partial_f_conclusion=keep) == ["incorrect"] * 2


@pytest.mark.parametrize("sign", [1, -1])
def test_choice_keys_agree_with_statsmodels(sign):
    parts = "aic_choice bic_choice partial_f_conclusion row_type influence_verdict interval_conclusion"
    data = HOUSES | {"price": [sign * price for price in HOUSES["price"]]}
    fields = {
        "reduced_model": "price ~ area + age",
        "sample": 30,
        "choose_observation": "mixed",
        "term": "I(age^2)",
    }
    problem, seen = (
        build_model(f"{parts} curve_shape", "price ~ area + age + I(age^2)", data=data, **fields),
        set(),
    )
    for variant in generate_variants(problem, 40):
        frame, row = pd.DataFrame(dict(variant["data"])), variant["given"]["observation"] - 1
        full, reduced = (smf.ols(f"price ~ area + age{extra}", frame).fit() for extra in (" + I(age**2)", ""))
        influence, (linear, square) = full.get_influence(), full.params.iloc[2:]
        is_significant = full.pvalues.iloc[3] < 0.05
        expected = {
            "aic_choice": [("I(age^2)", full.aic < reduced.aic)],
            "bic_choice": [("I(age^2)", full.bic < reduced.bic)],
            "partial_f_conclusion": [("Reject", is_significant)],
            "interval_conclusion": [("differs", is_significant)],
            "row_type": [
                ("is an outlier", abs(influence.resid_studentized_external[row]) > 2),
                ("is high", influence.hat_matrix_diag[row] > 8 / 30),
            ],
            "influence_verdict": [("is flagged", influence.cooks_distance[0][row] > 4 / 30)],
            "curve_shape": [
                ("maximum", square < 0),
                ("within", frame.age.min() < -linear / square / 2 < frame.age.max()),
            ],
        }
        for part, [text] in problem.describe_answers(variant, variant["key"]).items():
            assert [phrase in text for phrase, _ in expected[part]] == [truth for _, truth in expected[part]]
            seen |= {(part, bool(expected[part][0][1]))}
    assert seen >= {*product(parts.split(), [True, False]), ("curve_shape", sign < 0)}


def test_output_keeps_the_coefficients_that_a_reading_needs():
    problem = build_model("group_intercepts group_slopes", "price ~ area * district", show="output")
    assert "?" not in problem.render_statement(generate_variants(problem)[0]).exhibits_html


def test_large_count_must_be_exact():
    problem = build_model(
        "df", "price ~ area + age", data={name: values * 20 for name, values in HOUSES.items()}
    )
    assert [list_verdicts(problem, df=text)[0] for text in ("1597", "1596", "1600")] == [
        "correct",
        *["incorrect"] * 2,
    ]


def test_rank_deficient_samples_are_redrawn():
    data = HOUSES | {"district": ["east"] * 3 + ["north", "south"] * 38 + ["north"]}
    problem = build_model("coefficients", "price ~ area * district", data=data, sample=20)
    assert problem.generator.calibration.acceptance_rate < 0.5
    for variant in generate_variants(problem, 30):
        assert variant["data"]["district"].count("east") >= 2


def test_only_rows_missing_a_used_value_are_dropped():
    data = HOUSES | {"age": [None, *HOUSES["age"][1:]], "district": [*HOUSES["district"][:-2], "NA", ""]}
    for fields, row_count in [({}, 78), ({"reduced_model": "price ~ age"}, 77)]:
        problem = build_model("df", "price ~ district", data=data, **fields)
        assert generate_variants(problem)[0]["key"] == {"df": row_count - 3}
        assert problem.family.list_notes() == [f"Rows left out because a value is missing: {80 - row_count}."]


def test_authors_use_quantities_in_formulas_conditions_and_variables():
    problem = build_model(
        [
            "coefficients",
            {"name": "gain", "prompt": "Gain for {{shown}}?", "formula": "coefficients[2] * shown"},
            {
                "name": "width",
                "prompt": "Width?",
                "formula": "prediction_interval[2] - prediction_interval[1]",
            },
        ],
        "price ~ area",
        sample=30,
        variables=[{"name": "shown", "formula": "mean(area) + rse", "decimals": 0}],
        conditions=["max(cooks_distances) < 0.2"],
    )
    variants = generate_variants(problem, 8)
    assert len({variant["given"]["predict_at"]["area"] for variant in variants}) > 1
    for variant in variants:
        frame = pd.DataFrame(dict(variant["data"]))
        fit, shown = smf.ols("price ~ area", frame).fit(), variant["given"]["shown"]
        limits = fit.get_prediction(pd.DataFrame([variant["given"]["predict_at"]])).conf_int(obs=True)
        assert shown == round(frame.area.mean() + fit.mse_resid**0.5)
        assert variant["key"]["gain"] == pytest.approx(fit.params["area"] * shown)
        assert variant["key"]["width"] == pytest.approx(np.ptp(limits))
        assert fit.get_influence().cooks_distance[0].max() < 0.2


def test_column_named_like_a_quantity_or_placeholder_changes_nothing():
    problem = build_model("df", MODELS[0], reduced_model="log(price) ~ age")
    values = problem.get_placeholder_values(generate_variants(problem)[0])
    declared = {part.name for part in problem.family.declare()}
    assert {name for name in values if name[0] != "_"} - declared <= set(problem.family.reserved_names)
    data = dict(zip(["leverage", "n", "<b>group</b>", "term"], HOUSES.values(), strict=True))
    renamed = build_model(
        "leverage group_means", "leverage ~ n + `<b>group</b>` + term", data=data, observation=2
    )
    original = build_model("leverage group_means", "price ~ area + district + age", observation=2)
    [variant] = generate_variants(renamed)
    assert variant["key"] == generate_variants(original)[0]["key"]
    page = f"{renamed.render_statement(variant)} {renamed.build_explanation(variant, {})}"
    assert "<b>" not in page and "<b>group</b>" in strip_html(page)


def test_version_with_other_terms_cannot_mark_old_variants():
    shown = build_model("coefficients", "price ~ area + age")
    assert build_model("coefficients", "log(price) ~ area + age").find_incompatibility(shown) is None
    assert build_model("coefficients", "price ~ age + area").find_incompatibility(shown)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"model": "price ~ log(age - 3)"},
            "model: The term log(age - 3) is undefined or too large in the row where age is ",
        ),
        (
            {"model": "price ~ area + I(area/10)"},
            "I(area/10) cannot be estimated, because its column follows exactly",
        ),
        ({"model": "price ~ I(0.1 + 0 * age)"}, "has the same value in every row"),
        ({"model": "price ~ 1"}, "at least one term"),
        ({"model": "district ~ area"}, "the response district is text"),
        (
            {"model": "price ~ area + z", "data": HOUSES | {"z": ["1O", *range(79)]}},
            "data.z.0: '1O' is not a number",
        ),
        ({"reduced_model": "price ~ area"}, "reduced_model: both models need the same response, log(price)"),
        (
            {"reduced_model": "log(price) ~ age", "parts": ["partial_f"]},
            "some of the model's terms, and no others",
        ),
        ({"parts": ["turning_point"]}, "parts.0: the part turning_point needs terms x + I(x^2)"),
        ({"predict_at": {"district": "west"}}, "no level 'west'. Its levels are east, north, south"),
        ({"predict_at": {"area": "large"}}, "predict_at.area: the column area is numeric"),
        ({"predict_at": {"rooms": 3}}, "the data has no column 'rooms'"),
        ({"model": "price ~ log(area)", "predict_at": {"area": 0}}, "log(area) is not defined at this value"),
        ({"term": "districteast"}, "term: the model has no coefficient 'districteast'"),
        (
            {"model": "log(price) ~ area * district + age", "term": "area", "parts": ["percent_change"]},
            "only be about age",
        ),
        ({"group": "age"}, "group: the model has no factor 'age'. It has district"),
        ({"compare_levels": ["north", "north"]}, "compare_levels: give different levels"),
        ({"observation": 81}, "only 80 rows"),
        ({"sample": 7}, "sample: too few rows: a model with 7 coefficients needs 8 or more"),
    ],
)
def test_invalid_setting_error_names_the_field_and_cause(fields, message):
    with pytest.raises(ProblemError) as caught:
        build_model(**{"parts": ["coefficients"], **fields})
    assert message in str(caught.value)


def test_audit_notes_a_term_that_r_would_drop():
    years = list(range(1990, 2020))
    data = {"year": years, "y": np.random.default_rng(0).normal(size=30).round(2).tolist()}
    problem = build_model("r_squared", "y ~ year + I(year^2) + I(year^3)", data=data)
    assert "R drops it" in " ".join(audit_problem(problem, 1, np.random.default_rng(0)).notes)
