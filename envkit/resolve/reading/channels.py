"""Decide which of the manifest's channels to consult, and what replaces the others."""

import re
from collections.abc import Sequence

from envkit.manifest.model import CondaSpec
from envkit.manifest.names import known, matches_any
from envkit.manifest.request import Request
from envkit.notes import Note, note

_PYTORCH = re.compile(r"(.+://.+/)?pytorch(-nightly|-test|-lts)?")
_DEFAULTS = ("defaults", "default", "anaconda", "main", "pkgs/main", "pkgs/r", "pkgs/free")
_DEFAULTS_URL = re.compile(r"https?://repo\.(anaconda|continuum)\.\w+/pkgs/\w+")
_ANACONDA_MAIN = "main"
_PROVIDES_PYTHON = re.compile(r"(^|(?<!/label)/)(conda-forge|main)$")
_TORCH_EXTENSION_CHANNELS = ("xformers", "pyg", "rusty1s")
"""These hold only extensions that were built for the pytorch channel's torch."""
_STILL_ON_PYTORCH = ["faiss*", "libfaiss*", "magma-cuda*", "torch-model-archiver", "torchserve"]
"""What the pytorch channel went on publishing after torch 2.5, or is the only home of."""


def channel_for(spec: CondaSpec, request: Request) -> str:
    """Return the channel that a conda line must come from, or an empty string for any.

    The pytorch channel serves only what still lives there, so that its old torch and FFmpeg stay out.
    """
    if matches_any(spec.name, _STILL_ON_PYTORCH):
        listed = [spec.channel] if spec.channel else [channel.name for channel in request.channels]
        if own := next(filter(_PYTORCH.fullmatch, listed), None):
            return own
    return stand_in(spec.channel, request)


def is_pytorchs(channel: str) -> bool:
    """Return whether it is the pytorch channel, one of its siblings, or a mirror of them."""
    return bool(_PYTORCH.fullmatch(channel))


def _is_defaults(channel: str) -> bool:
    return channel in _DEFAULTS or bool(_DEFAULTS_URL.fullmatch(channel))


def stand_in(channel: str, request: Request) -> str:
    """Return the channel to use for one that the manifest names, or an empty string for none."""
    if channel == "nodefaults" or _PYTORCH.fullmatch(channel):
        return ""
    if _is_defaults(channel) and not request.use_defaults:
        return "conda-forge"
    return _ANACONDA_MAIN if channel in _DEFAULTS else channel


def channels_for(request: Request, kept: Sequence[CondaSpec], notes: list[Note]) -> tuple[str, ...]:
    """Return the channels to solve with, and append to `notes` what became of the others.

    `kept` are the conda requirements that were not moved to pip.
    """
    listed = [channel.name for channel in request.channels]
    named = [spec.channel for spec in kept if spec.channel]
    channels: list[str] = []
    for channel in dict.fromkeys(listed + named):
        if channel not in named and _served_only_torch(channel, kept):
            notes.append(note("channel-served-torch", channel))
            continue
        if _is_defaults(channel) and not request.use_defaults:
            notes.append(note("channel-replaced", channel))
        elif _PYTORCH.fullmatch(channel) and channel in named:
            served = ", ".join(spec.name for spec in kept if spec.channel == channel)
            notes.append(note("channel-serves-only", channel, packages=served))
        elif _PYTORCH.fullmatch(channel):
            notes.append(
                note("nightly-channel-ended" if channel.endswith("nightly") else "channel-ended", channel)
            )
        if replacement := stand_in(channel, request):
            channels.append(replacement)
    provides_python = any(_PROVIDES_PYTHON.search(channel) for channel in channels)
    wants_no_other = "nodefaults" in listed or all("://" in channel for channel in channels)
    if not channels or not (provides_python or wants_no_other):
        # conda would take Python from its implicit `defaults` channel. conda-forge takes that place.
        if listed:
            notes.append(note("channel-added", "conda-forge"))
        channels.append("conda-forge")
    return tuple(dict.fromkeys([*channels, *filter(is_pytorchs, named)]))


def _served_only_torch(channel: str, kept: Sequence[CondaSpec]) -> bool:
    """Return whether the manifest listed the channel only for conda's torch or its extensions."""
    if re.fullmatch(r"nvidia(/label/.*)?", channel):
        # It served CUDA to the pytorch channel's torch, unless the manifest names a CUDA package itself.
        return not any(matches_any(spec.name, known("cuda_only")) for spec in kept)
    return channel in _TORCH_EXTENSION_CHANNELS
