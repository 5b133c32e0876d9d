"""End-to-end test from an empty installation to regraded and exported scores, using only the UI."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
import requests
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

CANVAS = Path(__file__).parents[1] / "quizzes/enrollments/rosters/canvas_gradebook.csv"
PASSWORD = "purple kettle drum"


def invoke_controls(page, *names):
    for name in names:
        page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()
        page.wait_for_load_state()


def fill_fields(page, values):
    for label, text in values.items():
        page.get_by_label(label, exact=True).fill(text)


def download_text(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path().read_text(encoding="utf-8-sig")


def set_up_course(instructor_page, site):
    """Create the account, course and roster. Return the CSV of the students' one-time links."""
    instructor_page.goto(re.search(r"http\S+/invitations/\S+", site.read_log("web"))[0])
    fill_fields(instructor_page, {"Given name": "Ines", "Username": "ines", "Password": PASSWORD})
    invoke_controls(instructor_page, "Create account", "Create a course")
    fill_fields(instructor_page, {"Title": "Regression"})
    instructor_page.keyboard.press("Enter")
    invoke_controls(instructor_page, "Add your students", "Import class list")
    instructor_page.get_by_label("File").set_input_files(CANVAS)
    invoke_controls(instructor_page, "Preview", "Import")
    return download_text(instructor_page, "Download links")


def publish_quiz_with_wrong_key(instructor_page):
    invoke_controls(instructor_page, "Quizzes", "New quiz")
    fill_fields(instructor_page, {"Title": "Week 1"})
    invoke_controls(instructor_page, "Choose problems", "Write a new problem", "Simple regression")
    fill_fields(instructor_page, {"Title": "Bread"})
    instructor_page.get_by_label("Scenario").select_option(label="Your own names and units…")
    for group, name in {"Predictor": "flour", "Response": "loaves"}.items():
        instructor_page.get_by_role("group", name=group, exact=True).get_by_label("Name").fill(name)
    expect(instructor_page.locator("#preview .problem-text")).to_contain_text("flour and loaves")
    instructor_page.locator("summary", has_text="Add a part").click()
    invoke_controls(instructor_page, "Number from your own formula")
    instructor_page.get_by_role("textbox", name="Formula", exact=True).fill("3 * slope")
    instructor_page.get_by_role("textbox", name="Question", exact=True).last.fill(
        "What do 4 more units of flour add?"
    )
    invoke_controls(instructor_page, "Check and save", "Change")
    fill_fields(instructor_page, {"Time limit in minutes": "20"})
    invoke_controls(instructor_page, "Save", "Accommodations")
    instructor_page.get_by_placeholder("Name, ID or email").fill("jalvarez")
    invoke_controls(instructor_page, "Find", "Change")
    fill_fields(instructor_page, {"Time multiplier": "1.5"})
    invoke_controls(instructor_page, "Save")
    instructor_page.get_by_role("main").get_by_role("link", name="Problems").click()
    invoke_controls(instructor_page, "Publish")
    expect(instructor_page.get_by_text("Students can see it now")).to_be_visible()


def submit_quiz_with_mistake(student, links):
    student.goto(re.search(r"jalvarez.*?(http[^\s,]+)", links)[1])
    fill_fields(student, {"Username": "jose", "Password": PASSWORD})
    invoke_controls(student, "Create account", "Week 1", "Start")
    expect(student.get_by_role("timer")).to_contain_text(re.compile("30:00|29:"))
    cells = student.locator(".data-table tbody td").all_inner_texts()
    x, y = np.array([float(cell.replace("−", "-")) for cell in cells]).reshape(-1, 2).T
    slope, intercept = np.polyfit(x, y, 1)
    sse = ((y - intercept - slope * x) ** 2).sum()
    r_squared = np.corrcoef(x, y)[0, 1] ** 2
    # The mistake is R² in place of adjusted R².
    answers = [slope, intercept, sse, r_squared, r_squared, 4 * slope]
    for field, answer in zip(student.locator("[data-number]:visible").all(), answers, strict=True):
        field.fill(f"{answer:.4f}")
    student.locator(".btn-primary[name=confirm]").click()
    student.locator("[name=hand_in]").click()


def update_key_and_regrade(instructor_page):
    invoke_controls(instructor_page, "Quizzes", "Week 1", "Regrade", "Edit the problem")
    instructor_page.locator("summary:has(.tag)", has_text="Your own").click()
    instructor_page.get_by_role("textbox", name="Formula", exact=True).fill("4 * slope")
    invoke_controls(instructor_page, "Check and save", "Preview the regrade")
    expect(instructor_page.get_by_role("row", name="Álvarez")).to_contain_text("+1", timeout=30_000)
    invoke_controls(instructor_page, "Apply the regrade")
    expect(instructor_page.get_by_text("This regrade is in force")).to_be_visible(timeout=30_000)


def create_token(instructor_page):
    instructor_page.locator("summary", has_text="Account menu").click()
    invoke_controls(instructor_page, "API tokens")
    fill_fields(instructor_page, {"Name": "Grades"})
    invoke_controls(instructor_page, "Make a token")
    token = instructor_page.get_by_label("Your new token").input_value()
    invoke_controls(instructor_page, "Courses", "Regression")
    return token


def fetch_score(site, token):
    def fetch_api_path(path):
        return requests.get(f"{site.url}/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})

    [course] = fetch_api_path("courses/").json()["results"]
    rows = fetch_api_path(f"courses/{course['id']}/grades/").json()["results"]
    lines = csv.DictReader(fetch_api_path(f"courses/{course['id']}/grades/?format=csv").text.splitlines())
    [(points, out_of)] = [(row["points"], row["max_points"]) for row in rows if row["points"] is not None]
    assert [(line["username"], float(line["points"])) for line in lines if line["points"]] == [
        ("jalvarez", points)
    ]
    return points, out_of


def test_first_quiz_workflow_exports_regraded_scores(chromium, empty_site):
    site = empty_site.start_server()
    with chromium.new_context() as instructor_context, chromium.new_context() as student_context:
        instructor_page, student = instructor_context.new_page(), student_context.new_page()
        links = set_up_course(instructor_page, site)
        publish_quiz_with_wrong_key(instructor_page)

        submit_quiz_with_mistake(student, links)
        expect(student.locator(".problem-points")).to_have_text("4 of 6 points", timeout=30_000)
        expect(student.locator('[data-part="adj_r_squared"]')).to_contain_text("not adjusted")
        token = create_token(instructor_page)
        assert fetch_score(site, token) == (4, 6)

        update_key_and_regrade(instructor_page)
        student.reload()
        expect(student.locator(".problem-points")).to_have_text("5 of 6 points")
        assert fetch_score(site, token) == (5, 6)

        invoke_controls(instructor_page, "Gradebook")
        expect(
            instructor_page.get_by_role("row", name="Álvarez").get_by_role("link", name="5")
        ).to_be_visible()
        invoke_controls(instructor_page, "Export", "Check the file")
        [row] = [
            row
            for row in csv.reader(download_text(instructor_page, "Download the file").splitlines())
            if "jalvarez" in row
        ]
        assert row[-1] == "83.3333%"  # 5 of 6, for a Canvas column whose maximum is unknown
