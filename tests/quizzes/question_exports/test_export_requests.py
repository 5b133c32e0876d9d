from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.accounts.services.tokens import create_token
from quizzes.files.services import delete_unreferenced_files
from quizzes.models import Job, Problem, Role, SlotProblem, StoredFile
from tests import factories
from tests.engine.exports.support import list_questions, read_package

pytestmark = pytest.mark.django_db


@pytest.fixture
def site(client):
    instructor = factories.enroll_user(factories.make_course(), role=Role.INSTRUCTOR)
    client.force_login(instructor.user)
    return SimpleNamespace(user=instructor.user, quiz=factories.make_quiz(instructor, [factories.RANDOM] * 2))


def export_by_page(client, url, **values):
    """Return (the finished page's text, the file's content)."""
    page_url = client.post(url, {"count": 2, **values}).url
    assert "being drawn" in client.get(page_url).text
    factories.run_jobs()
    return client.get(page_url).text, b"".join(client.get(f"{page_url}file/").streaming_content)


def test_bank_export_states_limitations_and_skips_archived_problems(client, site):
    problem = Problem.objects.first()
    Problem.objects.exclude(pk=problem.pk).update(archived=True, bank=problem.bank)
    page, content = export_by_page(
        client, reverse("export_bank_questions", args=[problem.bank_id]), format="moodle"
    )
    assert "no follow-through" in page
    assert len(list_questions(content)) == 2


def test_quiz_export_keeps_points_and_reports_what_a_pool_loses(client, site):
    first, second = site.quiz.slots.all()
    SlotProblem.objects.filter(slot=second).update(slot=first)
    url = reverse("export_quiz_questions", args=[site.quiz.pk])
    page, content = export_by_page(client, url, format="qti")
    points = read_package(content)[1][0].iterfind(".//{*}points_per_item")
    assert sum(float(element.text) for element in points) == pytest.approx(4, abs=1e-4)
    assert "cannot draw whole problems from a pool" in page
    categories = list_questions(export_by_page(client, url, format="moodle")[1], "category")
    assert ["/Pool 1, pick 1/" in category.findtext("category/text") for category in categories] == [True] * 2


def test_limits_are_form_errors_and_start_no_job(client, site):
    url = reverse("export_quiz_questions", args=[site.quiz.pk])
    assert "10,000 or fewer" in client.post(url, {"format": "moodle", "count": 10_001}).text
    responses = [client.post(url, {"format": "moodle", "count": count}) for count in range(1, 5)]
    assert "3 exports in progress" in responses[-1].text
    assert Job.objects.filter(kind="export_questions").count() == 3


def test_file_expires_after_a_day(client, site):
    export_by_page(client, reverse("export_builtin_questions", args=["means-and-sums"]), format="moodle")
    StoredFile.objects.update(created_at=timezone.now() - timedelta(hours=25))
    delete_unreferenced_files()
    job_id = Job.objects.get(kind="export_questions").pk
    assert "has expired" in client.get(reverse("question_export", args=[job_id])).text
    assert client.get(reverse("question_export_file", args=[job_id])).status_code == 404


def test_rest_export_gives_notes_then_the_file(client, site):
    options = {"headers": {"Authorization": f"Bearer {create_token(site.user)}"}}
    url, body = reverse("api:question_exports"), {"format": "moodle", "count": 3, "seed": 4}
    assert client.post(url, body, "application/json", **options).status_code == 400
    started = client.post(url, {**body, "builtin": "derive-the-line"}, "application/json", **options)
    url += f"{started.json()['id']}/"
    assert (started.status_code, client.get(f"{url}export/", **options).status_code) == (202, 409)
    factories.run_jobs()
    export = client.get(url, **options).json()
    assert (export["state"], export["variant_count"], export["seed"]) == ("done", 3, 4)
    assert "right position" in export["notes"][0]
    assert len(list_questions(b"".join(client.get(f"{url}export/", **options).streaming_content))) == 3
