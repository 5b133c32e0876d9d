"""The previews of an uploaded data set and roster."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.enrollments.services.rosters import import_roster
from quizzes.enrollments.tables import read_sheet
from quizzes.models import Problem
from tests.browser.fixtures import find_accessibility_violations

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

TREES = (
    "Pomiary 2026\ndrzewo;gleba;Długość;Wysokość\n"
    + "".join(f"D{n};{['piasek', 'glina'][n % 2]};{n},5;{3 * n + n * n % 7}\n" for n in range(1, 15))
    + ";;112,0;343\n"
)


def upload_file(field, text):
    field.set_input_files({"name": "file.csv", "mimeType": "text/csv", "buffer": text.encode("cp1250")})


def assert_accessible_on_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert find_accessibility_violations(page) == []


def test_data_set_preview_follows_encoding_and_excluded_rows(open_page, instructor):
    page = open_page(instructor.user)
    page.goto(reverse("new_problem", query={"family": "simple-regression"}))
    page.get_by_text("Your own data set").click()
    upload_file(page.get_by_label("Upload a file"), TREES)
    preview = page.locator("#data-preview")
    expect(preview).to_contain_text("Row 17 left out")
    page.get_by_label("Encoding").select_option("cp1250")
    expect(preview).to_contain_text("Długość")
    page.get_by_text("Change how it is read").click()
    page.get_by_label("Rows to leave out").fill("4")
    expect(preview).to_contain_text("Read as 13 cases")
    assert_accessible_on_phone(page)
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_text("Checked and saved")).to_be_visible(timeout=30_000)
    data = Problem.objects.latest("pk").latest.spec["data"]
    assert (list(data), data["Długość"][:2]) == (["gleba", "Długość", "Wysokość"], [1.5, 3.5])


def test_roster_preview_follows_encoding_and_counts_drops(open_page, instructor, course):
    import_roster(instructor, read_sheet("Name,Email\nAda King,ada@x.edu\nBo Li,bo@x.edu"))
    page = open_page(instructor.user)
    page.goto(reverse("import_roster", args=[course.pk]))
    upload_file(
        page.get_by_label("File"), "Name,Email,Status\nLech Wałęsa,l@x.edu,Enrolled\nBo Li,bo@x.edu,Withdrew"
    )
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Encoding").select_option("cp1250")
    expect(page.get_by_role("cell", name="Wałęsa")).to_be_visible()
    page.get_by_label("Listed as Withdrew").check()
    expect(page.locator("#drop-count")).to_have_text("1")
    assert_accessible_on_phone(page)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("status")).to_contain_text("1 added, 0 changed, 1 dropped")
