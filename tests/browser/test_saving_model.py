"""Seeded sequences of typing, reloads, tabs, devices and network faults, checked against a model.

The invariant: the last value typed into each input is submitted, or is shown as not saved on its device.
No step waits for a duration, and the invariant holds whenever the pages' own timers fire.
Set SAVING_MODEL_SEEDS to run more sequences.
"""

import os
import random
import time
from contextlib import suppress
from itertools import count

import pytest
from playwright.sync_api import Error as PlaywrightError

from quizzes.attempts.queries.answers import to_answer_list
from quizzes.attempts.services.lifecycle import start_attempt
from tests.attempt_helpers import load_item_answers
from tests.factories import TEXTBOOK, make_quiz

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

SEED_COUNT = int(os.environ.get("SAVING_MODEL_SEEDS", "2"))
MAX_TABS = 2
TIMEOUT_MS = 60_000
INPUTS = [("slope", 0), ("residual_table", 0), ("residual_table", 1), ("residual_table", 2)]
NETWORK_MODES = ["online", "offline", "drop_reply", "delay_request", "delay_reply"]

READ_PAGE = """inputs => ({
    state: document.getElementById("save-state").textContent,
    values: inputs.map(([part, index]) => document.getElementsByName(`1.${part}`)[index].value),
})"""
TYPE_VALUE = """([part, index, value]) => {
    const input = document.getElementsByName(`1.${part}`)[index];
    input.focus();
    input.select();
    document.execCommand("insertText", false, value);
}"""


def get_value(answers, key):
    part, index = key
    return (to_answer_list(answers.get(part))[index:] or [""])[0]


def wait_until(page, condition):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not condition():
        assert time.monotonic() < deadline, page.locator("main").inner_text()
        page.wait_for_timeout(50)  # unlike sleep, lets the route handlers run


class SimulatedDevice:
    """One browser, with its tabs and a network whose faults the test controls."""

    def __init__(self, page, url):
        self.context, self.url = page.context, url
        self.network_mode = "online"
        self.delayed_requests, self.delayed_replies = [], []
        self.barrier_ids = count()
        self.context.set_default_timeout(TIMEOUT_MS)
        self.context.on("dialog", lambda dialog: dialog.accept())
        self.context.route("**/save/", self.handle_save_route)
        self.tabs, self.active_tab = [page], page
        page.goto(url)

    def handle_save_route(self, route):
        mode, request = self.network_mode, route.request
        with suppress(PlaywrightError):  # its tab may be gone
            if mode == "online":
                route.continue_()
            elif mode == "delay_reply":
                self.delayed_replies.append((route, route.fetch()))
            else:
                if mode == "drop_reply":
                    route.fetch()
                elif mode == "delay_request":  # the page times out, and the request arrives later
                    self.delayed_requests.append((request.url, request.headers, request.post_data))
                route.abort()

    def flush_delayed(self, rng):
        rng.shuffle(self.delayed_requests)
        while self.delayed_requests:
            url, headers, body = self.delayed_requests.pop()
            assert self.context.request.post(url, headers=headers, data=body).ok
        self.flush_replies()

    def flush_replies(self):
        while self.delayed_replies:
            route, response = self.delayed_replies.pop()
            with suppress(PlaywrightError):
                route.fulfill(response=response)

    def switch_tab(self, tab):
        """Local storage reaches other tabs asynchronously: faster than a person, but not than this test."""
        if tab is not self.active_tab:
            barrier_id = str(next(self.barrier_ids))
            self.active_tab.evaluate("id => localStorage.setItem('barrier', id)", barrier_id)
            tab.wait_for_function("id => localStorage.barrier === id", arg=barrier_id, polling=10)
        self.active_tab = tab

    def open_tab(self):
        tab = self.context.new_page()
        tab.goto(self.url)
        self.tabs.append(tab)
        self.switch_tab(tab)

    def close_active_tab(self):
        tab = self.active_tab
        self.tabs.remove(tab)
        if self.tabs:
            self.switch_tab(self.tabs[0])
        else:
            self.open_tab()
        tab.close()

    def trigger_save(self):
        self.active_tab.evaluate("dispatchEvent(new Event('online'))")

    def wait_until_saved(self, rng):
        """Restore the network, and wait until the active tab shows "Saved"."""
        self.network_mode = "online"

        def is_saved():
            self.flush_delayed(rng)
            self.trigger_save()
            return self.active_tab.evaluate(READ_PAGE, INPUTS)["state"] == "Saved"

        wait_until(self.active_tab, is_saved)

    def list_conflicts(self):
        return self.active_tab.locator(".part-conflict").all_inner_texts()


class SavingModel:
    def __init__(self, attempt, devices, rng):
        self.attempt, self.devices, self.rng = attempt, devices, rng
        self.last_inputs = {}  # (device, value) by input
        self.new_values = map(str, count(100))

    def list_actions(self):
        """Return a shuffled sequence, in which every action occurs whatever the seed."""
        counts = {
            self.fill_input: 16,
            self.switch_network_mode: 7,
            self.flush_delayed: 3,
            self.reorder_saves: 2,
            self.open_or_close_tab: 3,
            self.reload_tab: 1,
            self.reload_during_save: 2,
        }
        return self.rng.sample(list(counts), sum(counts.values()), counts=counts.values())

    def run_action(self, action):
        device = self.rng.choice(self.devices)
        device.switch_tab(self.rng.choice(device.tabs))
        print(action.__name__, self.devices.index(device), device.network_mode)  # shown on failure
        action(device)
        if len(self.devices) == 1:
            self.check_saved_state(device)

    def fill_input(self, device, key=None):
        key = key or self.rng.choice(INPUTS)
        # With one device, values also repeat, as when a student undoes an edit.
        is_repeat = len(self.devices) == 1 and key in self.last_inputs and self.rng.random() < 0.4
        value = self.rng.choice(["1", "2"]) if is_repeat else next(self.new_values)
        device.active_tab.evaluate(TYPE_VALUE, [*key, value])
        self.last_inputs[key] = (device, value)
        if self.rng.random() < 0.6:
            device.trigger_save()

    def switch_network_mode(self, device):
        device.network_mode = self.rng.choice(NETWORK_MODES)
        device.trigger_save()

    def flush_delayed(self, device):
        device.flush_delayed(self.rng)

    def reorder_saves(self, device):
        """A request that timed out arrives after a later edit of the same input was saved."""
        key = self.rng.choice(INPUTS)
        device.wait_until_saved(self.rng)
        device.network_mode = "delay_request"
        self.fill_input(device, key)
        wait_until(device.active_tab, lambda: device.trigger_save() or device.delayed_requests)
        stale_requests, device.delayed_requests = device.delayed_requests, []
        self.fill_input(device, key)
        device.wait_until_saved(self.rng)
        device.delayed_requests = stale_requests
        device.flush_delayed(self.rng)

    def open_or_close_tab(self, device):
        if len(device.tabs) < MAX_TABS and self.rng.random() < 0.7:
            device.open_tab()
        else:
            device.close_active_tab()

    def reload_tab(self, device):
        device.active_tab.reload()

    def reload_during_save(self, device):
        """The new page is rendered before the old page's save is committed and acknowledged."""
        tab, response = device.active_tab, device.context.request.get(device.url)
        device.wait_until_saved(self.rng)
        device.network_mode = self.rng.choice(NETWORK_MODES)
        tab.route(device.url, lambda route: route.fulfill(response=response), times=1)
        tab.reload()

    def check_saved_state(self, device):
        """A page that says "Saved" shows the last values typed, and the database holds them."""
        shown = device.active_tab.evaluate(READ_PAGE, INPUTS)
        if shown["state"] == "Saved":
            expected = [self.last_inputs.get(key, (None, ""))[1] for key in INPUTS]
            answers = load_item_answers(self.attempt)
            assert shown["values"] == [get_value(answers, key) for key in INPUTS] == expected

    def submit_attempt(self):
        """Return the conflict notices that each device showed."""
        submitter, *others = self.rng.sample(self.devices, len(self.devices))
        conflicts = {}
        for device in [*others, submitter] if others else []:
            for tab in device.tabs:
                device.switch_tab(tab)
                device.wait_until_saved(self.rng)
            conflicts[device] = device.list_conflicts()
        # A lone device submits with whatever is pending, and with its delayed requests still to arrive.
        submitter.network_mode = "online"
        tab, receipt = submitter.active_tab, submitter.active_tab.get_by_text("Your answers are in")
        tab.get_by_role("button", name="Finish").click()
        tab.get_by_role("button", name="Submit", exact=True).click()
        wait_until(tab, lambda: submitter.flush_replies() or receipt.is_visible())
        submitter.flush_delayed(self.rng)
        return conflicts


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_last_input_is_submitted_or_shown_as_not_saved(open_page, instructor, student, seed):
    quiz = make_quiz(instructor, [TEXTBOOK | {"parts": ["slope", "residual_table"]}], kind="exam")
    attempt = start_attempt(quiz, student)
    devices = [
        SimulatedDevice(open_page(student.user), attempt.get_absolute_url()) for _ in range(1 + seed % 2)
    ]
    model = SavingModel(attempt, devices, random.Random(seed))

    for action in model.list_actions():
        model.run_action(action)
    conflicts = model.submit_attempt()

    answers = attempt.items.get().answers
    assert model.last_inputs
    for key, (device, value) in model.last_inputs.items():
        is_shown_as_not_saved = any(f"“{value}” was not saved" in text for text in conflicts.get(device, []))
        assert get_value(answers, key) == value or is_shown_as_not_saved, (key, value, answers, conflicts)
