"""Runs the service under uvicorn, until it is told to stop."""

import json
import logging.config
import os
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI

from picasso.errors import PicassoError, SettingError
from picasso.formats.files import load_world
from picasso.parallel import after_parent
from picasso.service import logs
from picasso.service.app import create_app
from picasso.service.connections import Connection, allow_files
from picasso.service.metrics import FOLDER_VARIABLE
from picasso.service.settings import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES, Settings
from picasso.verifier import Limits, Verifier

# Workers are new processes, and read their settings from here.
_SETTINGS_VARIABLE = "PICASSO_WORKER_SETTINGS"
_STOP_SECONDS = 10
# A worker that is silent for this long is replaced, and one that dies just as it is asked takes as long.
# On a busy machine, starting one outlasts uvicorn's 5 s.
_HUNG_SECONDS = 20
_NO_RETENTION = (
    "the history's retention is not set, so no event is erased; "
    "set it with `picasso policy set --history-days N`"
)


def serve(settings: Settings, announce: Callable[[str], None] = print) -> None:
    """Check the settings, `announce` the URL, and serve until SIGINT or SIGTERM."""
    # uvicorn raises the signal again once it has stopped. The demo's store must still be erased then.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with TemporaryDirectory(prefix="picasso-") as folder:
        settings = replace(settings, port=_claim(settings.host, settings.port, "port"))
        if settings.audiosocket_port is not None:
            _claim(settings.host, settings.audiosocket_port, "audiosocket_port")
        if settings.demo:
            settings = replace(settings, store=str(Path(folder) / "demo.db"))
        logging.config.dictConfig(logs.configuration(settings.log_json))
        _prepare(settings)
        os.environ[_SETTINGS_VARIABLE] = json.dumps(
            vars(settings) | {"limits": settings.limits and settings.limits.named}
        )
        if settings.workers > 1:
            os.environ[FOLDER_VARIABLE] = folder
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        announce(f"http://{host}:{settings.port}")
        try:
            _run(settings)
        except SystemExit as stopped:
            if stopped.code:
                raise PicassoError("the service could not start; the log above says why") from None


def worker_app() -> FastAPI:
    allow_files()
    after_parent(lambda: os.kill(os.getpid(), signal.SIGTERM))  # or it would keep the port
    values = json.loads(os.environ[_SETTINGS_VARIABLE])
    return create_app(Settings(**values | {"limits": Limits(**values["limits"] or {})}))


def _run(settings: Settings) -> None:
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        lifespan="on",
        http=Connection,
        h11_max_incomplete_event_size=MAX_HEADER_BYTES,
        log_config=logs.configuration(settings.log_json),
        log_level="warning",  # uvicorn's own lines would show paths, with their names and ids
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_worker_healthcheck=_HUNG_SECONDS,
        timeout_graceful_shutdown=_STOP_SECONDS,
    )


def _claim(host: str, port: int, setting: str) -> int:
    """The port, once it is known to be free. For 0, any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise SettingError(f"cannot listen on {host}:{port}: {cause}", settings=["host", setting]) from error


def _prepare(settings: Settings) -> None:
    """Raise now whatever would stop every worker, and then write what the policy was told."""
    if settings.world:
        load_world(settings.world)
    with Verifier.open(settings.store, key_file=settings.key_file) as verifier:
        if settings.demo:
            verifier.keys.create("demo", "app")
        if not verifier.keys.list():
            raise SettingError(
                "the store has no keys, and the service never runs without; make one with "
                "`picasso keys create`, or try the demo",
                code="no-keys",
                settings=["demo"],
            )
        verifier.check(writable=True)
        if settings.history_days is not None:
            verifier.set_policy(history_days=settings.history_days)
        elif verifier.policy().history_days is None:
            logs.log.warning(_NO_RETENTION)
