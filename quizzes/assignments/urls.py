from django.urls import include, path

from quizzes.assignments.views import quizzes, slots

quiz_patterns = [
    path("problems/", slots.list_slots, name="quiz_problems"),
    path("problems/add/", slots.add_problems, name="add_problems"),
    path("problems/change/", slots.update_slots, name="change_problems"),
    path("settings/", quizzes.edit_quiz_settings, name="quiz_settings"),
    path("settings/release/", quizzes.release_results, name="release_quiz"),
    path("settings/delete/", quizzes.delete_quiz, name="delete_quiz"),
    path("publish/", slots.save_points_first(quizzes.publish_quiz), {"published": True}, name="publish_quiz"),
    path(
        "unpublish/",
        slots.save_points_first(quizzes.publish_quiz),
        {"published": False},
        name="unpublish_quiz",
    ),
    path("duplicate/", slots.save_points_first(quizzes.clone_quiz), name="duplicate_quiz"),
    path("accommodations/", quizzes.list_accommodations, name="quiz_accommodations"),
    path("accommodations/<int:enrollment_id>/", quizzes.edit_accommodation, name="accommodate"),
]
urlpatterns = [
    path("courses/<int:course_id>/quizzes/new/", quizzes.create_quiz, name="new_quiz"),
    path("quizzes/<int:quiz_id>/", include(quiz_patterns)),
]
