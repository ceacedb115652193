"""Find out whether a failure is caused from outside the environment, by trying again without that cause."""

from collections.abc import Sequence
from pathlib import Path

from envkit.proof.loading.model import Wanted
from envkit.proof.loading.trials import Loader

USER_SITE = "PYTHONNOUSERSITE"
"""Unlike the other variables, this one removes a cause when it is set."""
_VARIABLES = ("PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH")


def outside_causes(loader: Loader, failed: Sequence[Wanted], user_site: str | None) -> dict[str, list[str]]:
    """Return each variable whose change lets failed packages or statements load, with their names."""
    suspects = [name for name in _VARIABLES if loader.environ.get(name)]
    if user_site and Path(user_site).is_dir():
        suspects.append(USER_SITE)
    waiting, found = list(failed), {}
    for variable in suspects:
        environ = {name: value for name, value in loader.environ.items() if name != variable}
        other = loader.another(environ | ({USER_SITE: "1"} if variable == USER_SITE else {}))
        other.load_remaining(waiting)
        if cured := [each.name for each in waiting if not other.weighed(each).failures]:
            found[variable] = cured
        waiting = [each for each in waiting if each.name not in cured]
    return found
