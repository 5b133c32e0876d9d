import os

import scipy.special  # noqa: F401
from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse
from django.utils.module_loading import import_string

from engine.api import FAMILIES
from quizzes.operations.garbage_collection import tune_garbage_collector

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
application = get_wsgi_application()

# Preloaded objects are shared by the forked processes, and add no latency to an exam's first requests.
reverse("healthz")  # imports every view
for page in ("overview", "take", "receipt", "review"):
    get_template(f"attempts/{page}.html")
import_string("quizzes.templatetags.problem_card.get_card_macros")()
for family in FAMILIES.values():
    family.spec_class.model_rebuild()
import_string("quizzes.banks.queries.catalog.get_builtin_problems")()
tune_garbage_collector()
