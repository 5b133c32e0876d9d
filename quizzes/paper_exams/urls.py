from django.urls import include, path

from quizzes.paper_exams.views import (
    entry,
    extra_papers,
    overview,
    printing,
    scan_review,
    scans,
    sheets,
    withdrawal,
)

pages = [
    path("", overview.show_overview, name="quiz_paper"),
    path("make/", overview.create_papers, name="make_papers"),
    path("only/", overview.set_paper_only, name="set_paper_only"),
    path("discard/", overview.discard_papers, name="discard_papers"),
    path("print/", printing.print_papers, name="print_papers"),
    path("print/<int:printout_id>/", printing.show_printout, name="printout"),
    path("print/<int:printout_id>/pdf/", printing.download_printout, name="printout_pdf"),
    path("extra/", extra_papers.create_extra_papers, name="make_extra_papers"),
    path("spares/<int:attempt_id>/", extra_papers.assign_spare_paper, name="assign_spare_paper"),
    path("scans/", scans.show_scans, name="scans"),
    path("scans/unused/", scans.set_blank_papers_unused, name="set_blank_papers_unused"),
    path("scans/review/", scan_review.start_review, name="review_scans"),
    path("scans/review/<int:attempt_id>/", scan_review.review_paper, name="review_scanned_paper"),
    path("scans/pages/<int:page_id>/", scan_review.identify_page, name="identify_scanned_page"),
    path("enter/", entry.find_paper, name="find_paper"),
    path("enter/<int:attempt_id>/", entry.edit_paper_answers, name="enter_paper"),
    path("enter/<int:attempt_id>/read/", entry.parse_answer, name="read_paper_answer"),
    path("enter/<int:attempt_id>/withdraw/", withdrawal.withdraw_paper, name="withdraw_paper"),
    path("sheets/", sheets.upload_sheet, name="upload_answer_sheet"),
    path("sheets/template/", sheets.download_template, name="answer_sheet_template"),
    path("sheets/<int:sheet_id>/", sheets.show_sheet, name="answer_sheet"),
]
urlpatterns = [
    path("quizzes/<int:quiz_id>/paper/", include(pages)),
    path("scans/<int:page_id>/", scans.show_page_image, name="scanned_page_image"),
]
