"""From the printed PDF, through simulated filling and scanning, to marks and the review of doubts."""

import io
import re

import numpy as np
import pypdfium2
import pytest
from django.urls import reverse
from PIL import Image

from quizzes.accounts.queries.personal_data import find_person
from quizzes.accounts.services.erasure import erase_person
from quizzes.assignments.services.quizzes import update_quiz
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.models import Course, Paper, Quiz, Role, ScannedPage, Section, StoredFile
from quizzes.paper_exams.queries import get_spare_papers, load_entered_answers, load_sheet_layouts
from quizzes.paper_exams.scanning import jobs
from quizzes.paper_exams.services import papers
from quizzes.paper_exams.services.paper_entry import withdraw_paper
from tests import factories
from tests.quizzes.paper_exams import scan_accuracy
from tests.quizzes.paper_exams import scan_simulator as simulator
from tests.quizzes.paper_exams.scanned_exam import (
    DPI,
    RIGHT_VALUES,
    PrintedPapers,
    convert_to_block_values,
    upload_scans,
)
from tests.quizzes.paper_exams.support import generate_papers, get_points, make_all_kinds_quiz


@pytest.fixture
def paper(instructor, quiz, student):
    return generate_papers(instructor, quiz)[student]


@pytest.fixture
def staff_client(instructor, client_for):
    return client_for(instructor)


@pytest.fixture
def printed(staff_client, quiz, paper):
    return PrintedPapers.download(staff_client, quiz)


def get_review_page(client, attempt):
    return client.get(reverse("review_scanned_paper", args=[attempt.quiz_id, attempt.pk])).text


def post_review(client, attempt, fields, page=None):
    """Post `fields` from the review `page`, or from a fresh one, and run the jobs."""
    revision = re.search(r'name="revision" value="(.*?)"', page or get_review_page(client, attempt))[1]
    url = reverse("review_scanned_paper", args=[attempt.quiz_id, attempt.pk])
    response = client.post(url, {"revision": revision, **fields}, follow=True)
    factories.run_jobs()
    return response.text


def list_review_boxes(client, attempt):
    return re.findall(r'name="([^"]+)" value="([^"]*)" maxlength', get_review_page(client, attempt))


def test_reader_misreads_no_simulated_answer():
    counts, _ = scan_accuracy.measure_reader(12, seed=0)
    by_outcome = {
        outcome: sum(counts[key] for key in counts if key[2] == outcome) for outcome in ("right", "misread")
    }
    clean_reviews = counts["scan", "clean", "review"] + counts["photo", "clean", "review"]
    assert by_outcome["right"] > 150 and by_outcome["misread"] == 0 and clean_reviews <= 3


def test_scanned_answers_of_every_kind_equal_those_of_a_browser(
    instructor, student, staff_client, monkeypatch
):
    monkeypatch.setattr(jobs, "PAGES_PER_CHUNK", 2)
    quiz = make_all_kinds_quiz(instructor)
    attempt, rng = generate_papers(instructor, quiz)[student], np.random.default_rng(1)
    printed = PrintedPapers.download(staff_client, quiz)
    answers = {
        item.position: get_marking_problem(item.entry).simulate_answers([item.variant], rng)[0]
        for item in attempt.items.all()
    }
    values, layout = convert_to_block_values(attempt, answers), load_sheet_layouts([attempt.pk])[attempt.pk]
    sheets = [
        printed.scan_sheet(attempt, values, label) for label in sorted({block.page for block in layout})
    ]
    photo = simulator.capture_photo(printed.render_page(attempt, "Q1"), DPI, rng)

    job = upload_scans(staff_client, quiz, simulator.build_pdf(reversed(sheets)), photo)

    assert (job.result["matched_pages"], job.result["unmatched_pages"]) == (len(sheets) + 1, 0)
    handwritten = {name: values[name] for name, _ in list_review_boxes(staff_client, attempt)}
    written = [block.name for block in layout if block.kind == "written"]
    assert 0 < len(handwritten) < len(written) and set(handwritten) < set(written)
    post_review(staff_client, attempt, handwritten)
    for item in attempt.items.all():
        problem = get_marking_problem(item.entry)
        [scanned, typed] = problem.mark_answers([item.variant] * 2, [item.answers, answers[item.position]])
        assert scanned == typed
    assert "Written on the answer sheet" in load_entered_answers([attempt.pk])[attempt.pk].values()


def test_doubtful_answers_wait_for_review_and_are_never_guessed(staff_client, quiz, student, paper, printed):
    job = upload_scans(
        staff_client, quiz, printed.scan_sheet(paper, flaws={"1a": "double", "1c": "unbubbled"})
    )

    assert job.result["papers_to_review"] == 1 and get_points(quiz, student) is None
    assert list_review_boxes(staff_client, paper) == [("1a", ""), ("1c", "")]
    refused = post_review(staff_client, paper, {"1a": "0.6", "1c": ""})
    assert "look again at 1c" in refused and 'value="0.6"' in refused and get_points(quiz, student) is None
    assert "cannot be read" in post_review(staff_client, paper, {"1a": "0.6", "1c": "2..4"})
    post_review(staff_client, paper, {"1a": "0.6", "1c": "-"})
    assert get_points(quiz, student) == 3


@pytest.mark.parametrize("number_format", ["auto", "comma"])
def test_bubbled_point_is_a_decimal_point_in_every_course(staff_client, quiz, paper, printed, number_format):
    Course.objects.update(number_format=number_format)
    upload_scans(staff_client, quiz, printed.scan_sheet(paper, {"1a": ".600", "1b": "2.200", "1c": "02.04"}))
    item = paper.items.get()
    marks = get_marking_problem(item.entry).mark_answers([item.variant], [item.answers])[0]
    assert [mark.read_as for mark in marks.values()] == [0.6, 2.2, 2.04, None]


def test_missing_sheet_holds_the_paper_until_it_is_uploaded(staff_client, quiz, student, paper, printed):
    upload_scans(staff_client, quiz, printed.scan_image(printed.render_page(paper, "Q1")))
    assert "Page A1 is missing" in staff_client.get(reverse("scans", args=[quiz.pk])).text
    stale_page = get_review_page(staff_client, paper)
    assert get_points(quiz, student) is None

    upload_scans(staff_client, quiz, printed.scan_sheet(paper))

    assert "changed meanwhile" in post_review(staff_client, paper, {"empty": "A1"}, stale_page)
    assert get_points(quiz, student) == 4


def test_repeated_sheet_is_chosen_by_staff_and_the_same_file_is_ignored(
    staff_client, quiz, student, paper, printed
):
    first = printed.scan_sheet(paper)
    upload_scans(staff_client, quiz, first)
    assert upload_scans(staff_client, quiz, first).result["papers_to_review"] == 0

    upload_scans(staff_client, quiz, printed.scan_sheet(paper, RIGHT_VALUES | {"1d": "0.9"}))

    assert "scanned 2 times" in get_review_page(staff_client, paper) and get_points(quiz, student) == 4
    assert "The scan says 0.9" in post_review(
        staff_client, paper, {"keep": ScannedPage.objects.latest("pk").pk}
    )
    assert list_review_boxes(staff_client, paper) == [("1d", "0.6")]
    post_review(staff_client, paper, {"1d": "0.9"})
    assert get_points(quiz, student) == 3


@pytest.mark.parametrize(("fields", "points"), [({}, 0), ({"unused": ""}, None)])
def test_blank_paper_scores_zero_only_if_staff_say_that_it_was_sat(
    staff_client, quiz, student, paper, printed, fields, points
):
    job = upload_scans(staff_client, quiz, printed.pdf)
    assert job.result["matched_pages"] == 4 and get_points(quiz, student) is None

    post_review(staff_client, paper, fields)

    assert get_points(quiz, student) == points and Paper.objects.get().scan_status != "review"


def test_page_with_torn_qr_code_is_read_once_identified(staff_client, quiz, student, paper, printed):
    image = printed.fill_sheet(paper, RIGHT_VALUES)
    image[150:330, 1300:1400] = 255
    job = upload_scans(
        staff_client, quiz, printed.scan_image(image), printed.scan_image(np.full_like(image, 255))
    )
    assert [job.result[name] for name in ("matched_pages", "unmatched_pages", "blank_pages")] == [0, 2, 1]
    url = staff_client.get(reverse("review_scans", args=[quiz.pk])).url

    assert "has no page A2" in staff_client.post(url, {"page": f"{paper.paper_code} A2"}).text
    staff_client.post(url, {"page": f"{paper.paper_code.lower()} · page a1"})
    factories.run_jobs()

    assert get_points(quiz, student) == 4


def test_hidden_area_and_missing_markers_go_to_review(staff_client, quiz, paper, printed):
    image = printed.fill_sheet(paper, RIGHT_VALUES)
    block = load_sheet_layouts([paper.pk])[paper.pk][1]
    left, top = (round(length * DPI / 25.4) for length in (12 + block.x + 11, 21 + block.y + 14))
    image[top : top + 45, left : left + 45] = 255  # glare on the last digit
    upload_scans(staff_client, quiz, printed.scan_image(image))
    assert list_review_boxes(staff_client, paper) == [("1b", "")]
    post_review(staff_client, paper, {"discard": ""})

    upload_scans(staff_client, quiz, printed.scan_image(image[:1500]))

    assert "could not be read" in get_review_page(staff_client, paper)
    assert [name for name, _ in list_review_boxes(staff_client, paper)] == list(RIGHT_VALUES)


def test_pages_of_another_quiz_or_section_are_unmatched(course, instructor, quiz, paper, printed, client_for):
    other_quiz, sheet = factories.make_quiz(instructor), printed.scan_sheet(paper)
    generate_papers(instructor, other_quiz)
    assistant = factories.enroll_user(course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(Section.objects.create(course=course, name="Other"))

    results = [
        upload_scans(client_for(instructor), other_quiz, sheet),
        upload_scans(client_for(assistant), quiz, sheet),
    ]

    assert [job.result["unmatched_pages"] for job in results] == [1, 1] and not paper.scanned_pages.exists()


def test_files_that_cannot_be_read_are_named_and_cost_no_other_page(
    staff_client, quiz, student, paper, printed, monkeypatch
):
    monkeypatch.setattr(jobs, "MAX_UPLOAD_PAGES", 5)
    tiff, huge_png, long_pdf = io.BytesIO(), io.BytesIO(), io.BytesIO()
    Image.fromarray(printed.fill_sheet(paper, RIGHT_VALUES)).save(
        tiff, "TIFF", save_all=True, append_images=[Image.new("L", (3, 2))]
    )
    Image.new("1", (12_000, 12_000)).save(huge_png, "PNG")
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(6):
            document.new_page(10, 10)
        document.save(long_pdf)

    job = upload_scans(
        staff_client,
        quiz,
        b"text",
        printed.pdf[:900],
        *(file.getvalue() for file in (huge_png, long_pdf, tiff)),
    )

    assert [error[:14] for error in job.result["file_errors"]] == [
        f"“scan-{index}”: It i" for index in (1, 2, 3)
    ] + ["“scan-4”: It h"]
    assert get_points(quiz, student) == 4 and job.result["unmatched_pages"] == 1
    assert "is damaged" in upload_scans(staff_client, quiz, b"text").error
    assert not quiz.scan_uploads.filter(file__isnull=False)


def test_student_sees_own_scan_only_after_release(instructor, quiz, student, paper, printed, client_for):
    update_quiz(instructor, quiz, marks_release=Quiz.Release.WITHHELD)
    upload_scans(client_for(instructor), quiz, printed.scan_sheet(paper))
    image_url, client = ScannedPage.objects.get().get_absolute_url(), client_for(student)
    assert (
        client.get(image_url).status_code == 404
        and image_url not in client.get(paper.get_absolute_url()).text
    )

    update_quiz(instructor, quiz, marks_released=True)

    assert client.get(paper.get_absolute_url()).text.count(f'<image href="{image_url}"') == 4
    assert client.get(image_url)["Content-Type"] == "image/jpeg"
    erase_person(find_person("sam"))
    assert not StoredFile.objects.exists()


def test_spare_paper_is_marked_once_it_is_given_to_a_student(instructor, staff_client, quiz, student, paper):
    staff_client.post(reverse("make_extra_papers", args=[quiz.pk]), {"spare_count": 2})
    factories.run_jobs()
    spare, unused = get_spare_papers(quiz)
    printed = PrintedPapers.download(staff_client, quiz, made="spares")
    assert "Student ID" in printed.texts[0] and "Ines" not in "".join(printed.texts)
    job = upload_scans(staff_client, quiz, printed.scan_sheet(spare), printed.scan_sheet(unused, {}))
    url = reverse("assign_spare_paper", args=[quiz.pk, spare.pk])
    assert job.result["papers_to_review"] == 1

    assert "Give it to Sam Tester" in staff_client.post(url, {"student": "sam"}).text
    assert get_points(quiz, student) is None
    staff_client.post(url, {"student": "sam", "confirmed": student.pk})
    factories.run_jobs()

    assert get_points(quiz, student) == 4
    withdraw_paper(instructor, spare)
    assert get_points(quiz, student) is None and student.attempts.count() == 2


def test_paper_can_go_to_another_student_until_it_is_entered(
    staff_client, quiz, student, classmate, paper, printed
):
    url, form = (
        reverse("assign_spare_paper", args=[quiz.pk, paper.pk]),
        {"student": "cleo", "confirmed": classmate.pk},
    )
    assert "has been given to Sam" in staff_client.post(url, form).text

    staff_client.post(f"{url}?owner={student.pk}", form)
    upload_scans(staff_client, quiz, printed.scan_sheet(paper))

    assert (get_points(quiz, student), get_points(quiz, classmate)) == (None, 4)
    refused = staff_client.post(f"{url}?owner={classmate.pk}", {"student": "sam", "confirmed": student.pk})
    assert "Withdraw its answers first" in refused.text


def test_resit_paper_has_new_data_and_is_made_once(instructor, student, classmate, staff_client):
    quiz = factories.make_quiz(instructor, [factories.RANDOM])
    first = generate_papers(instructor, quiz)[student]
    upload_scans(
        staff_client, quiz, PrintedPapers.download(staff_client, quiz).scan_sheet(first, {"1a": "0"})
    )
    url = reverse("make_extra_papers", args=[quiz.pk])
    assert "No student matches “nobody”" in staff_client.post(url, {"resit_students": "sam\nnobody"}).text

    for _ in range(2):
        staff_client.post(url, {"resit_students": "sam\ncleo"})
    factories.run_jobs()

    resit = student.attempts.exclude(pk=first.pk).get()
    assert resit.is_printed and resit.items.get().variant != first.items.get().variant
    assert classmate.attempts.count() == 1


def test_discarding_papers_deletes_their_scans(instructor, staff_client, quiz, paper, printed):
    upload_scans(staff_client, quiz, printed.pdf)
    papers.discard_papers(instructor, quiz)
    assert not ScannedPage.objects.exists() and not quiz.printouts.exists()
