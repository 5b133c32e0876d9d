"""The product's settings, with the floor view and a count of each request's queries."""

from config.settings import *  # noqa: F403
from config.settings import MIDDLEWARE

ROOT_URLCONF = "benchmarks.probes"
MIDDLEWARE = ["benchmarks.probes.count_queries", *MIDDLEWARE, "benchmarks.probes.build_baseline_middleware"]
