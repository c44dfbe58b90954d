"""`picasso verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from picasso import output
from picasso.cli import options as o
from picasso.cli.risk import Threshold, chosen_risk

EXIT_STATUS = {"accept": 0, "reject": 1, "repeat": 3}


def verify(
    name: o.Name,
    audio: Annotated[
        list[Path], Argument(metavar="AUDIO...", help="Successive presentations in one attempt.")
    ],
    prompt: o.Prompt = None,
    impostor_prior: Annotated[
        float | None, Option(metavar="P", help="The prior of an impostor, if not 0.5.")
    ] = None,
    cost_fa: Annotated[
        float | None, Option(metavar="C", help="The cost of a false acceptance, if not 10.")
    ] = None,
    cost_fr: Annotated[
        float | None, Option(metavar="C", help="The cost of a false rejection, if not 1.")
    ] = None,
    threshold: Threshold = None,
    limit: Annotated[int, Option(metavar="N", help="Presentations before a decision is forced.")] = 3,
    adapt: Annotated[bool, Option("--adapt", help="Learn, after several sure acceptances.")] = False,
    memory: o.Memory = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the last one's alignment: PNG or PDF.")
    ] = None,
    replace: o.ReplaceFile = False,
    reference: o.Reference = None,
    line: o.Line = None,
    unguarded: o.Unguarded = False,
    channel: o.Channel = None,
    raw_format: o.RawFormat = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Decide whether a voice is the client saying the right text. Exits 0 accept, 1 reject, 3 repeat.

    Without costs or a threshold, the policy's threshold counts.
    """
    from picasso.cli.recordings import load_all

    costs = {"impostor_prior": impostor_prior, "cost_fa": cost_fa, "cost_fr": cost_fr}
    given = {name: value for name, value in costs.items() if value is not None}
    risk = chosen_risk(threshold, **given) if given or threshold is not None else None
    with o.existing(store, key_file, memory=memory, guarded=not unguarded) as verifier:
        inputs = *audio, verifier.store.path, key_file
        output.check_writable((plot, output.PLOT), inputs=inputs, replace=replace)
        recordings = load_all(audio, channel, raw_format)
        result = verifier.verify(
            name,
            *recordings,
            prompt=prompt,
            risk=risk,
            limit=limit,
            adapt=adapt,
            reference=reference,
            line=line,
        )
        text = f"{result.decision} ({result.reason})"
        if result.reliability is not None:
            text += (
                f": llr {result.llr:.1f} against {result.threshold:.1f}, reliability {result.reliability:.3f}"
            )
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
    o.report(as_json, result.to_dict(), text)
    raise Exit(EXIT_STATUS[result.decision])
