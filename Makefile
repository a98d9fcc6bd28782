PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
RELEASED := a4f4741

.PHONY: run test quick lint peers

run: $(VENV)/.data
	$(BIN)/predbench run $(ARGS)

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto $(ARGS)

quick: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto -m 'not slow' $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: $(VENV)/.peers $(VENV)/released/bin/predbench
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python tests/peers/compare.py $(ARGS)

$(VENV)/released/bin/predbench:
	$(PYTHON) -m venv $(VENV)/released
	$(VENV)/released/bin/python -m pip install --quiet 'predbench[data] @ git+file://localhost$(CURDIR)@$(RELEASED)'

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Install the extra that the stamp is named after.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
