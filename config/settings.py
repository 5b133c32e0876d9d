"""Settings, read from the environment. docs/operations.md lists the variables."""

import ssl
from pathlib import Path
from urllib.parse import urlsplit

from django.http.request import split_domain_port
from django.utils.csp import CSP

from config import environment
from config.celery import app as celery_app  # noqa: F401  every process that has settings can send tasks
from config.static import hash_directory

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.get_data_directory()
DEMO_DIR = environment.DEMO_DIR
SECRET_KEY = environment.load_secret_key(DATA_DIR)
DEBUG = environment.read_flag("LEASTWISE_DEBUG")
DATABASES = {"default": environment.build_database_settings(DATA_DIR)}
STORAGES = {
    "default": environment.build_storage_settings(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "quizzes",
    "engine",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "rest_framework",
    "knox",
    "drf_spectacular",
]
# Tokens use quizzes.Token. knox would still create its own table, which backup and restore do not cover.
MIGRATION_MODULES = {"knox": None}
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "config.middleware.CompressingStaticFilesMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "config.middleware.disable_response_caching",
    "config.middleware.reject_invalid_requests",
    "config.middleware.IdRangeMiddleware",
    "quizzes.web.idempotency.IdempotencyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "quizzes.lab.guard.LabMiddleware",
    "quizzes.web.races.DeleteRaceMiddleware",
]
ROOT_URLCONF = "config.urls"

# Public URL and allowed hosts

PUBLIC_URL = environment.read_public_url()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.read_extra_hosts()]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Request size limits

MAX_REQUEST_BYTES = 25 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # without its files
DATA_UPLOAD_MAX_NUMBER_FIELDS = 40_000  # MAX_TABLE_CELLS, and 10,000 for everything else
DATA_UPLOAD_MAX_NUMBER_FILES = 300  # photos of papers

# Templates and static files

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "quizzes.templatetags.site",
                "quizzes.templatetags.problem_card",
                "quizzes.templatetags.idempotency",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "quizzes.web.forms.renderer.StyledFormRenderer"
CSRF_FAILURE_VIEW = "quizzes.web.errors.render_stale_form"
SECURE_CSP: dict[str, list[str]] = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],  # Bootstrap's check marks and arrows are data URLs
    "base-uri": [CSP.NONE],
    "object-src": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}

# Static files are served from the package. Their URL contains a content hash, so browsers can cache them.
STATIC_URL = f"/static/{hash_directory(BASE_DIR / 'quizzes' / 'static')}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 30 * 24 * 3600

# Background jobs. The job table is a transactional outbox, so a lost or duplicate message is harmless.

REDIS_URL = CELERY_BROKER_URL = environment.read_redis_url()
if REDIS_URL.startswith("rediss://"):
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 5, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_QUEUES = {queue: {"exchange": queue, "routing_key": queue} for queue in ("urgent", "bulk")}
CELERY_TASK_DEFAULT_QUEUE = "bulk"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE = {
    f"{task} on {queue}": {
        "task": task,
        "args": arguments,
        "schedule": seconds,
        "options": {"queue": queue, "expires": 60},
    }
    for task, arguments, queue, seconds in [
        ("sweep", [], "urgent", 3),
        ("heartbeat", ["urgent"], "urgent", 5),
        ("heartbeat", ["bulk"], "bulk", 5),
        ("return_grades", [], "bulk", 20),
        ("notify_changes", [], "bulk", 20),
        ("notify_due_work", [], "bulk", 300),
        ("sync_rosters", [], "bulk", 300),
        ("tidy", [], "bulk", 3600),
    ]
}

MAILERS = environment.get_mailers()
# Email is optional, and every sender checks MAILERS first, so a missing default mailer is no error.
SILENCED_SYSTEM_CHECKS = [] if MAILERS else ["mail.W001"]
DEFAULT_FROM_EMAIL = environment.read_variable("LEASTWISE_FROM_EMAIL")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {
            "class": "logging.Formatter" if DEBUG else "config.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "WARNING"}, "django.request": {"level": "ERROR"}},
}

from config.rest import *  # noqa: E402, F403
from config.sign_on import *  # noqa: E402, F403
