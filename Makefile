PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh demo/run.sh

test: .venv/installed-test
	$(BIN)/pytest

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg setup.cfg
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-test: .venv/pyvenv.cfg setup.cfg
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@ .venv/installed
