from typing import Any

from rest_framework import serializers

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import ValidatedData
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.jobs.services import job_queue
from quizzes.models import Job


class JobSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    title = serializers.CharField()
    state = serializers.ChoiceField(Job.State.values)
    active = serializers.BooleanField(source="is_active", help_text="Poll until this is false.")
    error = serializers.CharField(help_text="Why it failed.")
    result = serializers.DictField(help_text="What it found or did. The fields depend on its kind.")
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class PolledJob(JobSerializer):
    percent_done = serializers.IntegerField()


class JobQuery(PageQuery):
    state = serializers.ChoiceField(Job.State.values, required=False)
    kind = serializers.CharField(required=False)


class JobListView(BaseApiView):
    @declare_operation("list_jobs", build_page_serializer(JobSerializer), query=JobQuery)
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """A course's background work. For staff; assistants get what they started."""
        actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
        return paginate_queryset(request, permissions.get_visible_jobs(actor).defer("payload"), query)


class JobDetailView(BaseApiView):
    @declare_operation("get_job", PolledJob)
    def get(self, request: TokenRequest, job_id: int) -> Job:
        """One job, with its progress."""
        return permissions.get_job_or_404(request.user, job_id)[1]


class JobCancelView(BaseApiView):
    @declare_operation("cancel_job", PolledJob)
    def post(self, request: TokenRequest, job_id: int) -> Job:
        """Stop it. One that has ended stays as it is."""
        job_queue.cancel_job(permissions.get_job_or_404(request.user, job_id)[1])
        return Job.objects.get(pk=job_id)


class JobRetryView(BaseApiView):
    @declare_operation("retry_job", PolledJob, status=202)
    def post(self, request: TokenRequest, job_id: int) -> Job:
        """Resume a job that failed or was cancelled."""
        job_queue.retry_job(permissions.get_job_or_404(request.user, job_id)[1])
        return Job.objects.get(pk=job_id)
