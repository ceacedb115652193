"""A manifest that cannot be read is refused with its line and the cause, before anything else happens."""

import pytest

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))

FILES = {
    "empty": ("", "environment.yml is empty"),
    "requirements": ("torch\nnumpy\n", "envkit init --from"),
    "tabs": ("dependencies:\n\t- python\n", "spaces, not tabs"),
    "pasted space": ("name:\xa0x\ndependencies:\n  - python\n", "non-breaking space"),
    "markdown": ("```yaml\ndependencies: [python]\n```\n", "Markdown"),
    "merge": (
        "dependencies:\n<<<<<<< ours\n  - a\n=======\n  - b\n>>>>>>> x\n",
        ":2: the file holds merge conflict",
    ),
    "latin-1": ("dependencies:\n  - python # Jos\xe9\n".encode("latin-1"), ":2: the file is not plain UTF-8"),
    "typo": ("dependancies: [python]\n", "Rename 'dependancies'"),
    "twice": ("dependencies: [a]\ndependencies: [b]\n", ":2: 'dependencies' appears twice"),
    "pip at the top": ("dependencies: [python]\npip: [torch]\n", ":2: 'pip:' does not belong"),
    "too large": ("# " + "x" * 1_000_000, "The limit is 1 MB"),
    "too many": (f"dependencies: {[f'p{n}' for n in range(2001)]}", "The limit is 2,000"),
    "too deep": ("dependencies: " + "[" * 30 + "]" * 30, "20 levels"),
    "far too deep": ("dependencies:\n" + "- " * 100_000, "environment.yml:2: "),
    "alias bomb": (ALIAS_BOMB, "once aliases are expanded"),
    "alias cycle": ("dependencies: &a [*a]\n", "once aliases are expanded"),
    "python tag": ("dependencies: !!python/object/apply:os.getcwd {}\n", "must be a list"),
    "setting": ("dependencies: []\nenvkit: {portible: true}\n", "Did you mean 'portable'"),
    "target path": ("dependencies: []\nenvkit: {targets: {../x: {base: m1}}}\n", "cannot name a target"),
    "variable": ("dependencies: []\nvariables: {'A;b': 1}\n", "cannot name a variable"),
    "channel": ("dependencies: []\nchannels: [--offline]\n", "cannot read the channel"),
    "isolation": ("dependencies: []\nenvkit: {no-build-isolation: [--user]}\n", "not a package's name"),
}
CONDA_LINES = {
    "numpy=>1.2": "cannot read the conda package",
    "--force": "move it under `pip:`",
    "numpy # [linx]": "Did you mean 'linux'",
    "numpy # [not windows]": "Did you mean 'win'",
    "pipp: [torch]": "Did you mean 'pip'",
    "../../x::numpy": "cannot read the conda package",
}
PIP_LINES = {
    "numpy=1.2": "pip pins with ==",
    "torch torchvision": "cannot read the requirement",
    r'x; python_version != "\n-i\x20elsewhere"': "cannot hold a backslash",
    "file:a%0Ab": "not text",
    "x --global-option=build": "not one of the pip options",
    "--index-url": "has no value",
    "--index-url mirror.invalid/simple": "Start it with https://",
    "--no-binary=--target": "package names",
    "--no-build-isolation": "needs a package's name",
    "x==1 --hash=md5:00": "64 hexadecimal digits",
    "-r https://host.invalid/r.txt": "cannot include a file by URL",
    "-e https://host.invalid/x.zip": "only a folder or a git URL",
    "hg+https://host.invalid/x": "cannot lock",
    "git+ssh://-oOption=1/x": "cannot lock",
    "git+https://host.invalid/x@--option": "cannot lock",
    "x @ git+ext::program": "cannot lock",
    "https://host.invalid/..%2F..%2Fx.whl": "cannot lock",
    "git+https://host.invalid/x#subdirectory=../..": "not inside the package",
}


@pytest.mark.parametrize("case", FILES)
def test_a_bad_file_names_its_cause(envkit, case):
    content, cause = FILES[case]
    envkit.write(content)
    assert cause in envkit("lock", "--offline", "-t", "m1", code=2).err
    assert not (envkit.folder / "lockfiles").exists()


@pytest.mark.parametrize("line", [*CONDA_LINES, *PIP_LINES])
def test_a_bad_line_is_named(envkit, line):
    entry = f"- python\n- {line}" if line in CONDA_LINES else f"- pip:\n  - {line}"
    envkit.write(f"dependencies:\n{entry}\n")
    error = envkit("lock", "--offline", "-t", "m1", code=2).err
    assert "environment.yml:3: " in error
    assert (CONDA_LINES | PIP_LINES)[line] in error


def test_includes_cannot_go_round_or_multiply(envkit):
    envkit.write("dependencies:\n- pip: [-r a.txt]\n")
    envkit.write("-r more/b.txt\n", "a.txt")
    envkit.write("six\n-r ../a.txt\n", "more/b.txt")
    assert "more/b.txt:2: a.txt includes itself" in envkit("lock", "-t", "m1", code=2).err

    envkit.write("-r 0.txt\n", "a.txt")
    for number in range(40):
        envkit.write(f"-r {number + 1}.txt\n" * 2, f"{number}.txt")
    assert "too many files are included" in envkit("lock", "-t", "m1", code=2).err
