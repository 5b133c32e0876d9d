import io
import json
from decimal import Decimal

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from quizzes.accounts.queries.personal_data import find_person, iter_owned_querysets
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.gradebook.services.overrides import override_part, override_total
from quizzes.models import Enrollment, Override, Regrade, Role, Token, User
from quizzes.regrades.services.regrades import create_regrade
from tests import factories

# Exported and erased, because a chain of required foreign keys leads from each to a user or an enrollment.
PERSONAL_MODELS = {
    *("account.EmailAddress", "account.EmailConfirmation", "quizzes.Token"),
    *("socialaccount.SocialAccount", "socialaccount.SocialToken"),
    *("quizzes.User", "quizzes.Enrollment", "quizzes.JoinRequest", "quizzes.Accommodation"),
    *("quizzes.Attempt", "quizzes.AttemptItem", "quizzes.AnswerRevision"),
    *("quizzes.Grade", "quizzes.Override", "quizzes.ReviewRequest"),
    *("quizzes.FinalGradeOverride", "quizzes.RequestCounter"),
    *("quizzes.Upload", "quizzes.MarkerAssignment"),
    *("quizzes.Exercise", "quizzes.Mastery", "quizzes.Resemblance"),
    *("quizzes.PracticeSet", "quizzes.SkillProgress"),
    *("quizzes.Notification", "quizzes.NotificationSettings"),
    *("quizzes.Paper", "quizzes.SheetRow", "quizzes.StoredFile"),
    *("quizzes.ScannedPage", "quizzes.PrintoutFile", "quizzes.LabStatus"),
    *("quizzes.LtiIdentity", "quizzes.LtiMember", "quizzes.LtiScore"),
}
# Kept. They reference a person only by nullable foreign keys, which erasure clears.
IMPERSONAL_MODELS = {
    *("auth.Group", "auth.Permission", "contenttypes.ContentType", "socialaccount.SocialApp"),
    *("quizzes.Course", "quizzes.Section", "quizzes.Quiz", "quizzes.Slot", "quizzes.SlotProblem"),
    *("quizzes.Problem", "quizzes.ProblemVersion", "quizzes.Dataset", "quizzes.Heartbeat"),
    *("quizzes.GradeCategory", "quizzes.LetterCutoff"),
    "quizzes.Analysis",  # a hash and a time
    "quizzes.AnswerSheet",  # its file is kept only until it has been read
    "quizzes.AuditEntry",  # references people only by foreign keys
    "quizzes.Bank",  # transferred to a successor
    *("quizzes.FileChunk", "quizzes.FileTombstone"),  # purged when their StoredFile is deleted
    "quizzes.IdempotencyRecord",  # expires, and is encrypted with a key that is not stored
    "quizzes.Invitation",  # deleted when it is accepted
    "quizzes.Job",  # holds ids, or a file of problems
    *("quizzes.LtiKey", "quizzes.LtiPlatform", "quizzes.LtiColumn"),
    *("quizzes.LtiLaunch", "quizzes.LtiLink"),  # erase_person empties their claims and notes
    *("quizzes.PracticeProblem", "quizzes.PrecisionNotice"),
    "quizzes.Regrade",  # erase_person takes them out of its changes
    "quizzes.Printout",  # erase_person deletes those that show the person
    "quizzes.ScanUpload",  # its file is kept only until it has been read
    "quizzes.Rubric",
    *("quizzes.Clarification", "quizzes.NotificationScan"),
    "quizzes.ScoreSnapshot",  # erase_person takes them out of its scores
    "quizzes.RateLimitHit",  # a keyed hash that expires
    "sessions.Session",  # a user id that dangles after erasure
}


def dump_database():
    return str([list(model._base_manager.values()) for model in apps.get_models()])


@pytest.fixture
def zelda(instructor, quiz, student):
    enrollment = factories.enroll_user(quiz.course, "zelda", email="zq@example.edu", student_id="Z-4471")
    attempt = factories.create_graded_attempt(
        quiz, enrollment, factories.CORRECT_ANSWERS | {"sse": "31.4159"}
    )
    factories.create_graded_attempt(quiz, student, factories.CORRECT_ANSWERS | {"sse": "27.1828"})
    override_part(instructor, attempt.items.get(), "sse", Decimal("0.5"), comment="Nearly, Zelda")
    Token.objects.create(enrollment.user)
    return enrollment


def test_every_model_is_classified(db):
    """If this fails, decide whether the new model holds personal data, and list it above."""
    assert {model._meta.label for model in apps.get_models()} - IMPERSONAL_MODELS == PERSONAL_MODELS
    reached = {rows.model._meta for rows in iter_owned_querysets(find_person("nobody"))}
    assert {meta.label for meta in reached if not meta.auto_created} == PERSONAL_MODELS


@pytest.mark.parametrize("identifier", ["zelda", "ZQ@example.edu", " Z-4471 "])
def test_export_includes_own_data_and_excludes_secrets_and_classmates(zelda, identifier):
    call_command("export_person", identifier, stdout=(output := io.StringIO()))
    text = output.getvalue()
    data = json.loads(text)
    assert data["quizzes.Item"][0]["answers"]["sse"] == "31.4159"
    assert data["quizzes.Attempt"][0]["quiz"] == "Quiz 1"
    assert [row["comment"] for row in data["quizzes.Override"]] == ["Nearly, Zelda"]
    for private in ("27.1828", '"sam"', '"key"', zelda.user.password, Token.objects.get().digest):
        assert private not in text


def test_erasure_removes_all_personal_data_and_keeps_classmates(zelda, instructor, quiz, student):
    create_regrade(instructor, quiz)
    Regrade.objects.update(changes=[[zelda.pk, "3", "2"], [student.pk, "3", "2"]])
    traces = ["zelda", "zq@example.edu", "z-4471", "31.4159"]
    assert "Nothing has changed" in call_command("erase_person", "zelda")
    assert all(trace in dump_database().lower() for trace in traces)

    call_command("erase_person", "zelda", "--yes")
    assert not any(trace in dump_database().lower() for trace in traces)
    assert Regrade.objects.get().changes == [[student.pk, "3", "2"]]
    assert compute_effective_score(quiz, student).points == 3


def test_erasure_deletes_unclaimed_enrollment(course):
    Enrollment.objects.create(course=course, student_id="77")
    call_command("erase_person", "77", "--yes")
    assert not Enrollment.objects.exists()


def test_instructor_erasure_requires_successor_and_keeps_overrides(instructor, quiz, student):
    override_total(instructor, quiz, student, Decimal(2), "Sat on paper")
    with pytest.raises(CommandError, match="take over “Statistics 201”, “My problems”"):
        call_command("erase_person", "ines", "--yes")
    assert User.objects.filter(username="ines").exists()

    successor = factories.make_user("heir")
    call_command("erase_person", "ines", "--yes", "--successor", "heir")
    assert (successor.enrollments.get().role, successor.banks.count()) == (Role.INSTRUCTOR, 1)
    assert Override.objects.get().author is None
    assert compute_effective_score(quiz, student).points == 2


@pytest.mark.parametrize(
    ("identifier", "cause"), [("", "Nobody"), ("x", "Nobody"), ("7", "several accounts")]
)
def test_erasure_rejects_unknown_or_ambiguous_identifier(course, identifier, cause):
    factories.enroll_user(course, student_id="7")
    factories.enroll_user(factories.make_course(), student_id="7")
    with pytest.raises(CommandError, match=cause):
        call_command("erase_person", identifier, "--yes")
    assert User.objects.count() == 2
