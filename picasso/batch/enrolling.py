"""Enrols each model of a list as a client, from recordings that the user kept."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from picasso.corpus import Utterance
from picasso.errors import AudioError, ClientExistsError, EnrolmentError, SettingError
from picasso.progress import track
from picasso.store.records import canonical_name
from picasso.verifier import Verifier


class Refusal(NamedTuple):
    name: str
    code: str
    message: str


def enroll_all(
    verifier: Verifier,
    clients: Mapping[str, Sequence[Utterance]],
    *,
    prompted: bool = False,
    transcriber: str | None = None,
    replace: bool = False,
    consent: str | None = None,
    by: str | None = None,
) -> list[Refusal]:
    """Enrol each name from its takes, as `Verifier.enroll` does. One that is refused does not stop the rest.

    Each `prompted` take says the digits in its `text`.
    """
    if len(set(map(canonical_name, clients))) < len(clients):
        raise SettingError(
            "two models' names differ only in Unicode form, and would be one client; rename one"
        )
    verifier.policy().check_consent(consent)
    refusals = []
    for name, takes in track(clients.items(), "enrolling", total=len(clients)):
        try:
            recordings = [take.load() for take in takes]
            if prompted:
                strings = zip(recordings, (take.text or "" for take in takes), strict=True)
                verifier.enroll_prompted(
                    name, strings, transcriber=transcriber, replace=replace, consent=consent, by=by
                )
            else:
                verifier.enroll(
                    name, recordings, transcriber=transcriber, replace=replace, consent=consent, by=by
                )
        except (AudioError, ClientExistsError, EnrolmentError, SettingError) as error:
            if error.settings == ("transcriber",):
                raise
            faults = getattr(error, "faults", ())
            refusals.append(Refusal(name, faults[0].code if faults else error.code, str(error)))
    return refusals
