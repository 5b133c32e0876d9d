"""Simulated browsers that send the same requests as the site's pages and record the responses."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiohttp
import orjson

from benchmarks.data import AnswersByField
from quizzes.attempts.queries.answers import to_answer_list
from tests.factories import PASSWORD

SAVE_TIMEOUT = aiohttp.ClientTimeout(15)  # as in autosave.js
PAGE_TIMEOUT = aiohttp.ClientTimeout(60)
RETRY_TIMEOUT_SECONDS = 120


class HttpReply(NamedTuple):
    status: int
    location: str
    body: bytes


class RequestFailure(NamedTuple):
    sent_at: float
    failed_at: float
    step: str
    cause: str


@dataclass
class RequestStats:
    """Latency and query count of every request in a run, by step, and the failed requests."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    queries: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    failures: list[RequestFailure] = field(default_factory=list)


class SimulatedBrowser:
    def __init__(self, url: str, request_stats: RequestStats, cookies: dict[str, str] | None = None) -> None:
        self.url, self.request_stats, self.cookies = url, request_stats, cookies or {}

    async def __aenter__(self) -> Any:
        self.session = aiohttp.ClientSession(
            self.url,
            connector=aiohttp.TCPConnector(keepalive_timeout=25),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=PAGE_TIMEOUT,
        )
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self.session.close()

    async def send_request(
        self, step: str, path: str, is_success: Callable[[HttpReply], bool] | None = None, **content: Any
    ) -> HttpReply:
        """Request `path`, by POST if `content` has `data` or `json`. Record each failure and retry."""
        deadline = time.monotonic() + RETRY_TIMEOUT_SECONDS
        while (sent_at := time.monotonic()) < deadline:
            try:
                reply = await self._send_once(step, path, content)
            except (aiohttp.ClientError, TimeoutError) as error:
                cause = type(error).__name__
            else:
                if is_success(reply) if is_success else reply.status == 200:
                    return reply
                cause = f"{reply.status} {reply.location}".strip()
            self.request_stats.failures.append(RequestFailure(sent_at, time.monotonic(), step, cause))
            await asyncio.sleep(random.uniform(1, 3))
        raise TimeoutError(f"Step {step!r} ({path}) failed until the retry timeout: {cause}")

    async def _send_once(self, step: str, path: str, content: dict[str, Any]) -> HttpReply:
        method = "POST" if content.keys() & {"data", "json"} else "GET"
        headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items()),
            "X-CSRFToken": self.cookies.get("csrftoken", ""),
        }
        start_time = time.perf_counter()
        async with self.session.request(
            method, path, headers=headers, allow_redirects=False, **content
        ) as response:
            body = await response.read()
        self.request_stats.seconds[step].append(time.perf_counter() - start_time)
        self.request_stats.queries[step].append(int(response.headers.get("X-Queries", 0)))
        self.cookies |= {name: cookie.value for name, cookie in response.cookies.items()}
        return HttpReply(response.status, response.headers.get("Location", ""), body)

    async def sign_in(self, username: str) -> None:
        await self.send_request("sign-in page", "/accounts/login/")
        form = {"login": username, "password": PASSWORD}
        await self.send_request("sign in", "/accounts/login/", lambda reply: reply.status == 302, data=form)


class SimulatedStudent(SimulatedBrowser):
    def __init__(
        self, url: str, request_stats: RequestStats, username: str, cookies: dict[str, str] | None = None
    ) -> None:
        super().__init__(url, request_stats, cookies)
        self.username = username
        self.attempt_id = 0
        self.draft = {"revision": 0, "tab": f"{random.getrandbits(48):x}", "edits": 0}
        self.answers: AnswersByField = {}
        # Server acknowledgements: each save with its revision, and the time of the submission.
        self.acknowledged: list[tuple[int, AnswersByField]] = []
        self.submitted_at: float | None = None

    @property
    def attempt_path(self) -> str:
        return f"/attempts/{self.attempt_id}/"

    async def start_attempt(self, quiz_id: int) -> None:
        reply = await self.send_request("start", f"/quizzes/{quiz_id}/", _is_attempt_redirect, data={})
        self.attempt_id = int(reply.location.split("/")[2])
        await self.send_request("paper", self.attempt_path, lambda reply: b'id="paper"' in reply.body)

    async def parse_answer(self, name: str, text: str) -> None:
        position, _, part = name.partition(".")
        await self.send_request(
            "read", f"{self.attempt_path}problems/{position}/read/", params={"part": part, "text": text}
        )

    async def save_answers(self, changes: AnswersByField) -> None:
        self.draft["edits"] += len(changes)
        message = self.draft | {"changes": changes}
        response = await self.send_request(
            "save", f"{self.attempt_path}save/", json=message, timeout=SAVE_TIMEOUT
        )
        reply = orjson.loads(response.body)
        assert not (reply["refused"] or reply["is_over"]), f"Save by {self.username} rejected: {reply}"
        self.draft["revision"] = reply["revision"]
        self.answers |= changes
        self.acknowledged.append((reply["revision"], changes))

    async def submit_attempt(self) -> None:
        fields = [(name, text) for name, answer in self.answers.items() for text in to_answer_list(answer)]
        form = [*self.draft.items(), *fields, ("hand_in", "")]
        await self.send_request("submit", self.attempt_path, _is_attempt_redirect, data=form)
        self.submitted_at = time.monotonic()

    async def load_result(self, step: str = "receipt") -> None:
        await self.send_request(step, self.attempt_path, lambda reply: b'id="receipt"' in reply.body)

    async def open_working(self) -> None:
        await self.send_request("working", f"{self.attempt_path}problems/1/working/sse/")


def _is_attempt_redirect(reply: HttpReply) -> bool:
    return reply.location.startswith("/attempts/")
