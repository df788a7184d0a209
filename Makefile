PYTHON ?= python3
VENV ?= .venv
BIN ?= $(VENV)/bin
PYTHON_3_14 ?= python3.14
WINE_FOLDER ?= build/wine

.PHONY: demo test test-3.14 test-exhaustive test-packaging test-windows lint setup

demo:
	$(PYTHON) scripts/demo.py --venv $(VENV)

# Three processes keep two cores busy, since many tests wait for a server or a time-out.
test: setup
	$(BIN)/python -m pytest -q $(PYTEST_OPTIONS) -n 3 --dist worksteal -m 'not exhaustive'

test-exhaustive: setup
	$(BIN)/python -m pytest -q $(PYTEST_OPTIONS) -n 3 --dist worksteal -m 'exhaustive or other_pythons'

test-packaging: setup
	$(BIN)/python -m pytest -q $(PYTEST_OPTIONS) -n 2 --dist loadgroup tests/packaging

# The same tests with ReMind itself on the newest Python, in an environment of its own.
test-3.14:
	$(MAKE) test PYTHON='$(PYTHON_3_14)' VENV=build/venv-3.14

test-windows: setup
	tests/windows/prepare.sh '$(WINE_FOLDER)' $(BIN)/python
	REMIND_WINE='$(WINE_FOLDER)' $(BIN)/python -m pytest -q $(PYTEST_OPTIONS) tests/windows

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
