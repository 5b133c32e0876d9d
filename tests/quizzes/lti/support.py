"""Helpers that run LTI launches through Django's test client."""

from functools import cache
from urllib.parse import parse_qsl, urlsplit

from django.test import Client
from django.utils import timezone

from quizzes import tasks
from quizzes.lti import keys
from quizzes.models import LtiKey, LtiLink
from tests.factories import run_jobs


@cache
def get_key_pair():
    return keys._generate_key_pair()


def install_key():
    LtiKey.objects.create(pk=1, **get_key_pair())


def get_login_response(lms, client, subject, link=None, picking=False, **signing):
    login_parameters = lms.build_login_request(subject, link, picking)
    response = client.post("/lti/login/", login_parameters, headers={"Sec-Fetch-Dest": "document"})
    return lms.authorize_request(dict(parse_qsl(urlsplit(response.url).query)), **signing)


def run_launch(lms, subject, link=None, client=None, **options):
    """Run a launch as `subject`, and return the final response."""
    client = client or Client()
    return client.post("/lti/launch/", get_login_response(lms, client, subject, link, **options), follow=True)


def submit_choice(page, **fields):
    return page.client.post(get_path(page), fields, follow=True)


def get_path(page):
    return page.request["PATH_INFO"]


def add_quiz_link(lms, quiz, out_of=4):
    item = {"url": f"{lms.tool}/lti/launch/", "custom": {"quiz": str(quiz.pk)}}
    return lms.add_link(item | {"lineItem": {"scoreMaximum": out_of}})


def run_passback_cycle():
    """Run the periodic passback task and the jobs that it enqueues."""
    tasks.schedule_grade_passback()
    run_jobs()


def run_periodic_sync():
    LtiLink.objects.update(sync_due_at=timezone.now())
    tasks.schedule_roster_syncs()
    run_jobs()
