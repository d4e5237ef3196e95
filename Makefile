PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
LOWEST ?= .venv-lowest

.PHONY: run test test-lowest check install
.DEFAULT_GOAL := run

# Two test processes fill two cores already, and idle BLAS threads would spin beside them.
test test-lowest: export OPENBLAS_NUM_THREADS = 1

run: $(INSTALLED)
	$(BIN)/babe-sim run yaz

test: $(INSTALLED)
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

# Needs the oldest supported Python, as the oldest libraries have no wheels for later ones.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -q --numprocesses 2 --dist worksteal

check: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry babe_sim

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# Every ">=" becomes "==", so pip refuses a bound that cannot be met, where a resolver would lift it.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '[A-Za-z0-9._-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(LOWEST)/bounds.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/bounds.txt --editable ".[dev]"
	touch $@
