"""Add to a failure the manifest's lines, its likely cause and the next step."""

from collections.abc import Iterable
from urllib.parse import unquote

from envkit import advice
from envkit.backends.rattler.solve import Channels, CondaConflictError, MissingChannelError
from envkit.backends.uv.failures import WheelConflictError
from envkit.errors import EnvkitError, NetworkError, NoSolutionError, UnavailableSourceError, did_you_mean
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.net.mirrors import host_of
from envkit.notes import note
from envkit.origin import NOWHERE
from envkit.resolve.answer import Answer
from envkit.resolve.failure.blame import blamed
from envkit.resolve.loop import TriedRevision
from envkit.resolve.relax import nearest
from envkit.resolve.relax.exports import is_export, is_foreign
from envkit.resolve.relax.published import Published
from envkit.resolve.rules.torch import conda_could_stand_in
from envkit.resolve.torch.candidates import NotBuiltError, other_days
from envkit.secrets import strip_credentials
from envkit.targets.target import TORCH_INDEX, Target

_MOST_SHOWN = 6
_MOST_CAUSES = 12
_SHORTEST_MISTYPED = 4
_MOST_LENGTH_DIFFERENCE = 2
# These let a typo get a suggestion without listing the whole index.
_POPULAR = (
    "transformers",
    "datasets",
    "wandb",
    "tqdm",
    "tensorboard",
    "diffusers",
    "einops",
    "requests",
    "pyyaml",
)


def explained(
    answer: Answer, request: Request, channels: Channels, record: list[TriedRevision]
) -> EnvkitError:
    """Return the answer's failure as the user should read it."""
    question, error, target = answer.question, answer.failure, request.target
    assert error
    if conda_could_stand_in(answer):
        return error.reworded(
            hint=f"{error.hint} Or take torch from conda-forge:\n{_source_line(target, 'conda-forge')}"
        )
    if not isinstance(error, NoSolutionError) or isinstance(error, NotBuiltError):
        return error
    if isinstance(error, MissingChannelError):
        origins = [channel.origin for channel in request.channels if channel.name == error.channel]
        origins += [spec.origin for spec in request.conda if spec.channel == error.channel]
        return error.reworded(f"{origins[0]}: {error.what}") if origins else error
    lacks_companion = any(
        name.startswith(("torchvision", "torchaudio")) or "triton" in name for name in error.packages
    )
    if question.nightly and answer.torches and lacks_companion:
        what = f"the nightly of {question.nightly} lacks a companion for {target.name}"
        return NotBuiltError(what, error.why, other_days(answer.torches.builds, question))
    error = _with_suggestion(error, answer, channels)
    error = _with_conda_cause(error, answer, record)
    error = _with_lines(error, request, question.options.relax)
    causes = [*(cap.note for cap in answer.caps), *question.prebuilt.notes]
    causes += [note("only-placeholder", name) for name in sorted(question.prebuilt.barred)]
    error = error.reworded(notes=[cause for cause in causes if cause.subject in error.packages])
    fell_back = question.conda_torch and not target.source and not answer.pins.previous
    if fell_back and not isinstance(answer.failure, UnavailableSourceError):
        host = host_of(answer.indexes.session.mirrors.served(TORCH_INDEX))
        hint = (
            f"Or take PyPI's torch, which is larger but runs on the CPU too:\n{_source_line(target, 'pypi')}"
        )
        what = f"{host} cannot be reached, and with conda-forge's torch in its place {error.what}"
        return error.reworded(what, hint=f"{error.hint}\n{hint}")
    return error


def with_its_line(error: NetworkError, request: Request) -> NetworkError:
    """Point a network error at the manifest's line that names the server, if one does.

    No mirror variable applies to such a server, so the usual advice would not help.
    """
    places = [(channel.name, channel.origin) for channel in request.channels]
    places += [(option.value, option.origin) for option in request.pip_options]
    places += [(line.url.partition("#")[0], line.origin) for line in request.pip]
    for url, origin in places:
        if "://" in url and unquote(strip_credentials(error.url)).startswith(unquote(strip_credentials(url))):
            return error.reworded(
                f"{origin}: {error.what}", hint="Check the network and that URL, or remove the line."
            )
    return error


def _with_suggestion(error: NoSolutionError, answer: Answer, channels: Channels) -> NoSolutionError:
    """Add the nearest names or versions to an error about one that does not exist."""
    question = answer.question
    if isinstance(error, CondaConflictError) and error.missing:
        name, wanted = error.missing
        place = f"{', '.join(question.channels)} for {question.target.platform}"
        if versions := channels.versions(question.target, question.channels, [name]).get(name):
            near = ", ".join(nearest.around(wanted, versions))
            return error.reworded(why=f"There is no {name} {wanted} in {place}. Nearest: {near}.")
        # A name that another platform has is not a typo.
        is_meant = Published(question, answer.indexes, channels).is_known(name)
        hint = "" if is_meant else _typo_hint(name, channels.names(question.target, question.channels))
        return error.reworded(
            why=f"There is no {name} in {place}.",
            hint=f"{hint}If PyPI has it, move it under {advice.list_of('pip')}.",
        )
    if isinstance(error, WheelConflictError) and (unknown := error.unknown_name):
        if not answer.indexes.values("index-url") + answer.indexes.values("no-index"):
            answer.indexes.releases(unknown)  # raises for a login page
        known = {*_POPULAR, *names.known("wheels_only"), *names.known("needs_torch")} - {unknown}
        return error if error.is_of_version else error.reworded(hint=_typo_hint(unknown, known).strip())
    return error


def _typo_hint(name: str, known: Iterable[str]) -> str:
    """Suggest a known name of about the same length. A short name gets none, as too many are alike."""
    alike = [other for other in known if abs(len(other) - len(name)) <= _MOST_LENGTH_DIFFERENCE]
    return did_you_mean(name, alike) if len(name) >= _SHORTEST_MISTYPED else ""


def _with_conda_cause(error: NoSolutionError, answer: Answer, record: list[TriedRevision]) -> NoSolutionError:
    """Add what keeps conda from the version that the wheels need."""
    causes = []
    stuck = answer.question.for_pip.pinned_to_conda & set(error.packages) & answer.of_conda.keys()
    for name in sorted(stuck):
        package = answer.of_conda[name]
        holders = ", ".join(str(spec) for spec in answer.lines_bringing([package.name]))
        causes.append(f"conda has {package.label} for {holders or 'the torch family'}, and cannot move it:")
        refusals = (
            tried.failure
            for tried in record
            for reason in tried.reasons
            if reason.code == "conda-bound" and reason.subject == package.name
        )
        if refusal := next(filter(None, refusals), None):
            causes += [f"  {line}" for line in refusal.why.splitlines()[:_MOST_CAUSES]]
    return error.reworded(why="\n".join([error.why, *causes]))


def _with_lines(error: NoSolutionError, request: Request, relaxed: bool) -> NoSolutionError:
    """Add the manifest's lines at fault, and the advice that suits them."""
    lines = blamed(request, error)
    lines += [line for line in (*request.constraints, *request.overrides) if line.name in error.packages]
    origin = error.origin or (lines[0].origin if lines else NOWHERE)
    is_pinned = any(line.version if isinstance(line, CondaSpec) else line.specifier for line in lines)
    if relaxed or error.is_final:
        offer = (
            "" if error.hint else "Change or remove that line, or limit it with a selector, as `# [linux]`."
        )
    elif is_export(request):
        offer = "This file is a full export from one machine: --relax drops what belongs to that machine."
    elif is_pinned and not any(is_foreign(line, request.target) for line in lines):
        offer = "Change the line, or pass --relax to loosen only the pins that cannot be met."
    elif lines and isinstance(lines[0], PipRequirement) and lines[0].url:
        offer = "Otherwise change or remove that line." if error.hint else "Change or remove that line."
    else:
        offer = "If it is only for other platforms, --relax drops it."
        offer = offer if error.hint else f"Change the line. {offer}"
    return error.reworded(
        f"{origin}: {error.what}" if origin else error.what,
        "\n".join([error.why, *(f"{line.origin}: {line}" for line in lines[:_MOST_SHOWN])]).strip(),
        f"{error.hint} {offer}".strip(),
    )


def _source_line(target: Target, source: str) -> str:
    """Return the lines of a manifest that give the target that source of torch."""
    base = {} if target.base == target.name else {"base": target.base}
    return advice.block(["targets", target.name], base | {"source": source})
