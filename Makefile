PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test lint peers

run: $(VENV)/.data
	$(BIN)/predbench run $(ARGS)

test: $(VENV)/.test
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: $(VENV)/.peers
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python tests/peers/compare.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Install the extra that the stamp is named after.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
