from django.urls import path

from quizzes.lti.views import administration, completion, course, iframe

urlpatterns = [
    path("lti/login/", iframe.start_login, name="lti_login"),
    path("lti/launch/", iframe.handle_launch, name="lti_launch"),
    path("lti/pick/", iframe.submit_deep_links, name="lti_pick"),
    path("lti/keys/", iframe.serve_jwks, name="lti_keys"),
    path("lti/register/<str:token>/", iframe.register_platform, name="lti_register"),
    path("lti/enter/<slug:nonce>/", completion.complete_launch, name="lti_enter"),
    path("admin/lms/", administration.list_platforms, name="lti_platforms"),
    path("admin/lms/new/", administration.edit_platform, name="lti_new_platform"),
    path("admin/lms/key/", administration.replace_key, name="lti_replace_key"),
    path("admin/lms/<int:platform_id>/", administration.edit_platform, name="lti_platform"),
    path("admin/lms/<int:platform_id>/remove/", administration.remove_platform, name="lti_remove_platform"),
    path("courses/<int:course_id>/lms/", course.show_connection, name="lti_course"),
    path("courses/<int:course_id>/lms/sync/", course.sync_roster, name="lti_sync"),
    path("courses/<int:course_id>/lms/drop/", course.drop_departed_members, name="lti_drop_leavers"),
    path("courses/<int:course_id>/lms/disconnect/", course.disconnect_course, name="lti_disconnect"),
    path("quizzes/<int:quiz_id>/lms/", course.add_column, name="lti_add_column"),
    path("courses/<int:course_id>/lms/<int:column_id>/", course.show_column, name="lti_column"),
    path(
        "courses/<int:course_id>/lms/<int:column_id>/again/", course.republish_scores, name="lti_send_again"
    ),
    path("courses/<int:course_id>/lms/<int:column_id>/compare/", course.compare_results, name="lti_compare"),
    path("courses/<int:course_id>/lms/<int:column_id>/pause/", course.toggle_passback, name="lti_pause"),
]
