PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# Or every run would compile its modules again, and be timed at that.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest draws quality gate bench commands siblings hunt scaling reading coverage docs

demo: $(VENV)/.has-lwr
	$(BIN)/lwr plot sample_data/inflation.csv -o demo.png

# mypy uses one core, so it runs beside the tests.
test: $(VENV)/.has-checks
	$(MAKE) --no-print-directory -j2 lint pytest

lint: $(VENV)/.has-checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Each worker has one core.
pytest: $(VENV)/.has-checks
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

DRAWS ?= 2000
draws: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto tests/core/engine/test_properties.py tests/tables \
		--draws $(DRAWS)

# SUITES picks tables, or columns of the first: make quality SUITES="poisson seasons"
quality: $(VENV)/.has-test
	$(BIN)/python -m benchmarks.quality $(SUITES)

# Otava, a peer, needs an older Python and numpy, so it gets an environment of its own.
OTAVA_PYTHON ?= python3.14
gate: $(VENV)/.has-lwr $(VENV)/otava/.ready
	$(BIN)/python -m benchmarks.gate $(VENV)/otava/bin/python

$(VENV)/otava/.ready:
	$(OTAVA_PYTHON) -m venv $(VENV)/otava
	$(VENV)/otava/bin/pip install --quiet --disable-pip-version-check "apache-otava==0.8.*"
	touch $@

# JOBS picks rows of the table by words in their names: make bench JOBS="1e6 span"
bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/speed.py $(JOBS)

commands siblings: $(VENV)/.has-lwr
	$(BIN)/python benchmarks/$@.py $(JOBS)

# One case again: make hunt CASES=1 SEED=27
CASES ?= 200
SEED ?= 0
hunt: $(VENV)/.has-lwr
	$(BIN)/python benchmarks/hunt.py $(CASES) $(SEED)

scaling: $(VENV)/.has-lwr
	$(BIN)/python benchmarks/scaling.py $(JOBS)

reading: $(VENV)/.has-test
	$(BIN)/python benchmarks/reading.py $(JOBS)

coverage: $(VENV)/.has-lwr
	$(BIN)/python benchmarks/coverage.py

docs: $(VENV)/.has-lwr
	$(BIN)/python docs/make.py

$(VENV)/.has-lwr: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

# To compile every module of every library would double the time of this.
$(VENV)/.has-checks: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable ".[test,lint]"
	touch $@

$(VENV)/.has-%: $(VENV)/.has-lwr
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
