"""An HTTP client that submits the running site's forms as an instructor."""

import requests
from django.urls import reverse

from benchmarks.data import create_session_cookies
from quizzes.attempts.services.grading import list_quiz_entries
from quizzes.models import Enrollment, Quiz, Regrade


class InstructorClient:
    def __init__(self, url: str, enrollment: Enrollment) -> None:
        self.url, self.session = url, requests.Session()
        [cookies] = create_session_cookies([enrollment])
        self.session.cookies.update(cookies)
        self.session.headers.update({"X-CSRFToken": cookies["csrftoken"], "Connection": "close"})

    def get(self, route: str, *ids: int, **query: object) -> requests.Response:
        response = self.session.get(self.url + reverse(route, args=ids), params=query, timeout=120)
        assert response.status_code == 200, response.status_code
        return response

    def post(self, route: str, *ids: int, expected_status: int = 302, **content: object) -> requests.Response:
        url = self.url + reverse(route, args=ids)
        response = self.session.post(url, allow_redirects=False, timeout=120, **content)
        assert response.status_code == expected_status, response.status_code
        return response

    def preview_regrade(self, quiz: Quiz, points: int) -> Regrade:
        """Preview a regrade that sets every slot to `points`, so that every nonzero mark changes."""
        form: dict[str, object] = {}
        for entry in list_quiz_entries(quiz.pk):
            form[f"points-{entry.slot_id}"] = points
            form[f"treatment-{entry.slot_id}"] = "marked"
            form[f"version-{entry.pk}"] = entry.version_id
        self.post("quiz_regrade", quiz.pk, data=form)
        return quiz.regrades.defer("changes").latest("edition")

    def apply_regrade(self, regrade: Regrade) -> None:
        self.post("apply_regrade", regrade.quiz_id, regrade.edition)


def is_finished(regrade: Regrade) -> bool:
    """Return whether the latest job of `regrade` is done. Fail if the job failed."""
    state, error = Regrade.objects.values_list("job__state", "job__error").get(pk=regrade.pk)
    assert state != "failed", error
    return state == "done"
