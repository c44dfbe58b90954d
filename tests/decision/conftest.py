from types import SimpleNamespace

import numpy as np
import pytest

from picasso.decision import Reliability


def simulate(seed, attempts, *, takes=1, noise_shift=0.0):
    """Attempts whose llr is calibrated for impostors who know the phrase, and (attempts, takes) in shape.

    Separation grows with SNR, a caller's takes correlate by 0.4, and half of the nontargets say a wrong
    phrase, which sends them far down. `noise_shift` lowers noisy scores, which miscalibrates them.
    """
    rng = np.random.default_rng(seed)
    target = rng.random(attempts) < 0.3
    snr_db = rng.uniform(5, 55, (attempts, takes))
    separation = np.interp(snr_db, [5, 30], [1.0, 3.8])
    luck = np.sqrt(0.4) * rng.normal(size=(attempts, 1)) + np.sqrt(0.6) * rng.normal(size=(attempts, takes))
    llr = np.where(target, 1, -1)[:, None] * separation**2 / 2 + separation * luck
    llr -= ((~target & (rng.random(attempts) < 0.5)) * rng.lognormal(2.5, 1, attempts))[:, None]
    return SimpleNamespace(llr=llr - noise_shift * (3.8 - separation), target=target, snr_db=snr_db)


@pytest.fixture(name="simulate", scope="session")
def simulate_fixture():
    return simulate


@pytest.fixture(scope="session")
def reliability():
    rows = simulate(0, 10_000)
    return Reliability.fit(rows.llr[:, 0], rows.target, rows.snr_db[:, 0])
