from django.urls import path

from quizzes.notifications.views import clarifications, preferences

urlpatterns = [
    path(
        "attempts/<int:attempt_id>/clarifications/",
        clarifications.show_attempt_clarifications,
        name="attempt_clarifications",
    ),
    path(
        "quizzes/<int:quiz_id>/attempts/clarifications/",
        clarifications.manage_clarifications,
        name="clarifications",
    ),
    path("notifications/", preferences.edit_notification_settings, name="notification_settings"),
    path("notifications/dismiss/", preferences.dismiss_notifications, name="dismiss_notifications"),
    path("notifications/unsubscribe/<str:token>/", preferences.unsubscribe_user, name="unsubscribe"),
    path("calendar/<slug:token>/leastwise.ics", preferences.download_calendar, name="calendar_feed"),
]
