"""Show a DryRun: each choice with its reason."""

from dataclasses import asdict

from envkit import progress
from envkit.cli import output
from envkit.cli.render.locks import torch_json, torch_label, torch_source
from envkit.cli.render.notes import worded, worded_all
from envkit.commands.dry_run import DryRun
from envkit.targets.advisories import advisories_for
from envkit.targets.miniforge import installer_reason

_DEVICES = {
    "cpu": "the target has no GPU",
    "cuda": "the target trains on NVIDIA GPUs",
    "rocm": "torch calls AMD's ROCm cuda too",
    "xpu": "the target trains on Intel GPUs",
    "mps": "Apple's GPU, through Metal",
}
_VARIABLES = {
    "PYTHONNOUSERSITE": "keeps your own site-packages out",
    "PYTORCH_ENABLE_MPS_FALLBACK": "operators that MPS lacks run on the CPU; torch reads it on import",
}


def show_plan(plan: DryRun, as_json: bool) -> None:
    lock, choices = plan.lock, _choices(plan)
    advisories = [str(each) for each in advisories_for(lock.torch.version, lock.target)] if lock.torch else []
    if as_json:
        output.out_json(
            {
                "target": lock.target.name,
                "platform": lock.target.platform,
                "device": lock.target.device,
                "locked": plan.is_locked,
                "miniforge": lock.miniforge and asdict(lock.miniforge),
                "torch": torch_json(lock.torch),
                "needs": asdict(lock.needs),
                "variables": lock.variables,
                "notes": worded_all(lock.notes),
                "advisories": advisories,
                "choices": [
                    {"what": what, "value": value, "reason": reason} for what, value, reason in choices
                ],
            }
        )
        return
    rows = [
        row
        for what, value, reason in choices
        for row in ([what, output.style(value, bold=True)], ["", f"  {reason}"])
    ]
    output.out(
        output.table(rows + [["note", note] for note in worded_all(lock.notes)] + [["from", plan.basis]])
    )
    for advisory in advisories:
        progress.warn(advisory)


def _choices(plan: DryRun) -> list[tuple[str, str, str]]:
    """Return each choice of the plan as its subject, its value and the reason."""
    lock, target = plan.lock, plan.lock.target
    choices = [
        ("target", target.name, plan.target_reason),
        ("platform", target.platform, f"{target.base} is for this platform"),
        ("device", target.device, _DEVICES[target.accelerator]),
    ]
    if installer := lock.miniforge:
        digest = f"; sha256 {installer.sha256}" if installer.sha256 else ""
        choices.append(
            ("Miniforge", installer.url, f"for `envkit miniforge`: {installer_reason(target)}{digest}")
        )
    if torch := lock.torch:
        newest = "as locked" if plan.is_locked else "the newest that the manifest and the target allow"
        choices.append(
            ("torch", torch_label(torch, target), worded(torch.held_back) if torch.held_back else newest)
        )
        choices.append(("torch index", torch_source(torch), worded(torch.reason)))
    else:
        choices.append(("torch", "none", "the manifest does not name it"))
    if needs := lock.needs.describe():
        choices.append(("needs", needs, "the locked files do not run on anything older"))
    for name, value in lock.variables.items():
        is_ours = target.variables.get(name) == value
        choices.append(
            ("variable", f"{name}={value}", _VARIABLES[name] if is_ours else "set by the manifest")
        )
    return choices
