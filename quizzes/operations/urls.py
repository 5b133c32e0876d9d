from django.urls import path

from quizzes.operations import views

urlpatterns = [
    path("healthz", views.check_health, name="healthz"),
    path("status/", views.show_status, name="status"),
]
