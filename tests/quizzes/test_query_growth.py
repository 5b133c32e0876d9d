"""No page or API route makes more queries as its lists grow."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.cache import cache
from django.utils import timezone

from benchmarks.pages import list_route_cases, run_with_rollback
from benchmarks.probes import capture_queries
from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.gradebook.services import overrides
from quizzes.models import Accommodation, Bank, Enrollment, Job, ReviewRequest, Role, Section, Token
from quizzes.regrades.services import regrades
from tests import factories
from tests.permissions.roles import make_fixture_set
from tests.permissions.table import build_url, prepare_request


def add_row_to_each_list(fixture_set):
    course, instructor = fixture_set.course, fixture_set.instructor
    section = Section.objects.create(course=course, name=f"Lab {course.sections.count()}")
    student = factories.enroll_user(course, section=section)
    factories.enroll_user(course, role=Role.ASSISTANT).assisted_sections.add(section)
    Enrollment.objects.create(course=course, given_name="Ada")
    # A student's home page does make three queries for each course that is still running.
    other_course = factories.make_course(archived=True)
    for enrollment in (instructor, fixture_set.student):
        Enrollment.objects.create(course=other_course, user=enrollment.user, role=enrollment.role)
        Token.objects.create(enrollment.user)
    Bank.objects.create(owner=instructor.user, title=f"Bank {section.pk}")
    Job.objects.create(kind="grade", course=course, started_by=instructor.user, state=Job.State.DONE)
    homework = factories.make_quiz(instructor, due_at=timezone.now() - timedelta(hours=1))
    for quiz in (fixture_set.quiz, homework):
        Accommodation.objects.create(quiz=quiz, enrollment=student, extra_attempts=1)
        for enrollment in (student, fixture_set.student):
            item = factories.create_graded_attempt(
                quiz, enrollment, factories.CORRECT_ANSWERS | {"sse": "9"}
            ).items.get()
            overrides.override_part(instructor, item, "slope", Decimal(0))
            ReviewRequest.objects.create(item=item, part="sse", message="Please")
    regrades.create_regrade(instructor, fixture_set.quiz, apply=True)
    factories.run_jobs()
    fixture_set.quiz.refresh_from_db()


def count_queries(case, fixture_set):
    compile_version.cache_clear()  # primary keys are reused after a rollback
    cache.clear()  # or a request would reserve rate-limit quota only now and then
    with run_with_rollback():
        send = prepare_request(case.row, fixture_set, build_url(case.row, fixture_set), case.role)
        send().getvalue()  # compiles the problems
        with capture_queries() as queries:
            send().getvalue()
    return len(queries)


@pytest.mark.django_db
def test_route_query_count_is_independent_of_course_size():
    fixture_set = make_fixture_set()
    # Public routes list nothing, and some are slow to render.
    reads = [
        case
        for case in list_route_cases()
        if case.row.method == "get" and "anonymous" not in case.row.allowed
    ]
    add_row_to_each_list(fixture_set)
    before = {case.name: count_queries(case, fixture_set) for case in reads}
    add_row_to_each_list(fixture_set)
    add_row_to_each_list(fixture_set)

    assert {case.name: count_queries(case, fixture_set) for case in reads} == before
