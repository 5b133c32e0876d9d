"""The syntax, errors and limits of model formulas. Term names and order are compared with R elsewhere."""

import numpy as np
import pytest

from engine.parsing.formulas import FormulaError
from engine.parsing.model_formulas import parse_model_formula
from engine.stats.design import Design, sort_levels

COLUMNS = ["price", "area", "age", "district", "floor area"]
LEVELS = {"district": ["east", "north", "south"]}


def build_design(text, columns=COLUMNS, levels=LEVELS):
    return Design(parse_model_formula(text, columns), levels)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PRICE~Area*DISTRICT", "price ~ area * district"),
        ("price ~ area − 1", "price ~ area - 1"),
        ("price ~\n  area +\n  I(age**2)", "price ~ area + I(age^2)"),
        ("price ~ `area` + `Floor Area`", "price ~ area + `floor area`"),
        ("price ~ relevel(district, ref=“south”)", 'price ~ relevel(district, ref = "south")'),
        ("log(price) ~ . - `floor area`", "log(price) ~ area + age + district"),
    ],
)
def test_formula_is_normalized_as_r_prints_it(text, expected):
    assert parse_model_formula(text, COLUMNS).text == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("price = area", "Write the response, then ~"),
        ("~ area", "Write the response, then ~"),
        ("price ~ area +", "missing at the end"),
        ("price ~ log(area", "missing at the end"),
        ("price ~ floor area", "goes in backticks"),
        ("price ~ area ~ age", "“~” is out of place"),
        ("price ~ area + $age", "“$” cannot be used here"),
        ("price ~ log(aera)", "In the term log(aera), the data has no column “aera”. Did you mean area?"),
        ("price ~ rooms", "Its columns are price, area, age, district, `floor area`."),
        ("price ~ age^2", "For a power, write I(age^2)"),
        ("price ~ area/100", "100 cannot be a term"),
        ("price ~ area * 1", "For arithmetic, write I(area * 1)"),
        ("price ~ poly(age, 2)", "In the term poly(age, 2), there is no function “poly”. Write each power"),
        ("price ~ I(age - mean(age))", "Subtract a number instead"),
        ("price ~ log(age, 10)", "log takes 1 value, not 2"),
        ("price ~ I(2)", "The term I(2) uses no column"),
        ("price ~ area + price", "price is the response"),
        ("price ~ log(district)", "The term log(district) needs numbers, but the column district is text"),
        ("price ~ I(district == 'east')", '"east" is not a number or a column'),
        ("price ~ factor(area + age)", "factor takes one column"),
        ("price ~ relevel(district, 2)", "Give the reference level in quotes"),
        (
            "price ~ relevel(district, 'west')",
            "district has no level “west”. Its levels are east, north, south",
        ),
        ("price ~ __import__('os')", "there is no function “__import__”"),
        ("price ~ I(age * 1e999)", "above the limit"),
        ("price ~ " + "(" * 200 + "age" + ")" * 200, "more than 100 operations"),
        ("price ~ " + "age + " * 400 + "age", "longer than 2,000 characters"),
    ],
)
def test_invalid_formula_error_names_the_cause(text, message):
    with pytest.raises(FormulaError) as caught:
        build_design(text)
    assert message in str(caught.value)


def test_large_expansions_are_refused():
    columns = ["y", *(f"x{index}" for index in range(29))]
    assert len(build_design("y ~ .", columns, {}).column_names) == 30
    with pytest.raises(FormulaError, match="435 terms"):
        build_design("y ~ .^2", columns, {})
    with pytest.raises(FormulaError, match="over 500 terms"):
        build_design("y ~ .^29", columns, {})
    with pytest.raises(FormulaError, match=r"limit of 60 coefficients\. district has 100 levels"):
        build_design("price ~ district", levels={"district": list(map(str, range(100)))})


def test_coefficients_with_the_same_name_are_refused():
    with pytest.raises(FormulaError, match="both be named gb"):
        build_design("y ~ g + gb", ["y", "g", "gb"], {"g": ["a", "b"]})


def test_levels_sort_alphabetically_in_any_case_and_numbers_by_size():
    assert sort_levels(["banana", "Cherry", "apple", "Apple", "banana"]) == [
        "apple",
        "Apple",
        "banana",
        "Cherry",
    ]
    assert sort_levels([10, 2, 2.5]) == [2, 2.5, 10]


def test_design_matrix_has_a_batch_axis():
    columns = {"area": np.array([[50.0, 60], [70, 80]]), "district": np.array([[0.0, 1], [2, 1]])}
    matrix = build_design("price ~ area + area:district").build_matrix(columns)
    assert matrix[..., 0].T.tolist() == [[1, 50, 0, 0], [1, 70, 0, 70]]
    assert matrix[..., 1].T.tolist() == [[1, 60, 60, 0], [1, 80, 80, 0]]
