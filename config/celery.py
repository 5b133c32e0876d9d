import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("leastwise")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["quizzes"])
# Without this, `current_app` is this app only in the importing thread.
app.set_default()
