"""Authors' figures and point parts. Plots are read back from their SVG, and compared with statsmodels."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.nonparametric.smoothers_lowess import lowess

from engine.api import audit_problem, convert_plot_to_svg
from engine.rendering.plots.standalone import CLASS_ATTRIBUTES
from engine.stats.penalty_paths import compute_lasso_path, compute_ridge_path
from engine.stats.smoothing import smooth_points
from engine.types import ProblemError
from tests.engine.support import build_problem, generate_variants, strip_html

RNG = np.random.default_rng(4)
AREA = RNG.uniform(40, 200, 24).round()
HOUSES = {
    "sale price": np.exp(4 + AREA / 150 + RNG.normal(0, 0.2, 24)).round().tolist(),
    "area": AREA.tolist(),
    "district": ["<b>north", "south", "west"] * 8,
}
MODEL = {"family": "linear-model", "model": "log(`sale price`) ~ area + district", "data": HOUSES}
# The last row has the highest leverage, the third the largest residual, and the first the most influence.
UNUSUAL = {"x": [-8, 3, 4, 5, 6, 2, 4.5, 3.5, 5.5, 21], "y": [7, 3, 10, 5, 6, 2, 4, 3.5, 6, 6]}
EVERY_PLOT = [
    {"kind": "scatter", "fit": "both", "group": "x > median(x)"},
    {"kind": "scatter", "fit": "smooth"},
    {"kind": "scatter", "fit": "quadratic", "group": "x = max(x)"},
    {"kind": "box", "group": "x = max(x)"},
    {"kind": "pairs"},
    {"kind": "diagnostics", "number_points": True},
    {"kind": "coefficient_path"},
    {"kind": "coefficient_path", "penalty": "ridge"},
    {"kind": "error_curve", "errors": ["y"]},
]


def render_statement(parts="r_squared", **fields):
    problem = build_problem(parts, **fields)
    return problem.render_statement(generate_variants(problem)[0])


def split_plots(html):
    return re.findall(r'<figure class="plot">.*?</figure>', html)


def read_dots(plot):
    """Return the data coordinates of the dots in `plot`, (2, points), by interpolating between its ticks."""
    area = ElementTree.fromstring(plot).find(".//svg[@class='plot-area']")
    coordinates = []
    for axis in "xy":
        ticks = area.find(f"g[@class='plot-{axis}-ticks']")
        positions = [float(tick.get(axis)[:-1]) for tick in ticks]
        line = np.polyfit(positions, [float(tick.text.replace("−", "-")) for tick in ticks], 1)
        coordinates.append(np.polyval(line, [float(dot.get(f"c{axis}")[:-1]) for dot in area.iter("circle")]))
    return np.array(coordinates)


def read_table(plot):
    rows = ElementTree.fromstring(plot).findall(".//tbody/tr")
    return [["".join(cell.itertext()) for cell in row] for row in rows]


def assert_dots_match(plot, x, y):
    for drawn, expected in zip(read_dots(plot), (x, y), strict=True):
        np.testing.assert_allclose(drawn, expected, atol=np.ptp(expected) / 300)


def build_point_part(pick, **fields):
    return {"name": pick.title(), "prompt": "Pick one.", "pick": pick, **fields}


def test_diagnostics_of_a_model_formula_match_statsmodels():
    statement = render_statement(**MODEL, figures=[{"kind": "diagnostics"}])
    fit = smf.ols("np.log(Q('sale price')) ~ area + district", pd.DataFrame(HOUSES)).fit()
    influence = fit.get_influence()
    standardised = influence.resid_studentized_internal
    residuals, qq, scale, leverage = split_plots(statement.exhibits_html)
    assert_dots_match(residuals, fit.fittedvalues, fit.resid)
    assert_dots_match(scale, fit.fittedvalues, np.sqrt(np.abs(standardised)))
    assert_dots_match(leverage, influence.hat_matrix_diag, standardised)
    quantiles = sm.ProbPlot(standardised, a=0.5).theoretical_quantiles
    assert_dots_match(qq, quantiles[standardised.argsort().argsort()], standardised)


def test_figures_only_hides_the_data_and_its_download():
    figures = [{"kind": "scatter", "x": "ln(area)", "y": "sale price"}]
    shown, hidden = (render_statement(**MODEL, figures=figures, figures_only=flag) for flag in (False, True))
    assert shown.has_download and "south" in shown.exhibits_html
    assert not hidden.has_download and "south" not in hidden.exhibits_html
    assert "spreadsheet" in shown.text_html and "spreadsheet" not in hidden.text_html
    assert_dots_match(hidden.exhibits_html, np.log(AREA), HOUSES["sale price"])


def test_audit_notes_numbers_that_need_hidden_data():
    report = audit_problem(build_problem("slope", figures_only=True), 5, np.random.default_rng(0))
    assert report.notes == ["Students see no data, so your wording must let them work out: Slope."]


def test_groups_differ_in_shape_and_their_names_stay_text():
    figure = {"kind": "scatter", "x": "area", "y": "sale price", "group": "district"}
    plot = render_statement(**MODEL, figures=[figure], figures_only=True).exhibits_html
    legend = ElementTree.fromstring(plot).findall("ul/li")
    assert ["".join(item.itertext()) for item in legend] == ["<b>north", "south", "west"]
    assert len({(mark.tag, mark.get("d")) for item in legend for mark in [list(item[0].iter())[-1]]}) == 3


def test_box_summary_has_quartiles_whiskers_and_separate_points():
    data = {"x": list(range(10)), "y": [1, 2, 3, 4, 5, 6, 7, 8, 9, 30]}
    plot = render_statement(data=data, figures=[{"kind": "box"}], figures_only=True).exhibits_html
    # R: quantile(y) gives 3.25, 5.5 and 7.75.
    assert [float(cell) for _, cell in read_table(plot)] == pytest.approx(
        [1, 3.25, 5.5, 7.75, 9, 30], abs=0.06
    )


def test_error_curve_matches_refitting_without_each_row():
    x, y = np.array(HOUSES["area"]), np.array(HOUSES["sale price"])
    figure = {"kind": "error_curve", "max_degree": 3}
    plot = render_statement(data={"x": x.tolist(), "y": y.tolist()}, figures=[figure], figures_only=True)
    for degree, training, held_out in np.array(read_table(plot.exhibits_html), float):
        refits = [np.polyfit(np.delete(x, row), np.delete(y, row), int(degree)) for row in range(len(x))]
        errors = [y[row] - np.polyval(refit, x[row]) for row, refit in enumerate(refits)]
        assert held_out == pytest.approx(np.mean(np.square(errors)), rel=1e-3)
        assert training == pytest.approx(
            np.mean((y - np.polyval(np.polyfit(x, y, int(degree)), x)) ** 2), rel=1e-3
        )


@pytest.mark.parametrize(("compute_path", "l1_weight"), [(compute_lasso_path, 1), (compute_ridge_path, 0)])
def test_penalty_paths_minimise_their_loss(compute_path, l1_weight):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        predictors = rng.normal(size=(5, 30)) + 1.2 * rng.normal(size=30)
        y = rng.normal(size=5) @ predictors + rng.normal(size=30)
        penalties, paths = compute_path(predictors, y)
        standardised = (predictors.T - predictors.mean(axis=1)) / predictors.std(axis=1)
        for penalty, coefficients in zip(penalties[::12], paths.T[::12], strict=True):
            # The optimality conditions, which hold only at the minimum.
            gradient = standardised.T @ (y - y.mean() - standardised @ coefficients) / 30
            if l1_weight:
                is_active = coefficients != 0
                np.testing.assert_allclose(gradient[is_active], penalty * np.sign(coefficients[is_active]))
                assert (np.abs(gradient) <= penalty * (1 + 1e-9)).all()
            else:
                fit = sm.OLS(y - y.mean(), standardised).fit_regularized(alpha=penalty, L1_wt=0)
                np.testing.assert_allclose(coefficients, fit.params)


def test_smooth_curve_matches_lowess_without_robustness_steps():
    x, y = np.array(HOUSES["area"]), np.array(HOUSES["sale price"])
    grid = np.linspace(x.min(), x.max(), 7)
    np.testing.assert_allclose(smooth_points(x, y, grid), lowess(y, x, it=0, xvals=grid), rtol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "data",
    [
        {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]},
        {"x": [1, 2, 3, 4], "y": [5, 5, 5, 5]},
        {"x": [8, 8, 8, 19], "y": [6, 7, 5, 12]},
        {"x": [1, 2], "y": [3, 1]},
        {"x": [1e-9, 2e-9, 4e-9, 5e-9], "y": [1e14, 3e14, 2e14, 5e14]},
    ],
    ids=["perfect fit", "constant y", "leverage 1", "two rows", "extreme scales"],
)
def test_every_plot_renders_degenerate_data_and_converts_to_svg(data):
    plots = split_plots(render_statement("mean_x", data=data, figures=EVERY_PLOT).exhibits_html)
    assert len(plots) == 12
    for plot in plots:
        assert not re.search(r"\bnan\b|\binf\b| style=| id=", plot)
        assert ElementTree.fromstring(plot).find("details") is not None
        svg = convert_plot_to_svg(plot)
        assert ElementTree.fromstring(svg).get("width") == "420"
        assert not re.search("preserveAspectRatio|foreignObject|var\\(|The plot as numbers", svg)


def test_standalone_svg_styles_every_class_that_plots_draw():
    statement = render_statement([build_point_part("residual")], data=UNUSUAL, figures=EVERY_PLOT)
    areas = re.findall(
        r'<svg class="plot-area".*?</svg><(?:/?div)',
        statement.exhibits_html + statement.questions[0].plot.lettered_html,
    )
    classes = {name for names in re.findall(r'class="(.*?)"', "".join(areas)) for name in names.split()}
    assert {name for name in classes - CLASS_ATTRIBUTES.keys() if "series" not in name} == {"plot-area"}


@pytest.mark.parametrize(
    ("figure", "field", "message"),
    [
        (
            {"kind": "scatter", "x": "aera"},
            "figures.0.x",
            "Did you mean “area”? The columns are: sale price, area",
        ),
        ({"kind": "scatter", "x": "district"}, "figures.0.x", "column of categories"),
        ({"kind": "scatter", "x": "r_squared"}, "figures.0.x", "is one number"),
        (
            {"kind": "scatter", "x": "coefficients"},
            "figures.0.y",
            "24 values, and the plot's other columns 4",
        ),
        ({"kind": "scatter", "x": "area + coefficients"}, "figures.0.x", "different lengths"),
        ({"kind": "scatter", "x": "ln(area - 100)"}, "", "has a value in every row"),
        ({"kind": "box", "group": "area"}, "figures.0.group", "the limit is 12 groups"),
        ({"kind": "pairs", "columns": ["area"]}, "figures.0.columns", "two to five"),
        ({"kind": "box", "caption": "{{oops}}"}, "figures.0.caption", "no value called"),
        ({"kind": "pie"}, "figures.0", "must be one of scatter"),
    ],
)
def test_invalid_figure_names_its_field(figure, field, message):
    with pytest.raises(ProblemError) as caught:
        build_problem("r_squared", **MODEL, figures=[figure])
    [(actual_field, actual_message)] = caught.value.errors
    assert actual_field == field and message in actual_message


def test_figure_options_are_named_by_letter_and_left_out_of_the_exhibits():
    figures = [{"kind": "scatter", "name": "right_one"}, {"kind": "box", "name": "decoy"}]
    options = [{"figure": "right_one", "correct": True}, {"figure": "decoy"}]
    problem = build_problem([{"name": "which", "prompt": "Which?", "options": options}], figures=figures)
    keys = set()
    for variant in generate_variants(problem, 8):
        statement, key = problem.render_statement(variant), variant["key"]["which"]
        shown = statement.questions[0].options
        assert "<figure" not in statement.exhibits_html and not re.search("right_one|decoy", str(statement))
        assert [option.text for option in shown] == ["Plot A", "Plot B"]
        assert [option.value for option in shown if "Scatter plot" in option.html] == [key]
        assert problem.build_explanation(variant, {}).solutions["which"].key_text == f"Plot {key.upper()}"
        keys.add(key)
    assert keys == {"a", "b"}
    with pytest.raises(ProblemError, match=r"options\.1\.figure: no figure is named decoy"):
        build_problem([{"name": "which", "prompt": "Which?", "options": options}], figures=figures[:1])


def test_point_keys_match_statsmodels_and_rivals_are_named_mistakes():
    parts = [build_point_part(pick, lead=0.25) for pick in ("leverage", "residual", "influence")]
    problem = build_problem(parts, data=UNUSUAL)
    [variant] = generate_variants(problem)
    fit = sm.OLS(UNUSUAL["y"], sm.add_constant(UNUSUAL["x"])).fit()
    influence, ranks = fit.get_influence(), np.argsort(UNUSUAL["x"]).argsort() + 1
    scores = {
        "leverage": influence.hat_matrix_diag,
        "residual": abs(fit.resid),
        "influence": influence.cooks_distance[0],
    }
    key = {name.title(): str(ranks[values.argmax()]) for name, values in scores.items()}
    assert variant["key"] == key and len(set(key.values())) == 3
    for name, value in key.items():
        [marks] = problem.mark_answers([variant], [dict.fromkeys(key, value)])
        for part, mark in marks.items():
            assert (mark.credit, mark.mistake) == (
                (1, None) if part == name else (0, f"{name}_for_{part}".lower())
            )
    assert problem.describe_answers(variant, key)["Leverage"] == ["The point at (21.0, 6.0)"]
    feedback = problem.render_feedback(variant, {"Influence": key["Residual"]})["Influence"]
    assert "hardly tilts" in feedback and not re.search(r"\d", strip_html(feedback))


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (None, "blank"),
        ("", "blank"),
        ("0", "unreadable"),
        ("11", "unreadable"),
        (["1", "10"], "unreadable"),
        (7, "unreadable"),
    ],
)
def test_point_answer_outside_the_plot_earns_nothing(answer, verdict):
    problem = build_problem([build_point_part("leverage")], data=UNUSUAL)
    [marks] = problem.mark_answers(generate_variants(problem), [{"Leverage": answer}])
    assert (marks["Leverage"].verdict, marks["Leverage"].credit) == (verdict, 0)


def test_point_markup_is_the_same_whichever_point_is_right():
    parts = [build_point_part("leverage"), build_point_part("residual")]
    first, second = (question.plot for question in render_statement(parts, data=UNUSUAL).questions)
    assert first[:3] == second[:3]
    assert [float(target.left) for target in first.targets] == sorted(
        float(target.left) for target in first.targets
    )


def test_tied_points_are_refused_and_close_ones_need_a_lower_lead():
    close = {"x": [1, 2, 3, 4, 5.2], "y": [2, 4, 5, 4, 5]}
    with pytest.raises(ProblemError, match="leads the next by 25%"):
        build_problem([build_point_part("leverage")], data=close)
    assert generate_variants(build_problem([build_point_part("leverage", lead=0)], data=close))[0]["key"] == {
        "Leverage": "5"
    }
    with pytest.raises(ProblemError, match="leads the next"):
        build_problem([build_point_part("leverage", lead=0)], data=close | {"x": [1, 2, 3, 4, 5]})


def test_corrected_version_marks_the_row_that_the_student_picked():
    shown = build_problem([build_point_part("leverage")], data=UNUSUAL)
    corrected = build_problem([build_point_part("leverage", x="-x")], data=UNUSUAL)
    [variant] = generate_variants(shown)
    assert corrected.mark_answers([variant], [variant["key"]])[0]["Leverage"].credit == 1


def test_plots_of_the_largest_data_set_are_bounded_in_size():
    data = dict(zip("abcdy", np.random.default_rng(0).normal(size=(5, 5000)).round(3).tolist(), strict=True))
    figures = [{"kind": "pairs"}, {"kind": "diagnostics"}]
    statement = render_statement(family="multiple-regression", data=data, figures=figures, figures_only=True)
    assert len(statement.exhibits_html) < 1_200_000
    assert not any(
        "preserveAspectRatio" in convert_plot_to_svg(plot) for plot in split_plots(statement.exhibits_html)
    )
