from django.urls import path

from quizzes.uploads import views

PART_FILES = "attempts/<int:attempt_id>/problems/<int:position>/files/<str:part>/"

urlpatterns = [
    path(PART_FILES, views.edit_part_files, name="part_files"),
    path(f"{PART_FILES}transfer/", views.transfer_file, name="transfer_file"),
    path("uploads/<slug:token>/", views.download_upload, name="download_upload"),
]
