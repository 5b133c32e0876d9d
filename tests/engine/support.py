"""Helpers that build problems and mark answers."""

import re
from html import unescape

import numpy as np

from engine.problem import CompiledProblem
from engine.types import Conventions

FIVE_POINTS = {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}
NUMERIC_PART_NAMES = (
    "mean_x mean_y sxx sxy slope intercept sse sst mse rmse mae rse r r_squared adj_r_squared"
)


def build_spec(parts="", family="simple-regression", **fields):
    parts = parts.split() if isinstance(parts, str) else parts
    return {"title": "A problem", "family": family, **({"parts": parts} if parts else {}), **fields}


def build_problem(parts="", conventions=None, **fields):
    return CompiledProblem(build_spec(parts, **fields), conventions or Conventions())


def generate_variants(compiled, count=1):
    return compiled.generate_variants(count, np.random.default_rng(1))


def get_key(compiled):
    return generate_variants(compiled)[0]["key"]


def mark_answers(compiled, **answers):
    return compiled.mark_answers(generate_variants(compiled), [answers])[0]


def list_verdicts(compiled, **answers):
    marked = mark_answers(compiled, **answers)
    return [marked[part].verdict for part in answers]


def strip_html(html):
    return unescape(re.sub("<[^>]*>", "", html))
