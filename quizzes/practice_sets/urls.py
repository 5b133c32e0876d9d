from django.urls import path

from quizzes.practice_sets import views

urlpatterns = [
    path("quizzes/<int:quiz_id>/practice-sets/", views.manage_practice_sets, name="practice_sets"),
    path("quizzes/<int:quiz_id>/my-practice/", views.show_practice_set, name="practice_set"),
]
