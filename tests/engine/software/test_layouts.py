"""Compares the output that students are shown with that of R and statsmodels on the same rows."""

import re

import pandas as pd
import pytest
import statsmodels.api as sm

from engine.types import Conventions
from tests.engine.software.support import list_blocks, requires_r, run_python, run_r, write_download
from tests.engine.support import build_problem, generate_variants

# A part whose key is in no cell.
UNPRINTED_PART = [{"name": "other", "prompt": "?", "formula": "n + 0.123"}]
LINEAR_MODELS = [
    ("penguins", "body_mass ~ sex + species + flipper_length + flipper_length:sex", "body_mass ~ sex"),
    ("state-crime", "log(violent) ~ poverty + urban + I(urban^2)", "log(violent) ~ poverty"),
    ("grunfeld", "investment ~ value + capital", "investment ~ value"),
    ("strikes", "duration ~ production", "duration ~ 1"),
    ("stack-loss", "stack_loss ~ 0 + air_flow + acid", "stack_loss ~ 0 + air_flow"),
]
LOGISTIC_MODELS = [
    ("election-1996", "vote ~ education + age + ideology"),
    ("penguins", "sex ~ species + body_mass"),
    ("health-insurance", "I(visits > 2) ~ limitation + diseases"),
]


def build_shown_problem(software, dataset, model, reduced_model=None):
    fields = {"family": "logistic-regression", "tables": ["summary", "confusion"]}
    if reduced_model:
        tables = ["summary", "anova", "comparison"]
        fields = {"family": "linear-model", "reduced_model": reduced_model, "tables": tables}
    conventions = Conventions(software=software)
    return build_problem(UNPRINTED_PART, conventions, dataset=dataset, model=model, show="both", **fields)


def list_lines(text):
    return [line.rstrip().replace("\t", "    ") for line in text.splitlines() if line.strip()]


@requires_r
@pytest.mark.parametrize("model", LINEAR_MODELS + LOGISTIC_MODELS, ids=lambda model: model[1])
def test_r_layout_equals_output_of_r(model, tmp_path):
    problem, script, shown = build_shown_problem("r", *model), [], []
    for index, variant in enumerate(generate_variants(problem, 5)):
        write_download(problem, variant, tmp_path / str(index))
        script += [
            f'setwd("{tmp_path / str(index)}")',
            *list_blocks(problem, variant, "code")[0].splitlines()[:-1],
        ]
        for block in list_blocks(problem, variant, "samp"):
            command, _, output = block.partition("\n")
            script.append(command.removeprefix("> "))
            shown += list_lines(output)
    printed = run_r("\n".join(script), tmp_path)
    printed = re.sub(r"Deviance Residuals: \n.*\n.*\n", "", printed)  # before R 4.3
    printed = re.sub(r" \n    (?=.*\)\n\n(Residuals|\n?Coefficients))", " ", printed)  # a wrapped call
    expected = list_lines(printed)
    assert len(shown) == len(expected)
    for shown_line, expected_line in zip(shown, expected, strict=True):
        if shown_line != expected_line:
            assert_equal_or_more_digits(shown_line, expected_line)
    assert sum(map(str.__eq__, shown, expected, strict=True)) > 0.75 * len(shown)


def assert_equal_or_more_digits(shown_line, expected_line):
    for shown, expected in zip(shown_line.split(), expected_line.split(), strict=True):
        if shown != expected:
            decimals = len(expected.partition(".")[2])
            assert len(shown) > len(expected), (shown_line, expected_line)
            assert abs(float(shown) - float(expected)) <= 0.56 * 10.0**-decimals, (shown_line, expected_line)


@pytest.mark.parametrize("model", LINEAR_MODELS + LOGISTIC_MODELS, ids=lambda model: model[1])
def test_python_layout_equals_output_of_statsmodels(model, tmp_path):
    problem = build_shown_problem("python", *model)
    for variant in generate_variants(problem, 2):
        write_download(problem, variant, tmp_path)
        variables = run_python(list_blocks(problem, variant, "code")[0], tmp_path)
        fit, (summary, *others) = variables["fit"], list_blocks(problem, variant, "samp")
        heading, coefficients = fit.summary().tables[:2]
        for row in heading.data:
            for label, value in (row[:2], row[2:]):
                if label.strip() and label not in ("Date:", "Time:"):
                    [shown] = re.findall(
                        rf"(?:^|   ){re.escape(label.strip())} +(\S+(?: \S+)*)", summary, re.M
                    )
                    assert_equal_or_more_digits(shown, str(value))
        for line in list_lines(str(coefficients))[1:-1]:
            if line not in summary:
                [shown] = [
                    row for row in summary.splitlines() if row[:30].startswith(line.split("  ")[0] + "  ")
                ]
                assert_equal_or_more_digits(shown, line)
        if "reduced" in variables:
            assert float(summary.split()[-1]) == pytest.approx(fit.scale**0.5, 1e-5)
            tables = [sm.stats.anova_lm(fit), sm.stats.anova_lm(variables["reduced"], fit)]
            for block, table in zip(others, tables, strict=True):
                _, header, *rows = block.splitlines()
                assert header.split() == list(table.columns)
                for row, (label, values) in zip(rows, table.iterrows(), strict=True):
                    assert row.startswith(str(label))
                    numbers = [float(cell) for cell in row.split()[-len(values) :]]
                    assert numbers == pytest.approx(list(values), rel=1e-6, abs=6e-7, nan_ok=True)
        else:
            counts = [[int(cell) for cell in row.split()[1:]] for row in others[0].splitlines()[3:]]
            assert counts == pd.crosstab(fit.model.endog, fit.predict() > 0.5).to_numpy().tolist()
