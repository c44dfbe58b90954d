PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo recipe serve strong test lint manual

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh demo/run.sh

# FROM=COPY builds the corpus from a copy of its source on disk, with no download.
recipe: .venv/installed
	$(BIN)/picasso corpus path telephone 2>/dev/null || $(BIN)/picasso corpus get telephone $(if $(FROM),--from "$(FROM)")
	$(BIN)/picasso run recipes/telephone/recipe.toml

serve: .venv/installed-service
	$(BIN)/picasso serve --demo $(if $(wildcard strong.world),--world strong.world)

# Downloads a speaker network and public speech, and fits the model to use for real.
strong: .venv/installed
	$(BIN)/picasso train --embedder campplus --out strong.world

# The manual as a searchable site, in build/site. A broken link fails it.
manual: .venv/installed-test
	PATH="$(CURDIR)/$(BIN):$$PATH" sh docs/build.sh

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

.venv/installed-service: .venv/pyvenv.cfg setup.cfg
	$(BIN)/pip install --quiet --editable '.[service]'
	touch $@ .venv/installed

.venv/installed-test: .venv/pyvenv.cfg setup.cfg
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@ .venv/installed .venv/installed-service
