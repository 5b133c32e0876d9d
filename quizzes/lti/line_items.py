"""Map LMS resource links to quizzes, and quizzes to line items (gradebook columns)."""

import json
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter
from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem

from quizzes.accounts.services import audit
from quizzes.enrollments.services.members import lock_roster
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import is_counted_in_total
from quizzes.jobs.services import job_queue
from quizzes.lti.claims import LaunchClaims, LineItemResponse
from quizzes.lti.connection import LmsConnector, LmsError, connect_to_lms
from quizzes.lti.keys import build_registration
from quizzes.models import Enrollment, Job, LtiColumn, LtiLink, LtiPlatform, Quiz

SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem"
LINE_ITEM_MEDIA_TYPE = "application/vnd.ims.lis.v2.lineitem+json"
CONTAINER_MEDIA_TYPE = "application/vnd.ims.lis.v2.lineitemcontainer+json"
DELETED_COLUMN_ERROR = "The column is no longer in the LMS."


def build_deep_link_response(
    platform: LtiPlatform, launch: LaunchClaims, quizzes: Sequence[Quiz | None], url: str
) -> str:
    """Return the signed deep linking response. None in `quizzes` links to the whole course."""
    assert launch.picking, "launch has no deep linking settings"
    resources = []
    for quiz in quizzes:
        resource = DeepLinkResource().set_url(url).set_title(quiz.title if quiz else "Leastwise")
        if quiz:
            resource.set_custom_params({"quiz": str(quiz.pk)})
        if quiz and launch.picking.accept_lineitem and is_counted_in_total(quiz) and quiz.max_points:
            resource.set_lineitem(_build_line_item(quiz))
        resources.append(resource)
    deep_link = DeepLink(build_registration(platform), launch.deployment_id, {"data": launch.picking.data})
    # The library would send `data` as null where the LMS sent none.
    claims = {
        name: value for name, value in deep_link.get_message_jwt(resources).items() if value is not None
    }
    return deep_link.encode_jwt(claims)


def resolve_launched_quiz(link: LtiLink, launch: LaunchClaims) -> Quiz | None:
    """Return the quiz that `launch` targets, and store its line item.

    A copied LMS course references the previous term's quiz, so the fallback is a match by title.
    """
    if not (launch.quiz.isdecimal() and len(launch.quiz) < 19):
        return None
    quizzes = link.course.quizzes
    column = link.columns.filter(url=launch.column_url).select_related("quiz").first()
    quiz = quizzes.filter(pk=int(launch.quiz)).first() or (column.quiz if column else None)
    if quiz is None:
        same_title_quizzes = quizzes.filter(
            title__in=Quiz.objects.filter(pk=int(launch.quiz)).values("title")
        )
        quiz = same_title_quizzes[0] if len(same_title_quizzes) == 1 else None
    if quiz and launch.column_url and (column is None or column.quiz_id != quiz.pk):
        _store_line_item(link, quiz, launch.column_url)
    return quiz


@transaction.atomic
def enqueue_line_item_job(actor: Enrollment, link: LtiLink, quiz: Quiz) -> None:
    if not link.columns_url:
        raise BusinessRuleError(
            f"{link.platform} does not let Leastwise add columns. Add the quiz there as a link."
        )
    if not quiz.max_points:
        raise BusinessRuleError("This quiz has no points yet.")
    lock_roster(actor)
    payload = {"link": link.pk, "quiz": quiz.pk}
    active = actor.course.jobs.filter(kind="lti_column", state__in=Job.ACTIVE)
    if payload not in [job.payload for job in active]:
        job_queue.enqueue_job(
            "lti_column",
            payload,
            course=actor.course,
            started_by=actor.user,
            title=f"Set up a column for {quiz.title}",
            link=link.get_absolute_url(),
        )
        audit.record_event(actor, f"Started sending scores to {link.platform}.", quiz=quiz)


def run_line_item_job(job: Job) -> None:
    """Find or create the line item of a quiz that is never launched from the LMS, such as a paper exam."""
    link = LtiLink.objects.filter(pk=job.payload["link"]).first()
    quiz = Quiz.objects.filter(pk=job.payload["quiz"]).first()
    if link is None or quiz is None:
        raise BusinessRuleError("The quiz is no longer connected to the LMS.")
    expected_line_item = _build_line_item(quiz)
    with connect_to_lms(link.platform, job) as lms:
        pages = map(
            TypeAdapter(list[LineItemResponse]).validate_python,
            lms.iter_pages(SCOPE, link.columns_url, CONTAINER_MEDIA_TYPE),
        )
        column = next(
            (
                candidate
                for page in pages
                for candidate in page
                if candidate.tag == expected_line_item.get_tag()
            ),
            None,
        )
        if column is None:
            body = json.dumps(
                {
                    "label": quiz.title,
                    "tag": expected_line_item.get_tag(),
                    "scoreMaximum": float(quiz.max_points),
                }
            )
            response = lms.make_service_request(
                [SCOPE],
                link.columns_url,
                is_post=True,
                data=body,
                content_type=LINE_ITEM_MEDIA_TYPE,
                accept=LINE_ITEM_MEDIA_TYPE,
            )
            column = LineItemResponse.model_validate(response["body"])
    _store_line_item(link, quiz, column.id)


def is_line_item_deleted(lms: LmsConnector, url: str) -> bool:
    try:
        lms.make_service_request([SCOPE], url, accept=LINE_ITEM_MEDIA_TYPE)
    except LmsError as error:
        return error.status == 404
    return False


def _build_line_item(quiz: Quiz) -> LineItem:
    item = LineItem().set_label(quiz.title).set_tag(f"leastwise-quiz-{quiz.pk}")
    return item.set_score_maximum(float(quiz.max_points))


@transaction.atomic
def _store_line_item(link: LtiLink, quiz: Quiz, url: str) -> None:
    LtiLink.objects.filter(pk=link.pk).update(check_at=timezone.now())
    link.columns.filter(quiz=quiz, error=DELETED_COLUMN_ERROR).delete()
    LtiColumn.objects.update_or_create(link=link, url=url, defaults={"quiz": quiz})
