"""Do without the pytorch channel where it cannot supply a line."""

from collections.abc import Iterator
from dataclasses import replace

from envkit.backends.rattler.solve import CondaConflictError, MissingChannelError
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.reading.channels import is_pytorchs


def other_channels_for_pytorchs_packages(answer: Answer) -> Iterator[Revision]:
    """Take from the other channels what the pytorch channel has no fitting build of, as conda would.

    A line that names the channel itself is left as it is.
    """
    question = answer.question
    if not isinstance(answer.failure, CondaConflictError | MissingChannelError):
        return
    by_line = {spec.name for spec in question.request.conda if spec.channel}
    moving = [spec for spec in question.conda if is_pytorchs(spec.channel) and spec.name not in by_line]
    if not moving:
        return
    conda = tuple(replace(spec, channel="") if spec in moving else spec for spec in question.conda)
    in_use = {spec.channel for spec in conda}
    unused = {channel for channel in question.channels if is_pytorchs(channel) and channel not in in_use}
    other = replace(
        question,
        conda=conda,
        channels=tuple(channel for channel in question.channels if channel not in unused),
        notes=tuple(
            n for n in question.notes if not (n.code == "channel-serves-only" and n.subject in unused)
        ),
    )
    reasons = [note("not-from-channel", spec.name, channel=spec.channel) for spec in moving]
    yield Revision(other, reasons, if_it_solves, is_noted=True)
