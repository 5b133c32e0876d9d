"""`make drills`. The file's name keeps it out of `make test`."""

import pytest

from benchmarks.installation import create_installation
from quizzes.models import AnswerRevision, AttemptItem, Grade
from tests.drills import faults
from tests.drills.exam import ExamDrill

COMMON_FAULTS = [
    faults.kill_web_process,
    faults.kill_server,
    faults.kill_grading_worker,
    faults.kill_regrade_worker,
    faults.regrade_during_exam,
]
REDIS_FAULTS = [faults.stop_redis, faults.pause_redis, faults.flush_redis]
POSTGRES_FAULTS = [
    faults.restart_postgres,
    faults.simulate_postgres_crash,
    faults.simulate_long_postgres_outage,
]
FAULTS = {"embedded": COMMON_FAULTS, "postgres": [*COMMON_FAULTS, *REDIS_FAULTS, *POSTGRES_FAULTS]}
# Attempts that are already graded when the exam begins.
PRIOR_ATTEMPT_COUNTS = {faults.kill_regrade_worker: 4000, faults.regrade_during_exam: 20_000}
SHORT_RUN_FAULTS = {
    "embedded": [faults.kill_web_process, faults.kill_server, faults.kill_regrade_worker],
    "postgres": [faults.stop_redis, faults.simulate_postgres_crash, faults.regrade_during_exam],
}


@pytest.fixture(autouse=True)
def _unblock_database(django_db_blocker):
    with django_db_blocker.unblock():
        yield


def run_drill(setup, selected_faults, prior_attempt_count, capsys):
    with create_installation(setup) as installation:
        with ExamDrill(installation, prior_attempt_count).run_load() as exam:
            for fault in selected_faults:
                fault(exam)
        assert exam.list_discrepancies() == []
        assert exam.list_unexpected_failures() == []
    with capsys.disabled():
        print(f"\n  {exam.format_summary()}")


@pytest.mark.parametrize(("setup", "fault"), [(setup, fault) for setup in FAULTS for fault in FAULTS[setup]])
def test_exam_with_single_fault_loses_no_answers(setup, fault, capsys):
    run_drill(setup, [fault], PRIOR_ATTEMPT_COUNTS.get(fault, 0), capsys)


@pytest.mark.parametrize("setup", SHORT_RUN_FAULTS)
def test_short_fault_sequence_loses_no_answers(setup, capsys):
    run_drill(setup, SHORT_RUN_FAULTS[setup], 3000, capsys)


def test_short_run_with_corrupted_rows_reports_discrepancies():
    with create_installation("embedded") as installation:
        with ExamDrill(installation).run_load() as exam:
            pass
        assert exam.list_discrepancies() == []
        first, second, third, fourth = exam.students[:4]

        AnswerRevision.objects.filter(attempt=first.attempt_id, revision=1).delete()
        AttemptItem.objects.filter(attempt=second.attempt_id, position=1).update(answers={})
        Grade.objects.filter(attempt=third.attempt_id).update(points=99)
        duplicate_grade = Grade.objects.get(attempt=fourth.attempt_id)
        duplicate_grade.pk, duplicate_grade.superseded = None, True
        duplicate_grade.save()

        discrepancies = [line.split(": ", 1) for line in exam.list_discrepancies()]
    expected_messages = {
        first.username: "is not in the log at revision 1",
        second.username: "was not submitted",
        third.username: "differs from the control run",
        fourth.username: "grades by edition {0: 2}",
    }
    assert {username for username, _ in discrepancies} == set(expected_messages)
    assert all(expected_messages[username] in message for username, message in discrepancies)
