import numpy as np
import pytest

from engine.audit import audit_problem
from engine.families.logistic_regression.family import LogisticRegressionFamily
from engine.types import ProblemError
from tests.engine.logistic_students import PARTS, PROBLEMS, Student, count_verdicts
from tests.engine.software.support import list_blocks, requires_r, run_r, write_download
from tests.engine.support import build_problem, generate_variants, list_verdicts

EACH_PROBLEM = pytest.mark.parametrize("fields", PROBLEMS, ids=lambda fields: fields["model"])
X = list(range(1, 13))


def build_logistic(parts="coefficients", **fields):
    return build_problem(parts, family="logistic-regression", **fields)


@EACH_PROBLEM
def test_keys_agree_with_statsmodels(fields):
    for variant in generate_variants(build_logistic(PARTS, **fields), 3):
        for part, expected in Student(fields, variant).compute_answers().items():
            # statsmodels fits the null model numerically.
            assert variant["key"][part] == pytest.approx(expected, rel=1e-5), part


@requires_r
@EACH_PROBLEM
def test_values_of_r_are_the_key_or_marked_right(fields, tmp_path):
    parts = [
        "coefficients",
        "deviance",
        "null_deviance",
        "aic",
        "standard_errors",
        "z_statistics",
        "p_values",
    ]
    problem, script = build_logistic(parts, **fields), []
    variants = generate_variants(problem, 20)
    for index, variant in enumerate(variants):
        write_download(problem, variant, tmp_path / str(index))
        script += [
            f'setwd("{tmp_path / str(index)}")',
            *list_blocks(problem, variant, "code")[0].splitlines()[:-1],
        ]
        script.append(
            'cat(coef(fit), deviance(fit), fit$null.deviance, AIC(fit), coef(summary(fit))[, -1], "\\n")'
        )
    for variant, line in zip(variants, run_r("\n".join(script), tmp_path).splitlines(), strict=True):
        size, values = len(variant["given"]["terms"]), [float(text) for text in line.split()]
        keys = np.hstack([variant["key"][part] for part in parts[:4]])
        assert values[: size + 3] == pytest.approx(keys, rel=1e-4)
        columns = np.reshape(values[size + 3 :], (3, size))
        answers = {
            part: [f"{cell:.6g}" for cell in cells] for part, cells in zip(parts[4:], columns, strict=True)
        }
        [marks] = problem.mark_answers([variant], [answers])
        assert {marks[part].verdict for part in answers} == {"correct"}


@EACH_PROBLEM
def test_independent_students_are_marked_by_the_invariants(fields):
    verdicts = count_verdicts(fields, 2)
    assert len(verdicts) == 5 and all(result is True for _, result in verdicts), verdicts


@pytest.mark.parametrize(
    ("model", "data"),
    [
        ("y ~ x", {"x": X, "y": [0] * 6 + [1] * 6}),
        ("y ~ x", {"x": [1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 10, 11], "y": [0] * 6 + [1] * 6}),
        ("y ~ x + g", {"x": X, "g": list("aaaaaaaaabbb"), "y": [0, 1, 0, 1, 1, 0, 0, 1, 0, 1, 1, 1]}),
    ],
)
def test_fixed_data_with_separation_is_refused(model, data):
    with pytest.raises(ProblemError, match="do not separate the two outcomes"):
        build_logistic(model=model, data=data)


def test_groups_with_equal_proportions_accept_exact_and_noisy_answers():
    data = {"g": list("aaabbbcccc"), "y": [0, 1, 1, 0, 1, 1, 0, 0, 1, 1]}
    parts = "coefficients odds_ratios log_odds probability"
    problem = build_logistic(parts, model="y ~ g", data=data, predict_at={"g": "c"}, method="software")
    answers = {
        "coefficients": ["0.693", "-3e-16", "-0.693"],
        "odds_ratios": ["2", "1", "0.5"],
        "log_odds": "0",
        "probability": "0.5",
    }
    assert list_verdicts(problem, **answers) == ["correct"] * 4


def test_separated_samples_are_redrawn():
    simulation = {"n": 12, "predictors": {"x": [-20, 20]}, "coefficients": {"x": 0.3}}
    problem = build_logistic(model="y ~ x", simulation=simulation)
    assert problem.generator.calibration.acceptance_rate < 0.7
    for variant in generate_variants(problem, 100):
        x, y = (np.array(variant["data"][name]) for name in "xy")
        assert x[y == 0].max() > x[y == 1].min() and x[y == 1].max() > x[y == 0].min()


@pytest.mark.parametrize(
    ("parts", "model", "message"),
    [
        ("coefficients", "species ~ body_mass", "needs two outcomes, but has 3: Adelie, Chinstrap, Gentoo"),
        ("coefficients", "log(body_mass) ~ sex", "a column with two outcomes"),
        ("odds_ratio", "sex ~ body_mass * species", "needs a term whose column is in no other term"),
    ],
)
def test_unsuitable_model_is_refused(parts, model, message):
    with pytest.raises(ProblemError, match=message):
        build_logistic(parts, dataset="penguins", model=model)


def test_response_coded_1_and_2_gets_a_working_suggestion():
    data = {"x": X, "y": [1, 2, 1, 1, 2, 1, 2, 2, 1, 2, 2, 2]}
    with pytest.raises(ProblemError, match=r"Write I\(y == 2\)"):
        build_logistic(model="y ~ x", data=data)
    problem = build_logistic(model="I(y == 2) ~ x", data=data)
    assert "probability that y == 2." in problem.render_statement(generate_variants(problem)[0]).text_html


@pytest.mark.parametrize("fields", [{}, {"method": "hand", "decimals": 4}])
def test_every_part_passes_the_audit(fields):
    parts = [part.name for part in LogisticRegressionFamily.list_available_parts()]
    if fields:
        parts = ["odds_ratio", "odds_change", "log_odds", "odds", "probability", "accuracy"]
    problem = build_logistic(
        parts, dataset="election-1996", model="vote ~ ideology + party", sample=150, **fields
    )
    assert not audit_problem(problem, 20, np.random.default_rng(0)).faults
