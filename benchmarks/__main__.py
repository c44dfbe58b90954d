"""Time Picasso beside its peers, on one thread."""

import argparse
import json
import os
from pathlib import Path

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main() -> None:
    # Libraries read these as they load, so the imports come afterwards.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    from benchmarks.cases import CASES, LONG
    from benchmarks.harness import Unavailable, describe_machine, measure
    from benchmarks.report import plot, table
    from picasso.output import whole_file

    listing = "\n".join(f"  {name:14}{(case.__doc__ or '').splitlines()[0]}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"cases:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all but {', '.join(LONG)}")
    parser.add_argument("--out", type=Path, default=Path("exp/benchmarks"), help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each contest; default: %(default)s")
    parser.add_argument("--corpora", help="a folder of corpora, in place of $PICASSO_CORPORA")
    options = parser.parse_args()
    if options.corpora:
        os.environ["PICASSO_CORPORA"] = options.corpora
    if unknown := [name for name in options.cases if name not in CASES]:
        parser.error(f"no case {unknown[0]!r}; choose from {', '.join(CASES)}")

    results: dict[str, list[dict]] = {}
    skipped = {}
    for name in options.cases or [name for name in CASES if name not in LONG]:
        try:
            results[name] = [measure(contest, seconds=options.seconds) for contest in CASES[name]()]
            print(table(name, results[name]), flush=True)
        except Unavailable as reason:
            skipped[name] = str(reason)
        except ModuleNotFoundError as error:
            skipped[name] = f"needs {error.name}; see benchmarks/requirements.txt"
    for name, why in skipped.items():
        print(f"Skipped {name}: {why}")
    if not results:
        raise SystemExit(1)

    machine = describe_machine()
    with whole_file(options.out / "results.json") as draft:
        draft.write_text(json.dumps({"machine": machine, "cases": results, "skipped": skipped}, indent=2))
    with whole_file(options.out / "results.png") as draft:
        plot(results, f"{machine['processor']}, one thread", draft)
    print(f"Wrote results.json and results.png to {options.out}")


if __name__ == "__main__":
    main()
