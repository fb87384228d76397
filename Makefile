PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.package
	$(BIN)/phoneslu demo

test: .venv/.extras
	$(BIN)/python -m pytest

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.extras
	$(BIN)/pip install -e ".[peers]"
	$(BIN)/python -m benchmarks.speed $(DATA)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.package: setup.cfg | $(BIN)/pip
	$(BIN)/pip install -e ".[typed]"
	touch $@

.venv/.extras: setup.cfg | $(BIN)/pip
	$(BIN)/pip install -e ".[app,dev,paper,pinyin,recipes,serve,typed,benchmarks]"
	touch $@ .venv/.package
