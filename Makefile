PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test test-slow test-windows lint lab docs site test-site hub test-hub

demo: .venv/installed
	$(BIN)/autograder demo

quick: .venv/installed-dev
	$(BIN)/pytest -n 2 tests/gamelib tests/test_architecture.py tests/promises/test_names.py \
		tests/autograder/checks/test_checks.py -k "not zip_works"

# Many tests wait for other processes, so three workers keep two cores busy.
# A test that hangs fails after eight minutes, and shows where it was.
test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist loadgroup -o faulthandler_timeout=480 -o faulthandler_exit_on_timeout=true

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

# It fails on a broken link or anchor.
docs: .venv/installed-docs
	$(BIN)/mkdocs build

# PYODIDE=FILE takes npm's tarball, so that browsers ask no other host.
site: .venv/installed-site
	test -f demo-course/reports/bounty.html || $(BIN)/autograder demo
	cd demo-course && ../$(BIN)/autograder site bounty tsuro-board tsuro-rules tsuro-referee \
		--explore $(if $(PYODIDE),--pyodide "$(abspath $(PYODIDE))")
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory demo-course/site $(PORT)

test-site: .venv/installed-dev
	$(BIN)/pytest -m slow tests/browser/test_site.py

hub: .venv/installed-hub
	$(BIN)/python -m autograder.demo.hub

test-hub: .venv/installed-dev
	$(BIN)/pytest -m slow tests/browser/test_hub.py

# A real hub has a proxy of its own. uv makes the students' environment.
.venv/installed-hub: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[hub]" configurable-http-proxy uv
	touch $@

.venv/installed-docs .venv/installed-site: .venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[similar,mutants]"
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch .venv/installed .venv/installed-docs .venv/installed-site .venv/installed-hub $@
