# Each target does its own set-up, in .venv. To choose the interpreter: make demo PYTHON=python3.13
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# The tests of one file share fixtures and compiled code, so they stay in one process.
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: help demo test test-labs test-page lint labs play

help:
	@echo "make demo        run every application, and write hmm-demo/report.html"
	@echo "make play        try each model on your own voice and hand, in a local page"
	@echo "make test        run the tests"
	@echo "make lint        check style and types"
	@echo "make labs        open the labs in JupyterLab"
	@echo "make test-labs   run every lab, solved and unsolved"
	@echo "make test-page   drive the page in Chromium, which must be installed"

demo: $(VENV)/installed
	@$(BIN)/hmm demo
	@echo
	@echo "To run hmm yourself:   source $(BIN)/activate   and then   hmm --help"

play: $(VENV)/installed
	@$(BIN)/hmm play

# The test processes already fill the cores, so BLAS gets no threads of its own.
test: $(VENV)/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest $(IN_PARALLEL)

test-labs: $(VENV)/installed-dev
	$(BIN)/python -m pytest --numprocesses 2 tests/notebooks/run_labs.py

test-page: $(VENV)/installed-dev $(VENV)/installed-browser
	$(BIN)/python -m pytest tests/applications/play/run_browser.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

labs: $(VENV)/installed-notebooks
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab notebooks/start-here.ipynb

# Three things halve the wait. A recent pip resolves faster; compileall, unlike pip, uses every
# core; and the libraries' own tests need no compiling.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x /tests/ $(VENV)/lib || true

# The files below mark finished steps, so a step that was interrupted is done again.
$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	    echo "hmm-suite needs Python 3.11 or later, and '$(PYTHON)' is older or missing."; \
	    echo "Install one (https://www.python.org/downloads/) and name it:"; \
	    echo "    make $(MAKECMDGOALS) PYTHON=python3.13"; \
	    exit 1; } >&2
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
	    echo "'$(PYTHON)' lacks the venv module. On Debian and Ubuntu, install it with:"; \
	    echo "    sudo apt install $(notdir $(PYTHON))-venv"; \
	    exit 1; } >&2
	$(PYTHON) -m venv $(VENV)
	@$(INSTALL) --upgrade pip
	@touch $@

$(VENV)/installed: pyproject.toml $(VENV)/created
	@echo "Installing hmm-suite and its libraries in $(VENV); this takes a minute or two."
	@$(INSTALL) --editable .
	@$(COMPILE)
	@touch $@

$(VENV)/installed-%: pyproject.toml $(VENV)/created
	@echo "Installing hmm-suite[$*] in $(VENV); this takes a minute or two."
	@$(INSTALL) --editable ".[$*]"
	@$(COMPILE)
	@touch $@ $(VENV)/installed
