"""`picasso verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso import output
from picasso.cli import options as o
from picasso.cli.commands import Report
from picasso.cli.recordings import Reading

EXIT_STATUS = {"accept": 0, "reject": 1, "repeat": 3}


def verify(
    name: o.Name,
    audio: Annotated[
        list[Path], Argument(metavar="AUDIO...", help="Successive presentations in one attempt.")
    ],
    risk: o.GivenRisk,
    reader: Reading,
    store: o.AnyStore,
    prompt: o.Prompt = None,
    limit: Annotated[int, Option(metavar="N", help="Presentations before a decision is forced.")] = 3,
    adapt: Annotated[bool, Option("--adapt", help="Learn, after several sure acceptances.")] = False,
    memory: o.Memory = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the last one's alignment: PNG, PDF or SVG.")
    ] = None,
    replace: o.ReplaceFile = False,
    reference: o.Reference = None,
    line: o.Line = None,
    unguarded: o.Unguarded = False,
) -> Report:
    """Decide whether a voice is the client saying the right text. Exits 0 accept, 1 reject, 3 repeat.

    Without costs or a threshold, the policy's threshold counts.
    """
    verifier = o.existing(store, memory=memory, guarded=not unguarded)
    output.check_writable((plot, output.PLOT), inputs=[*audio, *o.files_of(store)], replace=replace)
    recordings = reader.files(audio)
    result = verifier.verify(
        name, *recordings, prompt=prompt, risk=risk, limit=limit, adapt=adapt, reference=reference, line=line
    )
    text = f"{result.decision} ({result.reason})"
    if result.reliability is not None:
        text += f": llr {result.llr:.1f} against {result.threshold:.1f}, reliability {result.reliability:.3f}"
    if result.retry_after is not None:
        text += f": try again in {result.retry_after:g} s"
    if plot:
        from picasso.evaluation.alignment import plot_alignment

        last = recordings[min(result.presentations, len(recordings)) - 1]
        trace = verifier.trace(name, last, prompt=prompt)
        plot_alignment(plot, samples=last.samples, title=text, **vars(trace))
    for each in result.digits:
        times = f"{each.start:5.2f} to {each.end:5.2f} s"
        text += f"\n  {each.digit} {times}: voice {each.speaker_llr:5.1f}, digit {each.phrase_llr:5.1f}"
    if adapt:
        text += "\nthe model was updated" if result.adapted else "\nthe model is unchanged"
    return Report(result.to_dict(), text, EXIT_STATUS[result.decision])
