from django.urls import path

from quizzes.gradebook.views import activity, attempts, course_grades, exports, queue, schemes, scores

urlpatterns = [
    path("courses/<int:course_id>/gradebook/", scores.show_gradebook, name="gradebook"),
    path("courses/<int:course_id>/gradebook/export/", exports.export_grades, name="export_grades"),
    path("courses/<int:course_id>/gradebook/export/lms/", exports.export_to_lms, name="export_to_lms"),
    path("courses/<int:course_id>/gradebook/scheme/", schemes.edit_grading_scheme, name="grading_scheme"),
    path(
        "courses/<int:course_id>/gradebook/scheme/preview/",
        schemes.preview_grading_scheme,
        name="preview_grading_scheme",
    ),
    path(
        "courses/<int:course_id>/gradebook/at-risk/",
        course_grades.list_students_at_risk,
        name="students_at_risk",
    ),
    path("courses/<int:course_id>/grade/", course_grades.show_own_grade, name="own_grade"),
    path("quizzes/<int:quiz_id>/curve/", schemes.edit_curve, name="quiz_curve"),
    path("quizzes/<int:quiz_id>/curve/preview/", schemes.preview_curve, name="preview_curve"),
    path("quizzes/<int:quiz_id>/late-days/", course_grades.edit_late_days, name="late_days"),
    path("students/<int:enrollment_id>/final-grade/", course_grades.edit_final_grade, name="final_grade"),
    path(
        "students/<int:enrollment_id>/final-grade/withdraw/",
        course_grades.withdraw_final_grade,
        name="withdraw_final_grade",
    ),
    path("courses/<int:course_id>/queue/", queue.show_marking_queue, name="queue"),
    path("courses/<int:course_id>/queue/retry/", queue.retry_marking, name="retry_marking"),
    path("courses/<int:course_id>/activity/", activity.show_activity, name="activity"),
    path("students/<int:enrollment_id>/", scores.show_student_record, name="student_record"),
    path(
        "students/<int:enrollment_id>/quizzes/<int:quiz_id>/", scores.edit_student_score, name="student_score"
    ),
    path("overrides/<int:override_id>/withdraw/", scores.withdraw_override, name="withdraw_override"),
    path("attempts/<int:attempt_id>/inspect/", attempts.show_attempt, name="inspect_attempt"),
    path("attempts/<int:attempt_id>/history/", attempts.show_attempt_history, name="attempt_history"),
    path("attempts/<int:attempt_id>/mark/<int:entry_id>/<str:part>/", attempts.mark_part, name="mark_part"),
    path(
        "attempts/<int:attempt_id>/second-look/<int:position>/<str:part>/",
        queue.request_review,
        name="ask_second_look",
    ),
]
