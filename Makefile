# For people who work on the kit. Learners need none of this: they run python3 -m kettle.

# The development tools want Python 3.11 or newer, so take one if there is one.
PYTHON ?= $(shell for p in python3.13 python3.12 python3.11; do $$p -c '' 2>/dev/null && echo $$p && exit; done; echo python3)
PINS = $(shell $(PYTHON) -c 'import sys; print("-c constraints.txt" * (sys.version_info >= (3, 11)))')
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: test test-real test-windows lint format starters kit-zip new-module bench trials site pictures

test: $(VENV)/ready
	$(BIN)/python -m pytest -q -n auto $(ARGS)

test-real: $(VENV)/ready
	.ci/with-local-model $(BIN)/python -m pytest -q tests/with_a_real_model.py $(ARGS)

test-windows:
	.ci/windows -q -n auto --dist worksteal $(ARGS)

# Lessons share file names, so mypy takes them one at a time.
lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict kettle hatch_build.py $(wildcard bench/*.py trials website/*.py)
	set -e; for lesson in modules/*/; do $(BIN)/mypy --strict $$(find $$lesson $${lesson}solution -maxdepth 1 -name "*.py"); done
	$(BIN)/python -m kettle starters --check

format: $(VENV)/ready
	$(BIN)/ruff format -q .
	$(BIN)/ruff check -q --fix --exclude starter --output-format concise .

starters:
	$(PYTHON) -m kettle starters

kit-zip:
	$(PYTHON) -m kettle zip $(ARGS)

new-module:
	$(PYTHON) -m kettle new-module "$(NAME)"

site: $(VENV)/ready
	$(BIN)/python -m website $(ARGS)

pictures: $(VENV)/ready
	$(BIN)/python -m pip install -q pillow $(PINS)
	$(BIN)/python -m website.pictures

bench: .venv-bench/ready
	.venv-bench/bin/python -m bench $(ARGS)

trials: .venv-trials/ready
	.venv-trials/bin/python -m trials $(ARGS)

$(VENV)/ready: requirements-dev.txt constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -r requirements-dev.txt $(PINS)
	touch $@

.venv-bench/ready: bench/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -q -r bench/requirements.txt
	touch $@

.venv-trials/ready: trials/requirements.txt constraints.txt
	$(PYTHON) -m venv .venv-trials
	.venv-trials/bin/python -m pip install -q -r trials/requirements.txt $(PINS)
	touch $@
