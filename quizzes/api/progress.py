from typing import Any

from rest_framework import serializers

from engine.api import SKILLS
from quizzes import permissions
from quizzes.analytics.queries.progress import (
    StudentProgress,
    compute_progress_by_student,
    list_released_quizzes,
)
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import ValidatedData
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.api.selection import StudentsQuery, select_students
from quizzes.models import Enrollment


class Mastery(serializers.Serializer):
    skill = serializers.CharField()
    title = serializers.CharField()
    level = serializers.FloatField(help_text="From 0 to 1. Recent work weighs most.")
    stage = serializers.ChoiceField(["weak", "growing", "mastered"])
    problems = serializers.IntegerField(help_text="How many it rests on.")


class UsualMistake(serializers.Serializer):
    skill = serializers.CharField()
    mistake = serializers.CharField()
    times = serializers.IntegerField()


class ProgressSerializer(serializers.Serializer):
    enrollment_id = serializers.IntegerField()
    username = serializers.CharField(allow_null=True)
    exercises = serializers.IntegerField(help_text="Practice problems done.")
    skills = Mastery(many=True, help_text="Those tried, in teaching order.")
    mistakes = UsualMistake(many=True, help_text="Most frequent first.")


class ProgressQuery(StudentsQuery, PageQuery):
    pass


class ProgressListView(BaseApiView):
    @declare_operation(
        "list_progress", build_page_serializer(ProgressSerializer), query=ProgressQuery, is_serialized=True
    )
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """Mastery and usual mistakes, from practice and released marks. A student gets their own."""
        actor = permissions.get_enrollment_or_404(request.user, course_id)
        paging = {name: value for name, value in query.items() if name not in StudentsQuery().fields}
        student_page = paginate_queryset(request, select_students(actor, query), paging)
        students = Enrollment.objects.filter(pk__in=[student.pk for student in student_page["results"]])
        progress = compute_progress_by_student(list_released_quizzes(actor.course), students)
        return student_page | {
            "results": [
                _serialize_progress(student, progress[student.pk]) for student in student_page["results"]
            ]
        }


def _serialize_progress(student: Enrollment, progress: StudentProgress) -> ValidatedData:
    skills = [
        {
            "skill": name,
            "title": skill.label,
            "level": level.mean,
            "stage": level.stage,
            "problems": level.problems,
        }
        for name, skill in SKILLS.items()
        if (level := progress.levels.get(name))
    ]
    return {
        "enrollment_id": student.pk,
        "username": student.username or None,
        "exercises": progress.exercises,
        "skills": skills,
        "mistakes": [
            {"skill": mistake.skill, "mistake": mistake.label, "times": mistake.times}
            for mistake in progress.mistakes
        ],
    }
