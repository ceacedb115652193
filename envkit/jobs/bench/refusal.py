"""The exception with which a bench job reports a failure that it can explain."""


class Refusal(Exception):
    """A failure that the job can explain. envkit picks the exit code, and a missing hint, by `kind`."""

    def __init__(self, kind: str, what: str, why: str = "", hint: str = "") -> None:
        super().__init__(what)
        self.fields = {"kind": kind, "what": what, "why": why, "hint": hint}
