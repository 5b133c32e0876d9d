from django.urls import include, path

from quizzes.enrollments.views import class_list, join_requests, members, rosters, sections

course_patterns = [
    path("", class_list.list_enrollments, name="people"),
    path("links/", class_list.download_links, name="download_links"),
    path("links/email/", class_list.send_link_emails, name="email_links"),
    path("matches/", class_list.match_enrollments, name="matches"),
    path("requests/", join_requests.review_join_requests, name="join_requests"),
    path("add/<slug:role>/", members.add_enrollment, name="add_person"),
    path("import/", rosters.upload_roster, name="import_roster"),
    path("import/columns/", rosters.pick_columns, name="roster_columns"),
    path("import/confirm/", rosters.confirm_import, name="confirm_roster"),
    path("sections/", sections.list_sections, name="sections"),
    path("sections/<int:section_id>/rename/", sections.rename_section, name="rename_section"),
    path("sections/<int:section_id>/delete/", sections.delete_section, name="delete_section"),
]
person_patterns = [
    path("", members.edit_enrollment, name="person"),
    path("drop/", members.drop_enrollment, name="drop_person"),
    path("restore/", members.restore_enrollment, name="restore_person"),
    path("link/renew/", members.renew_link, name="renew_link"),
    path("link/email/", members.send_link_email, name="email_link"),
]

urlpatterns = [
    path("courses/<int:course_id>/people/", include(course_patterns)),
    path("people/<int:enrollment_id>/", include(person_patterns)),
]
