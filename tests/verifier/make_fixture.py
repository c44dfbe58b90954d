"""Makes the files of today's format, which every later release must open and get the same llr from.

    python tests/verifier/make_fixture.py

Run it once for each new format of the world model, and never for one that is released.

The voices are the demo's synthetic ones. The world is the shipped model cut far down, with
every part present. It is of no use for telling voices apart.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from picasso.networks.layers import Layer

from picasso import Verifier
from picasso.audio import RATE, load
from picasso.hmm import Mixtures
from picasso.networks.projection import Projection
from picasso.networks.speech import PhoneNetwork, VoiceNetwork, network_input
from picasso.verifier import WorldModel
from picasso.verifier.model import FORMAT_VERSION
from picasso.world import Take
from picasso.world.units import Units

HERE, AUDIO = (Path(__file__).with_name(f"format-{version}") for version in (FORMAT_VERSION, 1))
TAKES = HERE.parents[2] / "demo" / "takes"
CEPSTRA, GAUSSIANS, PHONE_WIDTH, VOICE_WIDTH = 12, 2, 40, 16
PROMPT = "4 7 0"


def cut_units(units, count):
    """The first `count` units, with their heaviest Gaussians, on fewer cepstra and their Δ."""
    mixtures, states = units.mixtures, np.arange(units.lengths[:count].sum())[:, None]
    kept = states, np.argsort(-mixtures.weights[states[:, 0]])[:, :GAUSSIANS]
    columns = np.r_[:CEPSTRA, mixtures.dimensions // 3 + np.arange(CEPSTRA)]
    weights = mixtures.weights[kept] / mixtures.weights[kept].sum(axis=1, keepdims=True)
    small = Mixtures(weights, mixtures.means[kept][..., columns], mixtures.variances[kept][..., columns])
    return Units(units.names[:count], units.lengths[:count], small, units.stay[: len(states)])


def cut_layer(layer, inputs, outputs):
    return replace(layer, weights=layer.weights[:, :inputs, :outputs], bias=layer.bias[:outputs])


def cut_phone_network(network, heard):
    """Parts of two layers, and the output that best imitates the whole network on the frames `heard`."""
    first = cut_layer(network.layers[0], None, PHONE_WIDTH)
    second = cut_layer(network.layers[3], PHONE_WIDTH, PHONE_WIDTH)
    hidden = np.concatenate([second(first(network_input(frames))) for frames in heard])
    posteriors = [network.log_posteriors(frames) for frames in heard]
    wanted = np.concatenate([np.hstack([p[::2], np.vstack([p, p[-1:]])[1::2]]) for p in posteriors])
    fitted = np.linalg.lstsq(np.column_stack([hidden, np.ones(len(hidden))]), wanted, rcond=1e-4)[0]
    output = Layer(fitted[None, :-1].astype(np.float32), fitted[-1].astype(np.float32), rectified=False)
    return PhoneNetwork((first, second, output), network.log_priors)


def cut_voice_network(network, bands):
    """Its first filters, if it has any, and parts of two layers."""
    filters, width = network.filters[:1], VOICE_WIDTH
    inputs = bands + 2 + sum(bands // 2 * len(each.layer.bias) for each in filters)
    layers = cut_layer(network.layers[0], inputs, width), cut_layer(network.layers[2], width, width)
    return VoiceNetwork(filters, layers, cut_layer(network.output, 2 * width, width))


def cut_down(model):
    extractor, bands, width = model.extractor, model.extractor.front_end.filters, 2 * VOICE_WIDTH
    heard = [Take.of(extractor, load(path)).frames for path in sorted(TAKES.glob("*.flac"))]
    small = replace(
        extractor,
        front_end=replace(extractor.front_end, cepstra=CEPSTRA, deltas=1),
        units={
            name: cut_units(extractor.units[name], n)
            for name, n in {"hmm": None, "alisp": 12, "words": 4}.items()
        },
        lexicon={"one": extractor.lexicon["one"]},
        phone_network=cut_phone_network(extractor.phone_network, heard),
        voice_networks=tuple(cut_voice_network(network, bands) for network in extractor.voice_networks[:2]),
        sound_space=Projection(extractor.sound_space.mean, extractor.sound_space.matrix[:, -12:]),
        voice_space=Projection(
            extractor.voice_space.mean[:width], extractor.voice_space.matrix[:width, :width]
        ),
        timbre_space=cut_layer(extractor.timbre_space, width + bands + 2, 4),
    )
    return replace(model, extractor=small, speakers=model.speakers[:2])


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
        cut_down(WorldModel.load()).save(extractor := Path(folder) / "small.world")
        with Verifier.open(store, world=extractor, guarded=False) as verifier:
            verifier.enroll("password", takes[:3], transcriber="hmm", graph=True)
            verifier.enroll("updated", takes[:3])
            verifier.update("updated", takes[3:])
            verifier.enroll_prompted("prompted", [((take, RATE), str(n)) for n, take in enumerate(digits)])
            verifier.export_client("updated", HERE / "updated.client")
            trials = [
                {"client": name, "audio": audio, "prompt": prompt}
                for name, prompt in (("password", None), ("updated", None), ("prompted", PROMPT))
                for audio in ("digits.flac" if prompt else "client.flac", "impostor.flac")
            ]
            for trial in trials:
                result = verifier.verify(trial["client"], AUDIO / trial["audio"], prompt=trial["prompt"])
                trial |= {"llr": result.llr, "reliability": result.reliability, "decision": result.decision}
    (HERE / "results.json").write_text(json.dumps(trials, indent=1) + "\n")


if __name__ == "__main__":
    main()
