"""Praat's TextGrid files, in its long text form."""

from collections.abc import Iterable, Iterator, Mapping

from picasso.output import StrPath, write_whole

Interval = tuple[str, float, float]  # a label, and its start and end in seconds


def write_textgrid(path: StrPath, tiers: Mapping[str, Iterable[Interval]], seconds: float) -> None:
    """Each tier's intervals must be in order. Praat allows no gaps, so those get an empty label."""
    span = ["xmin = 0", f"xmax = {seconds}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, given) in enumerate(tiers.items(), 1):
        intervals = list(_without_gaps(given, seconds))
        tier = [
            'class = "IntervalTier"',
            f"name = {_quoted(name)}",
            *span,
            f"intervals: size = {len(intervals)}",
        ]
        for place, (label, start, end) in enumerate(intervals, 1):
            tier += [f"intervals [{place}]:", f"    xmin = {start}", f"    xmax = {end}"]
            tier.append(f"    text = {_quoted(label)}")
        lines += [f"    item [{number}]:", *(f"        {line}" for line in tier)]
    write_whole(path, "\n".join(lines) + "\n")


def _without_gaps(intervals: Iterable[Interval], seconds: float) -> Iterator[Interval]:
    reached = 0.0
    for label, start, end in intervals:
        for name, until in (("", min(start, seconds)), (label, min(end, seconds))):
            if until > reached:
                yield name, reached, until
                reached = until
    if reached < seconds:
        yield "", reached, seconds


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
