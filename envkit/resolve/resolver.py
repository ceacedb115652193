"""A Request, and perhaps the previous Lock, to a Lock."""

import json
from dataclasses import replace

from envkit import parallel, progress
from envkit.backends.rattler.solve import Channels
from envkit.backends.wheel_metadata import MetadataReader
from envkit.errors import InputError, NetworkError
from envkit.lock.imported import Imported
from envkit.lock.model import Lock, Options
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.manifest.request import Request
from envkit.net.mirrors import host_of
from envkit.net.session import Session
from envkit.resolve.answer import Answer
from envkit.resolve.failure.explain import explained, with_its_line
from envkit.resolve.failure.overrides import overrides_that_lock
from envkit.resolve.loop import Step, settle
from envkit.resolve.pins import Pins
from envkit.resolve.question import SourceFacts
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.relax.search import relaxed
from envkit.resolve.result.assemble import assemble
from envkit.resolve.result.torch import FELL_BACK
from envkit.resolve.rules import RULES
from envkit.resolve.solvers import Solvers
from envkit.targets.facts import FAMILY
from envkit.targets.target import TORCH_INDEX

_IF_NEEDLESS = "If you know that a package's bound is needless, it locks with this under `envkit:`"


class Resolver:
    """Shares what it fetches among the targets of one command, which may solve at once. Writes no lock."""

    def __init__(self, session: Session) -> None:
        self.session, self.channels = session, Channels(session)
        self._reader = MetadataReader(session)
        parallel.start(lambda _: session.mirrors.pypi_index(), [None])  # it takes a process to learn

    def lock(
        self,
        request: Request,
        options: Options,
        pins: Pins,
        may_fall_back: bool = False,
        record: list[Step] | None = None,
    ) -> Lock:
        """With `may_fall_back`, conda-forge's CPU torch stands in for an unreachable index's."""
        for missing in request.option(MISSING_FILE):
            hint = "Run envkit in a full checkout, or remove the line."
            raise InputError(f"{missing.origin}: there is no {missing.value}", hint=hint)
        target, previous, steps = request.target, pins.previous, [] if record is None else record
        fell_back = bool(previous and previous.torch and previous.torch.reason == FELL_BACK)
        conda_torch = target.source == "conda-forge" if target.source else fell_back
        day = options.nightly or target.nightly
        has_new_day = previous and day != (previous.options.nightly or previous.target.nightly)
        if has_new_day or not pins.update.isdisjoint(FAMILY):  # the family moves together
            pins = replace(pins, update=pins.update | set(FAMILY))
        solvers, sources = Solvers(self.session, self.channels, self._reader, pins), SourceFacts()

        def ask(asked: Request, record: list[Step] = steps) -> Answer:
            nonlocal sources
            first = first_question(asked, options, conda_torch)
            first = replace(first, sources=sources, may_fall_back=may_fall_back and not previous)
            answer = settle(first, solvers, RULES, record)
            sources = answer.question.sources
            return answer

        try:
            answer = relaxed(request, ask, self.channels) if options.relax else ask(request)
            if answer.failure:
                error = explained(answer, request, self.channels, steps)
                if not options.relax and (
                    lines := overrides_that_lock(request, answer, lambda other: ask(other, []))
                ):
                    offer = f"overrides: {json.dumps([str(line) for line in lines])}"
                    error = error.reworded(hint=f"{error.hint}\n{_IF_NEEDLESS}\n  {offer}")
                raise error
            if answer.question.conda_torch and not conda_torch:
                host = host_of(self.session.mirrors.served(TORCH_INDEX))
                progress.warn(
                    f"{host} cannot be reached, so {target.name} takes conda-forge's CPU build of torch"
                )
            lock = assemble(request, options, answer)
            if pins.imported and not pins.update_all:
                _say_what_moved(lock, pins.imported)
            return lock
        except NetworkError as error:
            raise with_its_line(error, request) from None


def _say_what_moved(lock: Lock, imported: Imported) -> None:
    if moved := [f"{name} {now}, not {was}" for name, was, now in imported.moved_in(lock)]:
        progress.warn(
            f"{lock.target.name} keeps the versions of {imported.source}, but for {'; '.join(moved)}"
        )
    else:
        progress.say(f"{lock.target.name} keeps the versions of {imported.source}")
