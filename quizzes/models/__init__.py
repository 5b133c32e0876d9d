from quizzes.models.accounts import Invitation, RateLimitHit, User
from quizzes.models.attempts import AnswerRevision, Attempt, AttemptItem
from quizzes.models.audit import AuditEntry
from quizzes.models.banks import Bank, Problem, ProblemVersion
from quizzes.models.courses import Course, Enrollment, Role, Section
from quizzes.models.datasets import Dataset
from quizzes.models.files import FileChunk, FileTombstone, StoredFile
from quizzes.models.grades import Grade, Override, ReviewRequest
from quizzes.models.grading_schemes import FinalGradeOverride, GradeCategory, LetterCutoff
from quizzes.models.heartbeats import Heartbeat
from quizzes.models.idempotency import IdempotencyRecord
from quizzes.models.jobs import Job
from quizzes.models.join_requests import JoinRequest
from quizzes.models.lab import LabStatus
from quizzes.models.learning import (
    Analysis,
    Exercise,
    Mastery,
    PracticeProblem,
    PracticeSet,
    Resemblance,
    SkillProgress,
)
from quizzes.models.lti import (
    LtiColumn,
    LtiIdentity,
    LtiKey,
    LtiLaunch,
    LtiLink,
    LtiMember,
    LtiPlatform,
    LtiScore,
)
from quizzes.models.notifications import (
    Clarification,
    Notification,
    NotificationScan,
    NotificationSettings,
    ScoreSnapshot,
)
from quizzes.models.papers import AnswerSheet, Paper, Printout, PrintoutFile, SheetRow
from quizzes.models.precision_notices import PrecisionNotice
from quizzes.models.quizzes import Accommodation, Quiz, Slot, SlotProblem
from quizzes.models.regrades import Regrade
from quizzes.models.request_counters import RequestCounter
from quizzes.models.rubrics import MarkerAssignment, Rubric
from quizzes.models.scans import ScannedPage, ScanUpload
from quizzes.models.tokens import Token
from quizzes.models.uploads import Upload

__all__ = [
    "Accommodation",
    "Analysis",
    "AnswerRevision",
    "AnswerSheet",
    "Attempt",
    "AttemptItem",
    "AuditEntry",
    "Bank",
    "Clarification",
    "Course",
    "Dataset",
    "Enrollment",
    "Exercise",
    "FileChunk",
    "FileTombstone",
    "FinalGradeOverride",
    "Grade",
    "GradeCategory",
    "Heartbeat",
    "IdempotencyRecord",
    "Invitation",
    "Job",
    "JoinRequest",
    "LabStatus",
    "LetterCutoff",
    "LtiColumn",
    "LtiIdentity",
    "LtiKey",
    "LtiLaunch",
    "LtiLink",
    "LtiMember",
    "LtiPlatform",
    "LtiScore",
    "MarkerAssignment",
    "Mastery",
    "Notification",
    "NotificationScan",
    "NotificationSettings",
    "Override",
    "Paper",
    "PracticeProblem",
    "PracticeSet",
    "PrecisionNotice",
    "Printout",
    "PrintoutFile",
    "Problem",
    "ProblemVersion",
    "Quiz",
    "RateLimitHit",
    "Regrade",
    "RequestCounter",
    "Resemblance",
    "ReviewRequest",
    "Role",
    "Rubric",
    "ScanUpload",
    "ScannedPage",
    "ScoreSnapshot",
    "Section",
    "SheetRow",
    "SkillProgress",
    "Slot",
    "SlotProblem",
    "StoredFile",
    "Token",
    "Upload",
    "User",
]
