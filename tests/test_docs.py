"""Every ```sh and ```python block of the manual runs, page by page, in a folder that has only demo/ in it.

Every command must exit with 0, so one that shows a rejection ends in `|| echo ...`. Python blocks that
follow one another share their variables. What is only an illustration is indented, or fenced as ```text.
"""

import os
import re
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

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


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if script(page)])
def test_the_examples_of_a_page_run(name, tmp_path):
    done = run(PAGES[name], tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]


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
