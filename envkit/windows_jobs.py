"""Windows' job objects, which hold a process with all that it starts. Import this only on Windows."""

import ctypes
import struct
import sys
from ctypes import wintypes

assert sys.platform == "win32"

START_SUSPENDED = 0x4
_EXTENDED_LIMITS = 9
_MAY_BREAK_AWAY, _ENDS_WITH_HANDLE = 0x800, 0x2000
# JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set.
_LIMITS = struct.Struct("16xI124x")

_kernel, _nt = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


class JobObject:
    """Holds processes that end when it is closed, which Windows does however envkit ends."""

    def __init__(self, suspended_process: int) -> None:
        """Add the process with this handle, and resume it. Being suspended, it has no children yet."""
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        self._limit(_ENDS_WITH_HANDLE | _MAY_BREAK_AWAY)
        _kernel.AssignProcessToJobObject(self._handle, wintypes.HANDLE(suspended_process))
        _nt.NtResumeProcess(wintypes.HANDLE(suspended_process))

    def end(self) -> None:
        """Kill every process in the job."""
        _kernel.TerminateJobObject(self._handle, 1)
        self._close()

    def release(self) -> None:
        """Close the job, and let the processes that still run go on."""
        self._limit(_MAY_BREAK_AWAY)
        self._close()

    def _limit(self, flags: int) -> None:
        _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, _LIMITS.pack(flags), _LIMITS.size)

    def _close(self) -> None:
        _kernel.CloseHandle(self._handle)
        self._handle = wintypes.HANDLE()
