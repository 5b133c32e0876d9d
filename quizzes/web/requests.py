from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from quizzes.accounts.sessions import SessionStore
from quizzes.models import User


class AuthenticatedRequest(HttpRequest):
    """A request that has passed the middleware, which requires a sign-in unless the view opts out."""

    user: User
    session: SessionStore
    htmx: HtmxDetails
