"""Compiled queries return the same results as the ORM."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import F
from django.forms import model_to_dict
from django.test import Client
from django.utils import timezone

from quizzes.db.bulk import insert_objects
from quizzes.db.compiled_queries import MAX_LIST_LENGTH, fetch_compiled
from quizzes.models import Attempt, AttemptItem, Enrollment, Quiz, User
from tests.factories import create_graded_attempt, enroll_user


def select_items(enrollment, before):
    items = AttemptItem.objects.filter(attempt__enrollment=enrollment, attempt__started_at__lt=before)
    return items.select_related("entry__slot", "attempt").annotate(due=F("attempt__submitted_at"))


def select_usernames(ids, excluded_username):
    enrollments = Enrollment.objects.filter(pk__in=ids, dropped=False).exclude(username=excluded_username)
    return enrollments.order_by("pk").values_list("username", "time_multiplier")


def select_quizzes_updated_by_now():
    return Quiz.objects.filter(updated_at__lte=timezone.now())


def test_compiled_query_populates_relations_and_annotations(quiz, student, classmate):
    def describe_item(item):
        return [*map(model_to_dict, (item, item.entry, item.entry.slot, item.attempt)), item.due]

    soon = timezone.now() + timedelta(minutes=1)
    for enrollment in (student, classmate):
        attempt = create_graded_attempt(quiz, enrollment)
        [item] = fetch_compiled(select_items, enrollment, soon)
        assert item.attempt == attempt
        assert describe_item(item) == describe_item(select_items(enrollment, soon).get())
    assert fetch_compiled(select_items, student, soon - timedelta(hours=1)) == []


@pytest.mark.parametrize("count", [0, 1, 2, MAX_LIST_LENGTH, MAX_LIST_LENGTH + 1])
def test_compiled_query_binds_text_and_lists_of_any_length(course, count):
    special_text = "x'); -- %s $1"
    enrollments = [enroll_user(course, f"s{number}") for number in range(count)]
    ids = [enrollment.pk for enrollment in enrollments]
    assert fetch_compiled(select_usernames, ids, special_text) == [
        (f"s{number}", Decimal("1.00")) for number in range(count)
    ]
    assert len(fetch_compiled(select_usernames, ids, "s0")) == max(0, count - 1)


def test_compiled_query_rejects_constant_datetime_and_local_function(db):
    with pytest.raises(AssertionError, match="pass times"):
        fetch_compiled(select_quizzes_updated_by_now)
    with pytest.raises(AssertionError, match="anew"):
        fetch_compiled(lambda: Quiz.objects.all())


@pytest.mark.parametrize("pk", [2**31, 2**63, 10**30])
def test_id_above_column_range_returns_404(client_for, student, pk):
    for path in (f"/quizzes/{pk}/", f"/attempts/{pk}/", f"/attempts/1/problems/{pk}/read/"):
        assert client_for(student).get(path).status_code == 404


def test_insert_objects_assigns_matching_primary_keys(quiz, student):
    attempts = [Attempt(quiz=quiz, enrollment=student, number=number, state="graded") for number in (3, 1, 2)]
    insert_objects(attempts)
    assert [model_to_dict(Attempt.objects.get(pk=attempt.pk)) for attempt in attempts] == list(
        map(model_to_dict, attempts)
    )


@pytest.mark.parametrize("change", [{"is_active": False}, {"password": "another"}])
def test_session_ends_after_deactivation_or_password_change(client_for, student, change):
    client = client_for(student)
    assert client.get(student.course.get_absolute_url()).status_code == 200
    User.objects.update(**change)
    assert "/accounts/login/" in client.get(student.course.get_absolute_url()).url


def test_expired_or_unknown_session_redirects_to_login(client_for, student):
    client, stranger = client_for(student), Client()
    client.session.model.objects.update(expire_date=timezone.now())
    stranger.cookies["sessionid"] = "a" * 32
    for browser in (client, stranger):
        assert "/accounts/login/" in browser.get(student.course.get_absolute_url()).url


@pytest.mark.postgres
def test_compiled_query_on_postgresql_is_prepared(student):
    for _ in range(3):
        fetch_compiled(select_usernames, [student.pk], "")
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        assert any("time_multiplier" in statement for (statement,) in cursor.fetchall())
