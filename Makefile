PYTHON_VERSION := $(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all:

.PHONY: demo test pages bench drills lint lock fixtures

# Options go in ARGS: make demo ARGS="--port 9000", or make test ARGS="-k backup".
demo: .venv/installed
	$(BIN)/leastwise demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

# Both need PostgreSQL and redis-server installed. docs/performance.md has their options.
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

drills: .venv/installed-dev
	$(BIN)/pytest --verbose tests/drills/drill_faults.py $(ARGS)

# Every page in a browser: accessible, narrow enough for a phone, and with users' markup kept as text.
pages: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 tests/browser/check_every_page.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	LEASTWISE_DATA=.venv/data $(BIN)/mypy
	$(BIN)/lint-imports

# After changing the dependencies in pyproject.toml. Add ARGS=--upgrade for newer versions.
lock: .venv/installed-dev
	$(BIN)/uv pip compile pyproject.toml $(LOCK) --extra dev --output-file requirements-dev.txt $(ARGS)
	$(BIN)/uv pip compile pyproject.toml $(LOCK) --constraint requirements-dev.txt --output-file requirements.txt
LOCK := --quiet --universal --python-version $(PYTHON_VERSION) --no-annotate --custom-compile-command "make lock"

# Once for each release: record the files that every later release must open.
fixtures: .venv/installed-dev
	$(BIN)/python -m tests.releases.record

# Replaces a .venv of another Python version. To name the interpreter: make PYTHON=/path/to/python
.venv/python-$(PYTHON_VERSION):
	@for python in $(or $(PYTHON),python$(PYTHON_VERSION) python3 "$$(uv python find --system $(PYTHON_VERSION) 2>/dev/null)"); do \
	  if "$$python" -V 2>/dev/null | grep -qF "Python $(PYTHON_VERSION)."; then exec "$$python" -m venv --clear .venv; fi; \
	done; \
	echo "Leastwise needs Python $(PYTHON_VERSION), which was not found. Install it with one of these, then run make again:"; \
	echo "  uv python install $(PYTHON_VERSION)"; \
	echo "  brew install python@$(PYTHON_VERSION)"; \
	echo "  apt install python$(PYTHON_VERSION)-venv"; \
	exit 1
	@touch $@

.venv/installed: requirements.txt pyproject.toml .venv/python-$(PYTHON_VERSION)
	@echo "Installing into .venv, which takes about a minute the first time."
	$(PIP) --requirement requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP) --requirement requirements-dev.txt
	@touch $@
