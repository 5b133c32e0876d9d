"""Compares term names and keys with those of R's `lm`."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

from tests.engine.support import build_problem, generate_variants

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not installed")

FORMULAS = [
    "log(y) ~ x * g + I(z^2)",
    "y ~ g * x",
    "y ~ z + g:x + x",
    "y ~ x:g",
    "y ~ g:h + 0",
    "y ~ g + g:h",
    "y ~ g / x",
    "y ~ g * h * x",
    "y ~ (x + z + g)^2",
    "y ~ (x + z + h + w)^3 - x:z",
    "y ~ (x + z) * (g + h)",
    "y ~ x * g - x",
    "y ~ x * g - g",
    "y ~ g * x - 1",
    "y ~ 0 + x + g + h",
    "y ~ -1 + x:g + h",
    "y ~ x - 1",
    "y ~ x - 1 + 1",
    "y ~ .",
    "log(y) ~ . - w - `floor area`",
    "y ~ . + x:h",
    "y ~ factor(w) * x",
    "y ~ as.factor(w) + z",
    "y ~ relevel(factor(g), ref='south') * x",
    'y ~ relevel(factor(w), "10")',
    "y ~ `floor area` * `kind of`",
    "sqrt(y) ~ I(x/10) + I(x*z) + I((x-30)**2) + I(-z^3+1e5)",
    "log10(y) ~ log(z+1) + log2(x) + exp(z/4) + abs(x-.5*60)",
    "I(1/y) ~ x + I(x>30) + pmax(x-40,0)",
    "y/x ~ z * (x <= 20)",
]
R_SCRIPT = r"""
d <- read.csv(commandArgs(TRUE)[1], check.names = FALSE)
show <- function(x) paste0("[", paste(x, collapse = ","), "]")
for (text in readLines(commandArgs(TRUE)[2], encoding = "UTF-8")) {
  fit <- lm(as.formula(text), d)
  s <- summary(fit)
  values <- list(
    coefficients = coef(fit), standard_errors = coef(s)[, 2], t_statistics = coef(s)[, 3],
    p_values = coef(s)[, 4], rse = s$sigma, r_squared = s$r.squared, adj_r_squared = s$adj.r.squared,
    f_statistic = s$fstatistic[1], aic = AIC(fit), bic = BIC(fit), prediction = predict(fit, d)[5],
    confidence_interval = predict(fit, d, interval = "confidence", level = 0.9)[5, 2:3],
    prediction_interval = predict(fit, d, interval = "prediction", level = 0.9)[5, 2:3],
    coefficient_interval = confint(fit, level = 0.9)[length(coef(fit)), ],
    leverage = hatvalues(fit)[3], cooks_distance = cooks.distance(fit)[3],
    standardized_residual = rstandard(fit)[3], studentized_residual = rstudent(fit)[3],
    refit_coefficients = coef(lm(as.formula(text), d[-3, ])),
    anova_df = anova(fit)$Df, anova_sums = anova(fit)$`Sum Sq`, anova_f = head(anova(fit)$`F value`, -1)
  )
  fields <- sprintf('"%s":%s', names(values), sapply(values, function(x) show(sprintf("%.17g", x))))
  terms <- show(encodeString(names(coef(fit)), quote = '"'))
  cat("{", paste(c(fields, paste0('"terms":', terms)), collapse = ","), "}\n")
}
"""


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(4), 90
    columns = {
        "x": rng.uniform(1, 60, n).round(1),
        "g": rng.choice(["south", "east", "north"], n),
        "y": rng.lognormal(4, 0.3, n).round(1),
        "z": rng.uniform(0.5, 9, n).round(2),
        "h": rng.choice(["yes", "no"], n),
        "w": rng.choice([2.5, 10, 100000.0], n),
        "floor area": rng.integers(40, 200, n),
        "kind of": rng.choice(["a b", "c"], n),
    }
    return {name: values.tolist() for name, values in columns.items()}


def run_r(directory, data, formulas):
    with (directory / "data.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(data), *zip(*data.values(), strict=True)])
    (directory / "formulas.txt").write_text("\n".join(formulas) + "\n")
    (directory / "fit.R").write_text(R_SCRIPT)
    command = [shutil.which("Rscript"), "--vanilla", "fit.R", "data.csv", "formulas.txt"]
    output = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False, timeout=120)
    assert output.returncode == 0, output.stderr
    return dict(zip(formulas, map(json.loads, output.stdout.splitlines()), strict=True))


@pytest.fixture(scope="module")
def r_results(tmp_path_factory, data):
    return run_r(tmp_path_factory.mktemp("r"), data, FORMULAS)


@pytest.mark.parametrize("formula", FORMULAS)
def test_term_names_and_keys_match_r(data, r_results, formula):
    expected = dict(r_results[formula])
    terms = expected.pop("terms")
    problem = build_problem(
        list(expected),
        family="linear-model",
        model=formula,
        data=data,
        predict_at={name: values[4] for name, values in data.items()},
        observation=3,
        confidence=90,
        term=terms[-1],
    )
    [variant] = generate_variants(problem)
    assert variant["given"]["terms"] == terms
    for part, values in expected.items():
        assert np.ravel(variant["key"][part]) == pytest.approx(values, rel=1e-6, abs=0), part


def test_displayed_formula_fits_the_downloaded_columns_in_r(tmp_path, data):
    problem = build_problem(
        "coefficients",
        family="linear-model",
        model="y ~ (. - w - z - `kind of` - `floor area`)^2 - x",
        data=data,
    )
    [variant] = generate_variants(problem)
    text = problem.get_placeholder_values(variant)["model"]
    assert list(variant["data"]) == ["x", "g", "y", "h"]
    expected = run_r(tmp_path, dict(variant["data"]), [text])[text]
    assert variant["given"]["terms"] == expected["terms"]
    assert variant["key"]["coefficients"] == pytest.approx(expected["coefficients"])
