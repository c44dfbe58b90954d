"""Replays against a real store, through `Verifier`: after updates, new enrolments and upgrades."""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
import typer
from edits import cut, mix
from passwords import fillers
from phrases import ENROLLED, some_clients
from sounds import Sounds, pad, recode
from tally import REMEMBERED

from picasso import Verifier
from picasso.audio import RATE, simulate
from picasso.audio.codecs import through_codec
from picasso.corpus.public.finding import require_corpora
from picasso.errors import EnrolmentError
from picasso.store import Fingerprint
from picasso.training.speech import seeded

# An earlier release runs this on a folder that holds a folder of takes for each client.
ENROL = """
import importlib.metadata, pathlib, sys, picasso
with picasso.Verifier.open(sys.argv[1] + "/clients.db") as verifier:
    for folder in pathlib.Path(sys.argv[1]).glob("*/"):
        try:
            verifier.enroll(folder.name, sorted(folder.glob("*.wav")))
        except picasso.PicassoError:
            pass
print(importlib.metadata.version("picasso-sv"))
"""
EARLIER = ("padded, through a codec", "loudspeaker, room and codec", "0.1% faster", "tempo up by 5%")


def logs_in(verifier, name, samples):
    verifier.unlock(name)
    return verifier.verify(name, (samples, RATE), limit=1).accepted


def try_today(verifier, name, takes, others, rows, rng):
    verifier.enroll(name, [(samples, RATE) for samples in takes[:ENROLLED]])
    with verifier.store.transaction("write") as tables:
        tables.fingerprints.add(name, map(Fingerprint, others[: REMEMBERED - 2 * ENROLLED]))
    rows["a fresh take"].append(logged_in := logs_in(verifier, name, takes[3]))
    for step in range(1, 21 if logged_in else 0):
        faster = simulate.change_speed(takes[3], 1 + step / 500)
        rows["a login, 20 times, each 0.2% faster"].append(logs_in(verifier, name, faster))
    # A stream gives other samples than the file: it is cut differently, and passes through µ-law.
    if logs_in(verifier, name, through_codec(pad(takes[4], rng), "ulaw")):
        verifier.update(name, [(takes[4], RATE)])
        again = recode(pad(takes[4], rng), rng)
        rows["re-encoded, after it was heard and then updated"].append(logs_in(verifier, name, again))
    copies = [(through_codec(samples, "ulaw"), RATE) for samples in takes[:ENROLLED]]
    verifier.enroll(name, copies, replace=True)
    again = recode(pad(takes[0], rng), rng)
    rows["re-encoded, after its µ-law copy enrolled again"].append(logs_in(verifier, name, again))


def try_earlier(python, everyone, sounds, rows):
    with tempfile.TemporaryDirectory() as folder:
        for name, takes in everyone.items():
            (own := Path(folder, name)).mkdir()
            for number, samples in enumerate(takes[:ENROLLED]):
                soundfile.write(own / f"{number}.wav", samples, RATE, "FLOAT")
        release = subprocess.check_output([python, "-I", "-c", ENROL, folder], text=True).strip()
        with Verifier.open(Path(folder, "clients.db")) as verifier:
            for name in (client.name for client in verifier.clients()):
                takes, rng = everyone[name], seeded("earlier", name)
                changes = sounds.attacks(rng) | sounds.edits(rng)
                noise = rng.standard_normal(4 * RATE, np.float32)
                tries = {row: changes[row](takes[0]) for row in EARLIER} | {
                    "with white noise at 20 dB": simulate.add_noise(takes[0], noise, 20, rng),
                    "20 ms cut from its middle": cut(takes[0]),
                    "mixed with another take": mix(*takes[:2]),
                    "a fresh take": takes[3],
                }
                verifier.export_client(name, path := Path(folder, f"{name}.client"))
                for row, samples in tries.items():
                    rows[f"enrolled by {release}: {row}"].append(accepted := logs_in(verifier, name, samples))
                    if accepted:  # It must not be remembered in the next row.
                        verifier.delete(name)
                        verifier.import_client(path)


def main(
    names: Annotated[list[str], typer.Argument(help="Corpora with eight or more takes of a word.")],
    corpora: Path | None = None,
    split: str = "eval",
    words: Annotated[int, typer.Option(help="In a password.")] = 1,
    count: Annotated[int, typer.Option(help="Clients from each corpus.")] = 15,
    earlier: Annotated[list[Path] | None, typer.Option(help="The Python of an earlier release.")] = None,
):
    rows, everyone = defaultdict(list), {}
    with tempfile.TemporaryDirectory() as apart, Verifier.open(Path(apart, "clients.db")) as verifier:
        for folder in require_corpora(names, corpora).values():
            pool = fillers(folder, split, words)
            for key, takes in some_clients(folder, split, words, count):
                everyone[name := "-".join([key[0], *key[1]])] = takes
                others = [each for whose, each in pool if whose != key]
                try:
                    try_today(verifier, name, takes, others, rows, seeded("stored", key))
                except EnrolmentError:
                    print(f"{name}: an enrolment or an update was refused, and the rest is left out")
    for python in earlier or ():
        try_earlier(python, everyone, Sounds(split, corpora), rows)
    print(f"\n| words: {words} | accepted |\n|---|--:|")
    for row, outcomes in rows.items():
        print(f"| {row} | {sum(outcomes)} of {len(outcomes)} |")


if __name__ == "__main__":
    typer.run(main)
