"""From an uploaded CSV with a factor to a marked attempt, answered from R and statsmodels."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from quizzes.models import Grade, Problem
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.browser.test_first_quiz import fill_fields, invoke_controls
from tests.engine.software.support import requires_r, run_python, run_r

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True), requires_r]


def write_houses(path):
    rng = np.random.default_rng(0)
    area, district = rng.integers(40, 200, 150), rng.choice(["Old Town", "harbour", "Westend"], 150)
    price = (90 + area * np.where(district == "harbour", 3.1, 2.2) + rng.normal(0, 25, 150)).round(1)
    columns = {"id": range(1, 151), "floor area": area, "district": district, "age": rng.integers(1, 80, 150)}
    pd.DataFrame(columns | {"price": price}).to_csv(path, index=False)


def author_problem(page, course, data_path):
    page.goto(course.get_absolute_url())
    invoke_controls(page, "New quiz")
    fill_fields(page, {"Title": "House prices"})
    invoke_controls(page, "Choose problems", "Write a new problem", "Linear model from a formula")
    fill_fields(page, {"Title": "Price by district"})
    page.get_by_label("Rows come from").select_option("Your own file")
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Upload a file").click()
    chooser.value.set_files(data_path)
    formula = page.get_by_label("Model", exact=True)
    expect(formula).to_have_value("price ~ `floor area`")
    page.get_by_text("Build it by ticking columns").click()
    page.get_by_role("checkbox", name="district", exact=True).check()
    page.get_by_role("checkbox", name="`floor area`:district").check()
    expect(formula).to_have_value("price ~ `floor area` + district + `floor area`:district")
    for bound in page.get_by_role("group", name="Rows for each student").get_by_role("textbox").all():
        bound.fill("110")
    page.get_by_text("The case and the coefficient asked about").click()
    case = page.get_by_role("group", name="Predict at")
    case.get_by_label("floor area").fill("120")
    case.get_by_label("district").select_option("Westend")
    expect(page.locator("#preview")).to_contain_text("floor area is 120 and district is Westend")


def start_and_download(page, course, directory):
    page.goto(course.get_absolute_url())
    invoke_controls(page, "House prices", "Start")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the data").click()
    download.value.save_as(directory / "data.csv")


def copy_starter_code(page, language):
    page.get_by_text(f"Starter code for {language}").click()
    return page.locator(".starter-code[open] code").inner_text()


def submit_answers(page, coefficients, r_squared, prediction):
    for field, text in zip(page.locator('[name="1.coefficients"]').all(), coefficients, strict=True):
        field.fill(text)
    page.locator('[name="1.r_squared"]').fill(r_squared)
    page.locator('[name="1.prediction"]').fill(prediction)
    page.locator(".btn-primary[name=confirm]").click()
    page.locator("[name=hand_in]").click()
    expect(page.locator("#receipt")).to_contain_text("3 of 3 parts")


def test_uploaded_factor_model_is_answered_from_r_and_statsmodels(
    open_page, course, instructor, student, classmate, tmp_path
):
    write_houses(tmp_path / "houses.csv")
    page = open_page(instructor.user)
    author_problem(page, course, tmp_path / "houses.csv")
    assert find_accessibility_violations(page) == []
    invoke_controls(page, "Check and save", "Publish")
    expect(page.get_by_text("Students can see it now")).to_be_visible()
    assert Problem.objects.get().current.spec["predict_at"] == {"floor area": 120, "district": "Westend"}

    page = open_page(student.user)
    start_and_download(page, course, tmp_path / "r")
    code = copy_starter_code(page, "R")
    assert find_accessibility_violations(page) == []
    case = 'data.frame(`floor area` = 120, district = "Westend", check.names = FALSE)'
    output = run_r(f"{code}\nprint(predict(fit, {case}))", tmp_path / "r")
    estimates = re.findall(r"^(?:\(Int|`fl|dist).*? +(-?\d+\.\d+)", output, re.MULTILINE)
    submit_answers(
        page, estimates, re.search(r"Multiple R-squared: +([\d.]+)", output)[1], output.split()[-1]
    )

    page = open_page(classmate.user, viewport={"width": 360, "height": 740})
    start_and_download(page, course, tmp_path / "python")
    fit = run_python(copy_starter_code(page, "Python"), tmp_path / "python")["fit"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    rows = [row[1].strip() for row in fit.summary().tables[1].data[1:]]
    [prediction] = fit.predict(pd.DataFrame({"floor_area": [120], "district": ["Westend"]}))
    # statsmodels lists the factor before the numeric predictor.
    submit_answers(
        page, [rows[0], rows[3], *rows[1:3], *rows[4:]], f"{fit.rsquared:.3f}", f"{prediction:.4g}"
    )

    factories.run_jobs()
    assert [grade.points for grade in Grade.objects.all()] == [3, 3]
