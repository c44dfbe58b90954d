"""The cohort that a store fits to its own clients."""

import shutil

import pytest

from picasso import PicassoError, Verifier
from picasso.engine.population import Population
from picasso.verifier import Limits


@pytest.fixture(scope="module")
def said(corpora):
    return lambda speaker, digit, take: (
        corpora / f"digits-ar/audio/ara{speaker:02}/ara{speaker:02}-{digit}-{take:02}.flac"
    )


@pytest.fixture(scope="module")
def filled(said, tmp_path_factory):
    """A store of 36 clients, who are fewer people."""
    with Verifier.open(path := tmp_path_factory.mktemp("population") / "clients.db") as verifier:
        for digit, speaker in ((digit, speaker) for digit in "84" for speaker in range(1, 31)):
            try:
                verifier.enroll(f"{speaker} {digit}", [said(speaker, digit, take) for take in (1, 2, 3)])
            except PicassoError:
                continue
            if len(verifier.clients()) == 36:
                break
    return path


@pytest.fixture
def verifier(filled, tmp_path):
    with Verifier.open(shutil.copy(filled, tmp_path), limits=Limits(failures=999)) as opened:
        yield opened


def fits(verifier):
    return [event.changes["clients"] for event in verifier.events(kind="population").events][::-1]


def cohort(verifier):
    with verifier.store.transaction() as tables:
        return tables.populations.get(tables.worlds.ids()[0])


def test_it_is_fitted_as_the_store_grows_only_lowers_ratios_and_can_be_switched_off(verifier, said):
    def ratios():
        names = [client.name for client in verifier.clients(limit=10)]
        return [verifier.verify(name, said(29, name[-1], 5), limit=1).speaker_llr for name in names]

    assert fits(verifier) == [30, 36] and Population.from_bytes(cohort(verifier)).people < 36
    lowered = ratios()
    verifier.set_policy(population="off")
    plain = ratios()
    assert cohort(verifier) == b"" and lowered != plain
    assert all(one <= other for one, other in zip(lowered, plain, strict=True) if one is not None)


def test_deleting_a_client_leaves_nothing_of_it_and_the_next_attempt_fits_another(verifier, said, tmp_path):
    before, (gone, kept) = cohort(verifier), verifier.clients(limit=2)
    verifier.export_client(kept.name, file := tmp_path / "kept.client", with_model=False)
    assert (
        before[2000:2016] in verifier.store.path.read_bytes() and before[2000:2016] not in file.read_bytes()
    )
    verifier.delete(gone.name)
    disk = verifier.store.path.read_bytes()
    assert not any(before[at : at + 16] in disk for at in range(400, len(before) - 16, 500))
    verifier.verify(kept.name, said(29, "8", 5))
    assert fits(verifier) == [30, 36, 35] and cohort(verifier) not in (b"", before)
