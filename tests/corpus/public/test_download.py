"""Downloads, from an HTTP server and a git server that these tests run on loopback."""

import hashlib
import io
import shutil
import socketserver
import subprocess
import tarfile
import threading
import zipfile
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from picasso.corpus import read_corpus
from picasso.corpus.public import SOURCES, finding, get_corpora, training_corpora, tree
from picasso.corpus.public.download import Archive, Repository, unpack
from picasso.corpus.public.speakers import speakers
from picasso.errors import FormatError


def get(into, **options):
    (built,) = get_corpora(["digits-en"], into, **options)
    return built


@contextmanager
def serving(server):
    with server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server.server_address[1]
        server.shutdown()
        thread.join()


@pytest.fixture
def web(digits, tmp_path, publish):
    content = Path(shutil.make_archive(tmp_path / "digits", "gztar", digits)).read_bytes()
    state = SimpleNamespace(content=content, starts=[], cut=None, ranges=True, status=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * state.ranges
            state.starts.append(start)
            if state.status or start >= len(state.content):
                self.send_error(state.status or 416)
                return
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(state.content) - start))
            self.end_headers()
            self.wfile.write(state.content[start : state.cut])

        def log_message(self, *arguments):
            pass

    with serving(HTTPServer(("127.0.0.1", 0), Handler)) as port:
        publish(
            Archive(f"http://127.0.0.1:{port}/digits.tar.gz", f"sha256:{hashlib.sha256(content).hexdigest()}")
        )
        yield state


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes_or_starts_again(web, tmp_path, ranges):
    web.cut, web.ranges = 50_000, ranges
    with pytest.raises(tree.DownloadError, match="run the command again"):
        get(tmp_path / "into")
    web.cut = None
    assert len(get(tmp_path / "into").corpus) == 20
    assert web.starts == [0, 50_000 * ranges]
    assert [path.name for path in (tmp_path / "into").iterdir()] == ["digits-en"]


def test_an_archive_that_had_arrived_whole_is_used(web, tmp_path):
    web.cut = 10
    with pytest.raises(tree.DownloadError):
        get(tmp_path / "into")
    next(tmp_path.glob("into/.downloads/*/archive")).write_bytes(web.content)
    assert len(get(tmp_path / "into").corpus) == 20


def test_a_wrong_checksum_builds_nothing_and_is_not_resumed(web, tmp_path):
    good, web.content = web.content, web.content[:-1] + b"\1"
    with pytest.raises(tree.DownloadError, match="checksum"):
        get(tmp_path / "into")
    assert not (tmp_path / "into" / "digits-en").exists()
    web.content = good
    assert len(get(tmp_path / "into").corpus) == 20


def test_a_failure_names_the_address_and_the_way_round_it(web, tmp_path, command):
    web.status = 404
    status, _, errors = command("corpus", "get", "digits-en", "--into", tmp_path / "into")
    assert status == 2
    assert "/digits.tar.gz" in errors and "404" in errors and "(see --from)" in errors


@pytest.mark.parametrize("name", ["../out.wav", "a/../../out.wav", "..\\out.wav", "C:out.wav", "ABSOLUTE"])
@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_no_member_lands_outside_its_folder(tmp_path, name, kind):
    name = name.replace("ABSOLUTE", str(tmp_path / "out.wav"))
    if kind == "zip":
        with zipfile.ZipFile(tmp_path / "archive", "w") as archive:
            archive.writestr(name, b"")
    else:
        with tarfile.open(tmp_path / "archive", "w") as archive:
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    with pytest.raises(FormatError, match="outside"):
        unpack(tmp_path / "archive", tmp_path / "files")
    assert [path.name for path in tmp_path.iterdir()] == ["archive"]


def test_an_archives_links_are_not_made(tmp_path):
    link = tarfile.TarInfo("up")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    with tarfile.open(tmp_path / "archive", "w") as archive:
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("up/take.wav"), io.BytesIO())
    unpack(tmp_path / "archive", tmp_path / "files")
    assert (tmp_path / "files/up/take.wav").exists() and not (tmp_path / "take.wav").exists()


@pytest.fixture
def remote(digits, commit, publish, sound):
    """The pinned commit of a git server, whose newest commit has one more take."""
    pinned = commit(digits)
    sound(digits / "recordings" / "0_george_6.wav")
    commit(digits)
    settings = ["git", "-C", digits, "config"]
    for setting in ("allowFilter", "allowAnySHA1InWant"):
        subprocess.run([*settings, f"uploadpack.{setting}", "true"], check=True)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            daemon = ["git", "daemon", "--inetd", "--export-all", f"--base-path={digits.parent}"]
            subprocess.run([*daemon, "--log-destination=none"], stdin=self.request, stdout=self.request)

    with serving(socketserver.TCPServer(("127.0.0.1", 0), Handler)) as port:
        publish(repository := Repository(f"git://127.0.0.1:{port}/source", pinned))
        yield repository


def test_git_downloads_the_pinned_commit_and_resumes_by_files(remote, tmp_path, monkeypatch):
    batches, fetch = [], tree.fetch_objects

    def breaks_once(directory, url, objects):
        batches.append(len(objects))
        if len(batches) == 2:
            raise KeyboardInterrupt
        fetch(directory, url, objects)

    monkeypatch.setattr(tree, "_BATCH", 8)
    monkeypatch.setattr(tree, "fetch_objects", breaks_once)
    with pytest.raises(KeyboardInterrupt):
        get(tmp_path / "into")
    assert len(get(tmp_path / "into").corpus) == 20
    assert batches == [8, 8, 8, 4]  # the take that is not used is never fetched
    assert not (tmp_path / "into" / ".downloads").exists()


def test_a_git_server_that_sends_everything_at_once_works_too(remote, digits, tmp_path):
    subprocess.run(["git", "-C", digits, "config", "uploadpack.allowFilter", "false"], check=True)
    assert len(get(tmp_path / "into").corpus) == 20


def test_a_repository_that_has_gone_is_named(remote, tmp_path):
    with pytest.raises(tree.DownloadError, match="source-gone"), ExitStack() as stack:
        Repository(f"{remote.url}-gone", remote.commit).download(tmp_path / "download", stack)


def test_every_kind_of_copy_gives_the_same_corpus(digits, tmp_path, commit, publish, sound):
    copies = [shutil.copytree(digits, tmp_path / "a folder" / "deep").parent]
    copies += [Path(shutil.make_archive(tmp_path / "digits", kind, digits)) for kind in ("zip", "gztar")]
    publish(Repository("file:///nowhere", commit(digits)))
    sound(digits / "recordings" / "0_george_6.wav")
    commit(digits)
    subprocess.run(["git", "clone", "-q", "--no-checkout", digits, tmp_path / "clone"], check=True)
    results = []
    for number, copy in enumerate([*copies, digits / ".git", tmp_path / "clone"]):
        corpus = read_corpus(get(tmp_path / f"into{number}", copies=[copy]).folder)
        results.append({name: take.load().digest for name, take in corpus.items()})
    assert len(results[0]) == 20 and all(result == results[0] for result in results)


def test_training_fetches_only_the_train_speakers_of_a_missing_corpus(tmp_path, sound, commit, monkeypatch):
    by_split = {each.split: each.codes[0] for each in speakers().values() if each.corpus == "digits-ar"}
    for code in by_split.values():
        sound(tmp_path / f"source/one/{code}_NO_01.wav", rate=16000)
    address = Repository((tmp_path / "source").as_uri(), commit(tmp_path / "source"))
    source = SOURCES["digits-ar"]
    monkeypatch.setitem(
        SOURCES, source.name, replace(source, makers=replace(source.makers, downloads=(address,)))
    )
    monkeypatch.setenv("PICASSO_CORPORA", str(tmp_path / "into"))
    monkeypatch.setattr(finding, "corpus_places", lambda: [tmp_path / "into"])
    said = []
    (folder,) = training_corpora(["digits-ar"], said.append)
    assert training_corpora(["digits-ar"], said.append) == [folder] == [tmp_path / "into/training/digits-ar"]
    assert len(said) == 1 and "about 35 MB of digits-ar" in said[0]
    (take,) = read_corpus(folder).values()
    assert take.split == "train" and take.load().wide is not None
