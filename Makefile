PYTHON ?= python3
# Tests mostly wait for servers, so more run at once than a small machine has cores.
JOBS ?= 3
BIN := .venv/bin

.PHONY: demo test lint kafka redis

demo: .venv/installed
	$(BIN)/streamproc demo

test: .venv/dev-installed
	$(BIN)/pytest -n $(JOBS) --dist loadfile $(TESTS)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict streamproc
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_import_circles.py
	$(BIN)/deptry .

kafka redis: .venv/dev-installed
	$(BIN)/python -m tests.servers.$@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
