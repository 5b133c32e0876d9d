"""The page on which instructors offer their own problems for practice."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from quizzes import permissions
from quizzes.attempts.queries.own_problems import (
    compile_own_problems,
    find_withholding_exams,
    needs_manual_grading,
)
from quizzes.models import Course, Problem
from quizzes.practice.forms import PracticeProblemsForm
from quizzes.practice.services import set_practice_problems
from quizzes.web.requests import AuthenticatedRequest


def edit_practice_problems(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    data = request.POST if request.method == "POST" else None
    form = PracticeProblemsForm(data, actor.course, permissions.get_visible_problems(request.user))
    if form.is_valid():
        set_practice_problems(actor, form.cleaned_data["problems"])
        messages.success(request, "Saved.")
        return redirect("practice_problems", course_id)
    selected_ids, notes = set(map(str, form["problems"].value())), _describe_withheld_problems(actor.course)
    rows = [(problem, str(problem.pk) in selected_ids, notes.get(problem, "")) for problem in form.rows]
    return render(request, "practice/own_problems.html", {"actor": actor, "form": form, "rows": rows})


def _describe_withheld_problems(course: Course) -> dict[Problem, str]:
    problems = compile_own_problems(course)
    notes = {
        problem: f"Kept back until “{exam}” is over and its solutions are released"
        if exam.course_id == course.pk
        else "Kept back for an exam in another course"
        for problem, exam in find_withholding_exams(course, problems).items()
    }
    return notes | {
        problem: "Not used: staff must mark a part of it"
        for problem, compiled in problems.items()
        if needs_manual_grading(compiled)
    }
