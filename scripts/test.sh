#!/bin/sh
# Install what the tests need into .venv-test, then lint, check types and layers, and test.
# With --all first, it adds Wine, Slurm, other tools' installers and the oldest release. The other arguments
# go to pytest. The tests download from PyPI and conda-forge, and need about 15 GB of disk.
set -eu
cd -- "$(dirname -- "$0")/.."

# The tests start envkit thousands of times, and each start would compile it again.
unset PYTHONDONTWRITEBYTECODE
# An idle thread of torch's would spin on a core that another test needs.
export OMP_WAIT_POLICY=passive

venv=$PWD/.venv-test
[ -x "$venv/bin/uv" ] || {
    "${PYTHON:-python3}" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check uv
}
UV_SYSTEM_CERTS=1 "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --editable '.[test]'
PATH=$venv/bin:$PATH

scratch=$(mktemp -d) wine=''
# shellcheck disable=SC2317,SC2329 # the trap calls it
finish() {
    [ -z "$wine" ] || kill "$wine" 2>/dev/null || :
    wait
    # In the background: removing so many files takes over a minute.
    rm -rf "$scratch" >/dev/null 2>&1 &
}
trap finish EXIT
trap 'exit 130' INT TERM

is_root_on_debian() { [ "$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; }

if [ "${1:-}" = --all ]; then
    if is_root_on_debian && [ "$(uname -m)" = x86_64 ]; then
        # The tests start a cluster of their own. Without Slurm, those are skipped.
        [ -x /usr/sbin/slurmd ] && [ -x /usr/bin/umoci ] || {
            apt-get update -qq
            DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurm-wlm umoci >/dev/null
        }
        python scripts/emulate.py wine --work "$scratch" >"$scratch/wine.log" 2>&1 &
        wine=$!
    else
        echo "Skipping the life cycle under Wine: it runs only for root on x86-64 Debian."
    fi
fi

ruff check .
ruff format --check --quiet .
# The slower checks run beside the tests, whose first minute goes to downloads.
(
    for platform in linux darwin win32; do
        mypy --platform "$platform" --cache-dir ".mypy_cache/$platform"
    done
    lint-imports --no-cache
    python scripts/write_reference.py --check
) >"$scratch/checks.log" 2>&1 &
checks=$!

# One more than the cores: many tests wait for the network, the disk or a time-out.
workers=$(($(getconf _NPROCESSORS_ONLN) + 1))
status=0
pytest --numprocesses "$workers" --maxprocesses 8 --dist worksteal --basetemp "$scratch/t" "$@" || status=$?

wait "$checks" || status=$?
cat "$scratch/checks.log"
if [ -n "$wine" ]; then
    wait "$wine" || status=$?
    wine=''
    sed 's/^/wine| /' "$scratch/wine.log"
fi
exit "$status"
