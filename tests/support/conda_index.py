"""A stand-in for conda-forge's index, for ENVKIT_CONDA_MIRROR. It can be locked against, not installed."""

import hashlib
import json
from datetime import UTC, datetime
from functools import partial

from support.server import Server

SUBDIRS = ("linux-64", "linux-aarch64", "osx-arm64", "osx-64", "win-64")


class CondaIndex(Server):
    """It starts with pip, and with Python 3.10 to 3.13 on every platform."""

    def __init__(self):
        super().__init__()
        self._records = {}
        for minor in range(10, 14):
            self.add("python", f"3.{minor}.5", subdirs=SUBDIRS, build="0_cpython")
        self.add("pip", "25.0", ["python"])

    @property
    def environ(self):
        return {"ENVKIT_CONDA_MIRROR": self.url}

    def add(
        self,
        name,
        version,
        depends=(),
        subdirs=("noarch",),
        build="0",
        published="2020-01-01",
        channel="conda-forge",
    ):
        for subdir in (*SUBDIRS, "noarch"):
            self._records.setdefault((channel, subdir), {})
            self.put(f"/{channel}/{subdir}/repodata.json", partial(self._repodata, channel, subdir))
        filename = f"{name}-{version}-{build}.conda"
        for subdir in subdirs:
            self._records[channel, subdir][filename] = {
                "name": name,
                "version": version,
                "build": build,
                "build_number": 0,
                "depends": list(depends),
                "subdir": subdir,
                "md5": hashlib.md5(f"{subdir}/{filename}".encode()).hexdigest(),
                "sha256": hashlib.sha256(f"{subdir}/{filename}".encode()).hexdigest(),
                "timestamp": int(datetime.fromisoformat(published).replace(tzinfo=UTC).timestamp() * 1000),
            }

    def _repodata(self, channel, subdir):
        return json.dumps(
            {"info": {"subdir": subdir}, "packages": {}, "packages.conda": self._records[channel, subdir]}
        )
