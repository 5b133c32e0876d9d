import base64
import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from engine.api import CompiledProblem, ProblemError, parse_file_references
from quizzes.attempts.queries.answers import get_saved_answers
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import reissue_items
from quizzes.files.services import delete_unreferenced_files, store_file
from quizzes.models import Attempt, FileChunk, StoredFile, Upload
from quizzes.uploads import services, views
from quizzes.uploads.previews import build_preview
from tests import factories
from tests.quizzes.gradebook.support import get_mark_url, get_status_and_points
from tests.quizzes.uploads.support import FILE_PART, PROJECT, make_project, submit_project, upload_file


@pytest.fixture
def quiz(instructor):
    return make_project(instructor)


@pytest.fixture
def attempt(quiz, student):
    return start_attempt(quiz, student)


@pytest.fixture
def send(attempt, student, client_for):
    """`send(content, **query)` posts to the endpoint of uploads.js."""
    url = reverse("transfer_file", args=[attempt.pk, 1, "code"])

    def send_request(content=b"", **query):
        client = client_for(student)
        return client.post(url, content, "application/octet-stream", query_params=query)

    return send_request


def list_saved_files(attempt):
    attempt.refresh_from_db()
    return parse_file_references(get_saved_answers(attempt)[1].get("code"))


def list_saved_names(attempt):
    return [reference.name for reference in list_saved_files(attempt)]


def test_replaced_and_removed_files_stay_in_history(attempt, send, instructor, client_for):
    for name, content in [("fit.R", b"first"), ("notes.txt", b"notes"), ("fit.R", b"second")]:
        assert send(content, name=name).json() == {"is_saved": True}
    send(remove=list_saved_files(attempt)[0].token)
    assert list_saved_names(attempt) == ["fit.R"]
    submit_attempt(attempt, {})
    StoredFile.objects.update(created_at=timezone.now() - timedelta(days=30))
    delete_unreferenced_files()

    client = client_for(instructor)
    page = client.get(reverse("attempt_history", args=[attempt.pk]))
    contents = [client.get(upload.get_absolute_url()).getvalue() for upload in page.context["uploads"]]
    assert contents == [b"second", b"notes", b"first"]
    assert page.text.count("Replaced or removed") == 2


def test_repeated_request_stores_one_file_and_delayed_retry_changes_nothing(attempt, send):
    for content, key in [(b"old", "a"), (b"old", "b"), (b"new", "c"), (b"old", "a")]:
        assert send(content, name="fit.R", key=key).json() == {"is_saved": True}
    assert StoredFile.objects.count() == 2
    assert list_saved_files(attempt)[0].token == Upload.objects.get(request_key="c").token


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("fit.exe", 1, "not a type"), ("fit", 1, "not a type"), ("a.r", 0, "empty"), ("a.R", 2**20 + 1, "1 MB")],
)
def test_file_outside_limits_is_refused_with_cause(send, name, size, cause):
    assert cause in send(b"x" * size, name=name).json()["error"]
    assert not StoredFile.objects.exists()


def test_count_limit_keeps_saved_files(attempt, send, monkeypatch):
    replies = [send(b"x" * 2**20, name=name).json() for name in ("a.R", "b.PY", "c.pdf")]
    assert "takes 2 files" in replies[2]["error"]
    monkeypatch.setattr(services, "MAX_TOTAL_MEGABYTES", 2)
    assert "2 MB in all" in send(b"y", name="a.R").json()["error"]
    assert (list_saved_names(attempt), StoredFile.objects.count()) == (["a.R", "b.PY"], 2)


def test_busy_process_asks_for_retry(send):
    with views.TRANSFER_SLOTS, views.TRANSFER_SLOTS:
        assert send(b"x", name="a.R").status_code == 429
    assert send(b"x", name="a.R").status_code == 200


@pytest.mark.parametrize(("seconds_past_deadline", "names"), [(5, ["a.R", "b.R"]), (30, ["a.R"])])
def test_file_after_grace_period_is_kept_but_not_counted(attempt, send, seconds_past_deadline, names):
    send(b"a", name="a.R")
    Attempt.objects.update(deadline=timezone.now() - timedelta(seconds=seconds_past_deadline))
    reply = send(b"b", name="b.R").json()
    assert (list_saved_names(attempt), Upload.objects.count()) == (names, 2)
    assert ("is_saved" in reply) == ("b.R" in names) != attempt.saves.filter(outcome="late").exists()


def test_submitted_files_cannot_be_changed(attempt, send):
    token = upload_file(attempt).token
    submit_attempt(attempt, {})
    assert "does not count" in send(b"late", name="fit.R").json()["error"]
    assert "has ended" in send(remove=token).json()["error"]
    assert [reference.token for reference in list_saved_files(attempt)] == [token]


def test_file_for_replaced_problem_is_not_counted(attempt, send, instructor):
    reissue_items(instructor, attempt.items.all())
    assert "does not count" in send(b"x", name="old.R", revision=0).json()["error"]
    send(b"x", name="new.R", revision=1)
    assert list_saved_names(attempt) == ["new.R"]


def test_upload_without_javascript_survives_submit_from_older_page(attempt, quiz, student, client_for):
    client, url = client_for(student), attempt.get_absolute_url()
    files_url = client.post(url, {"revision": 0, "1.slope": "0.6", "files": "1.code"}).url
    page = client.post(files_url, {"file": SimpleUploadedFile("<b>é.R", b"x"), "revision": 1}, follow=True)
    assert "&lt;b&gt;é.R” is saved" in page.text
    client.post(url, {"revision": 1, "1.slope": "0.6", "1.code": "", "hand_in": ""})
    assert Upload.objects.get().get_absolute_url() in client.get(url).text
    factories.run_jobs()
    assert list_saved_names(attempt) == ["<b>é.R"]
    assert get_status_and_points(quiz, student)[1] is None


def test_html_report_is_served_as_download_only(attempt, student, client_for):
    upload = upload_file(attempt, "report.html", b"<h1>Report</h1>")
    response = client_for(student).get(upload.get_absolute_url())
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == 'attachment; filename="report.html"'
    assert response["X-Content-Type-Options"] == "nosniff"


def test_marker_is_not_shown_a_file_of_another_attempt(quiz, attempt, classmate, instructor, client_for):
    other_answer = submit_project(quiz, classmate, content=b"by cleo").items.get().answers["code"]
    submit_attempt(attempt, {"1.code": other_answer})
    factories.run_jobs()
    page = client_for(instructor).get(get_mark_url(attempt, "code")).text
    assert "names no file" in page and "by cleo" not in page


def test_upload_part_adds_no_query_to_attempt_page(attempt, instructor, student, client_for):
    upload_file(attempt)
    plain = start_attempt(factories.make_quiz(instructor), student)
    client, query_counts = client_for(student), []
    client.post(plain.get_absolute_url(), {"revision": 0, "1.slope": "1"})
    for url in [attempt.get_absolute_url(), plain.get_absolute_url()] * 2:
        with CaptureQueriesContext(connection) as queries:
            client.get(url)
        query_counts.append(len(queries))
    assert query_counts[2] == query_counts[3] > 0


def test_notebook_preview_has_text_and_plots_but_no_markup_outputs(course):
    image = base64.b64encode(b"png").decode()
    outputs = [
        {"data": {"text/html": "<b>R2</b>", "text/plain": ["R2", " 0.6"]}},
        {"data": {"image/png": f"{image}\n", "text/plain": "<Figure>"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": "# Fit"},
        {"cell_type": "code", "source": ["f()"], "outputs": outputs},
    ]
    notebook, broken = (
        store_file(content, name="a.ipynb", course_id=course.pk)
        for content in (json.dumps({"cells": cells}).encode(), b"[" * 100_000)
    )
    assert build_preview(notebook) == [
        ("markdown", "# Fit"),
        ("code", "f()"),
        ("output", "R2 0.6"),
        ("image", image),
    ]
    assert [block.kind for block in build_preview(broken)] == ["note"]


@pytest.mark.parametrize("setting", [{"max_megabytes": 21}, {"max_files": 0}, {"file_types": ["program"]}])
def test_problem_file_refuses_limits_outside_range(setting):
    with pytest.raises(ProblemError, match=next(iter(setting))):
        CompiledProblem(PROJECT | {"parts": [FILE_PART | setting]})


def test_truncated_body_is_not_stored(attempt, student, rf):
    request = rf.post("/?name=a.R", b"half", "application/octet-stream")
    request.user, request.META["CONTENT_LENGTH"] = student.user, "8"
    assert views.transfer_file(request, attempt.pk, 1, "code").status_code == 408
    assert not StoredFile.objects.exists()


def test_erasure_deletes_uploads_and_their_content(quiz, student, django_capture_on_commit_callbacks):
    submit_project(quiz, student)
    with django_capture_on_commit_callbacks(execute=True):
        call_command("erase_person", "sam", "--yes")
    assert not any(model.objects.exists() for model in (Upload, StoredFile, FileChunk))
