import pytest

from quizzes import tasks
from quizzes.attempts.services import saving
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import AnswerRevision, Attempt, Grade
from tests.attempt_helpers import load_item_answers, post_autosave, set_remaining_seconds, submit_attempt_form
from tests.factories import TEXTBOOK, make_quiz, run_jobs

BLANKS = {"1.slope": "", "1.intercept": "", "1.sse": "", "1.r_squared": ""}


def list_uncounted_saves(attempt):
    return list(
        attempt.saves.exclude(outcome=AnswerRevision.Outcome.COUNTED).values_list("outcome", "changes")
    )


def test_save_returns_seconds_left_and_persists_answer(student_client, attempt):
    reply = post_autosave(student_client, attempt, 0, {"1.slope": '3/5 "<\0'}).json()

    assert reply["revision"] == 1 and reply["seconds_left"] == pytest.approx(3600, abs=30)
    assert load_item_answers(attempt) == {"slope": '3/5 "<\0'}
    assert 'value="3/5 &#34;&lt;' in student_client.get(attempt.get_absolute_url()).text


def test_save_repeated_is_idempotent(student_client, attempt):
    replies = [
        post_autosave(student_client, attempt, 0, {"1.slope": "0.6"}, tab="a", edits=3).json()
        for _ in range(2)
    ]

    assert [(reply["revision"], reply["refused"]) for reply in replies] == [(1, {}), (1, {})]
    assert attempt.saves.count() == 1


@pytest.mark.parametrize("order", [1, -1], ids=["acknowledgement lost", "earlier save delayed"])
def test_saves_from_same_tab_never_conflict(student_client, attempt, order):
    for text in ["0.6", "0.65"][::order]:
        assert (
            post_autosave(student_client, attempt, 0, {"1.slope": text}, tab="a", edits=len(text)).json()[
                "refused"
            ]
            == {}
        )

    assert load_item_answers(attempt) == {"slope": "0.65"}


def test_save_from_stale_tab_rejects_only_conflicting_fields(student_client, attempt):
    post_autosave(student_client, attempt, 0, {"1.slope": "0.6"}, tab="new", edits=1)

    reply = post_autosave(
        student_client, attempt, 0, {"1.slope": "9", "1.sse": "2.4"}, tab="old", edits=9
    ).json()

    assert load_item_answers(attempt) == {"slope": "0.6", "sse": "2.4"}
    assert (reply["refused"], reply["newer"]) == ({"1.slope": "9"}, {"1.slope": "0.6"})
    assert list_uncounted_saves(attempt) == [("stale", {"1.slope": "9"})]


def test_submit_from_stale_tab_does_not_clear_answers(student_client, attempt):
    post_autosave(student_client, attempt, 0, {"1.slope": "0.6"}, tab="new", edits=1)

    submit_attempt_form(student_client, attempt, "hand_in", BLANKS | {"1.sse": "2.4"})

    assert attempt.items.get().answers == {"slope": "0.6", "sse": "2.4"}


def test_submit_with_conflict_warns_and_leaves_attempt_open(student_client, attempt):
    post_autosave(student_client, attempt, 0, {"1.slope": "0.6"}, tab="new", edits=1)

    page = submit_attempt_form(student_client, attempt, "hand_in", BLANKS | {"1.slope": "0.71"})

    assert "another tab or device" in page.text and "“0.71”" in page.text and 'value="0.6"' in page.text
    assert Attempt.objects.get().is_open


def test_save_with_blank_value_clears_answer(student_client, attempt):
    post_autosave(student_client, attempt, 0, {"1.slope": "0.6"})

    submit_attempt_form(student_client, attempt, "save", BLANKS, revision=1)

    assert load_item_answers(attempt) == {"slope": ""}


def test_submit_repeated_grades_final_answers_once(student_client, attempt):
    post_autosave(student_client, attempt, 0, {"1.slope": "9"})
    for _ in range(2):
        page = submit_attempt_form(student_client, attempt, "hand_in", {"1.slope": "0.6"}, revision=1)
    assert "Your answers are in" in page.text
    run_jobs()

    assert Grade.objects.get().points == 1
    assert list_uncounted_saves(attempt) == []


def test_confirmation_lists_blank_and_unreadable_parts(student_client, attempt):
    page = submit_attempt_form(
        student_client, attempt, "confirm", {"1.slope": "0.6", "1.intercept": "2..2", "1.sse": "2.4"}
    ).text

    assert "(b)</a> unreadable" in page and "(d)</a> not answered" in page and "(a)</a>" not in page
    assert Attempt.objects.get().is_open


def test_periodic_expiry_grades_last_saved_answers(student_client, attempt):
    post_autosave(student_client, attempt, 0, {"1.slope": "0.6", "1.intercept": "2.2"})
    set_remaining_seconds(attempt, -60)

    tasks.process_overdue_work()
    run_jobs()

    attempt.refresh_from_db()
    assert (attempt.ending, attempt.submitted_at) == ("expiry", attempt.deadline)
    assert Grade.objects.get().points == 2


def test_save_within_grace_period_counts(student_client, attempt):
    set_remaining_seconds(attempt, -3)
    tasks.process_overdue_work()

    assert not post_autosave(student_client, attempt, 0, {"1.slope": "0.6"}).json()["is_over"]
    assert load_item_answers(attempt) == {"slope": "0.6"}


@pytest.mark.parametrize("is_swept", [False, True])
def test_save_after_deadline_is_stored_as_late(student_client, attempt, is_swept):
    post_autosave(student_client, attempt, 0, {"1.slope": "0.6"})
    set_remaining_seconds(attempt, -60)
    if is_swept:
        tasks.process_overdue_work()

    assert post_autosave(student_client, attempt, 1, {"1.sse": "2.4"}).json()["is_over"]
    page = submit_attempt_form(
        student_client, attempt, "hand_in", {"1.slope": "0.6", "1.r_squared": "0.6"}, revision=1
    )

    assert attempt.items.get().answers == {"slope": "0.6"}
    assert list_uncounted_saves(attempt) == [("late", {"1.sse": "2.4"}), ("late", {"1.r_squared": "0.6"})]
    assert "Time ran out" in page.text and page.context["has_late_saves"]


def test_attempt_page_after_deadline_submits_attempt(student_client, attempt):
    set_remaining_seconds(attempt, -60)

    assert "Time ran out" in student_client.get(attempt.get_absolute_url()).text


@pytest.mark.parametrize(
    "changes",
    [
        {"1.slope": "1" * 5001},
        {"slope": "1"},
        {"1.slope": 1},
        {"1.slope": [["1"]]},
        {f"1.part{number}": "1" * 5000 for number in range(401)},
    ],
    ids=["long", "no position", "not text", "nested", "large"],
)
def test_save_with_malformed_body_returns_400_with_limits(student_client, attempt, changes):
    response = post_autosave(student_client, attempt, 0, changes)

    assert response.status_code == 400 and "5,000 characters" in response.json()["error"]
    assert not attempt.saves.exists()


@pytest.mark.parametrize(("field", "value"), [("revision", 1500), ("log_bytes", saving.MAX_LOG_BYTES)])
def test_save_over_limit_returns_429_and_submit_succeeds(student_client, attempt, field, value):
    Attempt.objects.update(**{field: value})
    revision = Attempt.objects.get().revision

    assert post_autosave(student_client, attempt, revision, {"1.slope": "0.6"}).status_code == 429
    submit_attempt_form(student_client, attempt, "hand_in", {"1.slope": "0.6"}, revision)
    assert attempt.items.get().answers == {"slope": "0.6"}


def test_save_by_dropped_student_returns_404(student_client, attempt, student):
    student.dropped = True
    student.save()

    assert post_autosave(student_client, attempt, 0, {"1.slope": "0.6"}).status_code == 404
    assert not attempt.saves.exists()


@pytest.mark.parametrize(
    ("text", "note", "is_unreadable"),
    [("3/5", "Read as 0.6", False), ("", "", False), ("1 ± 2", "one sign", True)],
)
def test_parse_answer_returns_note_and_unreadable_flag(student_client, attempt, text, note, is_unreadable):
    parsed = student_client.get(
        f"{attempt.get_absolute_url()}problems/1/read/", {"part": "slope", "text": text}
    ).json()

    assert note in parsed["note"] and parsed["unreadable"] == is_unreadable


def send_cell(client, attempt, tab, sequence, cells, index):
    """Send one edited cell of a table, from a page at revision 0."""
    inputs = {"1.table": [{"index": index, "revision": 0, "sequence": sequence}]}
    return post_autosave(
        client, attempt, 0, {"1.table": cells}, tab=tab, edits=sequence, inputs=inputs
    ).json()


def test_table_save_rejects_only_conflicting_cell(student_client, attempt):
    send_cell(student_client, attempt, "a", 1, ["1", "", ""], 0)

    merged_reply = send_cell(student_client, attempt, "b", 1, ["", "2", ""], 1)
    rejected_reply = send_cell(student_client, attempt, "c", 1, ["9", "", ""], 0)

    assert (merged_reply["newer"], merged_reply["refused"]) == ({"1.table": ["1", "2", ""]}, {})
    assert rejected_reply["refused"] == {"1.table": ["9", "2", ""]}
    assert load_item_answers(attempt) == {"table": ["1", "2", ""]}


def test_delayed_edit_does_not_replace_a_later_edit_back_to_the_stored_value(student_client, attempt):
    for sequence, text in [(1, "1"), (3, "1"), (2, "2")]:
        send_cell(student_client, attempt, "a", sequence, [text], 0)

    assert load_item_answers(attempt) == {"table": ["1"]}


def test_cell_edited_before_reissue_is_rejected(student_client, attempt):
    saving.append_save(attempt, {"1.table": ""}, saving.SaveOrigin(0))

    assert send_cell(student_client, attempt, "a", 1, ["", "2"], 1)["refused"] == {"1.table": ["", "2"]}


def test_forms_without_javascript_merge_cells(student_client, instructor, student):
    attempt = start_attempt(make_quiz(instructor, [TEXTBOOK | {"parts": ["residual_table"]}]), student)

    for cells in (["1", "", ""], ["", "2", ""]):
        submit_attempt_form(student_client, attempt, "save", {"1.residual_table": cells})

    assert load_item_answers(attempt) == {"residual_table": ["1", "2", ""]}
    assert list_uncounted_saves(attempt) == []
