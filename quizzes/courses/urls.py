from django.urls import path

from quizzes.courses import views

urlpatterns = [
    path("", views.show_home, name="home"),
    path("courses/new/", views.create_course, name="new_course"),
    path("courses/<int:course_id>/", views.show_course, name="course"),
    path("courses/<int:course_id>/ready-made/", views.add_builtin_quizzes, name="add_ready_made"),
    path("courses/<int:course_id>/settings/", views.edit_settings, name="course_settings"),
    path("courses/<int:course_id>/settings/code/", views.renew_join_code, name="renew_join_code"),
    path("courses/<int:course_id>/settings/copy/", views.copy_course, name="copy_course"),
]
