"""Changes of the policy. Each is one transaction, and one event."""

from dataclasses import replace
from typing import Any

from picasso.engine.model import Calibration, WorldModel
from picasso.errors import SettingError
from picasso.formats.files import fits, load_calibration, load_world, read_world
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.guard.policy import RULES, Policy


def live_policy(guard: Guard) -> Policy:
    with guard.ledger.read() as view:
        policy = view.policy
    world_id, calibration_id = guard.roster.enrolling_ids()
    return replace(policy, world=world_id, calibration=calibration_id)


def amend(guard: Guard, changes: dict[str, Any], by: str | None) -> int:
    """Returns how many clients a new calibration judges.

    `world` and `calibration` are files. With None they are the shipped model, and each model's own.
    """
    rules = {name: value for name, value in changes.items() if name not in ("world", "calibration")}
    if unknown := rules.keys() - RULES:
        raise SettingError(
            f"the policy has no {min(unknown)!r}; choose from world, calibration, {', '.join(RULES)}"
        )
    with guard.ledger.read() as view:
        replace(view.policy, **rules)  # a bad value must not leave a new store behind
    world = load_world(changes["world"]) if "world" in changes else None
    calibration = load_calibration(changes["calibration"]) if changes.get("calibration") else None
    unstored = guard.roster.unstored() if calibration else []
    # Nothing is erased here, so that a longer history takes effect before the old one is applied again.
    with guard.ledger.store.transaction("create") as tables:
        view, count = View(guard.on_duty.ledger, tables), 0
        before = _summary(view)
        replace(view.policy, **rules).write(tables)
        if world:
            tables.worlds.choose(world.data)
        if "calibration" in changes:
            count = _recalibrate(view, calibration, unstored, str(changes["calibration"]))
        after = _summary(view)
        if after["population"] == "off" or after["calibration"] != before["calibration"]:
            tables.populations.erase()
        if changed := {name: [before[name], value] for name, value in after.items() if value != before[name]}:
            view.note(None, "policy", key=by, changes=changed)
    return count


def _summary(view: View) -> dict[str, Any]:
    models = {"world": view.tables.worlds.chosen, "calibration": view.tables.worlds.calibrated()}
    return Policy.read(view.tables).to_dict() | models


def _recalibrate(view: View, calibration: Calibration | None, unstored: list[WorldModel], name: str) -> int:
    worlds, store_name = view.tables.worlds, view.tables.store_name
    fitting = {*worlds.ids(), *worlds.calibrated()}
    if calibration:
        models = {id: read_world(worlds.get(id), name=store_name) for id in worlds.ids()}
        if not worlds.chosen:
            models |= {model.id: model for model in unstored}
        fitting = {id for id, model in models.items() if fits(calibration, model, name=name)}
        if not fitting:
            foreign = (
                f"{name}: was fitted for a world model that no client in {store_name} uses, or is to use"
            )
            raise SettingError(
                f"{foreign}; calibrate theirs, or give the policy its model",
                code="wrong-calibration",
                settings=["world"],
            )
    for id in fitting:
        worlds.calibrate(id, calibration.data if calibration else None)
    return sum(map(view.tables.clients.count, fitting))
