"""Runs a judge over many items. Verdicts are stored as they come, so a run can be resumed."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.errors import Cancelled, Invalid, VeriError
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.judge import prompt, reply
from veri_desktop.judge.client import Client, Unavailable, Unusable
from veri_desktop.judge.endpoint import Endpoint
from veri_desktop.store import judging, targets
from veri_desktop.store.database import Database

_SAVE_EVERY_SECONDS = 0.2
_GIVE_UP_AFTER = 8  # Requests in a row that came to nothing.
_TRIED_FOR_EXAMPLE = 20


@dataclass(frozen=True, slots=True)
class Plan:
    """What a run would send, to show before it does."""

    config: ScoreConfig
    endpoint: Endpoint
    target_ids: list[str]
    done: int
    example: str  # The first message, as it will be sent.

    @property
    def disclosure(self) -> str:
        if not self.target_ids:
            if self.done:
                return f"There is nothing to send: all {self.done:,} have been judged."
            return "There is nothing to send: there are no such items that this judge can score."
        fields = ", ".join(prompt.variables(prompt_of(self.config.spec)))
        done = (
            f" {counted(self.done, 'item')} judged earlier will not be sent." if self.done else ""
        )
        return (
            f"The content of {counted(len(self.target_ids), 'item')} ({fields}) will be sent to "
            f"{self.endpoint.destination}.{done}"
        )


@dataclass(slots=True)
class Outcome:
    verdicts: int = 0
    errors: int = 0  # Stored as error scores.
    unreached: int = 0  # Not stored, so the next run sends them.
    last_problem: str = ""

    @property
    def summary(self) -> str:
        text = f"Stored {counted(self.verdicts, 'verdict')}"
        text += f" and {counted(self.errors, 'error')}." if self.errors else "."
        if self.unreached:
            text += f" {counted(self.unreached, 'item')} got no reply: run it again to send them."
        return f"{text} The last problem: {self.last_problem}" if self.last_problem else text


def plan(
    database: Database,
    config: ScoreConfig,
    endpoint: Endpoint,
    choice: judging.Choice,
    report: Report = silently,
) -> Plan:
    """Sends nothing. Refuses a prompt that fits none of the first items, as a typo would."""
    prompt.check(config.spec)
    work = judging.work_for(database, config, endpoint.model, choice, report)
    example, problem = "", None
    for target_id in work.target_ids[:_TRIED_FOR_EXAMPLE]:
        try:
            example = _message(database, config, target_id)
            break
        except Invalid as error:
            problem = error
    if problem and not example and not work.done:
        raise Invalid(f"The prompt does not fit these items. {problem}")
    return Plan(config, endpoint, work.target_ids, work.done, example)


def _message(database: Database, config: ScoreConfig, target_id: str) -> str:
    with database.read() as tx:
        content = targets.get(tx, target_id).content
    if content is None:
        raise Invalid("This item's content has been deleted.")
    return f"{prompt.render(config.spec, content)}\n\n{reply.instruction(config.spec)}"


def run(
    database: Database,
    planned: Plan,
    at_once: int = 4,
    seconds: float = 120,
    report: Report = silently,
) -> Outcome:
    running = _Run(database, planned)
    try:
        asyncio.run(running.all(at_once, seconds, report))
    except Cancelled, KeyboardInterrupt:
        kept = counted(running.outcome.verdicts, "verdict is", "verdicts are")
        raise Cancelled(f"Stopped. {kept} kept, and the next run carries on from there.") from None
    except Unusable as error:
        if not running.outcome.verdicts:
            raise VeriError(f"{error}\nNo verdict was stored.") from None
        kept = counted(running.outcome.verdicts, "verdict was", "verdicts were")
        raise VeriError(f"{error}\n{kept} stored. The next run carries on from there.") from None
    return running.outcome


class _Run:
    def __init__(self, database: Database, planned: Plan) -> None:
        self._database, self._plan = database, planned
        self._unsaved: list[tuple[str, NewScore]] = []
        self._failures_in_a_row = 0
        self.outcome = Outcome()

    async def all(self, at_once: int, seconds: float, report: Report) -> None:
        client, waiting = Client(self._plan.endpoint, seconds), iter(self._plan.target_ids)
        total, outcome = len(self._plan.target_ids), self.outcome
        async with client.http:
            workers = [asyncio.create_task(self._work(client, waiting)) for _ in range(at_once)]
            try:
                while not all(worker.done() for worker in workers):
                    done = outcome.verdicts + outcome.errors + outcome.unreached
                    report(Progress(done / max(total, 1), f"{done:,} of {total:,}"))
                    finished, _ = await asyncio.wait(
                        workers, timeout=_SAVE_EVERY_SECONDS, return_when=asyncio.FIRST_EXCEPTION
                    )
                    self._save()
                    for worker in finished:
                        worker.result()
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)
                self._save()

    def _save(self) -> None:
        if self._unsaved:
            with self._database.write() as tx:
                judging.record(tx, self._unsaved)
            self._unsaved = []

    async def _work(self, client: Client, waiting: Iterator[str]) -> None:
        config, model = self._plan.config, self._plan.endpoint.model
        for target_id in waiting:
            await asyncio.sleep(0)  # A long stretch of items that need no request can be stopped.
            try:
                text = await self._ask(client, _message(self._database, config, target_id))
                answer, reasoning = reply.read(config.spec, text)
            except Unavailable as error:
                self.outcome.unreached += 1
                self.outcome.last_problem = str(error)
            except Invalid as error:
                self._unsaved.append(
                    (target_id, NewScore(config, None, "judge", model, error=str(error)))
                )
                self.outcome.errors += 1
                self.outcome.last_problem = str(error)
            else:
                self._unsaved.append(
                    (target_id, NewScore(config, answer, "judge", model, reasoning))
                )
                self.outcome.verdicts += 1

    async def _ask(self, client: Client, message: str) -> str:
        try:
            text = await client.complete(message, reply.response_format(self._plan.config.spec))
        except (Unavailable, Invalid) as error:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _GIVE_UP_AFTER:
                raise Unusable(f"{_GIVE_UP_AFTER} items in a row failed. {error}") from None
            raise
        self._failures_in_a_row = 0
        return text
