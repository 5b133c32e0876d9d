"""A student's mastery, scores and frequent mistakes, shown to the student and to staff."""

from collections.abc import Collection, Mapping
from datetime import date, datetime
from statistics import fmean
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from engine.api import SKILLS, MasteryLevel, list_unmet_prerequisites, plot_timeline
from quizzes import permissions
from quizzes.analytics.queries.progress import QuizScore, StudentProgress, get_student_progress
from quizzes.gradebook.queries.scores import is_counted_in_total
from quizzes.models import Enrollment
from quizzes.web.requests import AuthenticatedRequest

STAGES = {
    "new": ("Not started", ""),
    "weak": ("Needs work", "tag-warn"),
    "growing": ("On the way", "tag-accent"),
    "mastered": ("Mastered", "tag-good"),
}
MAX_MISTAKES_SHOWN = 6
OVERALL_LABEL = "All skills tried"
MIN_DAYS_TO_AGGREGATE = 3  # a shorter history plots one point per problem


class SkillRow(NamedTuple):
    name: str
    label: str
    level: MasteryLevel
    stage: str
    tone: str
    is_available: bool
    unmet_prerequisite_labels: list[str]


def build_skill_rows(
    levels: Mapping[str, MasteryLevel], available_skills: Collection[str] = ()
) -> list[SkillRow]:
    rows = []
    for name, skill in SKILLS.items():
        level = levels.get(name, MasteryLevel())
        unmet = [SKILLS[other].label for other in list_unmet_prerequisites(name, levels, available_skills)]
        rows.append(SkillRow(name, skill.label, level, *STAGES[level.stage], name in available_skills, unmet))
    return rows


@require_GET
def show_progress(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STUDENTS)
    return _render_progress(request, actor, actor)


@require_GET
def show_student_progress(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    return _render_progress(request, *permissions.get_student_or_404(request.user, enrollment_id))


def _render_progress(request: AuthenticatedRequest, actor: Enrollment, student: Enrollment) -> HttpResponse:
    progress, zone = get_student_progress(student), actor.course.zone
    selected_skill = request.GET.get("skill", "")
    scores = sorted(progress.scores, key=lambda score: score.at or score.quiz.updated_at)
    context = {
        "actor": actor,
        "student": student,
        "progress": progress,
        "rows": build_skill_rows(progress.levels),
        "selected_skill": selected_skill,
        "mastered_count": sum(level.stage == "mastered" for level in progress.levels.values()),
        "overall_percent": progress.levels and fmean(100 * level.mean for level in progress.levels.values()),
        "mistakes": progress.mistakes[:MAX_MISTAKES_SHOWN],
        "scores": scores,
        "mastery_plot": progress.history and _render_mastery_plot(progress, selected_skill, zone),
        "score_plot": _render_score_plot(scores, zone),
    }
    return render(request, "practice/progress.html", context)


def _render_mastery_plot(progress: StudentProgress, selected_skill: str, zone: ZoneInfo) -> str:
    """Plot overall mastery and that of `selected_skill`, at the end of each day in `zone`."""
    by_day = (progress.history[-1].at - progress.history[0].at).days >= MIN_DAYS_TO_AGGREGATE
    percents: dict[str, float] = {}
    overall_points: dict[date, tuple[datetime, float]] = {}
    skill_points: dict[date, tuple[datetime, float]] = {}
    for timestamp, skill, level in progress.history:
        local_time = timestamp.astimezone(zone)
        point = local_time.date() if by_day else local_time
        percents[skill] = 100 * level.mean
        overall_points[point] = local_time, round(fmean(percents.values()))
        if skill == selected_skill:
            skill_points[point] = local_time, level.percent
    series = {OVERALL_LABEL: list(overall_points.values())}
    if skill_points:
        series[SKILLS[selected_skill].label] = list(skill_points.values())
    return plot_timeline(series, y_label="Mastery (%)", y_range=(0, 100))


def _render_score_plot(scores: list[QuizScore], zone: ZoneInfo) -> str:
    series: dict[str, list[tuple[datetime, float]]] = {"Homework and exams": [], "Practice sets": []}
    for score in scores:
        if score.at:
            label = "Homework and exams" if is_counted_in_total(score.quiz) else "Practice sets"
            series[label].append((score.at.astimezone(zone), round(score.percent)))
    return plot_timeline(series, y_label="Score (%)", y_range=(0, 100)) if any(series.values()) else ""
