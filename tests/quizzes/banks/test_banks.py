import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from quizzes.banks.services import banks
from quizzes.models import Bank, Problem
from tests import factories
from tests.factories import TEXTBOOK

SLUG = next(iter(load_builtin_specs()))


def list_titles(client, route="banks", **query):
    return [problem.title for problem in client.get(reverse(route), query).context["page"]]


def test_problem_search_filters_by_words_skill_difficulty_and_tag(author, bank, instructor):
    for spec in [
        {"title": "Größe und Preis", "difficulty": 1, "tags": ["week 1"], "parts": ["slope"]},
        {"title": "Errors", "difficulty": 3, "tags": ["week 2"], "parts": ["mae"]},
    ]:
        banks.create_problem(bank, TEXTBOOK | spec, instructor.user)
    assert list_titles(author) == ["Errors", "Größe und Preis"]
    assert list_titles(author, words="preis GRÖSSE") == ["Größe und Preis"]
    assert list_titles(author, skill="error-metrics") == list_titles(author, difficulty=3) == ["Errors"]
    assert list_titles(author, tag="week 1") == ["Größe und Preis"]
    assert list_titles(author, tag="week 1", difficulty=3) == []


def test_problem_list_query_count_is_constant(author, store):
    counts = []
    for _ in range(3):
        store()
        with CaptureQueriesContext(connection) as queries:
            list_titles(author)
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_copy_builtin_reuses_copy_until_edited(author, instructor):
    assert load_builtin_specs()[SLUG]["title"] in list_titles(author, "builtin_bank")
    author.post(reverse("copy_builtin", args=[SLUG]))
    copy = Problem.objects.get()
    assert copy.latest.spec == load_builtin_specs()[SLUG]
    assert banks.copy_builtin(instructor.user, SLUG) == copy
    banks.save_problem_version(
        copy, copy.latest.spec | {"title": "Mine"}, instructor.user, base_version_number=1
    )
    assert banks.copy_builtin(instructor.user, SLUG) != copy


def test_bank_is_visible_to_colleague_only_while_shared(client_for, instructor, colleague, store):
    problem = store()
    settings = reverse("bank_settings", args=[problem.bank_id])
    for shared_with, status in ([], 404), ([colleague.user_id], 200), ([], 404):
        client_for(instructor).post(settings, {"title": "Exams", "shared_with": shared_with})
        assert client_for(colleague).get(problem.get_absolute_url()).status_code == status


def test_bank_sharing_rejects_non_co_instructors(author, bank, student):
    other_instructor = factories.enroll_user(factories.make_course(), role="instructor")
    for enrollment in student, other_instructor:
        author.post(
            reverse("bank_settings", args=[bank.pk]), {"title": "Exams", "shared_with": [enrollment.user_id]}
        )
    assert not bank.shared_with.exists()


def test_shared_bank_denies_owner_actions_to_colleague(client_for, colleague, store):
    problem = store()
    problem.bank.shared_with.add(colleague.user)
    colleague_bank = banks.ensure_personal_bank(colleague.user)
    for route, ids in [
        ("bank_settings", [problem.bank_id]),
        ("delete_bank", [problem.bank_id]),
        ("move_problem", [problem.pk, colleague_bank.pk]),
    ]:
        assert client_for(colleague).post(reverse(route, args=ids), {"title": "Mine"}).status_code == 403


def test_default_bank_is_not_shared_bank(author, instructor, colleague):
    author.post(reverse("new_bank"), {"title": "Together", "shared_with": [colleague.user_id]})
    assert not banks.copy_builtin(instructor.user, SLUG).bank.shared_with.exists()


def test_duplicate_archive_and_move_update_problem_lists(author, instructor, store):
    problem = store()
    author.post(reverse("duplicate_problem", args=[problem.pk]))
    author.post(reverse("archive_problem", args=[problem.pk]), {"archived": 1})
    assert (list_titles(author), list_titles(author, archived=1)) == (["Fit a line (copy)"], ["Fit a line"])
    author.post(reverse("archive_problem", args=[problem.pk]))
    other_bank = Bank.objects.create(owner=instructor.user, title="Spare")
    author.post(reverse("move_problem", args=[problem.pk, other_bank.pk]))
    assert other_bank.problems.get(archived=False) == problem


def test_delete_bank_used_by_quiz_is_rejected(author, quiz):
    url = reverse("delete_bank", args=[Bank.objects.get().pk])
    assert "Quizzes use problems from this bank" in author.post(url, follow=True).text
    quiz.delete()
    author.post(url)
    assert not Problem.objects.exists()


@pytest.fixture
def revised(quiz, instructor):
    problem = Problem.objects.get()
    parts = [{"name": "slope", "points": 2}, "sse"]
    banks.save_problem_version(
        problem, TEXTBOOK | {"parts": parts, "arithmetic": False}, instructor.user, base_version_number=1
    )
    return problem


def test_history_lists_changed_settings(author, revised):
    [(_, changes), (_, initial_changes)] = author.get(reverse("problem_history", args=[revised.pk])).context[
        "versions"
    ]
    assert changes == [
        ("Parts", "slope, intercept, sse, r_squared", "slope, sse"),
        ("Parts › slope › Points", "", "2"),
        ("Accept arithmetic", "", "No"),
    ]
    assert initial_changes == []


def test_restore_version_adds_version_unless_stale(author, revised):
    url = reverse("restore_version", args=[revised.pk, revised.versions.get(number=1).pk])
    assert "Not restored" in author.post(url, {"opened": 1}, follow=True).text
    author.post(url, {"opened": 2})
    latest = Problem.objects.get().latest
    assert (latest.number, latest.spec) == (3, TEXTBOOK)


def test_problem_page_links_outdated_quizzes_and_hides_other_courses(client_for, instructor, revised, quiz):
    page = client_for(instructor).get(revised.get_absolute_url()).text
    assert "Still on version 1" in page and reverse("quiz_problems", args=[quiz.pk]) in page
    former_colleague = factories.enroll_user(factories.make_course(), role="instructor")
    revised.bank.shared_with.add(former_colleague.user)
    page = client_for(former_colleague).get(revised.get_absolute_url()).text
    assert "1 quiz in courses" in page and quiz.title not in page
