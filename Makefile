PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TOOLS := .venv/installed-tools
LOWEST ?= .venv-lowest
RIVALS ?= .venv-rivals

.PHONY: run test test-lowest test-rivals check install
.DEFAULT_GOAL := run

# Two test processes fill two cores already, and idle BLAS threads would spin beside them.
test test-lowest test-rivals: export OPENBLAS_NUM_THREADS = 1
# The tests start many processes, which would each compile the package again.
test test-lowest test-rivals: export PYTHONDONTWRITEBYTECODE =

run: $(INSTALLED)
	$(BIN)/babe-sim run yaz

test: $(TOOLS)
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

# Needs the oldest supported Python, as the oldest libraries have no wheels for later ones.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -q --numprocesses 2 --dist worksteal

# In an environment of its own, as statsforecast needs pandas 2 and torch is large. It downloads Chronos-2.
test-rivals: $(RIVALS)/installed
	$(RIVALS)/bin/pytest -q --numprocesses 2 --dist worksteal tests/models/test_rivals.py

check: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry babe_sim

install: $(TOOLS)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

# The short replay compiles the kernels once, which processes that start together would each do.
$(TOOLS): $(INSTALLED)
	$(BIN)/pip install --quiet --editable ".[dev]"
	@$(BIN)/python -c "from babe_sim import *; Simulation(Scenario.load('yaz', test_days=7)).run()"
	touch $@

# Every ">=" becomes "==", so pip refuses a bound that cannot be met, where a resolver would lift it.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '[A-Za-z0-9._-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(LOWEST)/bounds.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/bounds.txt --editable ".[dev]"
	touch $@

$(RIVALS)/installed: pyproject.toml
	$(PYTHON) -m venv $(RIVALS)
	$(RIVALS)/bin/pip install --quiet --editable ".[dev,autoets,chronos-2]"
	touch $@
