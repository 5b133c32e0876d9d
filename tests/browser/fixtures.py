"""A real Chromium against a live server."""

import shutil

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.conf import settings
from django.test import Client
from playwright.sync_api import sync_playwright

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, live_server):
    """`open_page(user)` returns a page in a new context. A script error or CSP violation fails the test."""
    contexts, errors = [], []

    def open_as(user=None, **options):
        context = chromium.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        sign_in(context, user, live_server)
        context.on("weberror", lambda error: errors.append(error.error.message))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and errors.append(line.text)
        )
        return context.new_page()

    yield open_as
    for context in contexts:
        context.close()
    assert errors == []


def sign_in(context, user, server):
    context.clear_cookies()
    if user:
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": server.url}])


def find_accessibility_violations(page, tags_or_rules=WCAG):
    """Return axe violations of `tags_or_rules`. Reduce them in the page: full results take seconds."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    return page.evaluate(
        """async runOnly => (await axe.run({runOnly, resultTypes: ["violations"], selectors: false}))
            .violations.flatMap(rule => rule.nodes.map(node => [rule.id, node.html]))""",
        tags_or_rules,
    )
