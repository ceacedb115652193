"""Lock one target: run the loop, and turn its answer into a Lock or an explained error."""

from dataclasses import replace

from envkit import advice, parallel, progress
from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels
from envkit.backends.wheel_metadata import MetadataReader
from envkit.errors import EnvkitError, InputError, NetworkError
from envkit.lock.imported import Imported
from envkit.lock.model import Lock, Options
from envkit.manifest.cooldown import EXEMPT_KEY
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.manifest.request import Request
from envkit.net.mirrors import host_of
from envkit.net.session import Session
from envkit.resolve.answer import Answer, Solve
from envkit.resolve.cooldown import exemptions_that_lock, with_exceptions
from envkit.resolve.failure.explain import explained, with_its_line
from envkit.resolve.failure.old_source import OldSourceError, with_nearest_pins
from envkit.resolve.failure.overrides import overrides_that_lock
from envkit.resolve.failure.stale_copies import from_pypi_that_locks
from envkit.resolve.loop import TriedRevision, settle
from envkit.resolve.pins import Pins
from envkit.resolve.prebuilt.wanted import kept_extensions
from envkit.resolve.question import SourceFacts
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.relax.changes import Relaxation
from envkit.resolve.relax.search import relax
from envkit.resolve.result.assemble import assemble
from envkit.resolve.result.held import held_by_rules
from envkit.resolve.result.torch import FELL_BACK
from envkit.resolve.rules import RULES
from envkit.resolve.solvers import Solvers
from envkit.targets.facts import FAMILY
from envkit.targets.target import TORCH_INDEX

_IF_TOO_NEW = "What fits is younger than the cooldown. Wait, or if you trust it, put this under"
_IF_STALE = "An extra index has only old copies of PyPI's files. It locks with this under"
_IF_NEEDLESS = "If you know that a package's bound is needless, it locks with this under"


class Resolver:
    """Locks the targets of one command, which may solve at once and share what is fetched."""

    def __init__(self, session: Session) -> None:
        self.session, self.channels = session, Channels(session)
        self._reader, self._shared = MetadataReader(session), parallel.Once()
        # Learning the default index takes a process, so that starts now.
        parallel.start(lambda _: session.mirrors.pypi_index(), [None])

    def lock(
        self,
        request: Request,
        options: Options,
        pins: Pins,
        may_fall_back: bool = False,
        record: list[TriedRevision] | None = None,
    ) -> Lock:
        """Return the lock for a request, without writing it. Each revision is added to `record`.

        With `may_fall_back`, conda-forge's CPU torch replaces that of an index that cannot be reached.
        """
        return self.lock_and_relaxations(request, options, pins, may_fall_back, record)[0]

    def lock_and_relaxations(
        self,
        request: Request,
        options: Options,
        pins: Pins,
        may_fall_back: bool = False,
        record: list[TriedRevision] | None = None,
    ) -> tuple[Lock, list[Relaxation]]:
        """Do as `lock` does, and also return the changes that --relax made."""
        if missing := request.option(MISSING_FILE):
            hint = "Run envkit in a full checkout, or remove the line."
            raise InputError(f"{missing[0].origin}: there is no {missing[0].value}", hint=hint)
        target, previous = request.target, pins.previous
        steps = [] if record is None else record
        fell_back = bool(previous and previous.torch and previous.torch.reason == FELL_BACK)
        conda_torch = target.source == "conda-forge" if target.source else fell_back
        pins = _moving_family_together(pins, options.nightly or target.nightly)
        solvers = Solvers(self.session, self.channels, self._reader, self._shared, pins)
        sources = SourceFacts()

        def solve(asked: Request, record: list[TriedRevision] = steps) -> Answer:
            nonlocal sources
            first = first_question(asked, options, conda_torch)
            first = with_exceptions(
                first, pins, Indexes(self.session, first.pip_options, asked.root), self._reader
            )
            first = replace(first, sources=sources, may_fall_back=may_fall_back and not previous)
            if first.family:  # this only spares the rounds that would find them again
                first = first.with_pip_choices(extensions=kept_extensions(pins))
            answer = settle(first, solvers, RULES, record)
            sources = answer.question.sources
            return answer

        try:
            if options.relax:
                answer, relaxations = relax(request, solve, self.channels)
            else:
                answer, relaxations = solve(request), []
            if answer.failure:
                error = explained(answer, request, self.channels, steps)
                if options.relax:
                    raise error
                raise _with_a_setting_that_locks(error, request, answer, lambda other: solve(other, []))
            if answer.question.conda_torch and not conda_torch:
                host = host_of(self.session.mirrors.served(TORCH_INDEX))
                progress.warn(
                    f"{host} cannot be reached, so {target.name} takes conda-forge's CPU build of torch"
                )
            notes = (*answer.question.notes, *held_by_rules(answer, solvers))
            answer = replace(answer, question=replace(answer.question, notes=notes))
            lock = assemble(request, options, answer, self.channels)
        except NetworkError as error:
            raise with_its_line(error, request) from None
        if pins.imported and not pins.update_all:
            _say_what_moved(lock, pins.imported)
        return lock, relaxations


def _moving_family_together(pins: Pins, nightly: str | None) -> Pins:
    """Update the whole torch family if one member is updated, or the nightly's day has changed."""
    previous = pins.previous
    has_new_day = previous and nightly != (previous.options.nightly or previous.target.nightly)
    if has_new_day or not pins.update.isdisjoint(FAMILY):
        return replace(pins, update=pins.update | set(FAMILY))
    return pins


def _with_a_setting_that_locks(
    error: EnvkitError, request: Request, answer: Answer, solve: Solve
) -> EnvkitError:
    """Add to the error the setting with which the request solves, if there is one."""
    if names := exemptions_that_lock(request, answer, solve):
        offer = advice.setting(EXEMPT_KEY, sorted({*names, *request.cooldown_exempt}))
        return error.reworded(hint=f"{_IF_TOO_NEW} {advice.section()}\n  {offer}")
    if isinstance(answer.failure, OldSourceError):
        return with_nearest_pins(error, answer.failure, request, solve)
    if names := from_pypi_that_locks(request, answer, solve):
        offer = advice.setting("from-pypi", names)
        return error.reworded(hint=f"{_IF_STALE} {advice.section()}\n  {offer}")
    lines = overrides_that_lock(request, answer, solve)
    if not lines:
        return error
    offer = advice.setting("overrides", [str(line) for line in lines])
    return error.reworded(hint=f"{error.hint}\n{_IF_NEEDLESS} {advice.section()}\n  {offer}")


def _say_what_moved(lock: Lock, imported: Imported) -> None:
    """Tell the user which versions differ from those of the project's former tool."""
    if moved := [f"{name} {now}, not {was}" for name, was, now in imported.moved_in(lock)]:
        progress.warn(
            f"{lock.target.name} keeps the versions of {imported.source}, but for {'; '.join(moved)}"
        )
    else:
        progress.say(f"{lock.target.name} keeps the versions of {imported.source}")
