PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The install compiles these: each .pyx and .pxd, and the .py that a .pxd gives types to.
CYTHON := $(shell find auction_core featurizers -name '*.pyx' -o -name '*.pxd')
BUILD = pyproject.toml setup.py $(CYTHON) $(wildcard $(CYTHON:.pxd=.py))

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/auction demo -o demo

# The install writes no bytecode, so it must be cached as the tests import it.
test: $(VENV)/.installed-dev
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(BUILD) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: $(BUILD) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	@touch $@ $(VENV)/.installed
