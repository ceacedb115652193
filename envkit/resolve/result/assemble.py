"""Put the Lock together."""

import json
from dataclasses import replace

from packaging.utils import parse_wheel_filename

from envkit import advice
from envkit.backends.rattler.solve import Channels
from envkit.errors import NoSolutionError
from envkit.lock.model import Lock, Options, Package
from envkit.manifest.request import Request
from envkit.notes import Note
from envkit.resolve.answer import Answer
from envkit.resolve.result.build_tools import with_build_tools
from envkit.resolve.result.compilers import compilers_for
from envkit.resolve.result.cooldown import cooldown_notes
from envkit.resolve.result.files import with_portable_urls, with_true_files
from envkit.resolve.result.groups import needed_packages
from envkit.resolve.result.notes import notes_of
from envkit.resolve.result.torch import torch_of
from envkit.secrets import redact_urls, strip_credentials
from envkit.targets import facts, tags
from envkit.targets.fit import shortfalls
from envkit.targets.miniforge import installer_for
from envkit.targets.needs import Needs, needs_of_build


def assemble(request: Request, options: Options, answer: Answer, channels: Channels) -> Lock:
    """Return the lock for an answer. `request` and `options` are as the user gave them, before any rule."""
    question, target, asked = answer.question, request.target, request.summary()
    packages, groups = needed_packages(answer)
    packages = with_true_files(packages, answer)
    indexes = [strip_credentials(url) for url in answer.indexes.values("index-url") if url.startswith("http")]
    overrules = {key: asked.get(key, []) for key in ("constraints", "overrides", "exclude")}
    overrules["rivals"] = sorted(question.for_pip.stand_ins)
    lock = Lock(
        target=target,
        packages=tuple(packages),
        channels=tuple(map(strip_credentials, question.channels)),
        asked=asked,
        options=options,
        miniforge=installer_for(target),
        variables=target.variables | request.variables,
        no_build_isolation=request.no_build_isolation,
        build_index=indexes[-1] if indexes else None,
        named=tuple(sorted(package.key for package in packages if package.name in answer.named)),
        overrules={key: lines for key, lines in overrules.items() if lines},
        compilers=compilers_for(packages, answer),
        groups=groups,
    )
    if torch := torch_of(lock, answer):
        held_back = torch.held_back and _as_stored(torch.held_back)
        lock = replace(lock, torch=replace(torch, reason=_as_stored(torch.reason), held_back=held_back))
    lock = replace(lock, needs=_needs(lock, answer))
    lock = with_build_tools(lock, answer, channels)
    found = [*lock.notes, *notes_of(lock, answer), *cooldown_notes(lock, answer, channels)]
    notes = sorted(set(map(_as_stored, found)), key=Note.sort_key)
    if request.portable:
        tools = with_portable_urls(list(lock.build_tools), answer)
        lock = replace(lock, packages=with_portable_urls(packages, answer), build_tools=tools)
    return replace(lock, notes=tuple(notes))


def _as_stored(found: Note) -> Note:
    """Return the note as reading the lock will give it, which is without credentials."""
    return Note(**json.loads(redact_urls(json.dumps(found.to_json()))))


def _needs(lock: Lock, answer: Answer) -> Needs:
    """Return what a machine needs to run the lock, or raise if its torch does not suit the target's GPU."""
    target = lock.target
    version, variant = (lock.torch.version, lock.torch.variant) if lock.torch else ("0", "cpu")
    installed = {package.name for package in lock.of("conda")}
    floors = [record.os_floor for record in answer.records if record.package.name in installed]
    floors += [_os_floor(package) for package in lock.of("pip") if not package.needs_building]
    floor = max(filter(None, floors), key=facts.numbers, default=None)
    needs = needs_of_build(target, version, variant if target.accelerator != "cpu" else "cpu", floor)
    if found := [str(each) for each in shortfalls(needs, variant, target) if each.is_of_gpu]:
        raise NoSolutionError(
            f"the torch that was found does not suit {target.name}",
            f"torch {version} for {variant} {' and '.join(found)}.",
            f"Remove {advice.short_key('source')} from the target.",
        )
    return needs


def _os_floor(wheel: Package) -> str | None:
    """Return the oldest glibc or macOS that the wheel's tags allow."""
    return tags.os_floor(tag.platform for tag in parse_wheel_filename(wheel.filename)[3])
