"""The sources of read sentences: AN4, LibriSpeech, speechocean762 and Common Voice."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from picasso.corpus.public.source import Clip
from picasso.corpus.public.speakers import speaker_of
from picasso.corpus.public.tree import Tree


def an4(tree: Tree) -> Iterator[Clip]:
    files = {fields["id"]: name for name, fields in tree.match("an4*_clstk/*/{id}.wav")}
    for part, split in (("train", "train"), ("test", "eval")):
        for _, transcripts in tree.texts(f"an4_{part}.transcription"):
            for said, name, speaker in re.findall(r"(.*)\((\w+-(\w+)-b)\)", transcripts):
                if name in files:
                    text = " ".join(re.sub("</?s>", "", said).lower().split())
                    labels = {"speaker": speaker, "text": text, "session": "1", "gender": speaker[0]}
                    yield Clip(name, files[name], labels | {"split": split})


def librispeech(tree: Tree) -> Iterator[Clip]:
    """Each reader's sentences in a seeded random order, so that the first few come from every chapter."""
    by_speaker = defaultdict(list)
    for clip in _librispeech(tree, "train-clean-5"):
        by_speaker[clip.labels["speaker"]].append(clip)
    for clips in by_speaker.values():
        random.Random(1).shuffle(clips)
        yield from clips


def librispeech_more(tree: Tree) -> Iterator[Clip]:
    for part in ("dev-clean", "dev-other", "test-clean", "test-other"):
        yield from _librispeech(tree, part)


def librispeech_100(tree: Tree) -> Iterator[Clip]:
    return (clip for clip in _librispeech(tree, "train-clean-100") if clip.labels["split"] == "train")


def _librispeech(tree: Tree, part: str) -> Iterator[Clip]:
    texts = _keyed(tree, f"*{part}/**/*.trans.txt")
    readers = "\n".join(text for _, text in tree.texts("SPEAKERS.TXT"))
    genders = dict(re.findall(r"^(\d+) *\| ([FM])", readers, re.MULTILINE))
    for file, fields in tree.match(f"*{part}/**/{{reader}}-{{chapter}}-{{take}}.flac"):
        name, reader = PurePosixPath(file).stem, fields["reader"]
        labels = {"speaker": f"lib{reader}", "text": texts.get(name, ""), "session": fields["chapter"]}
        split = "eval" if speaker_of("librispeech", reader) else "train"
        yield Clip(name, file, labels | {"gender": genders.get(reader, "").lower(), "split": split})


def speechocean(tree: Tree) -> Iterator[Clip]:
    """The makers' train and test parts are for scoring pronunciation. Here both are `train`."""
    texts, genders, ages = (_keyed(tree, f"t*/{name}") for name in ("text", "spk2gender", "spk2age"))
    for file, fields in tree.match("SPEAKER{code}/{take}.WAV"):
        code, take = fields["code"], fields["take"]
        if take in texts:
            labels = {"speaker": f"oce{code}", "text": texts[take], "session": "1", "split": "train"}
            labels |= {"gender": genders.get(code, ""), "age": ages.get(code, "")}
            yield Clip(f"oce{code}-{take}", file, labels)


def common_voice(tree: Tree) -> Iterator[Clip]:
    """Only English is given a `text`, so that no other language is read with an English lexicon."""
    files = {PurePosixPath(name).name: name for name, _ in tree.match("clips/*.mp3")}
    genders: dict[str, str] = {}
    for name, table in tree.texts("validated.tsv"):
        header, *rows = (line.rstrip("\r").split("\t") for line in table.split("\n"))
        language = PurePosixPath(name).parent.name
        for row in (dict(zip(header, cells, strict=False)) for cells in rows):
            if row.get("path") in files and row.get("client_id", "").isalnum():
                speaker = f"cv{row['client_id'][:12]}"
                gender = genders.setdefault(
                    speaker, {"female": "f", "male": "m"}.get(row.get("gender", ""), "")
                )
                words = re.findall(r"[\w']+", row.get("sentence", "").lower().replace("’", "'"))
                labels = {"speaker": speaker, "text": " ".join(words) if language == "en" else ""}
                labels |= {"gender": gender, "split": "train", "language": language}
                number = row["path"].removeprefix("common_voice_").removesuffix(".mp3")
                yield Clip(f"{speaker}-{number}", files[row["path"]], labels)


def _keyed(tree: Tree, pattern: str) -> dict[str, str]:
    """The lines `KEY VALUE` of every file that fits, with the values in lower case."""
    lines = (line.split() for _, text in tree.texts(pattern) for line in text.splitlines())
    return {fields[0]: " ".join(fields[1:]).lower() for fields in lines if fields}
