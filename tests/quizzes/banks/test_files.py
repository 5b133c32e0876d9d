import io
from unicodedata import normalize

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from quizzes.assignments.services.slots import add_problems
from quizzes.banks.services import bank_files, bank_imports
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Bank, Problem
from tests.factories import TEXTBOOK, make_quiz, run_jobs
from tests.quizzes.banks.specs import ALL_SETTINGS_SPEC

FILE = """\
title: Week 1
problems:
  - title: Good
    family: simple-regression
    parts: [slope]
  - title: Second
    family: simple-regression
    parts: [slope]
"""


def upload_bank_file(client, text, **fields):
    file = SimpleUploadedFile("bank.yaml", text.encode())
    return client.post(reverse("import_bank"), {"file": file, **fields}, follow=True)


def test_bank_round_trip_preserves_specs_and_reimport_adds_nothing(client_for, instructor, colleague, store):
    bank = [store(TEXTBOOK), store(ALL_SETTINGS_SPEC)][0].bank
    exported = client_for(instructor).get(reverse("export_bank", args=[bank.pk])).text
    assert exported.startswith("format: 1\n")
    assert "Added: 2." in upload_bank_file(client_for(colleague), exported).text
    assert "Already there: 2." in upload_bank_file(client_for(colleague), exported).text
    colleague_problems = Problem.objects.filter(bank__owner=colleague.user).order_by("pk")
    assert [problem.latest.spec for problem in colleague_problems] == [TEXTBOOK, ALL_SETTINGS_SPEC]


def test_exported_problem_imports_into_selected_bank(author, instructor, store):
    exported = author.get(reverse("export_problem", args=[store().pk])).text
    other_bank = Bank.objects.create(owner=instructor.user, title="Spare")
    upload_bank_file(author, exported, bank=other_bank.pk)
    assert other_bank.problems.get().latest.spec == TEXTBOOK


def test_import_error_names_problem_and_field_and_imports_nothing(author):
    page = upload_bank_file(author, FILE + "    decimals: many\n").text
    assert "Problem 2 “Second”, line 9, decimals" in page
    assert not Bank.objects.exists()


def test_imported_problem_failing_audit_is_draft(author):
    assert (
        "failed their check: 1." in upload_bank_file(author, FILE + "    conditions: [r_squared > 2]\n").text
    )
    assert dict(Problem.objects.values_list("title", "latest__is_sound")) == {"Good": True, "Second": False}


def test_import_and_export_commands_round_trip(instructor, tmp_path):
    (path := tmp_path / "bank.yaml").write_text(FILE)
    call_command("import_bank", "ines", path, stdout=io.StringIO())
    call_command("export_bank", "ines", "week 1", stdout=(printed := io.StringIO()))
    assert printed.getvalue() == "format: 1\n" + FILE


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import_bank", "sam", "bank.yaml"], "no instructor called sam"),
        (["import_bank", "ines", "absent.yaml"], "No such file"),
        (["export_bank", "ines", "Absent"], "Their banks: “My problems”"),
    ],
)
def test_commands_with_invalid_arguments_name_cause(bank, student, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        call_command(*arguments)


def test_large_import_is_audited_in_background(author, instructor, monkeypatch):
    monkeypatch.setattr(bank_files, "MAX_INLINE_AUDITS", 1)
    monkeypatch.setattr(bank_files, "AUDITS_PER_JOB", 1)
    assert (
        "still to be checked: 2" in upload_bank_file(author, FILE + "    conditions: [r_squared > 2]\n").text
    )
    quiz = make_quiz(instructor, specs=(), published=False)
    with pytest.raises(BusinessRuleError, match="has not passed"):
        add_problems(instructor, quiz, [Problem.objects.get(title="Good")])
    run_jobs()
    assert dict(Problem.objects.values_list("title", "latest__is_sound")) == {"Good": True, "Second": False}
    assert "still to be checked" not in author.get(reverse("banks")).text


LARGE_FILE = FILE + "# padding\n" * (bank_imports.MAX_INLINE_IMPORT_BYTES // 10)


def test_large_file_is_imported_by_worker(author):
    response = upload_bank_file(author, LARGE_FILE)
    status_url = response.request["PATH_INFO"]
    assert "being imported" in response.text
    assert not Problem.objects.exists()
    run_jobs()
    assert author.get(status_url, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    page = author.get(status_url).text
    assert "Added: 2." in page
    assert Bank.objects.get(title="Week 1").get_absolute_url() in page


def test_large_file_with_error_reports_line_and_imports_nothing(author):
    status_url = upload_bank_file(author, LARGE_FILE + "    decimals: many\n").request["PATH_INFO"]
    run_jobs()
    assert "Problem 2 “Second”, line 5009, decimals" in author.get(status_url).text
    assert not Problem.objects.exists()


def test_large_file_is_not_imported_if_target_bank_is_deleted(author, instructor):
    bank = Bank.objects.create(owner=instructor.user, title="Spare")
    status_url = upload_bank_file(author, LARGE_FILE, bank=bank.pk).request["PATH_INFO"]
    bank.delete()
    run_jobs()
    assert "The bank has been deleted" in author.get(status_url).text
    assert not Problem.objects.exists()


@pytest.mark.parametrize(("first", "second"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_import_with_other_unicode_form_creates_no_duplicates(author, instructor, first, second):
    text = FILE.replace("Week 1", "Régression").replace("Good", "Résidus")
    upload_bank_file(author, normalize(first, text))
    assert "Already there: 2." in upload_bank_file(author, normalize(second, text)).text
    bank = Bank.objects.exclude(title="My problems").get()
    assert (bank.title, bank.problems.count()) == (normalize("NFC", "Régression"), 2)


@pytest.mark.parametrize(("stored", "submitted"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_bank_title_lookup_ignores_unicode_form(author, instructor, stored, submitted):
    bank = Bank.objects.create(owner=instructor.user, title=normalize(stored, "Régression"))
    upload_bank_file(author, FILE.replace("Week 1", normalize(submitted, "Régression")))
    assert bank.problems.count() == 2
    call_command(
        "export_bank", instructor.username, normalize(submitted, "régression"), stdout=(out := io.StringIO())
    )
    assert "Second" in out.getvalue()
