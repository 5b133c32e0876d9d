"""Settings for accounts and single sign-on."""

from django.core.exceptions import ImproperlyConfigured

from config import environment

AUTH_USER_MODEL = "quizzes.User"
AUTHENTICATION_BACKENDS = ["quizzes.accounts.sessions.CompiledQueryBackend"]
SESSION_ENGINE = "quizzes.accounts.sessions"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

PASSWORDS = not environment.read_flag("LEASTWISE_NO_PASSWORDS")
PASSWORD_HASHERS = ["config.hashers.OwaspArgon2Hasher"]
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "quizzes.accounts.services.tokens.TokenRevoker"},
]

ACCOUNT_ADAPTER = "quizzes.accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {"login": "quizzes.accounts.forms.users.SignInForm"}
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
# allauth limits by IP address, which a whole class shares, and counts in a cache, which is per process.
ACCOUNT_RATE_LIMITS = False

OIDC_ISSUER = environment.read_variable("LEASTWISE_OIDC_ISSUER").rstrip("/")
OIDC_NAME = environment.read_variable("LEASTWISE_OIDC_NAME") or "your campus account"
OIDC_TRUST_EMAIL = environment.read_flag("LEASTWISE_OIDC_TRUST_EMAIL")
OIDC_USERNAME_CLAIM = environment.read_variable("LEASTWISE_OIDC_USERNAME_CLAIM")
SOCIALACCOUNT_ADAPTER = "quizzes.accounts.adapters.CampusAdapter"
_provider: dict[str, object] = {"provider_class": "quizzes.accounts.views.oidc.CampusProvider"}
SOCIALACCOUNT_PROVIDERS = {"openid_connect": _provider}
if OIDC_ISSUER:
    _campus = {
        "provider_id": "campus",
        "name": OIDC_NAME,
        "client_id": environment.read_variable("LEASTWISE_OIDC_CLIENT_ID"),
        "secret": environment.read_variable("LEASTWISE_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    if not (_campus["client_id"] and _campus["secret"] and OIDC_ISSUER.startswith(("https://", "http://"))):
        raise ImproperlyConfigured(
            "Single sign-on needs LEASTWISE_OIDC_ISSUER (an https:// address), LEASTWISE_OIDC_CLIENT_ID "
            "and LEASTWISE_OIDC_CLIENT_SECRET. Set all three, or none."
        )
    _provider["APPS"] = [_campus]
elif not PASSWORDS:
    raise ImproperlyConfigured(
        "With LEASTWISE_NO_PASSWORDS, nobody could sign in. Set LEASTWISE_OIDC_ISSUER, or unset it."
    )
