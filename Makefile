PYTHON ?= python3
VENV ?= .venv
BIN ?= $(VENV)/bin

.PHONY: demo test test-packaging lint setup

demo:
	$(PYTHON) scripts/demo.py --venv $(VENV)

test: setup
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

test-packaging: setup
	$(BIN)/python -m pytest -q -n 2 --dist loadgroup tests/packaging

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ReMind needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

include editor.mk
