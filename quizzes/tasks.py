"""The Celery tasks. They take ids and delegate to services."""

from celery import shared_task
from django.utils.module_loading import import_string

from quizzes.analytics.services import mastery, similarity
from quizzes.attempts.services import grading
from quizzes.attempts.services.lifecycle import close_expired_attempts
from quizzes.banks.services import bank_files, bank_imports, datasets
from quizzes.enrollments.services import mail
from quizzes.files.services import delete_unreferenced_files
from quizzes.jobs.services import job_queue
from quizzes.lti import grade_passback, line_items
from quizzes.lti import launches as lti_launches
from quizzes.lti import roster as lti_roster
from quizzes.models import Attempt
from quizzes.notifications.services import mail as notification_mail
from quizzes.notifications.services import scanning
from quizzes.operations.services import maintenance
from quizzes.paper_exams.services import answer_sheets, papers, printouts
from quizzes.practice_sets import services as practice_sets
from quizzes.question_exports import services as question_exports
from quizzes.regrades.services import precision_notices, regrades


def import_lazily(name: str) -> job_queue.JobHandler:
    """Return the handler `name` of `quizzes.paper_exams`, whose imaging libraries load when it first runs."""
    return lambda job: import_string(f"quizzes.paper_exams.{name}")(job)


HANDLERS: dict[str, job_queue.JobHandler] = {
    "audit_problems": bank_files.run_audits,
    bank_imports.JOB_KIND: bank_imports.run_import,
    question_exports.JOB_KIND: question_exports.run_export,
    "lti_column": line_items.run_line_item_job,
    "lti_grades": grade_passback.run_passback_job,
    "lti_roster": lti_roster.run_sync,
    notification_mail.JOB_KIND: notification_mail.send_notifications,
    "mail_reset_link": mail.send_reset_link,
    "mail_seat_link": mail.send_enrollment_link,
    "grade": grading.grade_submitted,
    "copying": similarity.find_copying,
    "mastery": mastery.run_class_analysis,
    "mastery_chunk": mastery.run_mastery_chunk,
    "papers": papers.run_generation,
    "papers_chunk": papers.run_generation_chunk,
    "practice_sets": practice_sets.run_practice_sets,
    "practice_sets_chunk": practice_sets.run_practice_sets_chunk,
    "precision_notices": precision_notices.create_notices,
    "printout": import_lazily("typesetting.jobs.run_printout"),
    "printout_chunk": import_lazily("typesetting.jobs.run_printout_chunk"),
    "scans": import_lazily("scanning.jobs.run_scans"),
    "scans_chunk": import_lazily("scanning.jobs.run_scans_chunk"),
    "scan_page": import_lazily("scanning.jobs.run_identified_page"),
    "sheet": answer_sheets.run_sheet,
    "sheet_chunk": answer_sheets.run_sheet_chunk,
    "regrade": regrades.run_preview,
    "regrade_chunk": regrades.run_chunk,
    "regrade_switch": regrades.run_switch,
    "regrade_discard": regrades.run_discard,
}


@shared_task(name="run_job")
def run_job(job_id: int) -> None:
    job_queue.run_job(job_id, HANDLERS)


@shared_task(name="sweep")
def process_overdue_work() -> None:
    """Close expired attempts, and republish jobs that the broker may have lost."""
    close_expired_attempts(Attempt.objects.all())
    job_queue.republish_overdue_jobs()


@shared_task(name="return_grades")
def schedule_grade_passback() -> None:
    grade_passback.schedule_due_checks()


@shared_task(name="sync_rosters")
def schedule_roster_syncs() -> None:
    lti_roster.schedule_due_syncs()


@shared_task(name="notify_changes")
def notify_of_changes() -> None:
    scanning.scan_for_changes()
    notification_mail.enqueue_notification_emails()


@shared_task(name="notify_due_work")
def notify_of_due_work() -> None:
    scanning.scan_for_due_work()


@shared_task(name="heartbeat")
def record_heartbeat(queue: str) -> None:
    maintenance.record_heartbeat(queue)


@shared_task(name="tidy")
def delete_expired_data() -> None:
    maintenance.delete_expired_rows()
    datasets.delete_unused_datasets()
    delete_unreferenced_files()
    scanning.delete_expired_notifications()
    answer_sheets.delete_expired_sheets()
    printouts.delete_expired_printouts()
    lti_launches.delete_expired_launches()
