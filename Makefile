PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The install compiles these: each .pyx and .pxd, and the .py that a .pxd gives types to.
CYTHON := $(shell find auction_core featurizers -name '*.pyx' -o -name '*.pxd')
BUILD = pyproject.toml setup.py $(CYTHON) $(wildcard $(CYTHON:.pxd=.py))
# The install writes no bytecode, so it must be cached as the tests import it.
PYTEST = PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-pandas lint

demo: $(VENV)/.installed
	$(BIN)/auction demo -o demo

test: $(VENV)/.installed-s3
	$(PYTEST)

# The tests that hand frames to the readers and the estimators, again on the newest pandas.
test-pandas: $(VENV)/newest-pandas
	PYTHONPATH=$< $(PYTEST) \
		tests/formats/test_meanings.py tests/formats/test_parquet.py tests/formats/test_tables.py \
		tests/formats/test_table_tools.py tests/formats/test_look_alikes.py \
		tests/tables/test_estimators.py tests/tables/test_later_data.py tests/tables/test_model.py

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

# The tests' S3 server. s3fs holds botocore back, and pip would search for many minutes for the boto3 that suits it.
$(VENV)/.installed-s3: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --no-compile 'moto[s3]>=5.1' flask flask-cors \
		boto3==$$($(BIN)/python -c 'import botocore; print(botocore.__version__)')
	@touch $@

# lifelines holds the other tests to an older pandas than users get, so this one lies beside it.
$(VENV)/newest-pandas: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --upgrade --target $@ pandas
	@touch $@
