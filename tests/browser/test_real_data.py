"""From an uploaded data set to grades by REST, with statsmodels as the students' software."""

import pandas as pd
import pytest
import statsmodels.api as sm
from playwright.sync_api import expect

from quizzes.accounts.services.tokens import create_token
from tests import factories
from tests.browser.test_first_quiz import fill_fields, invoke_controls

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

SAMPLE_SIZE = 60


def publish_quiz(page, course, data_path):
    page.goto(course.get_absolute_url())
    invoke_controls(page, "New quiz")
    fill_fields(page, {"Title": "Engel curve"})
    invoke_controls(page, "Choose problems", "Write a new problem", "Simple regression")
    fill_fields(page, {"Title": "Food and income"})
    page.locator("summary", has_text="Your own data set").click()
    page.get_by_label("Upload a file").set_input_files(data_path)
    expect(page.locator("#id_response")).to_have_value("foodexp")
    for bound in page.get_by_role("group", name="Rows for each student").get_by_role("textbox").all():
        bound.fill(str(SAMPLE_SIZE))
    expect(page.locator("#preview")).to_contain_text("significant digits")
    invoke_controls(page, "Check and save", "Publish")
    expect(page.get_by_text("Students can see it now")).to_be_visible()


def download_sample(page, course):
    page.goto(course.get_absolute_url())
    invoke_controls(page, "Engel curve", "Start")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the data").click()
    return pd.read_csv(download.value.path())


def submit_answers(page, response, predictor):
    """Regress `response` on `predictor`, and copy the results as `summary()` prints them."""
    fit = sm.OLS(response, sm.add_constant(predictor)).fit()
    intercept, slope = (row[1].strip() for row in fit.summary().tables[1].data[1:])
    answers = {
        "slope": slope,
        "intercept": intercept,
        "sse": f"{fit.ssr:.4g}",
        "r_squared": f"{fit.rsquared:.3f}",
        "adj_r_squared": f"{fit.rsquared_adj:.3f}",
    }
    page.locator('[name="1.r_squared"]').fill(f"{fit.rsquared:.2f}")
    expect(page.locator('[data-part="r_squared"] .part-note')).to_contain_text("unless this is exact")
    for name, text in answers.items():
        page.locator(f'[name="1.{name}"]').fill(text)
    page.locator(".btn-primary[name=confirm]").click()
    page.locator("[name=hand_in]").click()
    assert "You answered 5 of 5 parts" in page.locator("#receipt").inner_text()


def test_sampled_real_data_is_marked_by_method(open_page, course, instructor, student, classmate, tmp_path):
    data = sm.datasets.engel.load_pandas().data  # 235 households
    data.to_csv(tmp_path / "engel.csv", index=False)
    instructor_page, right_page, wrong_page = (
        open_page(enrollment.user) for enrollment in (instructor, student, classmate)
    )
    publish_quiz(instructor_page, course, tmp_path / "engel.csv")

    right_sample, wrong_sample = download_sample(right_page, course), download_sample(wrong_page, course)
    assert len(right_sample) == len(wrong_sample) == SAMPLE_SIZE and not right_sample.equals(wrong_sample)
    submit_answers(right_page, right_sample["foodexp"], right_sample["income"])
    submit_answers(wrong_page, wrong_sample["income"], wrong_sample["foodexp"])  # x on y
    factories.run_jobs()

    token = create_token(instructor.user, "Grades", read_only=True)
    grades = instructor_page.request.get(
        f"/api/v1/courses/{course.pk}/grades/", headers={"Authorization": f"Bearer {token}"}
    ).json()["results"]
    # Swapping x and y is one error: the intercept and SSE follow from it, and neither R² changes.
    assert {row["username"]: row["points"] for row in grades} == {"sam": 5, "cleo": 4}
