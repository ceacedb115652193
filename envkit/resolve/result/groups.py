"""Work out which of the solved packages are needed, and by which groups of the manifest."""

from dataclasses import replace

from envkit.graph import reached
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.resolve.answer import Answer
from envkit.resolve.failure.blame import lines_of


def needed_packages(answer: Answer) -> tuple[list[Package], dict[str, list[str]]]:
    """Return the packages that the target's groups need, and for each group the keys of those it adds.

    Not all that was solved is needed, because a name that is being updated is given to uv as a requirement.
    """
    question = answer.question
    packages = {package.key: _with_stand_ins(package, answer) for package in answer.packages}
    edges = {
        key: [_key(name, package.manager, answer) for name, _ in package.depends]
        for key, package in packages.items()
    }
    for name, children in answer.wheel_edges.items():
        if name in answer.of_conda:  # an extra of a conda package
            edges[answer.of_conda[name].key] += [_key(child, "pip", answer) for child in children]
    roots: dict[str, list[str]] = {"": ["conda:python", "conda:pip"]}
    for cap in question.caps:
        if not cap.is_requirement:
            continue
        # A companion goes with its package. Many may import setuptools, though its cap names only one.
        owner = _key(cap.needed_by.partition(" ")[0], "pip", answer)
        holder = edges.get(owner, roots[""]) if cap.cause == "companion" else roots[""]
        holder.append(_key(cap.name, "conda" if cap.conda_only else "pip", answer))
    for line in (*lines_of(question.request), *question.pip):
        for group in line.groups or [""]:
            roots.setdefault(group, []).extend(_keys_of(line, answer))
    # What a rule added stands for a line, and is reached from it. The rest belongs to no group.
    accounted = reached([key for keys in roots.values() for key in keys], edges)
    unasked = {f"pip:{name}" for name in answer.pins.updated_wheels()}
    solved = [
        *(f"conda:{spec.name}" for spec in question.conda),
        *(_key(line.name, "pip", answer) for line in question.family),
    ]
    if answer.wheels:
        solved += [_key(name, "pip", answer) for name in answer.wheels.graph.roots]
    main = reached([*roots[""], *(set(solved) - accounted - unasked)], edges)
    groups = {
        name: sorted(reached(roots.get(name, ()), edges) & packages.keys() - main)
        for name in question.request.groups
    }
    wanted = main.union(*groups.values())
    return [package for key, package in packages.items() if key in wanted], groups


def _with_stand_ins(package: Package, answer: Answer) -> Package:
    """Return the package with edges only to what is installed, and to rivals in place of those left out."""
    rivals = {rival: "" for name, rival in answer.question.for_pip.stand_in_edges if name == package.name}
    if package.manager == "conda":
        kept = [(name, bound) for name, bound in package.depends if name in answer.conda_packages]
        return replace(package, depends=tuple(kept))
    return replace(package, depends=tuple(sorted((rivals | dict(package.depends)).items())))


def _key(name: str, manager: str, answer: Answer) -> str:
    """Return the key of the package that meets a requirement, which for pip's may be conda's."""
    return answer.of_conda[name].key if manager == "pip" and name in answer.of_conda else f"{manager}:{name}"


def _keys_of(line: CondaSpec | PipRequirement, answer: Answer) -> list[str]:
    """Return the keys of the packages that a line of the manifest stands for."""
    question = answer.question
    if isinstance(line, CondaSpec):
        return [
            f"conda:{line.name}",
            *(_key(name, "pip", answer) for name in question.pypi_names(line.name)[:1]),
        ]
    if line.is_constraint:
        return []
    if line.url:
        place = names.repository(line.url)[0]
        return [
            p.key for p in answer.pip_packages if p.name == line.name or names.repository(p.url)[0] == place
        ]
    return [_key(question.for_pip.stand_ins.get(line.name, line.name), "pip", answer)]
