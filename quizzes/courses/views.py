from django.contrib import messages
from django.db.models import Min
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from quizzes.courses import services
from quizzes.courses.forms import CopyCourseForm, CourseSettingsForm, NewCourseForm
from quizzes.courses.queries import build_staff_dashboard, build_student_dashboard
from quizzes.enrollments.queries.join_requests import count_pending_requests, list_join_requests
from quizzes.models import Course
from quizzes.notifications.queries.inbox import list_inbox_items, select_active_notifications
from quizzes.permissions import (
    INSTRUCTORS,
    filter_active_enrollments,
    get_enrollment_or_404,
    get_visible_quizzes,
    get_visible_students,
    require_teacher,
)
from quizzes.web.requests import AuthenticatedRequest


def show_home(request: AuthenticatedRequest) -> HttpResponse:
    enrollments = list(filter_active_enrollments(request.user).order_by("course__archived", "-course_id"))
    student_enrollments = [
        enrollment for enrollment in enrollments if not (enrollment.is_staff or enrollment.course.archived)
    ]
    dashboard = build_student_dashboard(
        [(enrollment, get_visible_quizzes(enrollment)) for enrollment in student_enrollments]
    )
    join_requests = list_join_requests().filter(user=request.user).select_related("course").order_by("pk")
    context = {
        "enrollments": enrollments,
        "dashboard": dashboard,
        "inbox": list_inbox_items(
            select_active_notifications(student_enrollments), student_enrollments, dashboard
        ),
        "student_enrollments": student_enrollments,
        "join_requests": join_requests,
    }
    return render(request, "courses/home.html", context)


def show_course(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = get_enrollment_or_404(request.user, course_id)
    quizzes = get_visible_quizzes(actor)
    if not actor.is_staff:
        return render(
            request,
            "courses/student.html",
            {"actor": actor, "dashboard": build_student_dashboard([(actor, quizzes)])},
        )
    students = get_visible_students(actor)
    context = {
        "actor": actor,
        "groups": build_staff_dashboard(quizzes, students),
        "student_count": students.count(),
    }
    context["pending_request_count"] = count_pending_requests(actor.course)
    return render(request, "courses/staff.html", context)


def create_course(request: AuthenticatedRequest) -> HttpResponse:
    require_teacher(request.user)
    form = NewCourseForm(request.POST or None)
    if not form.is_valid():
        return render(request, "courses/new.html", {"form": form})
    return redirect(services.create_course(request.user, **form.cleaned_data).course)


def edit_settings(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = get_enrollment_or_404(request.user, course_id, INSTRUCTORS)
    # A copy, since the form writes to its instance even when it is invalid.
    form = CourseSettingsForm(request.POST or None, instance=Course.objects.get(pk=course_id))
    if not form.is_valid():
        return render(request, "courses/settings.html", {"actor": actor, "form": form})
    services.update_course(actor, **form.changed_values)
    messages.success(request, "Settings saved.")
    return redirect("course_settings", course_id)


@require_POST
def renew_join_code(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    services.renew_join_code(get_enrollment_or_404(request.user, course_id, INSTRUCTORS))
    messages.success(request, "The course has a new join code. The old one no longer works.")
    return redirect("course_settings", course_id)


@require_POST
def add_builtin_quizzes(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = get_enrollment_or_404(request.user, course_id, INSTRUCTORS)
    messages.success(request, f"Added {len(services.add_builtin_quizzes(actor))} quizzes as drafts.")
    return redirect(actor.course)


def copy_course(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = get_enrollment_or_404(request.user, course_id, INSTRUCTORS)
    require_teacher(request.user)
    earliest_dates = actor.course.quizzes.aggregate(*(Min(name) for name in services.DATE_FIELDS)).values()
    first_date = min(filter(None, earliest_dates), default=None)
    form = CopyCourseForm(
        request.POST or None, actor.course, first_date and first_date.astimezone(actor.course.zone).date()
    )
    if not form.is_valid():
        return render(request, "courses/copy.html", {"actor": actor, "form": form})
    cleaned_data = form.cleaned_data
    new_enrollment = services.copy_course(
        actor, title=cleaned_data["title"], term=cleaned_data["term"], shift=form.shift
    )
    messages.success(request, "Course copied. Its quizzes are drafts until you publish them.")
    return redirect(new_enrollment.course)
