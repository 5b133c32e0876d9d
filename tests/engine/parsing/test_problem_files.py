import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.parsing.problem_files import MAX_BYTES, dump_bank, dump_problem, load_bank, load_problem
from engine.types import ProblemError

BANK = """\
format: 1
title: Café statistics
problems:
  - title: Fit a line
    family: simple-regression
    text: |
      Prices are in €, and R² is high.
    parts:
      - slope
      - name: intercept
        points: 2
  - title: Second
    family: simple-regression
    data: {x: [1, 2, 3], y: [2.5, -4, 5]}
"""


def get_error_message(text, check=None):
    with pytest.raises(ProblemError) as caught:
        load_bank(text.encode() if isinstance(text, str) else text, check)
    return str(caught.value)


@pytest.mark.parametrize(
    "data",
    [
        BANK.encode(),
        BANK.encode("utf-8-sig"),
        BANK.encode("utf-16"),
        ("\ufeff" + BANK).encode("utf-16-be"),
        BANK.encode("cp1252"),
        BANK.replace("\n", "\r\n").encode(),
        BANK.replace("\n", "\r").encode(),
        BANK.replace("  ", "\t").encode(),
        BANK.replace("    ", "\t").encode(),
        f"```yaml\n{BANK}```\n".encode(),
        BANK.replace("title: ", "title:\xa0").encode(),
        BANK.replace("  ", "\xa0\xa0").encode(),
        f"\n# Week 1\n---\n{BANK}\n---\n".encode(),
    ],
    ids=[
        "clean",
        "bom",
        "utf-16",
        "big-endian",
        "windows",
        "crlf",
        "cr",
        "tabs",
        "wide-tabs",
        "fence",
        "nbsp",
        "pasted",
        "markers",
    ],
)
def test_load_bank_is_independent_of_encoding_and_whitespace(data):
    assert load_bank(data) == ("Café statistics", yaml.safe_load(BANK)["problems"])


@pytest.mark.parametrize("text", ["- title: A\n- title: B", "title: A\n---\ntitle: B"])
def test_load_bank_accepts_problems_without_wrapper(text):
    assert load_bank(text.encode()) == ("", [{"title": "A"}, {"title": "B"}])


def test_load_problem_requires_exactly_one_problem():
    assert load_problem(dump_problem({"title": "A"}).encode()) == {"title": "A"}
    with pytest.raises(ProblemError, match="holds 2 problems"):
        load_problem(BANK.encode())


def test_ambiguous_yaml_scalars_load_as_expected_types():
    spec = load_problem(b"values: [No, 1:30, 010, 1e-3, 2026-01-02, true, '5', .nan]\n1: one")
    assert spec == {"values": ["No", "1:30", 10, 0.001, "2026-01-02", True, "5", ".nan"], "1": "one"}


def test_yaml_aliases_merge_settings():
    bank = load_bank(b"- &first {title: A, n: 5}\n- <<: *first\n  title: B")
    assert bank.specs[1] == {"title": "B", "n": 5}


def test_validation_errors_name_problem_line_and_field():
    def reject_spec(spec):
        raise ProblemError(("parts.1.points", "Too many.") if "parts" in spec else ("n", "Required."))

    assert get_error_message(BANK, reject_spec).splitlines() == [
        "Problem 1 “Fit a line”, line 11, parts.1.points: Too many.",
        "Problem 2 “Second”, line 12, n: Required.",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "empty"),
        ("just words", "A problem is expected"),
        ("title: A\nn: 5\nn: 6", "Line 3: “n” is already given on line 2"),
        ("format: 2\ntitle: A", "newer Leastwise"),
        ("format: one\ntitle: A", "must be 1"),
        ("problems: []\nfamily: custom", "Line 2: A bank has"),
        ("problems:\n  title: A", "Start each"),
        ("n: 5\ntitle: Week 1: lines", "Line 2: This is not YAML"),
        ("text: {{n}} houses", "starts with {{"),
        ('title: é\ntext: "Find $\\beta_1$"', "Line 2: Double quotes garble"),
        ('text: "Find $\\hat y$"', "single quotes"),
        ("data: {x: [1,5, 2,5]}", "“1,5” can be one number or two"),
        ("title: !!python/name:os.getcwd", "Tags are not allowed"),
        ("title: &loop [*loop]", "names nothing above"),
        ("title: A\nn: \x01", "Line 2: This holds a control character"),
    ],
)
def test_invalid_file_error_names_cause(text, expected):
    assert expected in get_error_message(text)


def test_load_bank_rejects_input_over_limits():
    doubling = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    nesting = "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50))
    assert "holds too much" in get_error_message("a0: &a0 x\n" + doubling)
    assert "levels deep" in get_error_message("a0: &a0 x\n" + nesting)
    assert "levels deep" in get_error_message("a: " + "[" * 50 + "]" * 50)
    assert "larger than 10 MB" in get_error_message(b" " * (MAX_BYTES + 1))
    assert "up to 2,000" in get_error_message("- {}\n" * 2001)


texts = (
    st.text()
    | st.text("ab $\\{}:#-'\"\n\r\t\xa0é²01.,e")
    | st.sampled_from(["1e3", "No", "nULL", "<<", "09"])
)
scalars = st.none() | st.booleans() | st.integers(-(10**15), 10**15) | st.floats(-1e300, 1e300) | texts
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=8)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(texts, st.lists(st.dictionaries(texts, values, max_size=3), max_size=2))
def test_dump_and_load_bank_round_trip(title, specs):
    assert load_bank(dump_bank(title, specs).encode()) == (title, specs)
