"""Runs the starter code on real downloads, and compares its coefficients with the key."""

import numpy as np
import pytest

from engine.families.shared.software.python_names import PythonFormula, build_identifiers
from tests.engine.software.support import list_blocks, requires_r, run_python, run_r, write_download
from tests.engine.support import build_problem, generate_variants

RNG = np.random.default_rng(0)
NUMBERS = [
    "floor area (m²)",
    "2020",
    "C",
    "class",
    "-change",
    'say "x"',
    "prix.été",
    "sale price",
    "np",
    "a\\b",
]
LEVELS = {
    "Größe": ["north", "South", "east side", "Ünter"],
    "T or F": ["T", "F"],
    "sign": ["+", "- low", "=x"],
    "none": ["None", "null", 'a "b", c'],
    "code": ["007", "x", "y", "z"],
}
DATA = {
    **{name: RNG.integers(1, 60, 90).tolist() for name in NUMBERS},
    **{name: RNG.choice(levels, 90).tolist() for name, levels in LEVELS.items()},
    "cyl": RNG.choice([4, 6, 8], 90).tolist(),
}
MODELS = [
    ("linear-model", "log(`sale price`) ~ `floor area (m²)` * Größe + I(`2020`^2) + I(C^-1) + class"),
    ("linear-model", '`-change` ~ `say "x"` + sign + none + sqrt(prix.été) + `T or F` + pmax(np, 30)'),
    (
        "linear-model",
        'C ~ relevel(factor(cyl), ref = "6") + relevel(Größe, ref = "South") + I(np > 30) + code',
    ),
    ("linear-model", "np ~ 0 + factor(cyl) + factor(cyl):C"),
    ("logistic-regression", "`T or F` ~ `floor area (m²)` + sign + log(class)"),
    ("logistic-regression", "I(C > 30) ~ `-change` + Größe"),
]


@pytest.fixture(params=MODELS, ids=lambda model: model[1])
def downloaded(request, tmp_path):
    family, model = request.param
    problem = build_problem("coefficients", family=family, model=model, data=DATA, sample=80)
    [variant] = generate_variants(problem)
    write_download(problem, variant, tmp_path)
    return problem, variant


@requires_r
def test_r_starter_code_gives_the_key(downloaded, tmp_path):
    problem, variant = downloaded
    code = list_blocks(problem, variant, "code")[0] + '\ncat("\\n", coef(fit))'
    coefficients = [float(text) for text in run_r(code, tmp_path).splitlines()[-1].split()]
    assert coefficients == pytest.approx(variant["key"]["coefficients"], rel=1e-5)


def test_python_starter_code_gives_the_key(downloaded, tmp_path):
    problem, variant = downloaded
    estimates = run_python(list_blocks(problem, variant, "code")[1], tmp_path)["fit"].params
    names = PythonFormula(
        problem.family.design, build_identifiers(problem.family.columns)
    ).list_column_names()
    assert estimates[names].tolist() == pytest.approx(variant["key"]["coefficients"], rel=1e-6)


def test_starter_code_is_escaped_and_optional():
    fields = {"family": "linear-model", "model": "y ~ `<b>x`", "data": {"<b>x": [1, 2, 4], "y": [1, 3, 2]}}
    problem = build_problem("coefficients", **fields)
    assert "<b>" not in problem.render_statement(generate_variants(problem)[0]).exhibits_html
    problem = build_problem("coefficients", starter_code=False, **fields)
    assert list_blocks(problem, generate_variants(problem)[0], "code") == []
