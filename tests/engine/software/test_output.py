import re

import pytest

from engine.types import Conventions, ProblemError
from tests.engine.software.readers import CRIME, PENGUINS, PROBLEMS, VOTES, count_verdicts
from tests.engine.software.support import list_blocks
from tests.engine.support import build_problem, generate_variants, strip_html

SOFTWARE = pytest.mark.parametrize("software", ["r", "python"])


def render_output(parts, software="r", **fields):
    problem = build_problem(parts, Conventions(software=software), **{"show": "output", **fields})
    [variant] = generate_variants(problem)
    return "\n".join(list_blocks(problem, variant, "samp")), variant


@SOFTWARE
@pytest.mark.parametrize(("fields", "routes"), PROBLEMS)
def test_answers_from_printed_digits_are_right_and_far_answers_wrong(fields, routes, software):
    verdicts = count_verdicts(fields, routes, software, 6)
    assert verdicts and all(is_expected for *_, is_expected in verdicts), verdicts


@SOFTWARE
@pytest.mark.parametrize(
    ("parts", "fields"),
    [
        (
            "coefficients rse r_squared f_statistic sse partial_f",
            {"reduced_model": "violent ~ poverty + graduates"},
        ),
        ("standard_error p_value mse_error adj_r_squared extra_sum", {"reduced_model": "violent ~ poverty"}),
        (
            [{"name": "own", "prompt": "?", "formula": "coefficients[2] / standard_errors[2]"}],
            {"reduced_model": "violent ~ 1"},
        ),
    ],
)
def test_no_table_prints_the_key_of_an_asked_part(parts, fields, software):
    tables = ["summary", "anova", "comparison"]
    text, variant = render_output(parts, software, **CRIME, **fields, show="both", tables=tables)
    printed = re.findall(r"(?<![\w.])-?\d+\.\d+(?:e[-+]\d+)?|(?<![\w.])-?\d{4,}", text)
    assert len(printed) > 20
    for keys in variant["key"].values():
        for key in keys if isinstance(keys, list) else [keys]:
            for cell in printed:
                digits = len(re.sub(r"e.*|\D", "", cell).lstrip("0"))
                assert digits < 3 or float(cell) != float(f"{key:.{digits}g}"), (key, cell)


def test_blank_hides_chosen_cells_and_their_stars():
    text, _ = render_output(
        "prediction", **PENGUINS, blank=["p_values", "standard_errors[body_mass]", "r_squared"]
    )
    assert re.search(r"^body_mass +\S+ +\? +[\d.]+ +\?$", text, re.MULTILINE)
    assert re.search(r"^bill_length +\S+ +[\d.e-]+ +[\d.]+ +\?$", text, re.MULTILINE)
    assert "Multiple R-squared:  ?" in text and "*" not in text


def test_rate_of_zero_does_not_blank_a_count_of_zero():
    data = {"x": list(range(12)), "y": [0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0]}
    text, variant = render_output(
        "sensitivity", family="logistic-regression", model="y ~ x", data=data, tables=["confusion"]
    )
    assert variant["key"]["sensitivity"] == 0 and "?" not in text


def test_output_alone_offers_no_data():
    problem = build_problem("prediction", **PENGUINS, show="output")
    statement = problem.render_statement(generate_variants(problem)[0])
    assert not statement.has_download and "<table" not in statement.exhibits_html


@pytest.mark.parametrize(
    ("parts", "fields", "field", "message"),
    [
        ("prediction leverage", PENGUINS, "parts.1", "“Leverage” cannot be worked out"),
        ("standard_error t_statistic", PENGUINS, "parts.0", "cannot be worked out"),
        (
            "t_statistics",
            PENGUINS | {"blank": ["coefficients[body_mass]"]},
            "parts.0",
            "cannot be worked out",
        ),
        ("influence_verdict", PENGUINS, "parts.0", "cannot be worked out"),
        ("deviance aic", VOTES, "parts.0", "the output of R"),
        ("accuracy", VOTES, "parts.0", "add a table"),
        ("prediction", PENGUINS | {"blank": ["slope"]}, "blank.0", "no cell 'slope'"),
        ("prediction", PENGUINS | {"blank": ["p_values[sex]"]}, "blank.0", "no row 'sex'"),
        ("prediction", PENGUINS | {"tables": ["comparison"]}, "tables", "needs a reduced_model"),
        ("prediction", PENGUINS | {"method": "hand"}, "method", "software method"),
        ("prediction", PENGUINS | {"show": "data", "blank": ["rse"]}, "blank", "set show"),
    ],
)
def test_unanswerable_or_invalid_output_is_refused(parts, fields, field, message):
    with pytest.raises(ProblemError) as raised:
        render_output(parts, **fields)
    assert raised.value.errors[0][0] == field and message in raised.value.errors[0][1]


def test_wrong_recovered_value_follows_through_and_solution_starts_from_output():
    problem = build_problem("r_squared f_statistic", **CRIME, show="output")
    [variant] = generate_variants(problem)
    df = len(variant["data"]["violent"]) - 4
    answers = {"r_squared": "0.11", "f_statistic": f"{0.11 / 3 / 0.89 * df:.4g}"}
    [marks] = problem.mark_answers([variant], [answers])
    assert [mark.verdict for mark in marks.values()] == ["incorrect", "follow_through"]
    working = strip_html(problem.build_explanation(variant, answers).solutions["r_squared"].working_html)
    assert "Undo the adjustment" in working and "SSE" not in working


def test_blank_interval_is_explained():
    problem = build_problem("coefficient_interval", Conventions(software="python"), show="output", **PENGUINS)
    [variant] = generate_variants(problem)
    assert "marks a value that is left out" in problem.render_statement(variant).exhibits_html
