from django.urls import path

from quizzes.question_exports import views

urlpatterns = [
    path(
        "problems/<int:problem_id>/export-questions/", views.export_problem, name="export_problem_questions"
    ),
    path(
        "banks/built-in/<slug:slug>/export-questions/", views.export_builtin, name="export_builtin_questions"
    ),
    path("banks/<int:bank_id>/export-questions/", views.export_bank, name="export_bank_questions"),
    path("quizzes/<int:quiz_id>/export-questions/", views.export_quiz, name="export_quiz_questions"),
    path("question-exports/<int:job_id>/", views.show_export, name="question_export"),
    path("question-exports/<int:job_id>/file/", views.download_export, name="question_export_file"),
]
