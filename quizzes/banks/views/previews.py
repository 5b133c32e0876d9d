"""Variant previews that an author can answer. Nothing is stored: the variant number is the seed."""

from dataclasses import dataclass

import numpy as np
from django.http import StreamingHttpResponse

from engine.api import CompiledProblem, Conventions, Variant, build_data_rows, render_plain
from quizzes import permissions
from quizzes.attempts.forms.answers import parse_answers
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.attempts.queries.answers import is_blank
from quizzes.banks.queries.compiled_problems import list_answerable_parts
from quizzes.models import Quiz, Role, User
from quizzes.web.cards import ProblemCard, build_marked_card, build_problem_card
from quizzes.web.downloads import build_table_download
from quizzes.web.requests import AuthenticatedRequest

COMMON_PLACEHOLDERS = ("n", "x", "y", "x_name", "y_name", "x_unit", "y_unit")


@dataclass(frozen=True)
class VariantPreview:
    problem: CompiledProblem
    number: int
    variant: Variant
    card: ProblemCard

    @property
    def names(self) -> list[tuple[str, str]]:
        """Each placeholder with its value in this variant, the most relevant first."""
        values, spec = self.problem.get_placeholder_values(self.variant), self.problem.spec
        defined_names = set(values)
        declared_names = [item.name for item in (*spec.variables, *spec.steps, *self.problem.parts)]
        names = dict.fromkeys(
            [*declared_names, *COMMON_PLACEHOLDERS, *sorted(defined_names, key=str.casefold)]
        )
        # The first few values are enough to identify a column.
        samples = {name: np.ravel(values[name])[:8].tolist() for name in names if name in defined_names}
        return [(name, render_plain("{{it}}", {"it": sample})) for name, sample in samples.items()]

    def download_data(self) -> StreamingHttpResponse:
        return build_table_download(build_data_rows(self.problem, self.variant), self.problem.spec.title)


def make_preview(request: AuthenticatedRequest, problem: CompiledProblem) -> VariantPreview:
    """Build a preview of `problem`, marked if it has any answer so that edits show in the feedback."""
    action = request.POST.get("action")
    number = parse_int_param(request.POST, "variant") or 1
    answers = parse_answers(request.POST, list_answerable_parts(problem))
    if action == "variant":
        number, answers = number + 1, {}
    [variant] = problem.generate_variants(1, np.random.default_rng(number))
    if action == "mark" or not all(map(is_blank, answers.values())):
        card = build_marked_card(problem, variant, answers)
        card.is_editable = True
    else:
        card = build_problem_card(problem, variant, hints=True)
    card.action = "banks/_mark.html"
    return VariantPreview(problem, number, variant, card)


def get_preview_conventions(user: User, quiz: Quiz | None = None) -> Conventions:
    """Return the conventions of the course of `quiz`, or else of the newest course that `user` instructs."""
    enrollments = (
        permissions.filter_active_enrollments(user).filter(role=Role.INSTRUCTOR).order_by("course_id")
    )
    owner = quiz or enrollments.last()
    return Conventions(**owner.course.conventions) if owner else Conventions()  # type: ignore[arg-type]
