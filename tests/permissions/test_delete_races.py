"""Walk every write route, and delete its object between any two of its queries."""

from itertools import count

import pytest
from django.db import connection, transaction
from django.urls import reverse

from quizzes.assignments.services import quizzes
from quizzes.attempts.services import lifecycle
from quizzes.banks.services import banks
from quizzes.models import Attempt, Bank, Course, Quiz, Section
from tests.permissions.roles import make_fixture_set
from tests.permissions.table import ROUTES, ROWS, build_url, prepare_request

# The URL parameters of objects that users can delete.
DELETABLE_PARAMETERS = {"quiz_id", "attempt_id", "bank_id", "problem_id", "section_id"}
WRITE_ROWS = [
    row for row in ROWS if row.method != "get" and row.allowed and DELETABLE_PARAMETERS & {*ROUTES[row.route]}
]


class DeleteInjector:
    """Execute wrapper that deletes before query number `query_index`, counting outside transactions."""

    def __init__(self, query_index):
        self.remaining_count = query_index
        self.outer_depth = len(connection.atomic_blocks)

    def __call__(self, execute, sql, *args):
        if len(connection.atomic_blocks) == self.outer_depth and not sql.startswith(("RELEASE", "ROLLBACK")):
            self.remaining_count -= 1
            if self.remaining_count == -1:
                for model in (Attempt, Quiz, Bank, Section):
                    model.objects.all().delete()
        return execute(sql, *args)


@pytest.mark.django_db
@pytest.mark.parametrize("row", WRITE_ROWS, ids=lambda row: f"{row.method} {row.route}")
def test_concurrent_delete_causes_no_server_error(row):
    fixture_set = make_fixture_set()
    url = build_url(row, fixture_set)
    for query_index in count(2):  # the first two queries authenticate
        with transaction.atomic():
            request = prepare_request(row, fixture_set, url, max(row.allowed))
            with connection.execute_wrapper(injector := DeleteInjector(query_index)):
                assert request().status_code < 500
            transaction.set_rollback(True)
        if injector.remaining_count >= 0:
            break


@pytest.mark.django_db(transaction=True)
def test_start_that_loses_to_a_delete_returns_404(client_for, instructor, student, quiz, monkeypatch):
    original_build_items = lifecycle.build_attempt_items

    def build_items_then_delete(*args):
        items = original_build_items(*args)
        quizzes.delete_quiz(instructor, Quiz.objects.get())
        return items

    monkeypatch.setattr(lifecycle, "build_attempt_items", build_items_then_delete)
    response = client_for(student).post(quiz.get_absolute_url())
    assert response.status_code == 404 and "just been deleted" in response.text


@pytest.mark.django_db(transaction=True)
def test_foreign_key_violation_returns_409(client_for, instructor, monkeypatch):
    create_quiz = quizzes.create_quiz

    def delete_course_then_create_quiz(*args, **kwargs):
        Course.objects.all().delete()
        return create_quiz(*args, **kwargs)

    monkeypatch.setattr(quizzes, "create_quiz", delete_course_then_create_quiz)
    url = reverse("new_quiz", args=[instructor.course_id])
    assert client_for(instructor).post(url, {"title": "New", "kind": "exam"}).status_code == 409


def test_saving_a_deleted_bank_does_not_insert_it_again(instructor):
    banks.ensure_personal_bank(instructor.user)
    bank = Bank.objects.create(owner=instructor.user, title="Shared")
    Bank.objects.filter(pk=bank.pk).delete()
    with pytest.raises(Bank.NotUpdated):
        banks.save_bank(bank, [])
