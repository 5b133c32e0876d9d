import re
from decimal import Decimal

import pytest
from django.core.mail import EmailMessage
from django.test import Client
from django.urls import reverse

from quizzes import tasks
from quizzes.assignments.services.quizzes import update_quiz
from quizzes.gradebook.services.overrides import override_part, override_total
from quizzes.models import Job, Notification
from quizzes.notifications.services.mail import JOB_KIND
from tests.attempt_helpers import add_to_now
from tests.factories import create_graded_attempt, make_quiz, run_jobs


def send_after_delay():
    tasks.notify_of_changes()
    Notification.objects.filter(mail_after__isnull=False).update(mail_after=add_to_now(seconds=-1))
    tasks.notify_of_changes()
    run_jobs()


@pytest.fixture
def changed_score(mailoutbox, settings, instructor, quiz, student):
    settings.PUBLIC_URL = "http://quiz.example.edu"
    student.email = "sam@example.edu"
    student.save()
    create_graded_attempt(quiz, student, {})
    tasks.notify_of_changes()
    override_total(instructor, quiz, student, Decimal("3.75"), "")
    tasks.notify_of_changes()


def test_one_message_carries_all_items_without_marks(changed_score, instructor, mailoutbox):
    run_jobs()
    assert mailoutbox == []
    make_quiz(instructor, title="Q & <A>", due_at=add_to_now(hours=5))
    tasks.notify_of_due_work()
    send_after_delay()
    Job.objects.filter(kind=JOB_KIND).update(state="queued", available_at=add_to_now(seconds=-1))
    send_after_delay()
    [message] = mailoutbox
    assert (message.to, message.subject) == (["sam@example.edu"], "2 updates in Statistics 201")
    assert "Due soon: Q & <A>" in message.body and "http://quiz.example.edu/attempts/" in message.body
    assert "3.75" not in message.body


def test_first_scan_mails_no_old_news(mailoutbox, instructor, student):
    student.email = "sam@example.edu"
    student.save()
    attempt = create_graded_attempt(make_quiz(instructor, max_attempts=3), student, {})
    override_part(instructor, attempt.items.get(), "slope", Decimal(1))
    send_after_delay()
    assert (mailoutbox, [row.kind for row in Notification.objects.all()]) == ([], ["retry"])


def test_withheld_marks_are_mailed_only_once_visible(changed_score, instructor, quiz, mailoutbox):
    update_quiz(instructor, quiz, marks_release="withheld", solutions_release="withheld")
    send_after_delay()
    assert mailoutbox == []
    update_quiz(instructor, quiz, marks_released=True, title="Two\nlines")
    send_after_delay()
    assert [message.subject for message in mailoutbox] == ["Your score has changed: Two lines"]


def test_dismissed_item_is_not_mailed(changed_score, student, client_for, mailoutbox):
    client_for(student).post(reverse("dismiss_notifications"), {"ids": Notification.objects.get().pk})
    send_after_delay()
    assert mailoutbox == []


def test_unreachable_server_delays_the_message(changed_score, monkeypatch, mailoutbox):
    def refuse_connection(message):
        raise ConnectionRefusedError

    with monkeypatch.context() as patch:
        patch.setattr(EmailMessage, "send", refuse_connection)
        send_after_delay()
    assert Job.objects.filter(kind=JOB_KIND, state="queued").update(available_at=add_to_now(seconds=-1)) == 1
    run_jobs()
    assert len(mailoutbox) == 1


def test_unsubscribe_link_needs_a_post_but_no_session(changed_score, instructor, quiz, student, mailoutbox):
    send_after_delay()
    [path] = re.findall(
        r"List-Unsubscribe: <http://quiz.example.edu(.+)>", mailoutbox[0].message().as_bytes().decode()
    )
    client = Client(enforce_csrf_checks=True)
    assert client.post(f"{path[:-2]}-~/").status_code == 404
    for points, send_request in enumerate([client.get, client.post]):
        assert send_request(path).status_code == 200
        override_total(instructor, quiz, student, Decimal(points), "")
        send_after_delay()
        assert len(mailoutbox) == 2
