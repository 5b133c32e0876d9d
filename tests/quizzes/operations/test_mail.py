"""Email delivery, against an SMTP server that defers, refuses or hangs."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.enrollments.services import mail
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Enrollment, Job
from tests import factories
from tests.processes.mail_server import run_mail_server
from tests.processes.servers import wait_until


@pytest.fixture
def mail_server(settings):
    with run_mail_server() as server:
        options = {"host": "127.0.0.1", "port": server.port, "timeout": 2}
        backend = "django.core.mail.backends.smtp.EmailBackend"
        settings.MAILERS = {"default": {"BACKEND": backend, "OPTIONS": options}}
        settings.DEFAULT_FROM_EMAIL = "quiz@example.edu"
        yield server


@pytest.fixture
def invited_student(course):
    return Enrollment.objects.create(
        course=course, given_name="Ada", family_name="Byron", email="a@example.edu"
    )


@pytest.fixture
def instructor_client(client_for, instructor, invited_student, mail_server):
    """The instructor's client, after a click on Email links."""
    client = client_for(instructor)
    client.post(reverse("email_links", args=[instructor.course_id]))
    return client


def run_postponed_jobs():
    Job.objects.update(available_at=timezone.now())
    factories.run_jobs()


@pytest.mark.parametrize("command", ["MAIL", "RCPT", "DATA"])
def test_deferred_link_is_shown_and_retried_until_delivered(instructor_client, course, mail_server, command):
    people_url = reverse("people", args=[course.pk])
    mail_server.reply_codes[command] = 450
    for _ in range(job_queue.MAX_TRIES + 2):
        run_postponed_jobs()
    page = instructor_client.get(people_url).text
    assert "1 emailed link is delayed" in page and "code 450" in page
    mail_server.reply_codes.clear()
    run_postponed_jobs()
    assert len(mail_server.messages) == 1
    assert "delayed" not in instructor_client.get(people_url).text


@pytest.mark.parametrize(("reply_code", "age"), [(550, timedelta(0)), (450, mail.DELIVERY_TIMEOUT)])
def test_failed_link_is_shown_until_sent_again(instructor_client, course, mail_server, reply_code, age):
    people_url = reverse("people", args=[course.pk])
    mail_server.reply_codes["RCPT"] = reply_code
    Job.objects.update(created_at=timezone.now() - age)
    factories.run_jobs()
    page = instructor_client.get(people_url).text
    assert "1 link could not be emailed" in page and "Ada Byron</a>: The mail server" in page
    mail_server.reply_codes.clear()
    for _ in range(2):
        instructor_client.post(reverse("email_links", args=[course.pk]))
    factories.run_jobs()
    assert len(mail_server.messages) == 1
    assert "could not be emailed" not in instructor_client.get(people_url).text


def test_unreachable_mail_server_is_shown_on_status_page(instructor_client, mail_server, settings):
    settings.REDIS_URL = ""
    mail_server.responsive.clear()
    factories.run_jobs()
    instructor_client.force_login(factories.make_user(is_superuser=True))
    page = instructor_client.get(reverse("status")).text
    assert "1 email is delayed" in page and "timed out" in page


def test_password_reset_is_sent_before_queued_links(instructor_client):
    mail.enqueue_reset_email(factories.make_user(email="sam@example.edu").email, "http://testserver")
    assert Job.objects.get(pk=mail.get_next_job_id()).kind == "mail_reset_link"


def test_hung_mail_server_does_not_block_other_jobs(site, quiz, student, mail_server):
    site.environment |= {
        "EMAIL_URL": f"smtp://127.0.0.1:{mail_server.port}",
        "LEASTWISE_FROM_EMAIL": "quiz@example.edu",
    }
    mail_server.responsive.clear()
    site.start_server()
    mail.enqueue_reset_email(factories.make_user(email="reset@example.edu").email, site.url)
    assert mail_server.connected.wait(60)
    attempt = start_attempt(quiz, student)
    submit_attempt(attempt, {})
    wait_until(Attempt.objects.filter(pk=attempt.pk, state="graded").exists, "the grade")
    mail_job = Job.objects.get(kind="mail_reset_link")
    assert (mail_job.state, mail_job.error) == ("running", "")  # its first try has not timed out yet
    mail_server.responsive.set()
    wait_until(lambda: mail_server.messages, "the message")
    assert "To: reset@example.edu" in mail_server.messages[0]
