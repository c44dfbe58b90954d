"""Whether reliability is honest, and what asking again gains, on `eval` speakers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from plots import plot_calibration, plot_costs
from policies import Attempts, compare
from speakers import Panel, read_arguments, table

from picasso.audio import load
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine.result import conclude
from picasso.evaluation import expected_calibration_error, prior_weights
from picasso.experiment.attempts import Listener, Noise

CLEAN, MIXED = "clean", "babble, 5 to 55 dB"
RISKS = {"R = 1": Risk(0.5, 1, 1), "R = 100": Risk(0.5, 100, 1), "R = 1, prior 0.1": Risk(0.1, 9, 1)}


class Measured(NamedTuple):
    """One corpus in one noise."""

    firsts: list  # each trial's kind and first judgement
    attempts: Attempts | None
    attacks: list  # whether each impostor with three takes was accepted


def noises(speech):
    babble = speech.babble("eval")
    found = {CLEAN: None, MIXED: babble}
    found |= {f"babble, {db} dB": replace(babble, low_db=db, high_db=db, seed=1 + db) for db in (10, 0)}
    for path in sorted(speech.folders["noise"].rglob("*.flac")):
        for db in (10, 0):
            found[f"{path.stem.replace('_', ' ')}, {db} dB"] = Noise(load(path).samples, db, db, seed=1 + db)
    return found


def measure_in(model, panel, noise, *, whole):
    """Unless `whole`, only clients and impostors who know the password, and a third of the passwords."""
    listener = Listener(model, panel.clients, noise)
    texts = sorted({script.takes[0].text for script in panel.scripts})[:: 1 if whole else 3]
    scripts = [s for s in panel.scripts if whole or (s.kind in ("TC", "IC") and s.takes[0].text in texts)]
    return Measured(
        [(script.kind, listener.judge(script.model, script.takes[0])) for script in scripts],
        Attempts.play(panel, listener) if whole else None,
        [listener.play(script).accepted for script in panel.attacks if script.takes[0].text in texts],
    )


def measure(model, speech):
    """{noise: {corpus: Measured}}."""
    panels = {corpus.name: Panel(model, corpus) for corpus in speech.evaluation()}
    return {
        name: {
            corpus: measure_in(model, panel, noise, whole=name in (CLEAN, MIXED))
            for corpus, panel in panels.items()
        }
        for name, noise in noises(speech).items()
    }


def stated_and_observed(model, parts, *, risk=DEFAULT_RISK, kinds=("TC", "IC")):
    """(3, N): each scored trial's reliability, whether it was right, and its weight. Corpora weigh alike."""
    columns = []
    for part in parts:
        scored = [(kind, heard) for kind, heard in part.firsts if kind in kinds and not heard.fault]
        target = np.array([kind == "TC" for kind, _ in scored])
        results = [conclude(model, [heard], risk, limit=1) for _, heard in scored]
        right = target == [result.accepted for result in results]
        columns.append([[result.reliability for result in results], right, prior_weights(target, risk)])
    return np.hstack(columns)


def calibration_table(model, measured):
    def error(columns):
        return f"{expected_calibration_error(*columns[:2], weights=columns[2]):.3f}"

    def row(name, parts, **options):
        columns = [stated_and_observed(model, [part], **options) for part in parts.values()]
        return [name, *map(error, columns), error(np.hstack(columns))]

    rows = [row(name, parts) for name, parts in measured.items()]
    for name in (CLEAN, MIXED):
        parts = measured[name]
        rows.append(row(f"{name}; wrong phrases too", parts, kinds=("TC", "IC", "TW", "IW")))
        rows += [row(f"{name}; {label}", parts, risk=risk) for label, risk in RISKS.items()]
        ends = [each.attempts.stated_and_observed() for each in parts.values()]
        rows.append([f"{name}; after repeats", *map(error, ends), error(np.hstack(ends))])
    return table(["expected calibration error", *measured[CLEAN], "all"], rows)


def repair_table(name, parts):
    groups = {corpus: part.attempts for corpus, part in parts.items()}
    groups["all"] = Attempts.join(groups.values())
    rows = []
    for corpus, attempts in groups.items():
        once, repaired = attempts.cost(attempts.at_once), attempts.cost(attempts.accepted)
        rows.append(
            [
                corpus,
                f"{once:.3f}",
                f"{repaired:.3f}",
                "{:.0%} ({:.0%} to {:.0%})".format(1 - repaired / once, *attempts.interval_of_cut()),
                f"{attempts.mean(attempts.presentations):.2f}",
                f"{attempts.among_clients(attempts.presentations > 1):.1%}",
                f"{attempts.among_clients(~attempts.accepted):.1%}",
            ]
        )
    header = ["cost, one take", "with repeats", "cut", "presentations", "clients asked again", "rejected"]
    return table([name, *header], rows)


def impostor_table(measured):
    rows = [
        [name, *(f"{np.mean(part.attacks):.1%} of {len(part.attacks)}" for part in parts.values())]
        for name, parts in measured.items()
    ]
    return table(["impostors accepted", *measured[CLEAN]], rows)


def development_attempts(model, speech):
    babble, panels = speech.babble("train"), (Panel(model, corpus) for corpus in speech.development())
    played = (Attempts.play(panel, Listener(model, panel.clients, babble)) for panel in panels)
    return Attempts.join(attempts for attempts in played if attempts)


def report(model, measured, development, out):
    attempts = Attempts.join(part.attempts for part in measured[MIXED].values())
    curves = compare(model, attempts, development)
    chosen = attempts.mean(attempts.presentations), attempts.cost(attempts.accepted)
    costs = [[name, f"{np.interp(chosen[0], *curve):.3f}"] for name, curve in curves.items()]
    tables = [
        calibration_table(model, measured),
        *(repair_table(name, measured[name]) for name in (MIXED, CLEAN)),
        table(["asking again by", f"cost at {chosen[0]:.2f} presentations"], costs),
        impostor_table(measured),
    ]
    (out / "repair.md").write_text("\n".join(tables), encoding="utf-8")
    print(*tables, sep="\n")
    shown = (CLEAN, MIXED, "babble, 0 dB")
    plot_calibration({name: stated_and_observed(model, measured[name].values()) for name in shown}, out)
    plot_costs(dict(list(curves.items())[:3]), chosen, out)


if __name__ == "__main__":
    speech, held_out, model, out = read_arguments(__doc__)
    report(model, measure(model, speech), development_attempts(held_out, speech), out)
