from django.urls import path

from quizzes.banks.views import banks, editor, problems

urlpatterns = [
    path("banks/", banks.list_all_problems, name="banks"),
    path("banks/new/", banks.create_bank, name="new_bank"),
    path("banks/import/", banks.import_bank, name="import_bank"),
    path("banks/import/<int:job_id>/", banks.show_import_status, name="bank_import_status"),
    path("banks/built-in/", banks.list_builtin_problems, name="builtin_bank"),
    path("banks/built-in/<slug:slug>/", problems.show_builtin_problem, name="builtin_problem"),
    path("banks/built-in/<slug:slug>/copy/", problems.copy_builtin, name="copy_builtin"),
    path("banks/<int:bank_id>/", banks.list_bank_problems, name="bank"),
    path("banks/<int:bank_id>/settings/", banks.edit_bank_settings, name="bank_settings"),
    path("banks/<int:bank_id>/delete/", banks.delete_bank, name="delete_bank"),
    path("banks/<int:bank_id>/export/", banks.export_bank, name="export_bank"),
    path("problems/new/", editor.create_problem, name="new_problem"),
    path("problems/<int:problem_id>/", problems.show_problem, name="problem"),
    path("problems/<int:problem_id>/edit/", editor.edit_problem, name="edit_problem"),
    path("problems/<int:problem_id>/duplicate/", problems.clone_problem, name="duplicate_problem"),
    path("problems/<int:problem_id>/archive/", problems.archive_problem, name="archive_problem"),
    path("problems/<int:problem_id>/move/<int:bank_id>/", problems.move_problem, name="move_problem"),
    path("problems/<int:problem_id>/export/", problems.export_problem, name="export_problem"),
    path("problems/<int:problem_id>/versions/", problems.show_problem_history, name="problem_history"),
    path(
        "problems/<int:problem_id>/versions/<int:version_id>/", problems.show_problem, name="problem_version"
    ),
    path(
        "problems/<int:problem_id>/versions/<int:version_id>/restore/",
        problems.restore_version,
        name="restore_version",
    ),
]
