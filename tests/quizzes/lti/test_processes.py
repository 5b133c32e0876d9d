"""Concurrent launches, and grade passback through the real server and workers."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.test import Client

from quizzes.models import LtiScore, Role, User
from tests.factories import CORRECT_ANSWERS, create_graded_attempt
from tests.processes.servers import wait_until
from tests.quizzes.lti.support import add_quiz_link, get_login_response, run_launch


def run_concurrently(steps):
    barrier = Barrier(len(steps))

    def run_step(step):
        barrier.wait()
        try:
            return step()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(run_step, steps))


def test_concurrent_launches_consume_nonce_once_and_create_one_enrollment(transactional_db, lms, link, quiz):
    ada, assignment = lms.enroll_user("Ada King"), add_quiz_link(lms, quiz)
    login_response = get_login_response(lms, Client(), ada)
    replays = run_concurrently([lambda: Client().post("/lti/launch/", login_response).status_code] * 3)
    assert sorted(replays) == [303, 400, 400]
    tabs = run_concurrently([lambda: run_launch(lms, ada, assignment)] * 4)
    enrollment = link.course.enrollments.get(role=Role.STUDENT)
    assert [tab.wsgi_request.user for tab in tabs] == [enrollment.user] * 4
    assert User.objects.count() == 2 and link.columns.count() == 1


def test_workers_send_grade_automatically(site, lms, link, quiz):
    user = run_launch(lms, lms.enroll_user("Ada King"), add_quiz_link(lms, quiz)).wsgi_request.user
    create_graded_attempt(quiz, user.enrollments.get(), CORRECT_ANSWERS)
    site.start_server()
    wait_until(LtiScore.objects.filter(state="sent").exists, "the score")
    assert lms.get_grades() == {"Ada-Id": 4}
    logs = "".join(map(site.read_log, site.processes))
    assert not any(token.removeprefix("Bearer ") in logs for token in lms.tokens)
