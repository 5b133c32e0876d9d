from datetime import UTC, datetime
from decimal import Decimal

from django.test import Client
from django.urls import reverse

from quizzes.assignments.services.quizzes import set_accommodation, set_time_multiplier
from tests.factories import make_quiz


def get_feed_url(client):
    return client.get(reverse("notification_settings")).context["calendar_url"]


def read_feed_lines(url):
    return Client().get(url).text.replace("\r\n ", "").replace("\N{WORD JOINER}", "").split("\r\n")


def build_time(day, hour):
    return datetime(2031, 3, day, hour, tzinfo=UTC)


def test_feed_has_each_students_own_dates(instructor, student, classmate, client_for):
    homework = make_quiz(instructor, due_at=build_time(3, 17))
    make_quiz(instructor, kind="exam", opens_at=build_time(9, 9), closes_at=build_time(9, 11))
    make_quiz(instructor, due_at=build_time(20, 17), published=False)
    make_quiz(instructor)
    set_accommodation(instructor, homework, student, due_at=build_time(5, 17))
    set_time_multiplier(instructor, student, Decimal("1.5"))
    for enrollment, due_day, end_hour in [(student, 5, 12), (classmate, 3, 11)]:
        lines = read_feed_lines(get_feed_url(client_for(enrollment)))
        assert [line for line in lines if line.startswith(("DTSTART", "DTEND"))] == [
            f"DTSTART:2031030{due_day}T170000Z",
            "DTSTART:20310309T090000Z",
            f"DTEND:20310309T{end_hour}0000Z",
        ]


def test_title_stays_text(instructor, student, client_for):
    make_quiz(instructor, title="β; a, b\\Nu\r\nEND:VEVENT" + "é" * 80, due_at=build_time(3, 17))
    lines = read_feed_lines(get_feed_url(client_for(student)))
    assert rf"SUMMARY:Due: β\; a\, b\\Nu END:VEVENT{'é' * 80} (Statistics 201)" in lines
    assert lines.count("END:VEVENT") == 1


def test_reset_revokes_the_old_url(student, client_for):
    client = client_for(student)
    old_url = get_feed_url(client)
    client.post(reverse("notification_settings"), {"reset": ""})
    assert [Client().get(url).status_code for url in (old_url, get_feed_url(client))] == [404, 200]


def test_dropped_student_has_no_events(instructor, student, client_for):
    make_quiz(instructor, due_at=build_time(3, 17))
    url = get_feed_url(client_for(student))
    student.dropped = True
    student.save()
    assert "BEGIN:VEVENT" not in read_feed_lines(url)
