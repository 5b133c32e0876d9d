from django.urls import include, path

from quizzes.accounts import urls as account_urls
from quizzes.analytics import urls as analytics_urls
from quizzes.assignments import urls as assignment_urls
from quizzes.attempts import urls as attempt_urls
from quizzes.banks import urls as bank_urls
from quizzes.courses import urls as course_urls
from quizzes.enrollments import urls as enrollment_urls
from quizzes.gradebook import urls as gradebook_urls
from quizzes.lab import urls as lab_urls
from quizzes.lti import urls as lti_urls
from quizzes.mastery import urls as mastery_urls
from quizzes.notifications import urls as notification_urls
from quizzes.operations import urls as operations_urls
from quizzes.paper_exams import urls as paper_exam_urls
from quizzes.practice import urls as practice_urls
from quizzes.practice_sets import urls as practice_set_urls
from quizzes.question_exports import urls as question_export_urls
from quizzes.regrades import urls as regrade_urls
from quizzes.rubrics import urls as rubric_urls
from quizzes.uploads import urls as upload_urls

# Ordered by request frequency, because the resolver tries them in order.
FEATURE_URL_MODULES = [
    attempt_urls,
    assignment_urls,
    course_urls,
    practice_urls,
    mastery_urls,
    practice_set_urls,
    notification_urls,
    account_urls,
    enrollment_urls,
    bank_urls,
    gradebook_urls,
    upload_urls,
    rubric_urls,
    regrade_urls,
    paper_exam_urls,
    lab_urls,
    analytics_urls,
    question_export_urls,
    lti_urls,
    operations_urls,
]

urlpatterns = [
    *(pattern for area in FEATURE_URL_MODULES for pattern in area.urlpatterns),
    path("api/v1/", include("quizzes.api.urls")),
]
