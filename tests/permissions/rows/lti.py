from quizzes.models import LtiColumn, LtiKey, LtiLink, LtiPlatform
from tests.permissions.roles import ADMINISTRATOR, EVERYONE, INSTRUCTOR, STAFF, PermissionRow

SERVICE = "https://lms.invalid/service"
REGISTRATION = {"name": "LMS", "issuer": "https://lms.invalid", "client_id": "1", "enabled": True} | (
    dict.fromkeys(["login_url", "token_url", "keys_url"], SERVICE)
)
LOGIN = {"iss": "https://lms.invalid", "login_hint": "7", "own_window": "1"}


def create_platform(fixture_set):
    return {"platform_id": LtiPlatform.objects.create(**REGISTRATION).pk}


def create_line_item(fixture_set):
    link = LtiLink.objects.create(
        course=fixture_set.course, members_url=SERVICE, columns_url=SERVICE, **create_platform(fixture_set)
    )
    return {"column_id": LtiColumn.objects.create(link=link, quiz=fixture_set.quiz, url=SERVICE).pk}


def connect_course(fixture_set):
    create_line_item(fixture_set)
    LtiKey.objects.create(pk=1, private_pem="unused", public_pem="unused")
    return {}


ROWS = [
    PermissionRow("lti_keys", EVERYONE),
    PermissionRow("lti_login", EVERYONE, data=LOGIN, kwargs=connect_course),
    PermissionRow("lti_login", EVERYONE, "post", LOGIN, kwargs=connect_course),
    # These routes require a signed token, which no role provides.
    PermissionRow("lti_launch", EVERYONE, "post", {"state": "x", "id_token": "x"}, status=400),
    PermissionRow("lti_pick", EVERYONE, "post", {"ticket": "x", "link": "course"}, status=400),
    PermissionRow("lti_register", EVERYONE, kwargs=lambda fixture_set: {"token": "x"}, status=400),
    PermissionRow("lti_register", EVERYONE, "post", kwargs=lambda fixture_set: {"token": "x"}, status=400),
    PermissionRow("lti_enter", set(), kwargs=lambda fixture_set: {"nonce": "x"}),
    PermissionRow("lti_enter", set(), "post", {"account": "mine"}, kwargs=lambda fixture_set: {"nonce": "x"}),
    PermissionRow("lti_platforms", ADMINISTRATOR, kwargs=connect_course),
    PermissionRow("lti_new_platform", ADMINISTRATOR),
    PermissionRow("lti_new_platform", ADMINISTRATOR, "post", REGISTRATION),
    PermissionRow("lti_platform", ADMINISTRATOR, kwargs=create_platform),
    PermissionRow("lti_platform", ADMINISTRATOR, "post", REGISTRATION, kwargs=create_platform),
    PermissionRow("lti_remove_platform", ADMINISTRATOR, "post", kwargs=create_platform),
    PermissionRow("lti_replace_key", ADMINISTRATOR, "post"),
    PermissionRow("lti_course", STAFF, kwargs=connect_course),
    PermissionRow("lti_sync", INSTRUCTOR, "post", kwargs=connect_course),
    PermissionRow("lti_drop_leavers", INSTRUCTOR, "post", kwargs=connect_course),
    PermissionRow("lti_disconnect", INSTRUCTOR, "post", kwargs=connect_course),
    PermissionRow("lti_add_column", INSTRUCTOR, "post", kwargs=connect_course),
    PermissionRow("lti_column", STAFF, kwargs=create_line_item),
    PermissionRow("lti_send_again", INSTRUCTOR, "post", kwargs=create_line_item),
    PermissionRow("lti_compare", INSTRUCTOR, "post", kwargs=create_line_item),
    PermissionRow("lti_pause", INSTRUCTOR, "post", kwargs=create_line_item),
]
