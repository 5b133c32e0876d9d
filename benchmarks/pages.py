"""Benchmark every route and command at three class sizes.

Routes come from the URL resolver, and their requests from the permission table. Each goes through all the
middleware in this process, inside a transaction that is rolled back, so that one course serves them all.
That gives its CPU, queries and jobs. The time of each GET, and of signing on, is then taken over HTTP from
the served site. Other writes stay in this process, since a server would commit them and change the course.
"""

import cProfile
import pstats
import re
import time
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db import transaction
from django.test import override_settings

from benchmarks import http_requests, sign_on
from benchmarks.commands import measure_commands
from benchmarks.installation import SETUPS, BenchmarkInstallation, create_installation
from benchmarks.large_course import build_large_fixture_set
from benchmarks.probes import capture_queries
from benchmarks.report import check_maximum, missed_targets, print_table
from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.models import Job
from quizzes.operations.garbage_collection import tune_garbage_collector
from tests.factories import run_jobs
from tests.permissions.roles import INSTRUCTOR, MEMBERS, STAFF, PermissionRow
from tests.permissions.table import ROUTES, ROWS, build_url, prepare_request

SIZES = [50, 600, 6000]
# Roles in order of preference: those that see more data come first.
ROLE_PRIORITY = ["instructor", "administrator", "student", "anonymous", "outsider", "classmate", "assistant"]
REPEAT_COUNT = 3
# Heavier uses of routes than the permission table makes.
HEAVY_ROWS = [
    PermissionRow("gradebook", STAFF, data={"sort": "-total"}),
    PermissionRow("gradebook", STAFF, data={"q": "ko"}),
    PermissionRow("people", STAFF, data={"q": "ko"}),
    PermissionRow("export_grades", STAFF, data={"format": "xlsx"}),
    PermissionRow("export_to_lms", STAFF, data={"format": "canvas", "download": ""}),
    PermissionRow("copy_course", INSTRUCTOR, "post", {"title": "Again", "starts": "2040-01-09"}, status=302),
    PermissionRow("api:grades", STAFF, data={"format": "csv"}),
]


class RouteCase(NamedTuple):
    name: str
    row: PermissionRow
    role: str


class RequestTiming(NamedTuple):
    milliseconds: float
    cpu_milliseconds: float = 0
    queries: int = 0
    is_file: bool = False
    job_seconds: float = 0
    over_http: bool = False


def run_benchmark(setup: str, options: Namespace) -> None:
    sizes = [options.students] if options.students else SIZES
    pages: dict[str, dict[int, RequestTiming]] = defaultdict(dict)
    commands = defaultdict(list)
    cases = [case for case in list_route_cases() if re.search(options.only, case.name)]
    for size in sizes:
        with create_installation(setup) as installation, override_settings(ALLOWED_HOSTS=["testserver"]):
            fixture_set = build_large_fixture_set(size)
            tune_garbage_collector()  # as the site does
            commands["(the jobs behind the insight pages)"].append(f"{run_analyses(fixture_set):.2f}")
            timings = dict(measure_in_process(cases, fixture_set, options.profile))
            timings |= dict(measure_over_http(installation, cases, fixture_set, timings, options.only))
            for name, timing in timings.items():
                if isinstance(timing, RequestTiming):
                    pages[name][size] = timing
                else:
                    missed_targets.append(
                        f"{name} was not timed with {size:,} students ({setup}): {timing!r}"
                    )
            for name, seconds in measure_commands(installation, fixture_set, options.only):
                commands[name].append(f"{seconds:.2f}")
    header = [f"{size:,} students" for size in sizes]
    slowest = sorted(pages, key=lambda name: max(pages[name].values()), reverse=True)
    rows = [build_table_row(name, setup, sizes, pages[name]) for name in slowest]
    columns = ["Request", "Timed", *header, "CPU", "Its jobs, s", "Queries"]
    print_table(f"Routes, ms: {SETUPS[setup]}", columns, rows)
    rows = [[name, *seconds] for name, seconds in commands.items()]
    print_table(f"Commands with their start-up, s: {SETUPS[setup]}", ["Command", *header], rows)
    untimed = set(ROUTES) - {case.row.route for case in list_route_cases()} - sign_on.ROUTES
    print(f"\nNot timed, since no row allows any role: {', '.join(sorted(untimed)) or 'none'}")


def list_route_cases() -> list[RouteCase]:
    """Return one case per row, or two for a page that both staff and students can open."""
    cases, seen = [], Counter[str]()
    for row in [*ROWS, *HEAVY_ROWS]:
        roles = [role for role in ROLE_PRIORITY if role in row.allowed][:1]
        if row.method == "get" and row.allowed >= MEMBERS and "anonymous" not in row.allowed:
            roles = ["instructor", "student"]
        query = f"?{urlencode(row.data)}"[:30] if row.method == "get" and isinstance(row.data, dict) else ""
        for role in roles:
            name = f"{row.method.upper()} {row.route}{query} as {role}"
            cases.append(RouteCase(name + "′" * seen[name], row, role))
            seen[name] += 1
    return cases


def run_analyses(fixture_set: SimpleNamespace) -> float:
    """Run the analysis jobs, so that the insight pages are timed with results. Return the seconds taken."""
    for row in (PermissionRow("course_insight", STAFF), PermissionRow("quiz_insight", STAFF)):
        prepare_request(row, fixture_set, build_url(row, fixture_set), "instructor")()
    start_time = time.perf_counter()
    run_jobs()
    return time.perf_counter() - start_time


def measure_in_process(
    cases: list[RouteCase], fixture_set: SimpleNamespace, profile: bool
) -> Iterator[tuple[str, object]]:
    for group in _group_by_setup(cases):
        compile_version.cache_clear()  # primary keys are reused after a rollback
        with run_with_rollback():
            for name, row, role in group:
                try:
                    url = build_url(row, fixture_set)
                    yield (
                        name,
                        measure_request(
                            partial(prepare_request, row, fixture_set, url, role), row.status, profile
                        ),
                    )
                except Exception as error:
                    yield name, error


def measure_over_http(
    installation: BenchmarkInstallation,
    cases: list[RouteCase],
    fixture_set: SimpleNamespace,
    in_process_timings: dict[str, Any],
    name_pattern: str,
) -> Iterator[tuple[str, object]]:
    """Repeat over HTTP the GETs that succeeded in process. Row setup, such as papers, is committed."""
    reads = [
        case
        for case in cases
        if case.row.method == "get" and isinstance(in_process_timings[case.name], RequestTiming)
    ]
    signs_on = any(re.search(name_pattern, route) for route in sign_on.ROUTES)
    if not (reads or signs_on):
        return
    compile_version.cache_clear()
    with (
        sign_on.run_identity_provider() as (provider, variables),
        http_requests.serve_site(installation, **variables) as site,
    ):
        for group in _group_by_setup(reads):
            for name, row, role in group:
                try:
                    with http_requests.commit_with_loopback_lms(site):
                        url = build_url(row, fixture_set)
                    milliseconds = http_requests.measure_get(site, row, fixture_set, url, role)
                    yield name, in_process_timings[name]._replace(milliseconds=milliseconds, over_http=True)
                except Exception as error:
                    yield name, error
            http_requests.delete_lms_rows()
        if signs_on:
            for name, milliseconds in sign_on.measure_sign_on(site, provider, fixture_set.course).items():
                yield name, RequestTiming(milliseconds, over_http=True)


def _group_by_setup(cases: list[RouteCase]) -> Iterator[list[RouteCase]]:
    """Group cases by setup function, so that each setup, such as a full regrade, runs once.

    Cases without a setup function come first.
    """
    for prepare in sorted(dict.fromkeys(case.row.kwargs for case in cases), key=bool):
        yield _cache_setup([case for case in cases if case.row.kwargs is prepare])


def _cache_setup(group: list[RouteCase]) -> list[RouteCase]:
    prepare, cached_kwargs = group[0].row.kwargs, []

    def get_cached_kwargs(fixture_set: SimpleNamespace) -> dict[str, Any]:
        if not cached_kwargs:
            cached_kwargs.append(prepare(fixture_set) if prepare else {})
        return cached_kwargs[0]

    return [case._replace(row=replace(case.row, kwargs=get_cached_kwargs)) for case in group]


def measure_request(prepare: Callable[[], Any], status: int | None, profile: bool) -> RequestTiming:
    """Return the fastest of up to `REPEAT_COUNT` timings. Stop repeating after 2 s in total."""
    timings = [_measure_once(prepare, status, nullcontext(), with_jobs=True)]
    while len(timings) < REPEAT_COUNT and sum(timing.milliseconds for timing in timings) < 2000:
        timings.append(_measure_once(prepare, status, nullcontext()))
    if profile:
        _measure_once(prepare, status, profiler := cProfile.Profile())
        pstats.Stats(profiler).sort_stats("cumulative").print_stats("quizzes|engine/|execute'|render_to", 25)
    return min(timings)._replace(job_seconds=timings[0].job_seconds)


def _measure_once(
    prepare: Callable[[], Any], status: int | None, profiler: Any, with_jobs: bool = False
) -> RequestTiming:
    with run_with_rollback():
        send = prepare()
        send.func.__self__.handler.load_middleware()  # a server does this once, at start-up
        start_time, cpu = time.perf_counter(), time.process_time()
        with capture_queries() as queries, profiler:
            response = send()
            response.getvalue()
        ended, cpu = time.perf_counter(), time.process_time() - cpu
        if with_jobs:
            # These jobs would connect to the placeholder hosts in the permission table.
            Job.objects.filter(kind__regex="^(lti|mail)_").delete()
            run_jobs()
        job_seconds = time.perf_counter() - ended
    assert response.status_code == status or response.status_code < 400, response.status_code
    is_file = "attachment" in response.get("Content-Disposition", "")
    return RequestTiming(1000 * (ended - start_time), 1000 * cpu, len(queries), is_file, job_seconds)


@contextmanager
def run_with_rollback() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def build_table_row(
    name: str, setup: str, sizes: list[int], timings: dict[int, RequestTiming]
) -> list[object]:
    """Return the report row for `name`. File downloads have no page target; the bulk part covers them."""
    cells = []
    for size in sizes:
        if size not in timings:
            cells.append("failed")
        elif timings[size].is_file:
            cells.append(f"{timings[size].milliseconds:,.0f} (a file)")
        else:
            description, target = f"{name} ({setup}, {size:,} students)", 300 if size <= 600 else 1000
            cells.append(check_maximum(description, timings[size].milliseconds, target, digits=0))
    last = timings[max(timings)]
    queries = " / ".join(dict.fromkeys(str(timing.queries) for timing in timings.values()))
    return [
        name,
        "over HTTP" if last.over_http else "in process",
        *cells,
        f"{last.cpu_milliseconds:,.0f}" if last.cpu_milliseconds else "",
        last.job_seconds if last.job_seconds > 0.1 else "",
        queries if last.cpu_milliseconds else "",
    ]
