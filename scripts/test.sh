#!/bin/sh
# Install what the tests need into .venv-test, then lint, check types and layers, and test.
# Arguments go to pytest. The tests download from PyPI and conda-forge, and need about 15 GB of disk.
set -eu
cd -- "$(dirname -- "$0")/.."

# The tests start envkit thousands of times, and each start would compile it again.
unset PYTHONDONTWRITEBYTECODE

venv=$PWD/.venv-test
[ -x "$venv/bin/uv" ] || {
    "${PYTHON:-python3}" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check uv
}
UV_SYSTEM_CERTS=1 "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --editable '.[test]'
PATH=$venv/bin:$PATH

# The tests start a cluster of their own. Without Slurm, those are skipped.
if [ ! -x /usr/sbin/slurmd ] && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurm-wlm >/dev/null
fi

ruff check .
ruff format --check --quiet .
for platform in linux darwin win32; do
    mypy --platform "$platform" --cache-dir ".mypy_cache/$platform"
done
lint-imports --no-cache
python scripts/write_reference.py --check

scratch=$(mktemp -d)
# In the background: removing so many files takes over a minute.
trap 'rm -rf "$scratch" >/dev/null 2>&1 &' EXIT
# One more than the cores: many tests wait for the network, the disk or a time-out.
workers=$(($(getconf _NPROCESSORS_ONLN) + 1))
pytest --numprocesses "$workers" --maxprocesses 8 --dist worksteal --basetemp "$scratch/t" "$@"
