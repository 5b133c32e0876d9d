from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from engine.api import SKILLS, load_builtin_specs
from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, IdField, Input, ValidatedData
from quizzes.api.paging import PageQuery, build_page, build_page_serializer, paginate_queryset
from quizzes.assignments.services.version_updates import propagate_to_quizzes
from quizzes.banks.queries.catalog import get_builtin_problems, search_problems
from quizzes.banks.services import banks
from quizzes.models import Problem

SPEC_HELP_TEXT = "The fields of a problem file, as an object."
IS_SOUND_HELP_TEXT = "It passed its audit, so quizzes can use it. Null while a large import is being audited."


class Described(serializers.Serializer):
    title = serializers.CharField()
    family = serializers.CharField()
    difficulty = serializers.IntegerField(help_text="From 1 to 3.")
    skills = serializers.ListField(child=serializers.CharField())
    tags = serializers.ListField(child=serializers.CharField())


class ProblemSerializer(Described):
    id = serializers.IntegerField()
    bank_id = serializers.IntegerField()
    archived = serializers.BooleanField()
    version = serializers.IntegerField(source="current.number")
    is_sound = serializers.BooleanField(
        source="current.is_sound", allow_null=True, help_text=IS_SOUND_HELP_TEXT
    )
    faults = serializers.SerializerMethodField(help_text="Why it failed its audit.")

    def get_faults(self, problem: Problem) -> list[str]:
        return problem.current.audit.get("faults", [])


class WholeProblem(ProblemSerializer):
    spec = serializers.DictField(source="current.spec", help_text=SPEC_HELP_TEXT)
    audit = serializers.DictField(source="current.audit", help_text="Notes, and the spread of the keys.")


class Builtin(Described):
    slug = serializers.CharField(source="builtin_slug")
    spec = serializers.SerializerMethodField(help_text=SPEC_HELP_TEXT)

    def get_spec(self, problem: Problem) -> dict[str, Any]:
        return dict(load_builtin_specs()[problem.builtin_slug])


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="number")
    author = serializers.CharField(source="author.username", allow_null=True)
    created_at = serializers.DateTimeField()
    is_sound = serializers.BooleanField(allow_null=True, help_text=IS_SOUND_HELP_TEXT)
    spec = serializers.DictField(help_text=SPEC_HELP_TEXT)


class Search(Input):
    search = serializers.CharField(required=False, source="words", max_length=100)
    skill = serializers.ChoiceField(list(SKILLS), required=False)
    difficulty = serializers.IntegerField(min_value=1, max_value=3, required=False)
    tag = serializers.CharField(required=False)


class ProblemQuery(Search, PageQuery):
    bank_id = IdField(required=False)
    archived = serializers.BooleanField(default=False, help_text="List the archived ones instead.")


class NewProblem(Input):
    spec = serializers.DictField(help_text=SPEC_HELP_TEXT)
    bank_id = IdField(required=False, help_text="Without it, your first bank.")


class ProblemEdit(Input):
    spec = serializers.DictField(required=False, help_text="The whole new spec.")
    version = IdField(required=False, help_text="The one that you edited. Needed with `spec`.")
    archived = serializers.BooleanField(required=False)

    def validate(self, values: ValidatedData) -> ValidatedData:
        if "spec" in values and "version" not in values:
            raise ValidationError(
                {"version": ["Say which version you edited, so that no newer one is lost."]}
            )
        return values


class ProblemListView(BaseApiView):
    @declare_operation("list_problems", build_page_serializer(ProblemSerializer), query=ProblemQuery)
    def get(self, request: TokenRequest, query: ValidatedData) -> Any:
        """The problems in your banks. For those who may teach."""
        permissions.require_teacher(request.user)
        problems = permissions.get_visible_problems(request.user)
        if search_filters := {
            name: query.pop(name) for name in ("words", "skill", "difficulty", "tag") if name in query
        }:
            problems = problems.filter(
                pk__in=[problem.pk for problem in search_problems(problems, **search_filters)]
            )
        return paginate_queryset(request, problems.select_related("latest").defer("latest__spec"), query)

    @declare_operation("create_problem", WholeProblem, body=NewProblem, status=201)
    def post(self, request: TokenRequest, body: BodyReader) -> Problem:
        """Make a problem and audit it. One that fails its audit is kept as a draft: see `faults`."""
        permissions.require_teacher(request.user)
        payload = body()
        user = request.user
        bank = (
            permissions.get_bank_or_404(user, payload["bank_id"])
            if "bank_id" in payload
            else banks.ensure_personal_bank(user)
        )
        return banks.create_problem(bank, payload["spec"], user)


class ProblemDetailView(BaseApiView):
    @declare_operation("get_problem", WholeProblem)
    def get(self, request: TokenRequest, problem_id: int) -> Problem:
        """One problem, with the spec of its latest version."""
        return permissions.get_problem_or_404(request.user, problem_id)

    @declare_operation("edit_problem", WholeProblem, body=ProblemEdit)
    def patch(self, request: TokenRequest, problem_id: int, body: BodyReader) -> Problem:
        """Add a version, which your draft quizzes get, or archive it. Gives 409 if a newer one was saved."""
        problem, payload = permissions.get_problem_or_404(request.user, problem_id), body()
        if "spec" in payload:
            banks.save_problem_version(
                problem, payload["spec"], request.user, base_version_number=payload["version"]
            )
            if problem.current.is_sound:
                propagate_to_quizzes(request.user, problem)
        if "archived" in payload:
            banks.archive_problem(problem, archived=payload["archived"])
        return problem


class ProblemVersionListView(BaseApiView):
    @declare_operation("list_versions", build_page_serializer(VersionSerializer), query=PageQuery)
    def get(self, request: TokenRequest, problem_id: int, query: ValidatedData) -> Any:
        """A problem's history, oldest first."""
        versions = permissions.get_problem_or_404(request.user, problem_id).versions
        return paginate_queryset(request, versions.select_related("author"), query)


class BuiltinProblemListView(BaseApiView):
    @declare_operation("list_builtin_problems", build_page_serializer(Builtin), query=Search)
    def get(self, request: TokenRequest, query: ValidatedData) -> Any:
        """The built-in bank, all on one page. For those who may teach."""
        permissions.require_teacher(request.user)
        return build_page(request, search_problems(get_builtin_problems().values(), **query), None)
