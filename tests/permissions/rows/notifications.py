from quizzes.notifications.services.preferences import build_unsubscribe_token, get_or_create_settings
from tests.permissions.roles import EVERYONE, INSTRUCTOR, SIGNED_IN, STAFF, STUDENT, PermissionRow


def get_calendar_token(fixture_set):
    return {"token": get_or_create_settings(fixture_set.student.user).token}


def get_unsubscribe_token(fixture_set):
    return {"token": build_unsubscribe_token(fixture_set.student.user)}


ROWS = [
    PermissionRow("attempt_clarifications", STUDENT),
    PermissionRow("clarifications", STAFF),
    PermissionRow("clarifications", INSTRUCTOR, "post", {"text": "Use the second table."}, status=302),
    PermissionRow("notification_settings", SIGNED_IN),
    PermissionRow("notification_settings", SIGNED_IN, "post", {"reset": ""}, status=302),
    PermissionRow("dismiss_notifications", SIGNED_IN, "post", {"ids": "1"}, status=302),
    PermissionRow("unsubscribe", EVERYONE, kwargs=get_unsubscribe_token),
    PermissionRow("calendar_feed", EVERYONE, kwargs=get_calendar_token),
]
