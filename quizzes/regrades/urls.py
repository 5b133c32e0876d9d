from django.urls import path

from quizzes.jobs import views as job_views
from quizzes.regrades.views import precision_notices, regrades

REGRADE = "quizzes/<int:quiz_id>/regrade/<int:edition>/"

urlpatterns = [
    path("quizzes/<int:quiz_id>/regrade/", regrades.create_regrade, name="quiz_regrade"),
    path(REGRADE, regrades.show_regrade, name="regrade"),
    *(
        path(f"{REGRADE}{verb}/", regrades.run_regrade_action, {"action": verb}, f"{verb}_regrade")
        for verb in regrades.ACTIONS
    ),
    path(
        "quizzes/<int:quiz_id>/precision-notices/dismiss/",
        precision_notices.dismiss_notices,
        name="dismiss_precision_notices",
    ),
    path("courses/<int:course_id>/activity/jobs/", job_views.list_jobs, name="jobs"),
    path("jobs/<int:job_id>/", job_views.show_job, name="job"),
    path("jobs/<int:job_id>/cancel/", job_views.cancel_job, name="cancel_job"),
    path("jobs/<int:job_id>/retry/", job_views.retry_job, name="retry_job"),
]
