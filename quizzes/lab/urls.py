from django.urls import include, path

from quizzes.lab import views

pages = [
    path("", views.show_lab, name="quiz_lab"),
    path("students/<int:enrollment_id>/exempt/", views.set_exemption, name="set_lab_exemption"),
    path("students/<int:enrollment_id>/move/", views.move_student, name="move_student"),
    path("<slug:token>/exam.seb", views.download_configuration, name="seb_configuration"),
    path("verify/", views.verify_config_key, name="verify_seb"),
    path("quit/", views.show_quit_page, name="quit_seb"),
]
urlpatterns = [path("quizzes/<int:quiz_id>/lab/", include(pages))]
