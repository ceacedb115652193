"""Does the proof raise a false alarm on popular packages?

    python scripts/prove_popular.py FOLDER

Creates each manifest of scripts/popular in a subfolder of FOLDER, proves it, and lists what did not pass.
The environments take several gigabytes, and stay for the next run. Exits with 1 if a proof failed.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ENVKIT = [sys.executable, "-m", "envkit"]


def reports(manifests: Path, folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Install each manifest in a subfolder of `folder`, and yield that with the report of its proof."""
    for manifest in sorted(manifests.glob("*.yml")):
        project = folder / manifest.stem
        project.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(manifest, project / "environment.yml")
        subprocess.run([*ENVKIT, "create", "--no-verify"], cwd=project, check=True, stdout=sys.stderr)
        done = subprocess.run([*ENVKIT, "verify", "--json"], cwd=project, stdout=subprocess.PIPE)
        yield project, json.loads(done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    packages, exit_code = set(), 0
    for project, report in reports(Path(__file__).with_name("popular"), parser.parse_args().folder):
        print(f"{project.name}: {report['summary']}")
        for check in report["checks"]:
            if check["name"].startswith("import.") and check["status"] == "passed":
                packages.add(check["name"])
            elif check["status"] == "failed" or check["detail"].startswith("not checked"):
                print(f"  {check['status']} {check['name']}: {check['detail']}")
        for finding in report["findings"]:
            print(f"  {finding['severity']}: {finding['problem']}")
        exit_code |= report["exit_code"] != 0
    print(f"{len(packages)} different packages loaded")
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
