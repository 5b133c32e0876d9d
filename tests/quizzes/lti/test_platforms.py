from django.urls import reverse

from quizzes.models import LtiPlatform, Role
from tests.factories import make_user, run_jobs
from tests.quizzes.lti.support import run_launch


def test_platform_is_normalized_unique_and_removable_only_if_unused(lms, link, client):
    client.force_login(make_user(is_superuser=True))
    new = reverse("lti_new_platform")
    assert "already" in client.post(new, lms.get_registration()).text
    unencrypted = lms.get_registration() | {"client_id": "2", "token_url": "http://lms.invalid/token"}
    assert "starts with https://" in client.post(new, unencrypted).text
    client.post(new, lms.get_registration() | {"client_id": " 2 ", "deployment_ids": "1, 2\r\n\r\n1 "})
    unused = LtiPlatform.objects.get(client_id="2")
    assert unused.deployment_ids == "1\n2"
    for platform in (unused, lms.platform):
        client.post(reverse("lti_remove_platform", args=[platform.pk]))
    assert LtiPlatform.objects.get() == lms.platform


def test_jwks_has_only_public_key_and_replacement_key_signs(lms, link, client, course):
    client.force_login(make_user(is_superuser=True))
    [old] = client.get(reverse("lti_keys")).json()["keys"]
    client.post(reverse("lti_replace_key"))
    published = client.get(reverse("lti_keys")).json()
    [new] = published["keys"]
    assert new.keys() == {"kty", "n", "e", "kid", "alg", "use"} and new["kid"] != old["kid"]
    lms.tool_keys = lambda: published
    lms.enroll_user("Ada King")
    run_launch(lms, "Ines-Id")
    run_jobs()
    assert course.enrollments.filter(role=Role.STUDENT).count() == 1


def test_disconnect_keeps_enrollments_and_rejects_launches(lms, link, instructor, client_for, course):
    ada = lms.enroll_user("Ada King")
    run_launch(lms, ada)
    client_for(instructor).post(reverse("lti_disconnect", args=[course.pk]))
    assert "not ready yet" in run_launch(lms, ada).text
    assert course.enrollments.filter(role=Role.STUDENT).get().user.first_name == "Ada"
