from typing import Any

from django.http import HttpResponse
from rest_framework import serializers

from engine.api import MAX_BYTES
from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, UploadApiView, declare_operation
from quizzes.api.inputs import BodyReader, IdField, Input, ValidatedData, validate_form
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.api.problems import ProblemSerializer
from quizzes.banks.forms.banks import BankForm
from quizzes.banks.services import bank_files, banks
from quizzes.models import Bank
from quizzes.web.downloads import build_yaml_download


class BankSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    title = serializers.CharField()
    owner = serializers.CharField(source="owner.username")


class BankTitle(Input):
    title = serializers.CharField(max_length=BankForm.base_fields["title"].max_length)  # type: ignore[attr-defined]


class BankUpload(Input):
    file = serializers.FileField(help_text="A bank or a single problem, in YAML, up to 10 MB.")
    bank_id = IdField(required=False, help_text="Without it, your bank with the title that the file gives.")


class ImportReport(serializers.Serializer):
    bank = BankSerializer()
    added = ProblemSerializer(many=True)
    already_there = serializers.IntegerField()


class BankListView(BaseApiView):
    @declare_operation("list_banks", build_page_serializer(BankSerializer), query=PageQuery)
    def get(self, request: TokenRequest, query: ValidatedData) -> Any:
        """Your banks, and those shared with you. For those who may teach."""
        permissions.require_teacher(request.user)
        return paginate_queryset(
            request, permissions.get_visible_banks(request.user).select_related("owner"), query
        )

    @declare_operation("create_bank", BankSerializer, body=BankTitle, status=201)
    def post(self, request: TokenRequest, body: BodyReader) -> Bank:
        """Make an empty bank."""
        permissions.require_teacher(request.user)
        bank = validate_form(BankForm(body(), Bank(owner=request.user))).instance
        banks.save_bank(bank, shared_with=[])
        return bank


class BankDetailView(BaseApiView):
    @declare_operation("get_bank", BankSerializer)
    def get(self, request: TokenRequest, bank_id: int) -> Bank:
        """One bank."""
        return permissions.get_bank_or_404(request.user, bank_id)

    @declare_operation("rename_bank", BankSerializer, body=BankTitle)
    def patch(self, request: TokenRequest, bank_id: int, body: BodyReader) -> Bank:
        """Rename it. For its owner."""
        bank = permissions.get_bank_or_404(request.user, bank_id, as_owner=True)
        validate_form(BankForm({"title": bank.title} | body(), bank))
        banks.save_bank(bank, list(bank.shared_with.all()))
        return bank

    @declare_operation("delete_bank", None, status=204)
    def delete(self, request: TokenRequest, bank_id: int) -> None:
        """Delete it with its problems, unless a quiz uses one. For its owner."""
        banks.delete_bank(permissions.get_bank_or_404(request.user, bank_id, as_owner=True))


class BankExportView(BaseApiView):
    @declare_operation("export_bank", None, file_media_types=["application/yaml"])
    def get(self, request: TokenRequest, bank_id: int) -> HttpResponse:
        """The bank as a YAML file."""
        bank = permissions.get_bank_or_404(request.user, bank_id)
        return build_yaml_download(bank.title, bank_files.export_bank(bank))


class BankImportView(UploadApiView):
    @declare_operation("import_bank", ImportReport, body=BankUpload)
    def post(self, request: TokenRequest, body: BodyReader) -> bank_files.BankImportResult:
        """Add a file's problems, all or none. Those that the bank already has are passed over."""
        permissions.require_teacher(request.user)
        payload = body()
        bank = permissions.get_bank_or_404(request.user, payload["bank_id"]) if "bank_id" in payload else None
        return bank_files.import_bank(request.user, payload["file"].read(MAX_BYTES + 1), bank)
