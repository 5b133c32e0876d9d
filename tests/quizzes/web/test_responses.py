"""Behaviour common to all responses: caching, size limits, error pages and log redaction."""

import gzip
import logging

import pytest
from django.conf import settings
from django.db import OperationalError
from django.templatetags.static import static
from django.test import Client
from django.urls import path, reverse

from config import urls
from config.logs import RedactingFormatter
from config.static import hash_directory
from quizzes.models import Job


def test_static_css_is_compressed_and_cacheable(client):
    source = (settings.BASE_DIR / "quizzes/static/css/site.css").read_bytes()
    for _ in range(2):
        response = client.get(static("css/site.css"), headers={"Accept-Encoding": "gzip, br"})
        assert gzip.decompress(response.content) == source
    assert response["Content-Type"].startswith("text/css")
    assert response["Cache-Control"] == "max-age=2592000, public"
    assert response["Vary"] == "Accept-Encoding"


def test_static_fingerprint_changes_with_file_content(tmp_path):
    (tmp_path / "site.css").write_text("a {}")
    before = hash_directory(tmp_path)
    (tmp_path / "site.css").write_text("b {}")
    assert hash_directory(tmp_path) != before


def test_authenticated_page_sets_no_store_and_csp(client_for, student):
    response = client_for(student).get("/")
    assert response["Cache-Control"] == "no-store"
    assert "default-src 'self'" in response["Content-Security-Policy"]


def test_oversized_request_returns_413(client):
    response = client.post("/accounts/login/", CONTENT_LENGTH=str(settings.MAX_REQUEST_BYTES + 1))
    assert response.status_code == 413
    assert "The limit is 25 MB" in response.text


def test_client_error_pages_include_advice(client_for, student):
    client = client_for(student)
    for response, status, advice in [
        (client.get("/nowhere/"), 404, "The link may be wrong"),
        (client.get(reverse("status")), 403, "ask the course"),
        (client.get("/?q=%00"), 400, "reload the page"),
        (client.get("/", headers={"Host": "quiz.example.edu"}), 400, "set LEASTWISE_URL"),
        (Client(enforce_csrf_checks=True).post("/accounts/login/"), 403, "copy anything that you typed"),
    ]:
        assert response.status_code == status
        assert advice in response.text and "site.css" in response.text


def test_api_error_returns_json(client):
    assert "no such page" in client.get("/api/v1/nowhere/").json()["detail"]


def raise_value_error(request, token):
    float(request.POST["answer"])


urlpatterns = [path("broken/<token>/", raise_value_error), *urls.urlpatterns]
handler500 = urls.handler500


@pytest.mark.urls(__name__)
def test_server_error_renders_page_and_redacts_log(client_for, student, caplog):
    client = client_for(student)
    client.raise_request_exception = False
    secret, answer = "one-time-secret", "my answer"
    response = client.post(f"/broken/{secret}/", {"answer": answer})
    assert response.status_code == 500 and "shown as saved are safe" in response.text
    [record] = caplog.records
    assert answer in logging.Formatter().format(record)
    log = RedactingFormatter().format(record)
    assert "/broken/<token>/" in log and "in raise_value_error" in log and "ValueError" in log
    assert secret not in log and answer not in log


@pytest.mark.django_db
def test_health_check_with_database_error_returns_503(client, monkeypatch):
    assert client.get("/healthz").status_code == 200

    def raise_operational_error():
        raise OperationalError

    monkeypatch.setattr(Job.objects, "exists", raise_operational_error)
    assert client.get("/healthz").status_code == 503
