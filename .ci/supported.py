"""Prints why the pinned packages cannot be installed for this Python, or nothing. Any Python can run it."""

import platform
import sys
import sysconfig

MACHINES = ("Linux x86_64", "Linux aarch64", "Darwin arm64", "Windows AMD64")

version, machine = platform.python_version(), platform.system() + " " + platform.machine()
usual_build = platform.python_implementation() == "CPython" and not sysconfig.get_config_var(
    "Py_GIL_DISABLED"
)
if not (usual_build and (3, 11) <= tuple(sys.version_info[:2]) <= (3, 14)) or version == "3.14.1":
    print(  # networkx, which torch needs, refuses 3.14.1.
        "yoked needs the usual build of Python 3.11 to 3.14 (but not 3.14.1), and this is " + version + ". "
        "Name another, as in: make PYTHON=python3.13"
    )
elif machine not in MACHINES:
    print("yoked needs Linux, Windows or Apple silicon: torch and Numba have no build for " + machine)
