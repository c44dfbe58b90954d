"""Makes the files of today's format, which every later release must open and get the same llr from.

    python tests/verifier/make_fixture.py

Run it once for each new format of the world model, and never for one that is released.

The voices are the demo's synthetic ones. The world model is format 3's, which was cut far down from a shipped
one, with raw vectors and a made-up outside network. It is of no use for telling voices apart.
"""

import json
import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from pinned import AUDIO, PROMPT, presentations

from picasso import Verifier
from picasso.audio import RATE, load
from picasso.engine.model import Calibration, WorldModel
from picasso.formats.earlier import with_raw_voices
from picasso.formats.files import read_judge, read_world
from picasso.scoring import Evidence
from picasso.scoring.back_end import BackEnd, StandIn
from picasso.store import read_export
from picasso.training.calibration.back_ends import fit_back_ends
from picasso.training.calibration.fitting import passwords_for
from picasso.training.speech import Spoken
from picasso.world.strings import Answer
from picasso.world.voices import SampleVoice, WideVoice

HERE = Path(__file__).with_name(f"format-{WorldModel.VERSION}")
TAKES = HERE.parents[2] / "demo" / "takes"


def exported(path):
    with path.open("rb") as file:
        return read_export(file)


def small_model():
    model = with_raw_voices(
        read_world(exported(HERE.with_name("format-3") / "updated.client").world, name="")
    )
    old, voices = model.calibration, model.extractor.voices
    outside = SampleVoice(voices["embedding"].embedder, with_pauses=True)
    voices = voices | {"voice": voices["taught"], "embedding": outside, "wide": WideVoice("embedding")}
    extractor = replace(model.extractor, voices=voices)
    speech = [
        Spoken("", p.stem.split("-")[0], extractor.front_end.analyse(load(p).samples))
        for p in sorted(TAKES.glob("*.flac"))
    ]
    back_ends = fit_back_ends(extractor, speech)
    back_ends |= {"embedding": BackEnd(stand_in=StandIn("wide", 2.0, -0.5)), "wide": BackEnd()}
    speaker = passwords_for(back_ends).speaker
    speaker.checks[0].weights.flat = np.linspace(0.01, 0.2, speaker.checks[0].weights.size)
    passwords = {name: replace(each, speaker=speaker) for name, each in old.passwords.items()}
    kept = old.reliability, old.combination, old.prompts
    return WorldModel(extractor, Calibration(old.transcriber, passwords, *kept, back_ends, 20.0))


def pin(judge, recording):
    answer = Answer(judge.model.extractor, recording)
    heard = judge.hear(answer, PROMPT if judge.strings else ()).judgement
    row = {key: None if value == -math.inf else value for key, value in heard._asdict().items()}
    if math.isfinite(heard.llr) and judge.strings:
        row["evidence"] = {
            name: list(x.round(4)) for name, x in judge.strings.measure(answer, PROMPT).evidence.items()
        }
    elif math.isfinite(heard.llr):
        evidence = Evidence(judge.scorers[""], answer.take)
        row["evidence"] = {
            name: round(evidence[name], 4)
            for name in Evidence.measurements(tuple(judge.model.extractor.voices))
        }
    return {key: value for key, value in row.items() if value == value}


def syllables():
    """Ten stretches of the demo's speech, each between pauses. They stand for the digits 0 to 9."""
    for digit in range(10):
        samples = load(TAKES / f"client-{digit % 5 + 1}.flac").samples
        pause, start = samples[: RATE // 5], int((0.25 + 0.08 * digit) * RATE)
        yield np.concatenate([pause, samples[start : start + RATE * 2 // 5], pause])


def main():
    store, takes = HERE / "clients.db", [TAKES / f"client-{number}.flac" for number in (1, 2, 3, 5)]
    digits = list(syllables())
    HERE.mkdir(exist_ok=True)
    store.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        (model := small_model()).save(world := Path(folder) / "small.world")
        with Verifier.open(store, world=world, guarded=False) as verifier:
            verifier.enroll("password", takes[:3], transcriber="hmm", graph=True)
            verifier.enroll("updated", takes[:3])
            verifier.update("updated", takes[3:])
            verifier.enroll_prompted("prompted", [((take, RATE), str(n)) for n, take in enumerate(digits)])
            verifier.export_client("updated", HERE / "updated.client")
            trials = [
                {"client": name, "audio": audio, "prompt": prompt}
                for name, prompt in (("password", None), ("updated", None), ("prompted", " ".join(PROMPT)))
                for audio in ("digits.flac" if prompt else "client.flac", "impostor.flac")
            ]
            for trial in trials:
                result = verifier.verify(trial["client"], AUDIO / trial["audio"], prompt=trial["prompt"])
                trial |= {"llr": result.llr, "reliability": result.reliability, "decision": result.decision}
            rows = []
            for client in ("password", "updated", "prompted"):
                verifier.export_client(client, path := Path(folder) / "one.client")
                judge = read_judge(model, exported(path).record.voiceprint, name=client)
                rows += [
                    f'"{client}: {name}": {json.dumps(pin(judge, recording))}'
                    for name, recording in presentations().items()
                    if name.startswith("digits") == (client == "prompted")
                ]
    (HERE / "evidence.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
    (HERE / "results.json").write_text(json.dumps(trials, indent=1) + "\n")


if __name__ == "__main__":
    main()
