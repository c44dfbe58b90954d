"""The cases, by name. Each is a function that yields contests, and imports its peers when it runs."""

from collections.abc import Callable, Iterable

from benchmarks.cases import alignment, batch, beam, growth, guard, models, networks, password, product
from benchmarks.harness import Contest

CASES: dict[str, Callable[[], Iterable[Contest]]] = {
    "password": password.password,
    "trial": alignment.trial,
    "speech": beam.speech,
    "clients": alignment.clients,
    "synchronous": alignment.synchronous,
    "baum-welch": models.baum_welch,
    "emissions": models.emission_rate,
    "frames": alignment.growth_with_frames,
    "states": alignment.growth_with_states,
    "cepstra": product.cepstra,
    "verify": product.verify,
    "strong": networks.strong,
    "start-up": product.start_up,
    "first-run": product.first_run,
    "store": product.store,
    "guard": guard.guard,
    "prompt": growth.prompt,
    "commands": growth.commands,
    "score": batch.score,
    "workers": batch.workers,
    "trials": batch.growth_with_trials,
    "million": batch.million,
}
# These run only when they are named.
LONG = ("commands", "million")
