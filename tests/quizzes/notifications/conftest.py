import pytest
from django.urls import reverse


@pytest.fixture
def read_inbox(client_for):
    """Return a function that lists the items on an enrollment's Home page."""
    return lambda student: client_for(student).get(reverse("home")).context["inbox"]


@pytest.fixture
def read_kinds(read_inbox):
    return lambda student: [item.notification.kind for item in read_inbox(student)]
