from django.urls import path

from quizzes.attempts.views import answering, monitoring, overview, retries, review

urlpatterns = [
    path("attempts/<int:attempt_id>/save/", answering.save_draft, name="save_attempt"),
    path(
        "attempts/<int:attempt_id>/problems/<int:position>/read/", answering.parse_answer, name="read_answer"
    ),
    path("attempts/<int:attempt_id>/", answering.show_attempt, name="attempt"),
    path("attempts/<int:attempt_id>/due/", answering.show_due_status, name="attempt_due"),
    path("attempts/<int:attempt_id>/marked/", review.poll_grading_status, name="attempt_marked"),
    path(
        "attempts/<int:attempt_id>/problems/<int:position>/data/",
        answering.download_variant_data,
        name="problem_data",
    ),
    path(
        "attempts/<int:attempt_id>/problems/<int:position>/working/<str:part>/",
        review.show_worked_solution,
        name="working",
    ),
    path(
        "attempts/<int:attempt_id>/problems/<int:position>/retry/",
        retries.retry_problem,
        name="retry_problem",
    ),
    path("attempts/<int:attempt_id>/manage/", monitoring.manage_attempt, name="manage_attempt"),
    path("quizzes/<int:quiz_id>/", overview.show_quiz_overview, name="quiz"),
    path("quizzes/<int:quiz_id>/attempts/", monitoring.show_attempt_monitor, name="quiz_attempts"),
]
