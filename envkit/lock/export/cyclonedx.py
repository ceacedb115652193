"""Write a lock as a CycloneDX bill of materials. It has no time or random number, so its bytes repeat."""

import json
import uuid
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import quote

from packageurl import PackageURL

from envkit.lock.licenses import spdx_expression
from envkit.lock.model import NO_VERSION, PORTABLE_CONDA, PORTABLE_PYPI, Lock, Package
from envkit.output_file import CHECKSUM, with_checksum

MARK = "envkit:export"
"""The name of the property by which a bill is known as envkit's own."""
_ENVIRONMENT = "environment"
_URL_CHARACTERS = "%/:=&?~#+!$,;@()*[]"


def cyclonedx_text(lock: Lock, licenses: Mapping[str, str | None]) -> str:
    """Return the bill as JSON. `licenses` has each package's licence by its key, or None if it is unknown."""
    packages = sorted(lock.packages, key=lambda package: package.key)
    edges = {package.key: sorted(need.key for need in lock.needs_of(package)) for package in packages}
    needed = {key for keys in edges.values() for key in keys}
    roots = [key for key in edges if key in lock.direct_keys or key not in needed]
    bill = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_URL, f"envkit:{lock.target.name}:{lock.digest}").urn,
        "version": 1,
        "metadata": {
            "properties": [_property(MARK, CHECKSUM), _property("envkit:platform", lock.target.platform)],
            "tools": {"components": [{"type": "application", "name": "envkit"}]},
            "component": {
                "bom-ref": _ENVIRONMENT,
                "type": "application",
                "name": lock.target.name,
                "version": lock.digest,
            },
        },
        "components": [_component(package, licenses.get(package.key)) for package in packages],
        "dependencies": [
            {"ref": key, "dependsOn": keys} for key, keys in ({_ENVIRONMENT: roots} | edges).items()
        ],
    }
    return with_checksum(json.dumps(bill, indent=2) + "\n")


def _component(package: Package, license_name: str | None) -> dict[str, object]:
    component: dict[str, object] = {"bom-ref": package.key, "type": "library", "name": package.name}
    version = package.version if package.manager == "conda" or package.version != NO_VERSION else None
    if version:
        component["version"] = version
    component["purl"] = _package_url(package, version).to_string()
    if package.sha256 and not package.is_git:
        component["hashes"] = [{"alg": "SHA-256", "content": package.sha256}]
    if not package.is_local and not package.url.startswith((PORTABLE_CONDA, PORTABLE_PYPI)):
        kind = "vcs" if package.is_git else "distribution"
        component["externalReferences"] = [{"type": kind, "url": quote(package.url, _URL_CHARACTERS)}]
    if not license_name:
        component["properties"] = [_property("envkit:license", "unknown")]
    elif expression := spdx_expression(license_name):
        component["licenses"] = [{"expression": expression}]
    else:
        component["licenses"] = [{"license": {"name": license_name}}]
    return component


def _package_url(package: Package, version: str | None) -> PackageURL:
    """Return the package's purl. A local one is generic, so that no scanner takes it for PyPI's namesake."""
    if package.is_local:
        return PackageURL("generic", name=package.name, version=version)
    if package.manager == "pip":
        # The URL tells a private package from its namesake on PyPI. A portable one is PyPI's.
        where = {"vcs_url" if package.is_git else "download_url": package.url}
        if package.url.startswith(PORTABLE_PYPI):
            where = {"file_name": package.filename}
        return PackageURL("pypi", name=package.name, version=version, qualifiers=where)
    qualifiers = {
        "build": package.build,
        "channel": package.channel,
        "subdir": PurePosixPath(package.url).parent.name,
        "type": "conda" if package.filename.endswith(".conda") else "tar.bz2",
    }
    return PackageURL("conda", name=package.name, version=version, qualifiers=qualifiers)


def _property(name: str, value: str) -> dict[str, str]:
    return {"name": name, "value": value}
