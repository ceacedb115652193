"""Prove an environment by training in it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from envkit import advice, progress
from envkit.errors import InputError
from envkit.install.runtime import Runtime
from envkit.proof import fit, history
from envkit.proof.collect import collect
from envkit.proof.devices import check_device, own_device
from envkit.proof.evidence import Evidence
from envkit.proof.findings import findings_in, fixes
from envkit.proof.imports import Imports
from envkit.proof.plan import CheckPlan, Kept
from envkit.proof.report import Check, Finding, Report
from envkit.proof.reuse import lasting_facts
from envkit.targets import facts, host
from envkit.targets.advisories import Advisory, advisories_for
from envkit.targets.target import Target, device_of
from envkit.wording import a_few


def prove(
    runtime: Runtime,
    device: str | None = None,
    *,
    full: bool = False,
    no_fallback: bool = False,
    scripts: Sequence[Path] = (),
    imports: Imports | None = None,
    skip_once: Sequence[str] = (),
    seeds: int = 1,
    timeout: float | None = None,
    kept: Kept | None = None,
    unresolved: history.ThoroughFailure | None = None,
    edited_files: Sequence[str] = (),
    may_write: bool = True,
    may_add_checks: bool = True,
) -> Report:
    """Run the checks, and keep the report with the environment if it is envkit's.

    A quick proof never replaces the failure of a thorough one. It runs the thorough checks again, or without
    `may_add_checks` it is not kept. `unresolved` is such a failure of the environment that this one replaces,
    which the report then carries.
    """
    imports = imports or Imports()
    lock = runtime.lock
    other_device = None if lock and device == lock.target.device else device
    covered = replace(imports, skip=(*imports.skip, *skip_once))
    # Taken first: a script that is edited while the checks run has not been proved.
    key = history.ProofKey.of(lock, scripts, covered, other_device) if lock else None
    failure = history.thorough_failure(runtime.state_dir, key) if key and runtime.state_dir else None
    if failure and ((failure.full and not full) or failure.seeds > seeds):
        if may_add_checks:
            names = a_few(failure.checks, 3)
            progress.say(f"The last proof failed {names} under {failure.flags}, so those checks run again")
            full, seeds = full or failure.full, max(seeds, failure.seeds)
        else:
            may_write = False
    asked = CheckPlan(
        full=full,
        no_fallback=no_fallback,
        scripts=scripts,
        imports=imports,
        skip_once=skip_once,
        seeds=seeds,
        timeout=timeout,
        kept=kept,
        edited_files=edited_files,
    )
    report, evidence = examine(runtime, device, asked)
    if kept and report.device not in (None, kept.device.get("id")):
        # torch now finds another device than the one that it trained on.
        kept = None
        report, evidence = examine(runtime, device, replace(asked, kept=None))
    report = replace(report, unresolved=unresolved)
    if may_write and key and runtime.state_dir:
        try:
            lasting = lasting_facts(evidence, kept) | {"seeds": seeds, "unresolved": unresolved}
            history.keep(runtime.state_dir, key, report.to_json(), lasting)
        except OSError as error:
            progress.warn(f"the report was not kept in {runtime.state_dir}: {error.strerror}")
    return report


def examine(runtime: Runtime, device: str | None, asked: CheckPlan) -> tuple[Report, Evidence]:
    """Run the planned checks, and return their report and evidence. Nothing is stored."""
    check_device(device)
    _check_scripts(asked.scripts)
    started, lock, machine = time.monotonic(), runtime.lock, host.probe()
    usual = own_device(runtime, machine)
    evidence = Evidence(runtime, machine, device or usual)
    if asked.kept and not asked.kept.must_start_torch:
        evidence.facts["device"] = asked.kept.device
    collect(evidence, asked)
    if evidence.expects_torch:
        _add_fit_checks(evidence, asked)
    else:
        evidence.checks.append(Check("training", "skipped", "the lock holds no torch"))
    if asked.kept:
        evidence.checks = _with_kept(evidence, asked.kept)
    versions = {name: package.version for name, package in evidence.packages.items()}
    if "python" in evidence.facts:
        versions["python"] = evidence.facts["python"]["version"]
    advisories, findings = _advisories(evidence), findings_in(evidence)
    # A pip install over a locked package changes files too, and the failed lock check names that cause.
    if asked.edited_files and not evidence.failure("lock"):
        evidence.checks.insert(0, Check("files", "failed", a_few(asked.edited_files, 3)))
        findings = (_edited_files_finding(evidence), *findings)
    report = Report(
        python=str(runtime.python),
        wanted_device=evidence.wanted_device,
        device=evidence.device.get("id"),
        device_name=evidence.device.get("name"),
        checks=tuple(evidence.checks),
        when=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started, 2),
        full=asked.full,
        expects_torch=evidence.expects_torch,
        target=lock.target.name if lock else None,
        target_device=usual if lock else _meant_for(evidence, usual),
        lock_digest=lock.digest if lock else None,
        versions=versions,
        findings=findings,
        advisories=tuple(map(str, advisories)),
        known_faults=tuple(each.problem for each in advisories if each.gives_wrong_numbers),
        imports=asked.imports,
        load_failures=tuple(evidence.load_failures),
        load_warnings=tuple(evidence.load_warnings),
        kept_from=asked.kept.when if asked.kept else None,
    )
    return report, evidence


def _edited_files_finding(evidence: Evidence) -> Finding:
    return Finding(
        "edited-files",
        "error",
        "files were changed after they were installed",
        "The code that runs is not the locked code. The edit may have been made in another project, "
        "since environments share their files through the cache.",
        fixes.reinstall(evidence),
    )


def _with_kept(evidence: Evidence, kept: Kept) -> list[Check]:
    """Merge in the kept checks. Each replaces its skipped namesake, but never a failure."""
    checks = [*evidence.checks, *kept.checks, *evidence.failures]
    return list({check.name: check for check in checks}.values())


def _meant_for(evidence: Evidence, best_here: str) -> str:
    """Return the device to prove when no lock names one.

    That is the GPU that was asked for, else the machine's, else the one that torch was built for, else the
    CPU.
    """
    built_for = device_of(facts.accelerator_of(evidence.variant)) or "cpu"
    return next((kind for kind in (evidence.wanted_kind, best_here, built_for) if kind != "cpu"), "cpu")


def _check_scripts(scripts: Sequence[Path]) -> None:
    for script in scripts:
        if not script.is_file():
            raise InputError(
                f"no script at {script}",
                f"It was named by --script, or by {advice.key('verify')} in the manifest.",
                "Correct the path, or remove it.",
            )


def _add_fit_checks(evidence: Evidence, asked: CheckPlan) -> None:
    """Insert the checks that envkit makes itself, each after the job's check that it depends on."""
    if "packages" not in evidence.facts:
        return
    following: dict[str, list[Check | None]] = {
        "python": [fit.lock_check(evidence), fit.family_check(evidence)],
        "device": [fit.build_check(evidence)],
    }
    checks = [each for check in evidence.checks for each in (check, *following.get(check.name, []))]
    evidence.checks = list(filter(None, [*checks, fit.fallback_check(evidence, asked.no_fallback)]))


def _advisories(evidence: Evidence) -> list[Advisory]:
    if not evidence.torch:
        return []
    lock, machine = evidence.runtime.lock, evidence.host
    accelerator = evidence.wanted_gpus[0].accelerator if evidence.wanted_gpus else evidence.wanted_kind
    target = lock.target if lock else Target(evidence.wanted_kind, "", machine.platform, accelerator)
    return advisories_for(evidence.torch.version, target, machine.macos)
