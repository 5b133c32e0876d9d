"""Helpers for attempt tests: send the attempt page's requests, and shift the deadline."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from quizzes.attempts.queries.answers import get_saved_answers
from quizzes.models import Attempt


def post_autosave(client, attempt, revision, changes, **origin):
    """POST `changes` as an autosave based on `revision`, and return the response."""
    draft = {"revision": revision, "changes": changes, **origin}
    return client.post(reverse("save_attempt", args=[attempt.pk]), draft, content_type="application/json")


def submit_attempt_form(client, attempt, button, fields, revision=0, value=""):
    """Submit the attempt form with `button` and `fields`, and return the response after redirects."""
    return client.post(
        attempt.get_absolute_url(), {"revision": revision, button: value, **fields}, follow=True
    )


def load_item_answers(attempt, position=1):
    return get_saved_answers(Attempt.objects.get(pk=attempt.pk))[position]


def set_remaining_seconds(attempt, seconds):
    """Shift the start and deadline of `attempt` so that it expires `seconds` from now."""
    attempt.refresh_from_db()
    shift = timezone.now() + timedelta(seconds=seconds) - attempt.deadline
    attempt.started_at += shift
    attempt.deadline += shift
    attempt.save(update_fields=["started_at", "deadline"])


def add_to_now(**duration):
    return timezone.now() + timedelta(**duration)


# Together these specs cover every part kind of the built-in families.
ALL_PART_KIND_SPECS = [
    {
        "title": "Fit a line",
        "family": "simple-regression",
        "parts": ["slope", "intercept", "residual_table", "sse"],
    },
    {"title": "Read the plot", "family": "residual-pattern", "parts": ["pattern"]},
    {"title": "Compare", "family": "model-comparison", "parts": ["adj_r_squared", "facts", "justification"]},
]
