"""How often the reliability network knows a right decision from a wrong one, by the paper's protocol."""

from dataclasses import replace

import numpy as np
from gmm import Row, gmm_rows
from speakers import Panel, read_arguments, table

from picasso.decision import DEFAULT_RISK, Network
from picasso.decision.reliability import score_node
from picasso.experiment.attempts import Listener

SPLITS, ROWS_A_CELL, TRAINING_SHARE = 100, 876 // 4, 2 / 3
MIN_ROWS_A_CELL = 10
PAPER = ["the paper", "random rows", "Sc, QM", "82.6 (2.9)", "76.2 (2.6)", "79.4 (2.1)"]
NODES = {"Sc, QM": ("score", "quality"), "Sc alone": ("score",), "QM alone": ("quality",)}


def product_rows(model, corpora, babble, *, draws):
    """Clients and impostors who know the password, decided on one presentation at the default risk."""
    for corpus in corpora:
        panel = Panel(model, corpus)
        for draw in range(draws):
            listener = Listener(model, panel.clients, replace(babble, seed=draw))
            for client, kind, (take, *_) in panel.scripts:
                if kind in ("TC", "IC") and not (heard := listener.judge(client, take)).fault:
                    speakers = panel.speakers[client], take.speaker
                    yield Row(*speakers, heard.llr, DEFAULT_RISK.threshold, heard.snr_db)


def as_array(rows, *, from_threshold):
    """With TID, CID, and the cell 2·TID + MR. Sc is the plain score, or as the product has it."""
    client, caller, score, threshold, quality = map(np.array, zip(*rows, strict=True))
    target, accepted = client == caller, score > threshold
    score = score_node(score - threshold) if from_threshold else score
    columns = client, caller, score, quality, accepted, target, 2 * target + (target == accepted)
    return np.rec.fromarrays(columns, names="client,caller,score,quality,accepted,target,cell")


def balanced(rows, share, rng):
    """(4, N): equally many rows of each cell, which is `share` of the paper's number if there are enough."""
    cells = [np.flatnonzero(rows.cell == cell) for cell in range(4)]
    count = min(round(share * ROWS_A_CELL), *map(len, cells))
    return rows[np.array([rng.choice(cell, count, replace=False) for cell in cells])]


def by_row(development, evaluation, rng):
    rows = balanced(development, 1, rng)
    return np.split(rows, [round(TRAINING_SHARE * rows.shape[1])], axis=1)


def by_speaker(development, evaluation, rng):
    """No speaker is on both sides, as a client or as a caller."""
    for _ in range(100):
        speakers = rng.permutation(np.unique(development.client))
        sides = np.split(speakers, [round(TRAINING_SHARE * len(speakers))])
        parts = [development[np.isin(development.client, s) & np.isin(development.caller, s)] for s in sides]
        if min(np.bincount(part.cell, minlength=4).min() for part in parts) >= MIN_ROWS_A_CELL:
            return balanced(parts[0], TRAINING_SHARE, rng), balanced(parts[1], 1 - TRAINING_SHARE, rng)
    raise SystemExit("too few wrong decisions to split by speaker; draw more noises")


def on_eval(development, evaluation, rng):
    return balanced(development, TRAINING_SHARE, rng), balanced(evaluation, 1, rng)


def accuracy(training, test, nodes):
    """How often the more probable MR is the true one: for clients, impostors and both."""
    training = training.ravel()
    network = Network.fit(training.score, training.quality, training.target, training.accepted)
    stated = network.posterior(test.accepted, **{node: test[node] for node in nodes}, monotone=False)
    hits = (stated > 0.5) == (test.target == test.accepted)
    return hits[2:].mean(), hits[:2].mean(), hits.mean()


def protocol(verifier, *both, from_threshold):
    development, evaluation = (as_array(rows, from_threshold=from_threshold) for rows in both)
    for name, rows in (("development", development), ("eval", evaluation)):
        counts = "{} false acceptances, {} true rejections, {} false rejections, {} true acceptances"
        print(f"{verifier}, {len(set(rows.client))} {name} speakers:", counts.format(*np.bincount(rows.cell)))
    for name, split in (("random rows", by_row), ("by speaker", by_speaker), ("`eval` speakers", on_eval)):
        rng = np.random.default_rng(0)
        pairs = [split(development, evaluation, rng) for _ in range(SPLITS)]
        for evidence in NODES if split is on_eval else ["Sc, QM"]:
            percent = 100 * np.array([accuracy(*pair, NODES[evidence]) for pair in pairs])
            yield [verifier, name, evidence, *(f"{each.mean():.1f} ({each.std():.1f})" for each in percent.T)]


def main():
    speech, held_out, model, out = read_arguments(__doc__)
    # The development speakers are few, so they are heard in two noises to gather enough errors.
    development = product_rows(held_out, speech.development(), speech.babble("train"), draws=2)
    evaluation = product_rows(model, speech.evaluation(), speech.babble("eval"), draws=1)
    gmm = gmm_rows(speech)
    rows = [
        PAPER,
        *protocol("GMM", *gmm, from_threshold=False),
        *protocol("GMM, Sc from the threshold", *gmm, from_threshold=True),
        *protocol("Picasso", development, evaluation, from_threshold=True),
    ]
    text = table(["verifier", "tested on", "evidence", "clients", "impostors", "overall"], rows)
    (out / "network.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
