from allauth.account.views import logout
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import path
from django.views.decorators.http import require_POST

from quizzes.accounts.views import administration, profile, registration, sign_in, tokens

urlpatterns = [
    path("accounts/login/", sign_in.SignInView.as_view(), name="account_login"),
    path("accounts/logout/", require_POST(logout), name="account_logout"),
    path(
        "accounts/oidc/<slug:provider_id>/login/",
        require_POST(oidc.login),
        name="openid_connect_login",
    ),
    path(
        "accounts/oidc/<slug:provider_id>/login/callback/",
        oidc.callback,
        name="openid_connect_callback",
    ),
    path("accounts/forgotten/", sign_in.handle_forgotten_password, name="forgotten_password"),
    path("accounts/reset/<uidb64>/<token>/", sign_in.ResetPasswordView.as_view(), name="reset_password"),
    path("accounts/", profile.edit_profile, name="account"),
    path("accounts/password/", profile.change_password, name="change_password"),
    path("accounts/tokens/", tokens.list_tokens, name="tokens"),
    path("accounts/tokens/<int:token_id>/revoke/", tokens.revoke_token, name="revoke_token"),
    path("join/", registration.join_by_code, name="join"),
    path("welcome/<token>/", registration.accept_personal_link, name="welcome"),
    path("invitations/<token>/", registration.accept_invitation, name="invitation"),
    path("admin/accounts/", administration.list_users, name="admin_users"),
    path("admin/accounts/<int:user_id>/", administration.edit_user, name="admin_user"),
    path("admin/accounts/<int:user_id>/reset/", administration.create_reset_link, name="admin_reset_link"),
    path(
        "admin/invitations/<int:invitation_id>/cancel/",
        administration.cancel_invitation,
        name="cancel_invitation",
    ),
]
