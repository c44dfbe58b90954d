"""Names in any script, on any terminal, and output that nobody reads."""

import json
import os
import subprocess
import sys

import pytest

NAME = '../Zoë "李" O\'Neil'


@pytest.fixture
def enrolled(command, demo):
    assert command("enroll", "--", NAME, *(demo(f"client-{number}") for number in (1, 2, 3)))[0] == 0


def picasso(*arguments, encoding="utf-8", stdout=subprocess.PIPE):
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONUNBUFFERED": ""}
    call = [sys.executable, "-m", "picasso", *arguments]
    return subprocess.run(call, env=environment, stdout=stdout, stderr=subprocess.PIPE, encoding=encoding)


def test_a_name_is_only_a_name(command, enrolled, demo, tmp_path):
    assert command("verify", "--", NAME, demo("client-4"))[0] == 0
    assert json.loads(command("clients", "list", "--json")[1])[0]["name"] == NAME
    assert [path.name for path in tmp_path.iterdir()] == ["command.db"]


def test_a_terminal_that_lacks_a_letter_gets_its_code(enrolled):
    done = picasso("clients", "list", encoding="latin-1")
    assert (done.returncode, done.stdout) == (0, NAME.replace("李", "\\u674e") + "\n")


def test_an_answer_into_a_closed_pipe_is_neither_an_acceptance_nor_a_rejection(enrolled, demo):
    reader, writer = os.pipe()
    os.close(reader)
    done = picasso("verify", "--", NAME, demo("client-4"), stdout=writer)
    os.close(writer)
    said = [line for line in done.stderr.splitlines() if "compiling" not in line]  # a first command says that
    assert (done.returncode, said) == (2, ["picasso: standard output: cannot be written: Broken pipe"])
