from django.urls import path

from quizzes.practice.views import exercises, own_problems, progress

EXERCISE = "courses/<int:course_id>/practice/<int:exercise_id>/"

urlpatterns = [
    path(f"{EXERCISE}read/", exercises.parse_exercise_answer, name="read_exercise"),
    path(EXERCISE, exercises.show_exercise, name="exercise"),
    path(f"{EXERCISE}another/", exercises.start_similar_exercise, name="another_exercise"),
    path(f"{EXERCISE}data/", exercises.download_exercise_data, name="exercise_data"),
    path("courses/<int:course_id>/practice/", exercises.show_practice, name="practice"),
    path(
        "courses/<int:course_id>/practice-problems/",
        own_problems.edit_practice_problems,
        name="practice_problems",
    ),
    path("courses/<int:course_id>/progress/", progress.show_progress, name="progress"),
    path("students/<int:enrollment_id>/progress/", progress.show_student_progress, name="student_progress"),
]
