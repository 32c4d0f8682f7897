PYTHON ?= python3
PORT ?= 9092
BIN := .venv/bin
# The filter hides a remark that setuptools makes on every editable install of this layout.
INSTALL := PYTHONWARNINGS="ignore:Editable installation" \
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test check bench broker schemas

demo: .venv/.base
	@$(BIN)/swaywatch demo

test: .venv/.dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist worksteal

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

schemas: .venv/.base
	$(BIN)/python -m swaywatch.daemon.results.schemas deploy/schemas

broker:
	@tests/broker/start $(PORT)

.venv/.base: pyproject.toml constraints.txt
	@echo "Setting up .venv..." >&2
	@$(PYTHON) -m venv .venv
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.base
	@$(INSTALL) --editable '.[dev]'
	@touch $@

.venv/.bench: .venv/.dev
	@$(INSTALL) --editable '.[bench]'
	@touch $@
