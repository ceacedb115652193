"""Store proofs with an environment, and find the one that covers it now."""

import hashlib
import json
import os
import platform
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from envkit.files import read_versioned_json, sha256_of, write_atomically, write_json
from envkit.lock.model import Lock
from envkit.proof.imports import Imports
from envkit.secrets import redact
from envkit.targets import host

REPORT_FILE = "report.json"
REPORT_FORMAT = 1
PROOFS_FOLDER = "proofs"
PROOF_FORMAT = 1
# A name added here makes `create` prove existing environments again.
_BUILT_IN_CHECKS = ("training", "loading", "use")


class ProofKey(NamedTuple):
    """What a proof covered, or must cover."""

    lock: str
    """The lock's digest."""
    checks: tuple[str, ...]
    device: str | None
    """None for the target's own."""
    host: str

    @classmethod
    def here(cls, lock_digest: str) -> Self:
        """Return the key of envkit's own checks, on this host and the target's device."""
        return cls(lock_digest, _BUILT_IN_CHECKS, None, platform.node())

    @classmethod
    def of(cls, lock: Lock, scripts: Iterable[Path], imports: Imports, device: str | None = None) -> Self:
        """Return the key of a whole proof on this host, with the user's present scripts and imports."""
        own = {f"script:{sha256_of(path) if path.is_file() else 'missing'}" for path in scripts}
        also, skip = (",".join(sorted(names)) for names in (imports.also, imports.skip))
        own.add(f"imports:also={also};skip={skip};path={pythonpath_digest()}")
        if digest := imports.digest_of_required(lock):
            own.add(f"project:{digest}")
        return cls(lock.digest, (*_BUILT_IN_CHECKS, *sorted(own)), device, platform.node())

    def covers(self, wanted: Self) -> bool:
        """Return whether a proof with this key ran all the wanted checks in the same setting."""
        return self._replace(checks=wanted.checks) == wanted and set(self.checks) >= set(wanted.checks)


class LastProof(NamedTuple):
    proved: bool
    """True if it trained and passed on the target's own device."""
    summary: str
    when: str
    outcome: str
    """proved, other-device, device-absent, no-torch or failed."""

    @property
    def is_final(self) -> bool:
        """Whether nothing is left to prove."""
        return self.outcome in ("proved", "no-torch")


class ThoroughFailure(NamedTuple):
    """Checks that failed under `verify --full` or `--seeds`."""

    checks: list[str]
    full: bool
    seeds: int

    @property
    def flags(self) -> str:
        """The options of `verify` that run those checks again."""
        flags = ["--full"] if self.full else []
        if self.seeds > 1:
            flags.append(f"--seeds {self.seeds}")
        return " ".join(flags)


def pythonpath_digest() -> str:
    """Return a hash of the shell's PYTHONPATH. What passed with one may fail with another."""
    return hashlib.sha256(os.fsencode(os.environ.get("PYTHONPATH", ""))).hexdigest()[:16]


def is_still_absent(outcome: str, accelerator: str) -> bool:
    """Return whether the proof found no GPU, as on a login node, and there is still none."""
    if outcome != "device-absent":
        return False
    return not host.probe().gpus_for(accelerator)


def keep(state_dir: Path, key: ProofKey, report: dict[str, Any], facts: dict[str, Any] | None = None) -> None:
    """Store the report as this host's proof and as the latest one. A later proof may build on `facts`."""
    record = {"format": PROOF_FORMAT, "key": key._asdict(), "report": report, "facts": facts or {}}
    for path, value in ((_path(state_dir, key), record), (state_dir / REPORT_FILE, report)):
        write_atomically(path, "\n".join(map(redact, json.dumps(value, indent=2).splitlines())))


def covering_proof(state_dir: Path, wanted: ProofKey) -> LastProof | None:
    """Return the stored proof that covers `wanted`, whether it passed or not."""
    record = covering_record(state_dir, wanted)
    return _summarised(record.get("report"), wanted.lock) if record else None


def covering_record(state_dir: Path, wanted: ProofKey) -> dict[str, Any] | None:
    """Return the whole stored record of the proof that covers `wanted`."""
    record = read_versioned_json(_path(state_dir, wanted), PROOF_FORMAT) or {}
    try:
        return record if ProofKey(**record["key"]).covers(wanted) else None
    except (KeyError, TypeError):
        return None


def thorough_failure(state_dir: Path, key: ProofKey) -> ThoroughFailure | None:
    """Return the failure on this host, in this or an earlier generation, that a quick proof skips."""
    record = covering_record(state_dir, key._replace(checks=())) or {}
    with suppress(KeyError, TypeError):
        return ThoroughFailure(*record["facts"]["unresolved"])
    with suppress(KeyError, TypeError):
        report, seeds = record["report"], record.get("facts", {}).get("seeds", 1)
        failed = [check["name"] for check in report["checks"] if check["status"] == "failed"]
        # The user's own code and --no-fallback are demands of one run, and no fault of the environment.
        faults = [name for name in failed if not name.startswith(("script.", "project.", "mps.fallback"))]
        if faults and (report["full"] or seeds > 1):
            return ThoroughFailure(faults, report["full"], seeds)
    return None


def hand_on(state_dir: Path, key: ProofKey, failure: ThoroughFailure) -> None:
    """Record an earlier environment's failure in one that is not proved, so that its proof repeats it."""
    record = {"format": PROOF_FORMAT, "key": key._asdict(), "report": {}, "facts": {"unresolved": failure}}
    write_json(_path(state_dir, key), record)


def last_proof(state_dir: Path, digest: str) -> LastProof | None:
    """Return the latest report on this lock from any host. It is only for showing, never for deciding."""
    return _summarised(read_versioned_json(state_dir / REPORT_FILE, REPORT_FORMAT), digest)


def last_imports(state_dir: Path | None) -> Imports:
    """Return the imports that the latest proof skipped, for when there is no manifest to ask."""
    report = read_versioned_json(state_dir / REPORT_FILE, REPORT_FORMAT) if state_dir else None
    return Imports(skip=tuple((report or {}).get("imports", {}).get("skip", ())))


def _path(state_dir: Path, key: ProofKey) -> Path:
    """Return the file for this host and device. Hosts that share an environment each keep their own."""
    name = hashlib.sha256(repr((key.host, key.device)).encode()).hexdigest()[:16]
    return state_dir / PROOFS_FOLDER / f"{name}.json"


def _summarised(report: object, digest: str) -> LastProof | None:
    if not isinstance(report, dict) or report.get("lock_digest") != digest:
        return None
    texts = [report.get(key) for key in ("summary", "when", "outcome")]
    if not all(isinstance(text, str) for text in texts):
        return None
    return LastProof(report.get("proved") is True, *map(str, texts))
