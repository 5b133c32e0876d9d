"""Load generator: simulated students take a quiz concurrently, each on a separate schedule."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from django.db import Error as DatabaseError
from django.db import connection

from benchmarks.browsers import SimulatedStudent
from benchmarks.data import AnswersByField, simulate_attempt_answers


class StudentSchedule(NamedTuple):
    """One student's timing, in seconds from the start of the load test."""

    start: float
    end: float
    save_interval: float
    submits: bool = True  # if false, the student disconnects and the attempt expires


class ExamLoadTest:
    def __init__(
        self,
        quiz_id: int,
        schedules: dict[SimulatedStudent, StudentSchedule],
        max_concurrency: int | None = None,
    ) -> None:
        """Delay students beyond `max_concurrency`, so that a slow machine is not overloaded."""
        self.quiz_id, self.schedules = quiz_id, schedules
        self.semaphore = asyncio.Semaphore(max_concurrency or len(schedules))
        self.pending_answers: dict[int, asyncio.Future[AnswersByField]] = {}
        self.last_start = float("inf")

    def stop_arrivals(self) -> None:
        """Cancel the students who have not started. Call from another thread."""
        self.last_start = time.monotonic() - self.opened_at

    def run_exam(self) -> None:
        asyncio.run(self._run_tasks())

    async def _run_tasks(self) -> None:
        self.opened_at = time.monotonic()
        solver = asyncio.create_task(self._generate_answers())
        students_task = asyncio.create_task(self._start_students())
        done, _ = await asyncio.wait([solver, students_task], return_when=asyncio.FIRST_COMPLETED)
        solver.cancel()
        done.pop().result()

    async def _start_students(self) -> None:
        delay = 0.0
        async with asyncio.TaskGroup() as task_group:
            for student, schedule in sorted(self.schedules.items(), key=lambda pair: pair[1].start):
                await self._wait_until(schedule.start + delay)
                arrived_at = time.monotonic()
                await self.semaphore.acquire()
                delay += time.monotonic() - arrived_at
                delayed_schedule = schedule._replace(start=schedule.start + delay, end=schedule.end + delay)
                if delayed_schedule.start > self.last_start:
                    break
                task_group.create_task(self._simulate_student(student, delayed_schedule)).add_done_callback(
                    lambda _: self.semaphore.release()
                )

    async def _generate_answers(self) -> None:
        """Generate answers in batches, since the load generator shares its cores with the server."""
        poll_interval = min(schedule.save_interval for schedule in self.schedules.values()) / 2
        with ThreadPoolExecutor(1) as thread:
            while True:
                await asyncio.sleep(poll_interval)
                sheets = await asyncio.wrap_future(
                    thread.submit(_try_simulate_answers, list(self.pending_answers))
                )
                for attempt_id, sheet in sheets.items():
                    self.pending_answers.pop(attempt_id).set_result(sheet)

    async def _simulate_student(self, student: SimulatedStudent, schedule: StudentSchedule) -> None:
        async with student:
            if not student.cookies:
                await student.sign_in(student.username)
            await student.send_request("cover", f"/quizzes/{self.quiz_id}/")
            await student.start_attempt(self.quiz_id)
            self.pending_answers[student.attempt_id] = solved = asyncio.Future()
            await self._save_answers(student, await solved, schedule)
            if schedule.submits:
                await student.submit_attempt()
                await student.load_result()

    async def _save_answers(
        self, student: SimulatedStudent, sheet: AnswersByField, schedule: StudentSchedule
    ) -> None:
        """Save `sheet` in batches, each with a typo. The final save completes it and corrects the typos."""
        fields = random.sample(list(sheet), len(sheet))
        count = int((schedule.end - schedule.start) / schedule.save_interval)
        for index in range(count):
            await self._wait_until(schedule.start + (index + 1) * schedule.save_interval)
            changes = {name: sheet[name] for name in fields[index :: count + 1]}
            if numbers := [name for name, text in changes.items() if str(text)[-1:].isdigit()]:
                changes[numbers[0]] = typo = f"1{changes[numbers[0]]}"
                await student.parse_answer(numbers[0], typo)
            await student.save_answers(changes)
        await self._wait_until(schedule.end)
        await student.save_answers(
            {name: text for name, text in sheet.items() if student.answers.get(name) != text}
        )

    async def _wait_until(self, seconds: float) -> None:
        await asyncio.sleep(self.opened_at + seconds - time.monotonic())


def _try_simulate_answers(attempt_ids: list[int]) -> dict[int, AnswersByField]:
    try:
        with suppress(DatabaseError):  # a drill may have stopped the database
            return simulate_attempt_answers(attempt_ids)
        return {}
    finally:
        connection.close()
