#!/bin/sh
# Install envkit into .venv, then run `envkit create` with this script's arguments.
# With no suitable Python on the machine, Miniforge goes into .miniforge first.
#
#   PYTHON                    the Python to use, in place of searching for one
#   ENVKIT_MINIFORGE_MIRROR   replaces Miniforge's releases page
#   ENVKIT_MINIFORGE_VERSION  a release to use in place of the newest known one
#   ENVKIT_PYPI_INDEX         replaces pip's index
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P)
venv=$root/.venv
miniforge=$root/.miniforge
releases=$root/envkit/targets/data/miniforge.yml

say() { printf '%s\n' "$*" >&2; }

fail() {
    printf 'error: %s\nnext: %s\n' "$1" "$2" >&2
    exit 1
}

quoted() {
    case $1 in
        *[!A-Za-z0-9_./-]*) printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")" ;;
        *) printf '%s' "$1" ;;
    esac
}

# Debian splits ensurepip off, and py-rattler has wheels only for ordinary builds of CPython.
is_suitable() {
    "$1" -I -c '
import ensurepip, ssl, sys, sysconfig, venv
is_ordinary = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
sys.exit(sys.version_info < (3, 11) or not is_ordinary)' >/dev/null 2>&1
}

find_python() {
    for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
        found=$(command -v "$name") || continue
        # Without Apple's developer tools this one only opens a dialog.
        if [ "$found" = /usr/bin/python3 ] && [ "$(uname -s)" = Darwin ] && ! xcode-select -p >/dev/null 2>&1; then
            continue
        fi
        if is_suitable "$found"; then
            python=$found
            return 0
        fi
    done
    return 1
}

# Sets subdir, suffix, and the system's version under the name of its floor in the data file.
probe_machine() {
    system=$(uname -s)
    machine=$(uname -m)
    if [ "$system" = Darwin ]; then
        # Under Rosetta, uname says x86_64.
        [ "$(sysctl -in hw.optional.arm64 2>/dev/null)" != 1 ] || machine=arm64
        floor=macos present=$(sw_vers -productVersion)
    else
        floor=glibc present=$(getconf GNU_LIBC_VERSION 2>/dev/null) || present=
        present=${present#glibc }
    fi
    case $system-$machine in
        Linux-x86_64) subdir=linux-64 suffix=Linux-x86_64.sh ;;
        Linux-aarch64) subdir=linux-aarch64 suffix=Linux-aarch64.sh ;;
        Darwin-arm64) subdir=osx-arm64 suffix=MacOSX-arm64.sh ;;
        Darwin-x86_64) subdir=osx-64 suffix=MacOSX-x86_64.sh ;;
        *) fail "envkit has no target for $system on $machine" "Use Linux or macOS on x86-64 or Arm." ;;
    esac
    [ -n "$present" ] || fail "this system has no glibc, which Miniforge and PyTorch need" "Use a distribution with glibc."
}

newest_fitting_release() {
    tr -d '"\r' <"$releases" | awk -v key="$floor:" -v present="$present" '
        function rank(dotted,    part) { split(dotted, part, "."); return part[1] * 1000 + part[2] }
        $2 == "version:" { version = $3 }
        $1 == key && rank($2) <= rank(present) && !found++ { print version }'
}

bundled_sha256() {
    tr -d '\r' <"$releases" | awk -v wanted="$version" -v key="$subdir:" '
        $2 == "version:" { version = $3 }
        version == wanted && $1 == key { print $2 }'
}

fetch() {
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --netrc-optional --retry 3 --connect-timeout 30 \
            --speed-limit 1 --speed-time 30 --output "$2" "$1"
    elif command -v wget >/dev/null; then
        wget -q -T 30 -t 4 -O "$2" "$1"
    else
        fail "there is no suitable Python, and neither curl nor wget to fetch Miniforge with" \
            "Install Python 3.11 or later, or curl."
    fi || fail "cannot download $(printf '%s' "$1" | sed 's|://[^/]*@|://|')" \
        "Check the network or proxy, or set ENVKIT_MINIFORGE_MIRROR to a mirror."
}

sha256_of() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | awk '{ print $1 }'
}

install_miniforge() {
    if [ -n "$(ls -A "$miniforge" 2>/dev/null)" ] && [ ! -e "$miniforge/.envkit-unfinished" ]; then
        fail "$miniforge holds no working Python 3.11 or later" "Move it away or delete it, and run this again."
    fi
    case $miniforge in *[[:space:]]*)
        fail "there is no suitable Python, and Miniforge cannot be installed under a path with spaces: $root" \
            "Move this folder, or install Python 3.11 or later." ;;
    esac
    probe_machine
    version=${ENVKIT_MINIFORGE_VERSION:-$(newest_fitting_release)}
    case $version in
        '') fail "no Miniforge runs on $floor $present" "Use a newer system." ;;
        *[!0-9.-]*) fail "'$version' is not a Miniforge version" "Set ENVKIT_MINIFORGE_VERSION to a tag such as 26.3.2-3." ;;
    esac
    name=Miniforge3-$version-$suffix
    base=${ENVKIT_MINIFORGE_MIRROR:-https://github.com/conda-forge/miniforge/releases}
    url=${base%/}/download/$version/$name

    say "There is no Python 3.11 or later with venv, so Miniforge $version goes into $miniforge."
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM
    expected=$(bundled_sha256)
    if [ -z "$expected" ]; then
        fetch "$url.sha256" "$scratch/sha256"
        expected=$(awk '{ sub(/\r/, ""); print tolower(substr($1, 1, 80)); exit }' "$scratch/sha256")
    fi
    fetch "$url" "$scratch/$name"
    actual=$(sha256_of "$scratch/$name")
    if [ -z "$actual" ] || [ "$actual" != "$expected" ]; then
        fail "$name does not match its sha256: expected $expected, got $actual" \
            "It was not run. Try again, or set ENVKIT_MINIFORGE_MIRROR to another mirror."
    fi

    rm -rf "$miniforge"
    mkdir "$miniforge"
    : >"$miniforge/.envkit-unfinished"
    if ! (unset PYTHONHOME PYTHONPATH && "$(command -v bash || echo sh)" "$scratch/$name" -b -f -p "$miniforge") \
        </dev/null >"$scratch/log" 2>&1; then
        tail -n 12 "$scratch/log" >&2
        fail "$name failed" "Fix the cause, and run this again."
    fi
    rm -rf "$miniforge/.envkit-unfinished" "$scratch"
    is_suitable "$miniforge/bin/python" ||
        fail "the Python of Miniforge $version is older than 3.11" "Install Python 3.11 or later, and run this again."
}

choose_python() {
    if [ -n "${PYTHON:-}" ]; then
        is_suitable "$PYTHON" || fail "PYTHON is $PYTHON, which is not CPython 3.11 or later with venv" "Correct or unset it."
        python=$PYTHON
    elif ! find_python; then
        python=$miniforge/bin/python
        if [ -e "$miniforge/.envkit-unfinished" ] || ! is_suitable "$python"; then
            install_miniforge
        fi
    fi
}

# The stamp changes with the dependencies and with this folder's place, which the venv's scripts hold.
install_envkit() {
    stamp="$(cksum <"$root/pyproject.toml") $root"
    installed=$(cat "$venv/envkit-stamp" 2>/dev/null) || installed=
    is_suitable "$venv/bin/python" || installed=
    case $installed in "$stamp$1" | "${stamp}[conda-lock]") return ;; esac

    if ! is_suitable "$venv/bin/python"; then
        if [ -n "$(ls -A "$venv" 2>/dev/null)" ] && [ ! -e "$venv/envkit-stamp" ]; then
            fail "$venv holds no working Python 3.11 or later" "Move it away or delete it, and run this again."
        fi
        choose_python
        rm -rf "$venv"
        mkdir "$venv"
        : >"$venv/envkit-stamp"
        "$python" -I -m venv --without-pip "$venv" || fail "$python could not make $venv" "Fix the cause, and run this again."
    fi
    say "Installing envkit into $venv..."
    [ -e "$venv/bin/pip3" ] || "$venv/bin/python" -I -m ensurepip --default-pip >/dev/null
    (
        [ -z "${ENVKIT_PYPI_INDEX:-}" ] || export PIP_INDEX_URL="$ENVKIT_PYPI_INDEX"
        cd "$root" && PIP_USER=0 "$venv/bin/python" -I -m pip install --quiet --quiet --disable-pip-version-check \
            --editable ".$1" >&2
    ) || fail "pip could not install envkit" "Check the network or proxy, or set ENVKIT_PYPI_INDEX to a mirror."
    # pip finds it through a .pth file, which Python skips once iCloud has marked it hidden.
    site=$("$venv/bin/python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    ln -sfn "$root/envkit" "$site/envkit"
    # Where PYTHONDONTWRITEBYTECODE is set, every start would compile it again.
    "$venv/bin/python" -I -m compileall -q "$root/envkit"
    printf '%s\n' "$stamp$1" >"$venv/envkit-stamp"
}

case $(uname -s) in MINGW* | MSYS* | CYGWIN*)
    fail "this script is for Linux and macOS" 'Run: powershell -ExecutionPolicy Bypass -File scripts\setup.ps1' ;;
esac
case " $* " in
    *" --installer conda-lock "* | *" --installer=conda-lock "*) install_envkit '[conda-lock]' ;;
    *) install_envkit '' ;;
esac

status=0
"$venv/bin/envkit" create --file "$root/environment.yml" "$@" || status=$?
say
say "envkit is installed. Call it as $(quoted "$venv/bin/envkit"), or put it on this shell's PATH:"
say "  . $(quoted "$venv/bin/activate")"
exit "$status"
