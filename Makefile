PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
LOCALSTACK := lib/sfnlab/emulator/localstack
COMPILE := $(BIN)/uv pip compile -q --upgrade --no-header --no-annotate --python-version 3.15

.PHONY: help setup lab run-all test test-slow test-browser test-offline test-recorded lint bench lock clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Install the workshop in .venv, and LocalStack in your cache folder
	@$(BIN)/sfnlab setup

lab: setup ## Start LocalStack and open your copy of the course, sfnlab-course/, in JupyterLab
	$(BIN)/sfnlab lab

run-all: setup ## Run every lesson with its solutions; the report is build/index.html
	$(BIN)/sfnlab run

test: setup ## Run the tests
	$(BIN)/pytest -n 4 --dist worksteal

test-slow: setup ## Show that the judges can fail: mutants, generated faults, the docs' examples
	$(BIN)/pytest -n 3 --dist worksteal -m slow

test-browser: setup ## Use JupyterLab in Chromium, found on the PATH
	$(BIN)/pytest -m browser

test-offline: setup ## Trace `make run-all` with strace and fail on any connection off loopback
	$(BIN)/pytest -m whole_course -s

test-recorded: setup ## Run the tests recorded on AWS: make test-recorded LOCALSTACK_SOURCE=its/git/clone
	$(BIN)/python benchmarks/recorded/run.py "$(LOCALSTACK_SOURCE)" $(PYTEST_ARGS)

lint: $(READY) ## Check style, types, import directions and the SAM template
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint lib/sfnlab/pipeline/template.yaml

bench: setup ## Measure speed and memory against their targets
	@status=0; for script in benchmarks/bench_*.py; do $(BIN)/python $$script || status=1; done; exit $$status

lock: $(READY) ## Pin the latest releases that pyproject.toml and localstack.in allow
	$(COMPILE) --universal pyproject.toml --group dev -o requirements.lock
	$(COMPILE) $(LOCALSTACK).in --overrides $(LOCALSTACK).overrides -o $(LOCALSTACK).lock

clean: ## Stop LocalStack, and remove .venv, the report and the tools' caches
	@if [ -x $(BIN)/sfnlab ]; then $(BIN)/sfnlab down; fi
	rm -rf .venv build .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "sfnlab needs Python 3.15 or newer: run make PYTHON=/path/to/python3.15")'
	@echo "Installing the workshop in .venv"
	@$(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null \
		&& test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
	@test -x $(BIN)/uv || $(BIN)/pip install -q --disable-pip-version-check -c requirements.lock uv
	@$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	@$(BIN)/python -m compileall -q lib
	@touch $@
