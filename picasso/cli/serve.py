"""`picasso serve`."""

from importlib.util import find_spec
from typing import Annotated, Any

from typer import Option

from picasso import progress
from picasso.cli import options as o
from picasso.cli.commands import Json, report
from picasso.errors import SettingError


def serve(
    store: o.StoreFile = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port, or 0 for any free one.")] = 8000,
    workers: Annotated[int, Option(metavar="N", help="Processes to serve in: one for each core.")] = 1,
    demo: Annotated[bool, Option("--demo", help="Serve the page with a throwaway store and no key.")] = False,
    origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call. Give it once for each.")
    ] = None,
    audiosocket_port: Annotated[
        int | None, Option(metavar="N", min=1, help="Also take Asterisk's calls, on this port.")
    ] = None,
    rate: Annotated[float, Option(metavar="N", help="Requests a second, for each key and worker.")] = 500,
    streams: Annotated[int, Option(metavar="N", help="Open streams, for each worker.")] = 200,
    attempt_seconds: Annotated[
        float | None, Option(metavar="S", help="How long an attempt stays open. Default: the policy's.")
    ] = None,
    enrolment_seconds: Annotated[
        float | None, Option(metavar="S", help="How long an enrolment stays open. Default: the policy's.")
    ] = None,
    history_days: Annotated[
        float | None, Option(metavar="N", help="Write into the policy how long the history is kept.")
    ] = None,
    log_json: Annotated[bool, Option("--log-json", help="Log JSON lines, with a request id.")] = False,
    world: o.OwnWorld = None,
    key_file: o.KeyFile = None,
    as_json: Json = False,
) -> None:
    """Serve enrolments and attempts over HTTP, streams and telephone lines, with a page to try them on."""
    if not all(map(find_spec, ["fastapi", "prometheus_client", "python_multipart", "uvicorn", "websockets"])):
        raise SettingError("the service is not installed; in a clone, run `pip install '.[service]'`")
    if demo and store is not None:
        raise SettingError("the demo needs no key, so it only runs on a throwaway store", settings=["store"])
    from picasso.service import running
    from picasso.service.settings import Settings
    from picasso.verifier import Limits

    lives: dict[str, Any] = {"attempt_seconds": attempt_seconds, "enrolment_seconds": enrolment_seconds}
    progress.shown.set(not log_json)  # a log of JSON must hold no other line
    settings = Settings(
        store=store,
        world=None if world is None else str(world),
        key_file=None if key_file is None else str(key_file),
        host=host,
        port=port,
        workers=workers,
        origins=tuple(origin or ()),
        audiosocket_port=audiosocket_port,
        demo=demo,
        log_json=log_json,
        rate=rate,
        streams=streams,
        limits=Limits(**{name: value for name, value in lives.items() if value is not None}),
        history_days=history_days,
    )
    hint = "; open it once the log says `ready`, and stop it with Ctrl+C"
    running.serve(settings, lambda url: report(as_json, {"url": url}, f"Picasso is at {url}{hint}"))
