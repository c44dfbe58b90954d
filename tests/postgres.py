"""A PostgreSQL server of the tests' own, which they may crash. Import the fixtures into a conftest."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from serving import free_port, listens, program, wait_for

KEY = "a key that only the tests use"


class Server:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._numbers = programs, folder, itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self.port = free_port()
        self._run(
            "initdb", "--username=picasso", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )

    def start(self):
        # Only the server crashes and never the machine, so it need not wait for the disk.
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def crash(self):
        """Stops it with no checkpoint, so that the next start must recover from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, encoding="UTF8"):
        import psycopg

        name, server = f"test{next(self._numbers)}", f"postgresql://picasso@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
        return f"{server}/{name}"

    @contextmanager
    def standby(self):
        """The port of a hot standby, which holds what the server does now."""
        port, folder = free_port(), f"standby{next(self._numbers)}"
        source = f"postgresql://picasso@127.0.0.1:{self.port}"
        self._run("pg_basebackup", "-d", source, "-R", "--checkpoint=fast", "--no-sync", data=folder)
        options = f"-h 127.0.0.1 -p {port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options, data=folder)
        try:
            yield port
        finally:
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate", data=folder)

    @contextmanager
    def bouncer(self):
        """The port of a PgBouncer in transaction mode, which lends its connections in turn."""
        port, file = free_port(), self._folder / "pgbouncer.ini"
        file.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=picasso\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([program("pgbouncer"), "-q", file], user=self._user) as process:
            try:
                wait_for(lambda: listens(port), 30)
                yield port
            finally:
                process.terminate()

    def _run(self, name, *arguments, data="data"):
        command = [self._programs / name, *arguments, "-D", self._folder / data]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL)


class Relay:
    """A network in front of a port, which can lose all packets without closing anything."""

    def __init__(self, port):
        self._target, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port, self._sockets, self._lost, self._silent = self._listener.getsockname()[1], [], set(), False
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def silence(self, *, new_connections=True):
        self._silent, self._lost = new_connections, set(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._target))
                self._sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if not (self._silent or source in self._lost):
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@pytest.fixture(scope="session")
def postgres():
    found = program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    with tempfile.TemporaryDirectory(prefix="picasso-postgres-") as folder:
        server = Server(Path(found).resolve().parent, Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path, monkeypatch):
    """Where a new store of each kind can be made. For PostgreSQL, `$PICASSO_KEY` is set."""
    if request.param == "sqlite":
        return str(tmp_path / "clients.db")
    monkeypatch.setenv("PICASSO_KEY", KEY)
    return request.getfixturevalue("postgres").new_database()
