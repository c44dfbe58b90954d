"""Real calls: distorted lines, rooms, pauses and overload, through a verifier, as files and as streams."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from distortions import TUNED, UNSEEN

from picasso import Verifier
from picasso.audio import RATE, damage, load, simulate
from picasso.audio.codecs import through_codec
from picasso.audio.endpointing import Listener
from picasso.client.words import Said
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world
from picasso.training.calibration.callers import callers, passwords
from picasso.training.speech import seeded
from picasso.world.strings import Answer

CORPORA = {"eval": ("words", "digits-ar", "commands-ar"), "train": ("words-more", "commands-ar-more")}
FRAME, TAIL = RATE // 50, 4 * RATE


def words_of(rendition):
    """Each word without its quiet ends."""
    for part in rendition.parts:
        samples = part.load().samples
        power = np.convolve(samples**2, np.ones(FRAME), "same")
        first, last = np.flatnonzero(power > power.max() / 1000)[[0, -1]]
        yield samples[first:last]


def said(rendition, *, gap=0.15, lead=0.5):
    """The words on a quiet line. The last half second is after them."""
    first, *rest = words_of(rendition)
    speech = np.concatenate([first, *(np.pad(word, (int(gap * RATE), 0)) for word in rest)])
    line, rng = np.pad(speech, (int(lead * RATE), RATE // 2)), seeded(rendition.parts[0].id, gap)
    return simulate.add_noise(line, rng.standard_normal(len(line), np.float32), 45, rng)


def with_tail(samples):
    """The line goes on as it was in its last quarter of a second."""
    return np.concatenate([samples, np.resize(samples[-RATE // 4 :], TAIL)])


def streamed(verifier, line):
    """The first result, and the second at which it came."""
    attempt = verifier.attempt("client")
    line = np.pad(line, (0, 10 * RATE))
    for end in range(FRAME, len(line), FRAME):
        if (result := attempt.feed(line[end - FRAME : end])) is not None:
            return result, end / RATE
    raise AssertionError("the stream gave no result")


def enrol(verifier, takes):
    """The code of the refusal, if any."""
    try:
        verifier.enroll("client", [(take, RATE) for take in takes], replace=True)
    except EnrolmentError as error:
        return error.faults[0].code if error.faults else error.code
    return None


def tests_of(password, kind):
    return [test for name, test in password.tests if name == kind]


def share(outcomes, decision):
    return f"{100 * np.mean([each == decision for each in outcomes]):.0f}" if outcomes else ""


def table(header, rows):
    print("\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]), "\n")


def lines(verifier, model, made, talk):
    """Every take has the distortion. A client who is refused is enrolled anyway, as a stored one may be."""
    rows = []
    for name, distort in ({"nothing": lambda samples, line: samples} | TUNED | UNSEEN).items():
        found = defaultdict(list)
        for number, password in enumerate(made):

            def heard(samples, distort=distort, number=number):
                return np.asarray(distort(samples, seeded("line", number)), np.float32)

            def answer(samples):
                return Answer(model.extractor, load((samples, RATE)))

            takes = [heard(said(take)) for take in password.takes]
            found["refused"].append(refused := bool(enrol(verifier, takes)))
            draft = Draft(
                model.extractor,
                [Said(answer(t), ()) for t in takes],
                transcriber=model.calibration.transcriber,
            )
            judge = Judge(model, draft.voiceprint) if draft.cuts else None
            for kind in ("right", "impostor"):
                for test in tests_of(password, kind):
                    judgement = judge and judge.hear(answer(heard(said(test)))).judgement
                    decision = conclude(model, [judgement], DEFAULT_RISK).decision if judge else None
                    found[kind].append(decision)
                    found[kind, "file"].append(None if refused else decision)
                    live = None if refused else streamed(verifier, heard(with_tail(said(test))))[0].decision
                    found[kind, "stream"].append(live)
        cells = [share(found["impostor", how], "accept") for how in ("file", "stream")]
        cells += [share(found["right", how], "reject") for how in ("file", "stream")]
        cells += [
            share(found["impostor"], "accept"),
            *(share(found["right"], d) for d in ("accept", "reject")),
        ]
        rows.append([name + " (unseen)" * (name in UNSEEN), share(found["refused"], True), *cells])
    header = ["in every take", "refused", "impostors in: file", "stream", "clients rejected: file", "stream"]
    table([*header, "enrolled anyway: impostors in", "clients in", "clients rejected"], rows)


def live(verifier, model, made, talk):
    found, delays = defaultdict(list), defaultdict(list)
    for number, password in enumerate(made):
        rng = seeded("room", number)
        conditions = {
            "a clean call": ({}, 0, {}),
            "a pause of 1 s in the password": ({"gap": 1.0}, 0, {}),
            "talk 25 dB down, and the caller after 3 s": ({"lead": 3.0}, 25, {}),
            "a pause of 1 s, at enrolment too": ({"gap": 1.0}, 0, {"gap": 1.0}),
        }
        for name, (saying, talk_db, enrolling) in conditions.items():
            heard = (
                Listener(early=False).hear(with_tail(said(take, **enrolling))) for take in password.takes
            )
            if enrol(verifier, [next(each).take.samples for each in heard]):
                continue
            for kind, test in password.tests:
                if kind != "missing":
                    line = with_tail(said(test, **saying))
                    line = simulate.add_noise(line, talk, talk_db, rng) if talk_db else line
                    result, at = streamed(verifier, line)
                    found[name, kind, "stream"].append(result.decision)
                    found[name, kind, "file"].append(verifier.verify("client", (line[:-TAIL], RATE)).decision)
                    delays[name, "accept" if result else kind].append(at - (len(line) - TAIL) / RATE + 0.5)
    rows = []
    for name in conditions:
        columns = ("right", "accept"), ("right", "reject"), ("impostor", "accept"), ("changed", "accept")
        cells = [" / ".join(share(found[name, k, how], d) for how in ("file", "stream")) for k, d in columns]
        prompt = f"{100 * np.mean(np.array(delays[name, 'accept']) <= 0.8):.0f}"
        waits = " / ".join(f"{np.median(delays[name, kind]):.2f}" for kind in ("impostor", "changed"))
        rows.append([name, *cells, prompt, waits])
    header = ["file / stream", "clients in", "clients rejected", "impostors in", "a wrong word in"]
    table([*header, "acceptances within 0.8 s", "others' wait, s: right / wrong words"], rows)


def causes(verifier, model, made, talk):
    damages = {
        "whispered": damage.whisper,
        "20 dB too loud": lambda samples, rng: damage.overload(samples),
        "20 dB too loud, then Opus": lambda samples, rng: through_codec(damage.overload(samples), "opus"),
        "wrapped around": lambda samples, rng: damage.overload(samples, rng.uniform(6, 20), wrap=True),
        "talk 15 dB down": lambda samples, rng: simulate.add_noise(samples, talk, 15, rng),
    }
    rows = []
    for name, spoil in damages.items():
        enrolments, answers = Counter(), Counter()
        for number, password in enumerate(made):
            rng = seeded(name, number)
            enrolments[
                enrol(verifier, [spoil(said(take), rng) for take in password.takes]) or "enrolled"
            ] += 1
            if not enrol(verifier, map(said, password.takes)):
                for test in tests_of(password, "right"):
                    answers[verifier.verify("client", (spoil(said(test), rng), RATE)).reason] += 1
        counts = (
            ", ".join(f"{n} {code}" for code, n in each.most_common()) for each in (enrolments, answers)
        )
        rows.append([name, *counts])
    table(["", "at enrolment", "in a client's test"], rows)


def main():
    parts = {part.__name__: part for part in (lines, live, causes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--split", choices=CORPORA, default="eval", help="choose settings on train only")
    parser.add_argument("--clients", type=int, default=50, help="at most")
    parser.add_argument("--corpora", type=Path)
    parser.add_argument("--world", type=Path)
    given = parser.parse_args()
    folders = require_corpora([*CORPORA[given.split], "librispeech"], given.corpora)
    *corpora, books = (read_corpus(folder).select(split=given.split) for folder in folders.values())
    made = [password for corpus in corpora for password in passwords(callers(corpus), 2)]
    made = [made[at] for at in seeded("clients").permutation(len(made))[: given.clients]]
    reader = next(iter(books.values())).speaker
    talk = np.concatenate([each.load().samples for each in books.select(speaker=reader).values()])
    print(len(made), "clients, each with two tests of each kind. Shares are in percent.\n")
    model = load_world(given.world)
    with (
        TemporaryDirectory() as folder,
        Verifier.open(Path(folder) / "clients.db", world=given.world, guarded=False) as verifier,
    ):
        for name in given.parts:
            parts[name](verifier, model, made, talk)


if __name__ == "__main__":
    main()
