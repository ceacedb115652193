"""Does each exercise hold on old releases of its package, as on new ones?

    python scripts/prove_exercises.py FOLDER

Creates each manifest of scripts/exercises in a subfolder of FOLDER, proves it, and prints how each exercise
went on each release. The environments take several gigabytes. Exits with 1 if an exercise failed.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from packaging.utils import canonicalize_name
from prove_popular import ENVKIT, reports


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    rows: dict[str, list[str]] = {}
    exit_code = 0
    for project, report in reports(Path(__file__).with_name("exercises"), parser.parse_args().folder):
        listed = subprocess.run([*ENVKIT, "list", "--json"], cwd=project, check=True, stdout=subprocess.PIPE)
        versions = {canonicalize_name(p["name"]): p["version"] for p in json.loads(listed.stdout)["packages"]}
        for check in report["checks"]:
            kind, _, name = check["name"].partition(".")
            if check["status"] == "failed":
                print(f"{project.name}: {check['name']} failed: {check['detail']}")
                exit_code |= kind == "use"
            if kind == "use":
                remark = {"passed": "", "skipped": " (not checked)", "failed": " (FAILED)"}[check["status"]]
                rows.setdefault(name, []).append(versions.get(name, "?") + remark)
    for name, releases in sorted(rows.items()):
        print(f"{name}: {', '.join(releases)}")
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
