"""Python and the `picasso` command as new processes."""

import os
import subprocess
import sys

from benchmarks.harness import Unavailable

# A process inherits the peak memory of the one that starts it, so a small one stands in between.
_WATCH = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status)
"""


def python(*arguments: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1, 3) or "Traceback" in done.stderr:  # `verify` may reject, or ask again
        raise RuntimeError(done.stderr)
    return done


def picasso(*arguments: object) -> str:
    """What the command prints."""
    return python("-m", "picasso", *arguments).stdout


def picasso_peak(*arguments: object, interpreter: str = sys.executable) -> int:
    """Run the command, and return the most bytes that any one of its processes had resident."""
    return int(python("-c", _WATCH, interpreter, "-P", "-m", "picasso", *arguments).stdout)


def baseline() -> str:
    """The Python of another installation of Picasso, such as the last release."""
    if not (interpreter := os.environ.get("BENCHMARK_BASELINE")):
        raise Unavailable("set $BENCHMARK_BASELINE to the Python of another installation of Picasso")
    return interpreter


def children_time() -> float:
    """The CPU clock of the processes that have ended."""
    times = os.times()
    return times.children_user + times.children_system
