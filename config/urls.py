from quizzes.urls import urlpatterns  # noqa: F401
from quizzes.web import errors

handler400 = errors.render_bad_request
handler403 = errors.render_forbidden
handler404 = errors.render_not_found
handler500 = errors.render_server_error
