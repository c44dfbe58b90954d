"""Every ```sh and ```python block of the manual runs, page by page, in a folder that has only demo/ in it.

Every command must exit with 0, so one that shows a rejection ends in `|| echo ...`. Python blocks that
follow one another share their variables. What is only an illustration is indented, or fenced as ```text.
A page that needs a download or the reader's own recordings gets local ones, from a fixture named for it.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import pytest
import soundfile

from picasso.corpus import read_corpus, write_table

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script(page):
    """A page's examples as one shell script."""
    blocks = [block for block in BLOCK.findall(page) if block[0] in ("sh", "python")]
    parts = []
    for language, group in groupby(blocks, lambda block: block[0]):
        code = "".join(code for _, code in group)
        parts.append(code if language == "sh" else f"python - <<'END_OF_EXAMPLE'\n{code}END_OF_EXAMPLE\n")
    return "".join(parts)


def run(page, folder):
    shutil.copytree(ROOT / "demo", folder / "demo")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PICASSO_STORE": str(folder / "default.db")}
    call = ["bash", "-euxo", "pipefail", "-c", script(page)]
    return subprocess.run(
        call, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


@pytest.fixture
def tutorial(shared, corpora, tmp_path):
    """A small network and one word of the calls stand in for the downloads."""
    calls = read_corpus(corpora / "telephone").select(split="train", text=["wildfire"]).values()
    rows = [(u.id, u.path, u.speaker, u.text, u.session) for u in calls]
    (tmp_path / "telephone").mkdir()
    write_table(
        tmp_path / "telephone/utterances.tsv", ["utterance", "path", "speaker", "text", "session"], rows
    )
    shutil.copy(shared("peers/xvector.onnx"), tmp_path)
    assert "--embedder campplus" in script(PAGES["tutorial.md"])
    return PAGES["tutorial.md"].replace("--embedder campplus", "telephone --embedder xvector.onnx")


@pytest.fixture
def measuring(corpora, shipped, tmp_path):
    """Sixteen people say two words four times, in the folders that the page asks for."""
    takes = defaultdict(list)
    for each in read_corpus(corpora / "digits-ar").select(text=["3", "7"]).values():
        takes[each.speaker, each.text].append(each)
    people = sorted({speaker for speaker, _ in takes})[:16]
    for (speaker, text), said in takes.items():
        for number, take in enumerate(said[:4] if speaker in people else []):
            folder = tmp_path / f"speech/person{people.index(speaker)}/day{number // 3}"
            folder.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / f"{text}_{number}.wav", take.load().samples, 8000)
    shipped.save(tmp_path / "strong.world")
    return PAGES["measuring.md"]


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if script(page)])
def test_the_examples_of_a_page_run(name, tmp_path, request):
    page = PAGES[name]
    if name in ("tutorial.md", "measuring.md"):
        page = request.getfixturevalue(name.removesuffix(".md"))
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]


def test_the_reference_is_as_the_code_writes_it():
    written = runpy.run_path(str(ROOT / "docs/reference/write.py"))["pages"]()
    stale = [path.name for path, text in written.items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make manual`, and commit what it changes"


def test_blocks_run_in_order_until_one_fails(tmp_path):
    blocks = [
        ("sh", "export WORD=first"),
        ("text", "echo never"),
        ("python", "import os"),
        ("python", "print(os.environ['WORD'])\n1 / 0"),
        ("sh", "echo never"),
    ]
    done = run("".join(f"```{language}\n{code}\n```\n" for language, code in blocks), tmp_path)
    assert (done.returncode, done.stdout) == (1, "first\n")
