"""Pass envkit's messages to and from torch's key-value store, one JSON line for each request.

It is a process apart from the checks, so that it can still report one that crashed. It ends with its input.
"""

import contextlib
import datetime
import json
import os
import sys


def main(host: str, port: int, is_host: bool, seconds: float) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries may print
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):  # the host holds a socket for each task
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    from torch.distributed import TCPStore

    # As a world of one, the host waits for nobody.
    store = TCPStore(host, port, 1, is_host, datetime.timedelta(seconds=seconds))
    for request in map(json.loads, sys.stdin):
        # `get` blocks and old releases have no `check`, so a counter says whether a key is there.
        for key, value in request["post"].items():
            store.set(key, json.dumps(value))
            store.add(key + "?", 1)
        found = {key: json.loads(store.get(key)) for key in request["fetch"] if store.add(key + "?", 0)}
        print(json.dumps(found), file=answers, flush=True)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
