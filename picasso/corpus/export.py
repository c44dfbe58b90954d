"""A corpus as a Kaldi data directory, which `utils/validate_data_dir.sh --no-feats` accepts."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from picasso import output
from picasso.corpus.audio_files import file_name, write_audio
from picasso.corpus.enrolments import read_enrolments
from picasso.corpus.protocol import select_test_split
from picasso.corpus.scan import kaldi_keys
from picasso.corpus.trials import read_trials
from picasso.corpus.utterance import Corpus
from picasso.errors import FormatError
from picasso.progress import track

# The last four are never written, but Kaldi would take old ones to describe the new audio.
_FILES = ["wav.scp", "utt2spk", "spk2utt", "utt2dur", "text", "spk2gender", "enrollments", "trials"]
_FILES += ["segments", "reco2file_and_channel", "feats.scp", "cmvn.scp"]

Lines = Iterable[tuple[str, str]]


def export_kaldi(
    corpus: Corpus, out: Path, *, split: str | None = None, beside: Path | None = None, replace: bool = False
) -> list[str]:
    """Write a corpus, or one split of it, in the folder `out`. Returns the names of the lists written.

    Kaldi reads only WAV, so the audio is written again in `out/wav`. The `enrol.tsv` and `trials.tsv` in the
    folder `beside` are exported too, if all of their utterances are.
    """
    takes = select_test_split(corpus, split or "all")
    keys, speakers = _keys(takes)
    paths = {name: out.resolve() / "wav" / file_name(n, name, ".wav") for n, name in enumerate(takes, 1)}
    outputs = [*(out / name for name in _FILES), *paths.values()]
    inputs = [*(take.path for take in corpus.values()), beside and beside / "wav.scp"]
    output.check_writable(*((path, output.EDITABLE) for path in outputs), inputs=inputs, replace=replace)

    by_speaker = defaultdict(list)
    for name in takes:
        by_speaker[speakers[name]].append(keys[name])
    files: dict[str, Lines] = {
        "wav.scp": [(keys[name], str(path)) for name, path in paths.items()],
        "utt2spk": [(keys[name], speakers[name]) for name in takes],
        "spk2utt": [(speaker, " ".join(sorted(said))) for speaker, said in by_speaker.items()],
    }
    if any(take.text for take in takes.values()):
        files["text"] = [(keys[name], " ".join(take.text.split())) for name, take in takes.items()]
    genders = {speakers[name]: take.gender for name, take in takes.items() if take.gender in ("f", "m")}
    if len(genders) == len(by_speaker):
        files["spk2gender"] = genders.items()
    if beside:
        files |= _lists(beside, corpus, keys)

    for name in _FILES:
        (out / name).unlink(missing_ok=True)
    files["utt2dur"] = durations = []
    for take in track(takes.values(), "Exporting"):
        recording = take.load()
        write_audio(paths[take.id], recording.samples)
        durations.append((keys[take.id], str(recording.seconds)))
    for name, lines in files.items():
        output.write_whole(
            out / name, "".join(f"{key} {rest}".rstrip() + "\n" for key, rest in sorted(lines))
        )
    return list(files)


def _keys(corpus: Corpus) -> tuple[dict[str, str], dict[str, str]]:
    """Each utterance's key, and its speaker's. Kaldi needs sorting by either to give the same order.

    Where it would not, each key gets its speaker in front. An unknown speaker is the utterance itself.
    """
    plain = kaldi_keys(corpus)
    named = kaldi_keys(take.speaker or take.id for take in corpus.values())
    speakers = {name: named[take.speaker or name] for name, take in corpus.items()}
    for joint in (None, "-", "!"):  # "!" sorts before every other character of a key
        keys = {name: f"{speakers[name]}{joint}{key}" if joint else key for name, key in plain.items()}
        in_order = [speakers[name] for name in sorted(keys, key=keys.__getitem__)]
        if in_order == sorted(in_order) and len(set(keys.values())) == len(keys):
            return keys, speakers
    raise FormatError(
        f"{corpus.name}: its speakers cannot be sorted as Kaldi needs; take '!' out of their names"
    )


def _lists(folder: Path, corpus: Corpus, keys: dict[str, str]) -> dict[str, Lines]:
    if not ((folder / "enrol.tsv").is_file() and (folder / "trials.tsv").is_file()):
        return {}
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    trials = list(read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments))
    if not keys.keys() >= {trial.utterance for trial in trials}.union(*enrolments.values()):
        return {}
    models = kaldi_keys(enrolments)
    return {
        "enrollments": [
            (models[model], " ".join(keys[n] for n in names)) for model, names in enrolments.items()
        ],
        "trials": [(models[trial.model], f"{keys[trial.utterance]} {trial.label}") for trial in trials],
    }
