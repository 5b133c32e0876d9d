from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.accounts.services import invitations, users
from quizzes.enrollments.services import registration
from quizzes.models import Enrollment, Section
from tests import factories
from tests.browser.fixtures import find_accessibility_violations

pytestmark = pytest.mark.browser

CANVAS = Path(__file__).parents[1] / "quizzes/enrollments/rosters/canvas_gradebook.csv"
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}


def assert_accessible_and_escaped(page):
    assert find_accessibility_violations(page) == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    assert page.locator("main img").count() == 0, page.url


def test_canvas_roster_import_matches_self_registered_student(open_page, instructor, course):
    instructor_page = open_page(instructor.user)
    instructor_page.goto(reverse("people", args=[course.pk]))
    instructor_page.get_by_role("link", name="Import class list").click()
    instructor_page.get_by_label("File").set_input_files(CANVAS)
    instructor_page.get_by_role("button", name="Preview").click()
    assert_accessible_and_escaped(instructor_page)
    instructor_page.get_by_role("row", name="Wulandari").get_by_role("checkbox").uncheck()
    instructor_page.get_by_role("button", name="Import").click()
    expect(instructor_page.get_by_role("status")).to_contain_text("5 added")

    student = open_page(**PHONE)
    student.goto(instructor_page.get_by_label("Link to join").input_value())
    assert_accessible_and_escaped(student)
    values = {"Given name": "Zoe", "Family name": "Simek Muller", "Username": "zoe", "Student ID": "1200450"}
    for label, text in (values | {"Password": factories.PASSWORD}).items():
        student.get_by_label(label).fill(text)
    student.get_by_role("button", name="Create account").click()
    expect(student.get_by_role("button", name="Create account")).to_have_count(0)
    assert student.goto(course.get_absolute_url()).status == 404  # until staff approve

    instructor_page.reload()
    instructor_page.get_by_role("link", name="your approval").click()
    assert_accessible_and_escaped(instructor_page)
    instructor_page.get_by_role("button", name="Save decisions").click()
    expect(instructor_page.get_by_role("status")).to_contain_text("Approved 1")
    assert student.goto(course.get_absolute_url()).status == 200
    assert course.enrollments.get(lms_id="51075").user.username == "zoe"


def test_enrollment_pages_are_responsive_and_escaped(open_page, instructor, course):
    user = instructor.user
    user.is_superuser, user.first_name = True, MARKUP
    user.save()
    section = Section.objects.create(course=course, name=MARKUP)
    listed = Enrollment.objects.create(
        course=course, given_name=MARKUP, email="a" * 60 + "@x.edu", section=section
    )
    visitor, staff = open_page(**PHONE), open_page(user, **PHONE)
    for path in [
        "/accounts/login/",
        registration.build_link_path(listed),
        users.build_reset_path(factories.make_user()),
    ]:
        visitor.goto(path)
        assert_accessible_and_escaped(visitor)
    invitations.invite_teacher(MARKUP)
    for path in [
        *(reverse(name, args=[course.pk]) for name in ["people", "sections", "import_roster"]),
        *(reverse("person", args=[listed.pk]), reverse("account"), reverse("admin_users")),
    ]:
        staff.goto(path)
        assert_accessible_and_escaped(staff)
