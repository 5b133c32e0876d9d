from typing import Any

from django.forms import model_to_dict
from rest_framework import serializers

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, ValidatedData, build_input_serializer, validate_form
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.courses import services as course_services
from quizzes.courses.forms import CourseSettingsForm, NewCourseForm
from quizzes.models import Course, Enrollment, Role


class CourseSerializer(serializers.Serializer):
    """A course, as seen from the caller's seat in it."""

    id = serializers.IntegerField(source="course.pk")
    title = serializers.CharField(source="course.title")
    term = serializers.CharField(source="course.term")
    time_zone = serializers.CharField(source="course.time_zone")
    notation = serializers.CharField(source="course.notation")
    mse_divisor = serializers.CharField(source="course.mse_divisor")
    number_format = serializers.CharField(source="course.number_format")
    software = serializers.CharField(source="course.software")
    open_to_join = serializers.BooleanField(source="course.open_to_join")
    archived = serializers.BooleanField(source="course.archived")
    role = serializers.ChoiceField(Role.values, help_text="The caller's.")
    enrollment_id = serializers.IntegerField(source="pk", help_text="The caller's.")
    join_code = serializers.SerializerMethodField(help_text="Null for students.")

    def get_join_code(self, actor: Enrollment) -> str | None:
        return actor.course.join_code if actor.is_staff else None


class CourseQuery(PageQuery):
    role = serializers.ChoiceField(Role.values, required=False)
    archived = serializers.BooleanField(required=False, source="course__archived")


NewCourse = build_input_serializer("NewCourse", NewCourseForm, required=("title",))
CourseSettings = build_input_serializer("CourseSettings", CourseSettingsForm)


class CourseListView(BaseApiView):
    @declare_operation("list_courses", build_page_serializer(CourseSerializer), query=CourseQuery)
    def get(self, request: TokenRequest, query: ValidatedData) -> Any:
        """The caller's courses."""
        return paginate_queryset(request, permissions.filter_active_enrollments(request.user), query)

    @declare_operation("create_course", CourseSerializer, body=NewCourse, status=201)
    def post(self, request: TokenRequest, body: BodyReader) -> Enrollment:
        """Make a course, with the caller as its instructor."""
        permissions.require_teacher(request.user)
        settings = validate_form(NewCourseForm(model_to_dict(Course()) | body())).cleaned_data
        return course_services.create_course(request.user, **settings)


class CourseDetailView(BaseApiView):
    @declare_operation("get_course", CourseSerializer)
    def get(self, request: TokenRequest, course_id: int) -> Enrollment:
        """One course."""
        return permissions.get_enrollment_or_404(request.user, course_id)

    @declare_operation("change_course", CourseSerializer, body=CourseSettings)
    def patch(self, request: TokenRequest, course_id: int, body: BodyReader) -> Enrollment:
        """Change the settings that are sent. For instructors."""
        actor, payload = (
            permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS),
            body(),
        )
        form = validate_form(CourseSettingsForm(model_to_dict(actor.course) | payload))
        course_services.update_course(actor, **{name: form.cleaned_data[name] for name in payload})
        return permissions.get_enrollment_or_404(request.user, course_id)
