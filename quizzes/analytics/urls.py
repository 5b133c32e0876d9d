from django.urls import path

from quizzes.analytics.views import reports

urlpatterns = [
    path("courses/<int:course_id>/insight/", reports.show_course_insight, name="course_insight"),
    path(
        "courses/<int:course_id>/insight/analyses/<int:analysis_id>/", reports.poll_analysis, name="analysed"
    ),
    path("quizzes/<int:quiz_id>/insight/", reports.show_quiz_insight, name="quiz_insight"),
]
