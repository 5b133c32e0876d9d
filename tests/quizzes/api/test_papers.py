import csv
import io

import numpy as np

from tests.factories import CORRECT_ANSWERS, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.paper_exams.scan_simulator import build_pdf
from tests.quizzes.paper_exams.scanned_exam import PrintedPapers
from tests.quizzes.paper_exams.support import get_points


def test_api_creates_papers_and_grades_answer_sheet(course, instructor, student, classmate, quiz):
    api_client, path = TokenApiClient(instructor), f"quizzes/{quiz.pk}/"

    def upload_sheet(content, **options):
        job = api_client.upload_file(f"{path}answer-sheets/", content, 202, **options)
        run_jobs()
        return api_client.get(f"jobs/{job['id']}/")

    def list_scores():
        return [
            (row["username"], row["points"])
            for row in api_client.list_results(f"courses/{course.pk}/attempts/")
        ]

    assert "no papers yet" in api_client.upload_file(f"{path}answer-sheets/", b"Code\n", 409)["detail"]
    api_client.send_json("post", f"{path}papers/", 202)
    run_jobs()
    header, *rows = csv.reader(io.StringIO(api_client.get(f"{path}answer-sheets/export/").decode()))
    [student_row] = [row for row in rows if "Sam" in str(row)]
    sheet = io.StringIO()
    csv.writer(sheet).writerows(
        [header, [*student_row[:-4], *CORRECT_ANSWERS.values()], ["Z9ZZ9Z"] * len(header)]
    )
    content = sheet.getvalue().encode()

    checked = upload_sheet(content, dry_run="true", skip_faulty="true")["result"]
    assert not checked["stored"] and {error["row"] for error in checked["faults"]} == {3}
    assert upload_sheet(content)["state"] == "failed"
    assert list_scores() == []
    assert upload_sheet(content, skip_faulty="true")["result"]["stored"]
    assert upload_sheet(content, skip_faulty="true")["result"]["counts"]["same"] == 1
    assert list_scores() == [("sam", 4)]


def test_api_exports_the_papers_and_reads_their_scans(instructor, student, quiz):
    api_client, path = TokenApiClient(instructor), f"quizzes/{quiz.pk}/"
    api_client.send_json("post", f"{path}papers/", 202)
    run_jobs()
    assert api_client.get(f"{path}papers/export/?format=pdf&wait=0", 202)["kind"] == "printout"
    run_jobs()
    printed = PrintedPapers(api_client.get(f"{path}papers/export/?format=pdf"))
    blank_page = printed.scan_image(np.full((2300, 1650), 255, np.uint8))

    job = api_client.upload_file(
        f"{path}scans/", build_pdf([printed.scan_sheet(quiz.papers.get()), blank_page]), 202
    )
    run_jobs()

    result = api_client.get(f"jobs/{job['id']}/")["result"]
    assert (result["matched_pages"], result["unmatched_pages"], get_points(quiz, student)) == (1, 1, 4)
