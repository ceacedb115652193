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
from pathlib import Path

ENVKIT = [sys.executable, "-m", "envkit"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    packages, exit_code = set(), 0
    for manifest in sorted(Path(__file__).with_name("popular").glob("*.yml")):
        project = folder / manifest.stem
        project.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(manifest, project / "environment.yml")
        subprocess.run([*ENVKIT, "create", "--no-verify"], cwd=project, check=True, stdout=sys.stderr)
        done = subprocess.run([*ENVKIT, "verify", "--json"], cwd=project, stdout=subprocess.PIPE)
        report = json.loads(done.stdout)
        print(f"{manifest.name}: {report['summary']}")
        for check in report["checks"]:
            if check["name"].startswith("import.") and check["status"] == "passed":
                packages.add(check["name"])
            elif check["name"].startswith("import.") or check["status"] == "failed":
                print(f"  {check['status']} {check['name']}: {check['detail']}")
        exit_code |= done.returncode != 0
    print(f"{len(packages)} different packages loaded")
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
