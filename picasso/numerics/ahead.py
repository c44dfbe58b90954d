"""Shortens the first command after an install, by compiling on a second core.

The command compiles the kernels of an enrolment as it comes to them. This process takes them from the last
to the first, and each finds the other's in the cache. `python tests/numerics/list_kernels.py` lists them.
"""

import atexit
import json
import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

# The module, the name and the types of the arguments of each.
LIST = Path(__file__).with_name("ahead.json")


def start() -> None:
    """Workers of one job would all compile the same, so only their parent does this."""
    if (os.cpu_count() or 1) > 1 and multiprocessing.parent_process() is None:
        with suppress(OSError):
            nowhere, clone = subprocess.DEVNULL, Path(__file__).parents[2]
            command = [sys.executable, "-m", __name__]
            helper = subprocess.Popen(command, cwd=clone, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            atexit.register(helper.wait)
            atexit.register(helper.kill)


def compile_backwards() -> None:
    from numba.core.sigutils import normalize_signature

    for module, name, arguments in reversed(json.loads(LIST.read_text())):
        getattr(import_module(module), name).compile(normalize_signature(f"({arguments},)")[0])


if __name__ == "__main__":
    compile_backwards()
