from django.utils import timezone

from quizzes.lab.safe_exam_browser import get_configuration_token
from quizzes.models import Quiz
from tests.permissions.roles import ASSIGNED_STAFF, EVERYONE, INSTRUCTOR, MEMBERS, STAFF, PermissionRow


def prepare_lab(fixture_set):
    rules = {"requires_seb": True, "one_browser": True, "allowed_networks": "192.0.2.0/24"}
    Quiz.objects.filter(pk=fixture_set.quiz.pk).update(**rules)
    refusal = {
        "refusal": "browser",
        "refused_at": timezone.now(),
        "refused_address": "192.0.2.7",
        "browser": "a" * 64,
    }
    fixture_set.quiz.lab_statuses.get_or_create(enrollment=fixture_set.student, defaults=refusal)
    fixture_set.quiz.lab_statuses.get_or_create(enrollment=fixture_set.classmate, is_exempt=True)
    return {}


def prepare_student(fixture_set):
    return prepare_lab(fixture_set) | {"enrollment_id": fixture_set.student.pk}


def prepare_configuration(fixture_set):
    return prepare_lab(fixture_set) | {"token": get_configuration_token(fixture_set.quiz.pk)}


ROWS = [
    PermissionRow("quiz_lab", STAFF, kwargs=prepare_lab),
    PermissionRow("quiz_lab", INSTRUCTOR, "post", {"one_browser": "on"}, status=302),
    PermissionRow("set_lab_exemption", INSTRUCTOR, "post", kwargs=prepare_student),
    PermissionRow("move_student", ASSIGNED_STAFF, "post", kwargs=prepare_student),
    PermissionRow("seb_configuration", EVERYONE, kwargs=prepare_configuration),
    PermissionRow("verify_seb", MEMBERS, "post", {"url": "", "key": ""}),
    PermissionRow("quit_seb", MEMBERS),
]
