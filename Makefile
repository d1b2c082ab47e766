PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --use-pep517

# Each directory of tests/ has a target that runs all of its tests, including the slow ones.
TEST_DIRECTORIES := gateware proofs firmware soc boards host docs
DIRECTORY_TARGETS := $(TEST_DIRECTORIES:%=test-%)

.PHONY: demo lint test test-all $(DIRECTORY_TARGETS) test-project fuzz demo-tools test-tools slow-tools

demo: .venv/demo.stamp
	@$(BIN)/eccsoc demo

# mypy cannot follow the package-dir map of an editable install, so it reads a copy laid out as installed.
lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p build && copy=$$(mktemp -d build/typed.XXXXXX) && trap 'rm -r $$copy' EXIT && \
		cp -Rp host $$copy/eccsoc && cp -Rp boards firmware gateware soc $$copy/eccsoc && \
		echo mypy -p eccsoc && (cd $$copy && \
		../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p eccsoc)

test: lint
	$(BIN)/pytest -n 2 -m "not slow"

test-all: lint
	$(MAKE) --keep-going --jobs=1 test-project $(DIRECTORY_TARGETS)

$(DIRECTORY_TARGETS): test-%: .venv/test.stamp | slow-tools
	$(BIN)/pytest -n 2 tests/$*

# The tests of the project as a whole: its package, its imports and these targets.
test-project: .venv/test.stamp
	$(BIN)/pytest -n 2 $(wildcard tests/test_*.py)

# CPU time of each fuzz target, on each of two curves.
FUZZ_SECONDS ?= 300
fuzz: .venv/test.stamp | slow-tools
	ECCSOC_FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/pytest -s tests/firmware/test_fuzz.py -k no_input

# eccsoc is not installed yet, so this script registers the current directory as that package.
INSTALL_SCRIPT := import runpy, sys, types; \
	package = sys.modules["eccsoc"] = types.ModuleType("eccsoc"); package.__path__ = ["."]; \
	runpy.run_module("eccsoc.soc.support.install", run_name="__main__")
demo-tools test-tools slow-tools: %-tools:
	@$(PYTHON) -c '$(INSTALL_SCRIPT)' $*

.venv/demo.stamp: pyproject.toml | demo-tools
	@echo "Installing eccsoc and its Python packages in .venv" >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(PIP) --editable .
	@touch $@

.venv/test.stamp: .venv/demo.stamp | test-tools
	@echo "Installing the Python packages for the tests in .venv" >&2
	@$(PIP) --editable '.[test]'
	@touch $@
