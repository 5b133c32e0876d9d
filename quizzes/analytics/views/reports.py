"""Staff reports on the marks of a course or a quiz."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET
from django_htmx.http import HttpResponseClientRefresh

from engine.api import SKILLS, MasteryLevel
from quizzes import permissions
from quizzes.analytics.forms import InsightFilter
from quizzes.analytics.queries import reports
from quizzes.analytics.services.analyses import refresh_class_analysis, refresh_copying_analysis
from quizzes.analytics.views import plots
from quizzes.gradebook.queries.rows import list_gradebook_quizzes, list_ids_by_name
from quizzes.gradebook.queries.scores import is_counted_in_total, load_quiz_snapshots
from quizzes.models import Analysis, Enrollment, Job, Quiz
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50
MAX_MISTAKES_SHOWN = 8


class ScoreSummary(NamedTuple):
    """Summary statistics of scores, in percent."""

    students: int
    mean: float
    median: float


@require_GET
def show_course_insight(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    form = InsightFilter(actor, request.GET)
    students, freshness = form.get_students(), refresh_class_analysis(actor.course)
    insight = reports.compute_class_insight(students)
    context = {"actor": actor, "form": form, "freshness": freshness}
    if form.cleaned_data.get("mistake"):
        return _render_mistake_page(request, context, insight.mistakes, students)
    quizzes = list_gradebook_quizzes(actor.course)
    by_skill = {
        name: levels
        for name in SKILLS
        if (
            levels := [
                student_levels[name] for student_levels in insight.levels.values() if name in student_levels
            ]
        )
    }
    ids, order = list_ids_by_name(students), form.cleaned_data.get("skill")
    totals = insight.course_percents
    if order:
        missing_level = MasteryLevel(mean=2)
        ids.sort(key=lambda pk: insight.levels.get(pk, {}).get(order, missing_level).mean)
    page, enrollments = _paginate_students(request, ids)
    context |= {
        "class_size": len(ids),
        "active_count": len(insight.levels),
        "spread": _summarize_scores(totals),
        "distribution": totals and plots.plot_score_distribution(totals),
        "skills": [SKILLS[name] for name in by_skill],
        "skill_plot": plots.plot_class_skills(by_skill),
        "mistakes": _list_top_mistakes(insight.mistakes, len(insight.levels)),
        "quizzes": [
            (quiz, _summarize_quiz_scores(quiz, insight.scores.get(quiz.pk, {}))) for quiz in quizzes
        ],
        "order": order,
        "page": page,
        "rows": [
            (student, [insight.levels.get(student.pk, {}).get(name) for name in by_skill])
            for student in enrollments
        ],
    }
    return render(request, "analytics/course_insight.html", context)


@require_GET
def show_quiz_insight(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    [quiz] = load_quiz_snapshots(Quiz.objects.filter(pk=quiz.pk))
    form = InsightFilter(actor, request.GET)
    students = form.get_students()
    insight = reports.compute_quiz_insight(quiz, students)
    context = {"actor": actor, "quiz": quiz, "form": form}
    if form.cleaned_data.get("mistake"):
        return _render_mistake_page(request, context, insight.mistakes, students)
    percents = reports.list_score_percents(quiz, students)
    context |= {
        "insight": insight,
        "spread": _summarize_scores(percents),
        "distribution": percents and plots.plot_score_distribution(percents),
        "parts": [(row, plots.get_part_warning(row.statistics)) for row in insight.parts],
        "part_plot": plots.plot_part_statistics(insight.parts),
        "mistakes": _list_top_mistakes(insight.mistakes, insight.students),
    }
    if insight.students and is_counted_in_total(quiz):
        matches = reports.list_similarity_matches(
            quiz, students, permissions.get_visible_students(actor, with_dropped=True)
        )
        context |= {
            "freshness": refresh_copying_analysis(quiz),
            "page": Paginator(matches, PAGE_SIZE).get_page(request.GET.get("page")),
        }
    return render(request, "analytics/quiz_insight.html", context)


@require_GET
def poll_analysis(request: AuthenticatedRequest, course_id: int, analysis_id: int) -> HttpResponse:
    """Return 204 while the analysis is running, then an htmx response that reloads the polling page."""
    permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    running = Analysis.objects.filter(pk=analysis_id, course=course_id, job__state__in=Job.ACTIVE)
    return HttpResponse(status=204) if running.exists() else HttpResponseClientRefresh()


def _render_mistake_page(
    request: AuthenticatedRequest,
    context: dict[str, Any],
    mistakes: Sequence[reports.ClassMistake],
    students: QuerySet[Enrollment],
) -> HttpResponse:
    requested_key = context["form"].cleaned_data.get("skill"), context["form"].cleaned_data["mistake"]
    mistake = next((item for item in mistakes if (item.skill, item.label) == requested_key), None)
    details_by_student = mistake.students if mistake else {}
    page, enrollments = _paginate_students(
        request, [pk for pk in list_ids_by_name(students) if pk in details_by_student]
    )
    context |= {
        "mistake": mistake,
        "page": page,
        "rows": [(item, details_by_student[item.pk]) for item in enrollments],
    }
    return render(request, "analytics/mistake.html", context)


def _paginate_students(request: AuthenticatedRequest, ids: list[int]) -> tuple[Page, list[Enrollment]]:
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    enrollments = Enrollment.objects.select_related("section").in_bulk(list(page))
    return page, [enrollments[pk] for pk in page]


def _list_top_mistakes(mistakes: Sequence[reports.ClassMistake], student_count: int) -> list[tuple[Any, int]]:
    return [
        (mistake, round(100 * len(mistake.students) / student_count))
        for mistake in mistakes[:MAX_MISTAKES_SHOWN]
    ]


def _summarize_scores(percents: Sequence[float]) -> ScoreSummary | None:
    return ScoreSummary(len(percents), fmean(percents), median(percents)) if percents else None


def _summarize_quiz_scores(quiz: Quiz, points: Mapping[int, float]) -> ScoreSummary | None:
    maximum = float(quiz.max_points or 1)
    return _summarize_scores([100 * student_points / maximum for student_points in points.values()])
