"""Time and peak memory of `picasso evaluate` on a large simulated score file, beside llreval.

    python benchmarks/evaluate_scale.py [--trials 10000000]

Each runs in a process of its own. llreval reads no tables, so numpy reads the two columns for it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

TESTS, SPEAKERS = 10_000, 250

OURS = "import sys; from picasso.cli import main; sys.argv.insert(1, 'evaluate'); main()"
PEER = """
import json, sys
import numpy as np
from llreval.pav_rocch import PAV, ROCCH
rows = np.loadtxt(sys.argv[1], skiprows=1, usecols=(2, 5), dtype=[("label", "S1"), ("llr", float)])
print(json.dumps({"eer": ROCCH(PAV(rows["llr"], (rows["label"] == b"t").astype(int))).EER()}))
"""


def write_scores(path, trials):
    """Every model against every test. Scores have three decimals, so most are tied."""
    rng, callers = np.random.default_rng(0), np.arange(TESTS) % SPEAKERS
    with path.open("w") as file:
        file.write("model\tutterance\tlabel\tkind\tspeaker\tllr\n")
        for model in range(trials // TESTS):
            target = callers == model % SPEAKERS
            llr = rng.normal(np.where(target, 4.5, -4.5), 3).tolist()
            labels = np.where(target, "target\tTC", "nontarget\tIC").tolist()
            file.writelines(
                f"m{model}\tu{test}\t{labels[test]}\ts{test % SPEAKERS}\t{llr[test]:.3f}\n"
                for test in range(TESTS)
            )


def measure(name, *arguments):
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", *arguments], stdout=subprocess.PIPE) as process:
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"{name:42} {time.perf_counter() - start:5.0f} s  {usage.ru_utime + usage.ru_stime:5.0f} s CPU  "
        f"{peak:.2f} GB  EER {result['eer']:.4%}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=10_000_000)
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as folder:
        scores = Path(folder, "scores.tsv")
        write_scores(scores, trials)
        measure(
            "picasso: all metrics, intervals, report", OURS, scores, "--json", "--report", f"{folder}/r.html"
        )
        measure("llreval: EER alone", PEER, scores)
