PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test test-slow test-windows lint lab

demo: .venv/installed
	$(BIN)/autograder demo

quick: .venv/installed-dev
	$(BIN)/pytest -n 2 tests/gamelib tests/test_architecture.py tests/promises/test_names.py \
		tests/autograder/checks/test_checks.py -k "not zip_works"

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadgroup

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 -m slow

test-windows: .venv/installed-dev
	$(BIN)/pytest tests/windows

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/installed
	$(BIN)/jupyter lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
