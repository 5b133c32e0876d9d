"""Convert exceptions caused by a concurrent delete to 404 or 409, on every page and API route."""

import logging

from django.core.exceptions import ObjectDoesNotExist, ObjectNotUpdated
from django.db.models import ProtectedError, RestrictedError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from quizzes.web import errors

logger = logging.getLogger(__name__)

# PostgreSQL's foreign_key_violation and deadlock_detected, and SQLite's name for the former.
CONFLICT_CODES = frozenset({"23503", "40P01", "SQLITE_CONSTRAINT_FOREIGNKEY"})


class DeleteRaceMiddleware(MiddlewareMixin):
    """Views return 404 for a missing row up front, so these exceptions mean that it changed afterwards."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, ObjectDoesNotExist | ObjectNotUpdated):
            response = errors.render_deleted_object(request)
        elif isinstance(exception, ProtectedError | RestrictedError) or _has_conflict_code(exception):
            response = errors.render_write_conflict(request)
        else:
            return None
        # With the traceback, because a faulty query raises the same exceptions.
        logger.warning("A %s request conflicted with a delete.", request.method, exc_info=exception)
        return response


def _has_conflict_code(exception: Exception) -> bool:
    cause = exception.__cause__
    return any(getattr(cause, name, None) in CONFLICT_CODES for name in ("sqlstate", "sqlite_errorname"))
