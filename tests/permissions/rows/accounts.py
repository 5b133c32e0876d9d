from quizzes.accounts.services import invitations, users
from quizzes.enrollments.services import registration
from quizzes.models import Enrollment, Invitation
from tests.permissions.roles import ADMINISTRATOR, EVERYONE, SIGNED_IN, PermissionRow


def extract_token(path):
    return {"token": path.split("/")[-2]}


def create_enrollment_link(fixture_set):
    return extract_token(
        registration.build_link_path(Enrollment.objects.create(course=fixture_set.course, given_name="Ada"))
    )


def create_invitation_link(fixture_set):
    return extract_token(invitations.invite_teacher("Ada"))


def create_invitation(fixture_set):
    invitations.invite_teacher("Ada")
    return {"invitation_id": Invitation.objects.get().pk}


def create_reset_link(fixture_set):
    return dict(
        zip(
            ["uidb64", "token"], users.build_reset_path(fixture_set.student.user).split("/")[3:5], strict=True
        )
    )


def get_user_kwargs(fixture_set):
    return {"user_id": fixture_set.student.user_id}


def get_provider_kwargs(fixture_set):
    return {"provider_id": "campus"}


ROWS = [
    *(
        row
        for method in ("get", "post")
        for row in [
            PermissionRow("account_login", EVERYONE, method),
            PermissionRow("forgotten_password", EVERYONE, method),
            PermissionRow("reset_password", EVERYONE, method, kwargs=create_reset_link),
            PermissionRow(
                "join", EVERYONE, method, data=lambda fixture_set: {"code": fixture_set.course.join_code}
            ),
            PermissionRow("welcome", EVERYONE, method, kwargs=create_enrollment_link),
            PermissionRow("invitation", EVERYONE, method, kwargs=create_invitation_link),
            PermissionRow("account", SIGNED_IN, method, data={"first_name": "Ada"}),
            PermissionRow("change_password", SIGNED_IN, method),
            PermissionRow("admin_users", ADMINISTRATOR, method, data={"note": "Ada"}),
            PermissionRow(
                "admin_user", ADMINISTRATOR, method, data={"is_superuser": "on"}, kwargs=get_user_kwargs
            ),
        ]
    ),
    PermissionRow("account_logout", EVERYONE, "post"),  # an anonymous user is redirected to the login page
    PermissionRow("admin_reset_link", ADMINISTRATOR, "post", kwargs=get_user_kwargs),
    PermissionRow("cancel_invitation", ADMINISTRATOR, "post", kwargs=create_invitation),
    # With no provider configured, these routes return 404 for every role.
    PermissionRow("openid_connect_login", set(), "post", kwargs=get_provider_kwargs),
    PermissionRow("openid_connect_callback", set(), kwargs=get_provider_kwargs),
]
