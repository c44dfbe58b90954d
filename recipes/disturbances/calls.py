"""Real calls: distorted lines, rooms, pauses and overload, through a verifier, as files and as streams."""

import argparse
import io
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from distortions import TUNED, UNSEEN
from fastapi.testclient import TestClient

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
from picasso.errors import AudioError, EnrolmentError
from picasso.formats.files import load_world
from picasso.service.app import create_app
from picasso.service.settings import Settings
from picasso.training.calibration.callers import callers, passwords
from picasso.training.speech import seeded
from picasso.world.strings import Answer

CORPORA = {"eval": ("words", "digits-ar", "commands-ar"), "train": ("words-more", "commands-ar-more")}
FRAME, TAIL = RATE // 50, 4 * RATE
COLUMNS = ("right", "accept"), ("right", "reject"), ("impostor", "accept"), ("changed", "accept")
HEADINGS = "clients in", "clients rejected", "impostors in", "a wrong word in"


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


def first_take(line):
    """What an enrolment cuts from a stream."""
    return next(Listener(early=False).hear(np.pad(line, (0, 10 * RATE)))).take.samples


def enrol(verifier, takes, name="client"):
    """The code of the refusal, if any."""
    try:
        verifier.enroll(name, [(take, RATE) for take in takes], replace=True)
    except EnrolmentError as error:
        return error.faults[0].code if error.faults else error.code
    return None


def tests_of(password, kind):
    return [test for name, test in password.tests if name == kind]


def share(outcomes, decision):
    return f"{100 * np.mean([each == decision for each in outcomes]):.0f}" if outcomes else ""


def both_ways(found, key, decision):
    return " / ".join(share(found[*key, how], decision) for how in ("file", "stream"))


def counted(codes):
    return ", ".join(f"{count} `{code}`" for code, count in codes.most_common())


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
            spoken = [Said(answer(take), ()) for take in takes if refused]
            draft = Draft(model.extractor, spoken, transcriber=model.calibration.transcriber)
            judge = Judge(model, draft.voiceprint) if draft.cuts else None
            for kind in ("right", "impostor"):
                for test in tests_of(password, kind):
                    file = stream = anyway = None
                    if not refused:
                        file = anyway = verifier.verify("client", (heard(said(test)), RATE)).decision
                        stream = streamed(verifier, heard(with_tail(said(test))))[0].decision
                    elif judge and kind == "impostor":
                        judgement = judge.hear(answer(heard(said(test)))).judgement
                        anyway = conclude(model, [judgement], DEFAULT_RISK).decision
                    for how, decision in (("file", file), ("stream", stream), ("anyway", anyway)):
                        found[kind, how].append(decision)
        cells = [both_ways(found, [kind], decision) for kind, decision in COLUMNS[:3]]
        anyway = share(found["impostor", "anyway"], "accept")
        rows.append([name + " (unseen)" * (name in UNSEEN), share(found["refused"], True), *cells, anyway])
    table(["in every take", "refused", *HEADINGS[:3], "impostors in, if enrolled anyway"], rows)


def reading(talk, line, rng):
    """A reader who never stops."""
    return simulate.add_noise(line, talk, 25, rng)


def remarks(talk, line, rng):
    """Half a second of the reader now and then, as loud as the reader is."""
    steps = np.cumsum([(rng.uniform(0.1, 1.2), 0.5) for _ in range(len(line) // RATE * 2)]) * RATE
    gate = np.convolve(steps.searchsorted(np.arange(len(line))) % 2, np.hanning(FRAME) * 2 / FRAME, "same")
    return (line + gate * (reading(talk, line, rng) - line)).astype(np.float32)


def live(verifier, model, made, talk):
    found, delays = defaultdict(list), defaultdict(list)
    for number, password in enumerate(made):
        rng = seeded("room", number)
        conditions = {
            "a clean call": ({}, None, {}),
            "a pause of 1 s in the password": ({"gap": 1.0}, None, {}),
            "the same, at enrolment too": ({"gap": 1.0}, None, {"gap": 1.0}),
            "remarks 25 dB down, and the caller after 3 s": ({"lead": 3.0}, remarks, {}),
            "the same, with talk that never stops": ({"lead": 3.0}, reading, {}),
        }
        for name, (saying, room, enrolling) in conditions.items():
            if enrol(verifier, [first_take(with_tail(said(take, **enrolling))) for take in password.takes]):
                continue
            for kind, test in password.tests:
                if kind != "missing":
                    line = with_tail(said(test, **saying))
                    line = room(talk, line, rng) if room else line
                    result, at = streamed(verifier, line)
                    found[name, kind, "stream"].append(result.decision)
                    found[name, kind, "file"].append(verifier.verify("client", (line[:-TAIL], RATE)).decision)
                    delays[name, "accept" if result else kind].append(at - (len(line) - TAIL) / RATE + 0.5)
    rows = []
    for name in conditions:
        cells = [both_ways(found, [name, kind], decision) for kind, decision in COLUMNS]
        prompt = f"{100 * np.mean(np.array(delays[name, 'accept']) <= 0.8):.0f}"
        waits = " / ".join(f"{np.median(delays[name, kind]):.2f}" for kind in ("impostor", "changed"))
        rows.append([name, *cells, prompt, waits])
    table(["", *HEADINGS, "acceptances within 0.8 s", "others' wait, s: right / wrong words"], rows)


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
        found = defaultdict(Counter)
        for number, password in enumerate(made):
            rng = seeded(name, number)
            refusal = enrol(verifier, [spoil(said(take), rng) for take in password.takes])
            found["an enrolment's files"][refusal or "enrolled"] += 1
            spoilt = (spoil(with_tail(said(take)), rng) for take in password.takes)
            found["its streams"][enrol(verifier, map(first_take, spoilt)) or "enrolled"] += 1
            if not enrol(verifier, map(said, password.takes)):
                line = spoil(with_tail(said(tests_of(password, "right")[0])), rng)
                found["a client's file"][verifier.verify("client", (line[:-TAIL], RATE)).reason] += 1
                found["a client's stream"][streamed(verifier, line)[0].reason] += 1
        rows.append([name, *map(counted, found.values())])
    table(["", *found], rows)


def stereo(verifier, model, made, talk):
    """The agent is the reader, and echoes on the caller's side. Two microphones hear the caller alone."""
    asked = defaultdict(list)
    for number, password in enumerate(made):
        rng, caller = seeded("stereo", number), said(password.takes[0])
        agent = reading(talk, np.pad(caller, (len(caller), 0)), rng) - np.pad(caller, (len(caller), 0))
        agent *= 10 ** (rng.uniform(20, 30) / 20)
        calls = {"the caller speaks over the agent": agent}
        calls["the caller speaks after the agent"] = agent * (np.arange(len(agent)) < len(caller))
        for name, left in calls.items():
            echo = np.roll(simulate.handset(left, rng), rng.integers(RATE // 4)) * rng.uniform(0.1, 0.5)
            calls[name] = left, echo + np.pad(caller, (len(caller), 0))
        calls["two microphones in a room"] = [simulate.reverberate(caller, rng) for _ in range(2)]
        for name, channels in calls.items():
            try:
                asked[name].append(not load((np.stack(channels, axis=1), RATE)))
            except AudioError as error:
                asked[name].append(error.code == "different-channels")
    table(["stereo", "a channel is asked for"], [[name, share(each, True)] for name, each in asked.items()])


def forms(verifier, model, made, talk):
    """A client's test goes to the service as a plain body, and as the form of `curl -F` or a browser."""
    answers, key = defaultdict(Counter), verifier.keys.create("recipe", "app")
    service, headers = create_app(Settings(str(verifier.store.path))), {"Authorization": f"Bearer {key}"}
    with TestClient(service, base_url="http://127.0.0.1", headers=headers) as http:
        for number, password in enumerate(made):
            soundfile.write(file := io.BytesIO(), said(tests_of(password, "right")[0]), RATE, format="WAV")
            bodies = {"a body": {"content": file.getvalue()}, "a form": {"files": {"audio": file}}}
            for how, body in bodies.items():
                # A client accepts a recording only once.
                if not enrol(verifier, map(said, password.takes), name := f"{how} {number}"):
                    id = http.post("/v1/attempts", json={"name": name}).json()["id"]
                    answer = http.post(f"/v1/attempts/{id}/presentations", **body).json()
                    answers[how][answer.get("decision") or answer["code"]] += 1
    table(["uploaded as", "answers"], [[how, counted(each)] for how, each in answers.items()])


def main():
    parts = {part.__name__: part for part in (lines, live, causes, stereo, forms)}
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
    print(
        len(made),
        "clients, each with two tests of each kind. Shares are in percent, as files / as streams.\n",
    )
    model = load_world(given.world)
    with (
        TemporaryDirectory() as folder,
        Verifier.open(Path(folder) / "clients.db", world=given.world, guarded=False) as verifier,
    ):
        for name in given.parts:
            parts[name](verifier, model, made, talk)


if __name__ == "__main__":
    main()
