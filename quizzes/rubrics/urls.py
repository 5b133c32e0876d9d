from django.urls import path

from quizzes.rubrics.views import answers, rubrics

urlpatterns = [
    path("quizzes/<int:quiz_id>/marking/", rubrics.list_parts, name="quiz_marking"),
    path("marking/<int:entry_id>/<str:part>/", rubrics.show_part, name="marking_part"),
    path("marking/<int:entry_id>/<str:part>/rubric/", rubrics.edit_rubric, name="edit_rubric"),
    path("marking/<int:entry_id>/<str:part>/markers/", rubrics.edit_markers, name="edit_markers"),
    path(
        "attempts/<int:attempt_id>/inspect/<int:position>/data/",
        answers.download_student_data,
        name="student_data",
    ),
]
