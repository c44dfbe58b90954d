import numpy as np
import pytest

from picasso.corpus import Categories, Scores


def make_scores(seed=0, *, speakers=12, takes=8):
    """Two words a speaker, and every model against every take. Speakers differ in both roles."""
    rng = np.random.default_rng(seed)
    owner, word, caller, said, take = np.indices((speakers, 2, speakers, 2, takes)).reshape(5, -1)
    kept = (owner == caller) | (take == 0)
    owner, word, caller, said, take = (each[kept] for each in (owner, word, caller, said, take))
    target = (owner == caller) & (word == said)
    goat, lamb, wolf = rng.normal(size=(3, speakers))
    llr = np.where(target, 3 + 1.5 * goat[owner], -3 + lamb[owner] + wolf[caller]) + rng.normal(
        0, 2, len(target)
    )
    columns = {
        "model": (f"s{o}-{w}" for o, w in zip(owner, word, strict=True)),
        "utterance": (f"s{c}-{w}-{t}" for c, w, t in zip(caller, said, take, strict=True)),
        "kind": np.array(["TC", "TW", "IC", "IW"])[2 * (owner != caller) + (word != said)].tolist(),
        "speaker": (f"s{c}" for c in caller),
        "gender": ("fm"[c % 2] for c in caller),
    }
    return Scores(llr, target, {name: Categories.of(values) for name, values in columns.items()})


@pytest.fixture(name="make_scores", scope="session")
def make_scores_fixture():
    return make_scores
