"""After a failed proof, try cures and offer the one that worked."""

from collections.abc import Iterator
from contextlib import contextmanager

from envkit import progress, settings
from envkit.cli import output
from envkit.commands.create import FailedProofError
from envkit.errors import EnvkitError
from envkit.net.session import Session


@contextmanager
def offering_a_cure(session: Session) -> Iterator[None]:
    """If the block fails a proof, search for a cure and put it in the error. In CI and offline, do not."""
    try:
        yield
    except FailedProofError as error:
        if session.offline or settings.in_ci():
            raise
        raise _with_cure(error, session) from None


def _with_cure(error: FailedProofError, session: Session) -> FailedProofError:
    # The search needs both solvers, which a `create` from a lock does not load.
    from envkit.cli.render.revival import manifest_diff, trial_printer
    from envkit.revive import cure

    if not cure.is_worth_a_search(error):
        return error
    output.err(f"Trying other versions for up to {cure.LIMITS.minutes:g} minutes. Ctrl-C loses nothing.")
    try:
        cured = cure.cured_manifest(error, session, trial_printer())
    except EnvkitError as obstacle:
        progress.warn(f"the search ended early: {obstacle.what}")
        return error
    project = error.project
    if not cured:
        return error.reworded(why=f"{error.why} A short search found no versions that work.")
    changes = manifest_diff(project.path.read_bytes(), cured)[2:]
    lines = "".join(f"\n  {line}" for line in changes if not line.startswith("@@"))
    create = project.command(f"create --target {error.lock.target.name}")
    hint = f"This change to {project.path.name} was tried, and works. Make it, then run {create}:"
    return error.reworded(hint=hint + lines)
