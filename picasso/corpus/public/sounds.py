"""The sources that hold no speech: noises, and the responses of devices. `sound` says what each is."""

from collections.abc import Iterator

from picasso.corpus.public.source import Clip
from picasso.corpus.public.tree import Tree

_MINUTE = slice(60 * 8000)


def noise(tree: Tree) -> Iterator[Clip]:
    for sound in ("boiler", "washing_machine"):
        for file, _ in tree.match(f"background_noise/{sound}.wav"):
            yield Clip(sound, file, {"split": "eval", "sound": sound.replace("_", " ")}, _MINUTE)


def esc_10(tree: Tree) -> Iterator[Clip]:
    for file, fields in tree.match("* - {sound}/{name}.ogg"):
        yield Clip(fields["name"], file, {"split": "train", "sound": fields["sound"].lower()})


def responses(tree: Tree) -> Iterator[Clip]:
    """Only these two folders of the collection have open licences."""
    for folder, sound in (("adventure-kid", "loudspeaker"), ("microphones", "microphone")):
        for file, fields in tree.match(f"devices/{folder}/**/{{name}}.wav"):
            yield Clip(f"{sound}-{fields['name']}", file, {"split": "train", "sound": sound})
