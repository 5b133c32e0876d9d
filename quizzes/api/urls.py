from django.urls import path, re_path

from quizzes.api import (
    accommodations,
    attempts,
    banks,
    course_grades,
    courses,
    grades,
    jobs,
    mastery,
    overrides,
    papers,
    problems,
    progress,
    question_exports,
    quizzes,
    reference,
    regrades,
    rosters,
)

app_name = "api"

COURSE = "courses/<int:course_id>/"
QUIZ = "quizzes/<int:quiz_id>/"
REGRADE = f"{QUIZ}regrades/<int:edition>/"

# In the order that the reference shows them.
ENDPOINTS = [
    ("courses", "courses/", courses.CourseListView),
    ("course", COURSE, courses.CourseDetailView),
    ("roster", f"{COURSE}roster/", rosters.RosterView),
    ("student", "enrollments/<int:enrollment_id>/", rosters.StudentDetailView),
    ("grades", f"{COURSE}grades/", grades.GradeListView),
    ("gradebook", f"{COURSE}grades/export/", grades.GradebookExportView),
    ("totals", f"{COURSE}totals/", course_grades.TotalListView),
    ("grading_scheme", f"{COURSE}grading-scheme/", course_grades.GradingSchemeView),
    ("final_grade", "enrollments/<int:enrollment_id>/final-grade/", course_grades.FinalGradeView),
    ("curve", f"{QUIZ}curve/", course_grades.CurveView),
    ("overrides", f"{COURSE}overrides/", overrides.OverrideListView),
    ("override", "overrides/<int:override_id>/", overrides.OverrideDetailView),
    ("override_score", f"{QUIZ}overrides/", overrides.ScoreOverrideView),
    ("excuse_student", f"{QUIZ}excusals/", overrides.ExcusalView),
    ("override_part", "attempts/<int:attempt_id>/overrides/", overrides.PartOverrideView),
    ("accommodations", f"{QUIZ}accommodations/", accommodations.AccommodationListView),
    ("accommodation", f"{QUIZ}accommodations/<int:enrollment_id>/", accommodations.AccommodationDetailView),
    ("marks", f"{QUIZ}marks/export/", grades.PartMarksExportView),
    ("attempts", f"{COURSE}attempts/", attempts.AttemptListView),
    ("attempt", "attempts/<int:attempt_id>/", attempts.AttemptDetailView),
    ("progress", f"{COURSE}progress/", progress.ProgressListView),
    ("banks", "banks/", banks.BankListView),
    ("bank", "banks/<int:bank_id>/", banks.BankDetailView),
    ("export_bank", "banks/<int:bank_id>/export/", banks.BankExportView),
    ("import_bank", "banks/import/", banks.BankImportView),
    ("problems", "problems/", problems.ProblemListView),
    ("problem", "problems/<int:problem_id>/", problems.ProblemDetailView),
    ("versions", "problems/<int:problem_id>/versions/", problems.ProblemVersionListView),
    ("builtin_problems", "problems/built-in/", problems.BuiltinProblemListView),
    ("question_exports", "question-exports/", question_exports.QuestionExportCreateView),
    ("question_export", "question-exports/<int:job_id>/", question_exports.QuestionExportDetailView),
    (
        "question_export_file",
        "question-exports/<int:job_id>/export/",
        question_exports.QuestionExportFileView,
    ),
    ("quizzes", f"{COURSE}quizzes/", quizzes.QuizListView),
    ("quiz", QUIZ, quizzes.QuizDetailView),
    ("slots", f"{QUIZ}slots/", quizzes.SlotListView),
    ("mastery_skills", f"{QUIZ}skills/", mastery.MasterySkillsView),
    ("slot", f"{QUIZ}slots/<int:slot_id>/", quizzes.SlotDetailView),
    ("regrades", f"{QUIZ}regrades/", regrades.RegradeListView),
    ("regrade", REGRADE, regrades.RegradeDetailView),
    ("score_changes", f"{REGRADE}changes/", regrades.ScoreChangeListView),
    ("apply_regrade", f"{REGRADE}apply/", regrades.RegradeApplyView),
    ("undo_regrade", f"{REGRADE}undo/", regrades.RegradeUndoView),
    ("papers", f"{QUIZ}papers/", papers.PaperCreateView),
    ("export_papers", f"{QUIZ}papers/export/", papers.PaperExportView),
    ("upload_scans", f"{QUIZ}scans/", papers.ScanUploadView),
    ("withdraw_paper", "attempts/<int:attempt_id>/withdraw/", papers.PaperWithdrawView),
    ("answer_sheet", f"{QUIZ}answer-sheets/export/", papers.AnswerSheetExportView),
    ("upload_answer_sheet", f"{QUIZ}answer-sheets/", papers.AnswerSheetUploadView),
    ("jobs", f"{COURSE}jobs/", jobs.JobListView),
    ("job", "jobs/<int:job_id>/", jobs.JobDetailView),
    ("cancel_job", "jobs/<int:job_id>/cancel/", jobs.JobCancelView),
    ("retry_job", "jobs/<int:job_id>/retry/", jobs.JobRetryView),
]

urlpatterns = [
    *(path(route, endpoint.as_view(), name=name) for name, route, endpoint in ENDPOINTS),
    path("", reference.show_reference, name="docs"),
    path("schema/", reference.show_schema, name="schema"),
    re_path("^.*[^/]$", reference.reject_missing_slash, name="lacks_slash"),
]
