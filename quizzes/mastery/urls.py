from django.urls import path

from quizzes.mastery import views

urlpatterns = [
    path("quizzes/<int:quiz_id>/mastery/", views.show_assignment, name="mastery"),
    path("quizzes/<int:quiz_id>/skills/", views.edit_skills, name="mastery_skills"),
    path("quizzes/<int:quiz_id>/students/", views.list_student_progress, name="mastery_students"),
]
