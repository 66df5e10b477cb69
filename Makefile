PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --constraint requirements.lock
export PATH := $(BIN):$(PATH)

.PHONY: install demo test test-embedded test-oracles-on-spark test-spark test-slow test-lowest lint docs bench lock

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 12) <= sys.version_info < (3, 15) and "Python 3.12 to 3.14 is needed. Name one: make PYTHON=python3.14")'
	test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(VENV)"
	$(INSTALL) 'pip>=25.1'
	$(INSTALL) --editable '.[all]' --group dev
	@if java -version >/dev/null 2>&1; then "$(BIN)/python" -m spark_jobs.launch; else \
		echo "No Java: only the embedded engine will run. With Java, run python -m spark_jobs.launch."; fi
	touch $@

# The text is the manual that comes with Python, a file for each topic.
demo: install
	"$(BIN)/python" -m spark_jobs.launch.demo demo/corpus
	"$(BIN)/spark-ngrams" --input demo/corpus --output demo/out

lint: install
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy" spark_jobs
	"$(BIN)/lint-imports"

# The whole suite on the embedded engine, beside the oracles and Spark's own tests on Apache Spark.
test: lint
	$(MAKE) --jobs=2 --keep-going --output-sync test-embedded test-oracles-on-spark

test-oracles-on-spark: install
	"$(BIN)/pytest" --engine spark -m "not slow and (oracle or engine)"

test-embedded test-spark: install
	"$(BIN)/pytest" --engine $(@:test-%=%)

# Real crashes, Airflow, a cluster, S3 and each version of Spark. Only some: make test-slow ONLY=s3
test-slow: install
	command -v uv >/dev/null || "$(BIN)/python" -m pip install --quiet uv
	for engine in embedded spark; do \
		"$(BIN)/pytest" --engine $$engine -m slow -rs $(if $(ONLY),-k "$(ONLY)") || [ $$? = 5 ] || exit 1; \
	done

# The oldest Python and libraries that pyproject.toml allows.
test-lowest: install
	command -v uv >/dev/null || "$(BIN)/python" -m pip install --quiet uv
	uv venv --quiet --clear --python 3.12 "$(VENV)-lowest"
	uv pip install --quiet --python "$(VENV)-lowest" --resolution lowest-direct --editable '.[all]'
	uv pip freeze --quiet --python "$(VENV)-lowest" --exclude-editable > "$(VENV)-lowest/versions.txt"
	uv pip install --quiet --python "$(VENV)-lowest" --constraint "$(VENV)-lowest/versions.txt" --group dev
	"$(VENV)-lowest/bin/pytest" --engine embedded

# Writes docs/reference from the code, and the output that the README and the guides show.
docs: install
	"$(BIN)/python" -m scripts.reference
	"$(BIN)/python" -m scripts.transcripts

# make bench SUITE="counting duplicates" DATA=/folder CORPUS=small
bench: install
	$(INSTALL) --group bench
	"$(BIN)/python" -m benchmarks $(SUITE) $(if $(DATA),--data "$(DATA)") $(if $(CORPUS),--corpus $(CORPUS))

# Keeps the versions that still fit; `make lock UPGRADE=1` takes the newest.
lock:
	test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(VENV)"
	command -v uv >/dev/null || "$(BIN)/python" -m pip install --quiet uv
	uv pip compile pyproject.toml --quiet --universal --python-version 3.12 --all-extras \
		--group dev --group bench --no-annotate --custom-compile-command 'make lock' \
		$(if $(UPGRADE),--upgrade) --output-file requirements.lock
