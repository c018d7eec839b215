# `make demo` and `make test` need only Python and make: they build their own environment.
PYTHON ?= python3
VENV ?= .venv

# Two workers fill two cores, and idle threads of linear algebra would spin on them.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	$(VENV)/bin/python -m pytest --numprocesses=2 --dist=worksteal

.PHONY: demo test test-slow test-all test-lowest lint reference install

demo: $(VENV)/.base
	@$(VENV)/bin/hilbert demo $(if $(CORPUS),--corpus="$$CORPUS") $(FLAGS)

test: $(VENV)/.test
	$(PYTEST) -m "not slow" $(FLAGS)

test-slow: $(VENV)/.test
	$(PYTEST) -m slow $(FLAGS)

test-all: $(VENV)/.test
	$(PYTEST) $(FLAGS)

test-lowest:
	PYTHON=$(PYTHON) bash .ci/lowest $(VENV)-lowest

lint: $(VENV)/.lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

reference: $(VENV)/.base
	$(VENV)/bin/python -m tools.reference

install: $(VENV)/.base

$(VENV)/.base: setup.py
	$(PYTHON) -m venv $(VENV)
	@echo "Installing TensorFlow, spaCy and the rest into $(VENV). This takes a few minutes, once."
	$(VENV)/bin/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.base
	$(VENV)/bin/python -m pip install --quiet --editable ".[$*]"
	@touch $@
