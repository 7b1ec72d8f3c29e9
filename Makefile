PYTHON ?= python3
BIN := .venv/bin

# The extra that suits the NVIDIA driver, or nothing where there is none.
CUDA ?= $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null \
	| awk -F. 'NR == 1 && $$1 + 0 { print ($$1 >= 580 ? "cuda13" : "cuda12") }')
# The tests compile the kernels with NVRTC, which needs no driver.
TEST_CUDA := $(or $(CUDA),$(if $(filter Linux,$(shell uname)),cuda13))

extras = $(addprefix .venv/has-,base $(1))

.PHONY: serve test lint bench gpu-check

serve: $(call extras,$(CUDA))
	$(BIN)/clumpd serve $(ARGS)

test: $(call extras,test $(TEST_CUDA))
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 8 $(ARGS)

lint: $(call extras,test lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror kernels/clumpd_kernels/cuda/*.cu* tests/host_cuda/*pp

bench: $(call extras,bench $(CUDA))
	$(BIN)/python -m benchmarks $(ARGS)

# Installs nothing. It runs on PYTHON if that is given, and otherwise on .venv if there is one.
gpu-check:
	$(if $(filter file,$(origin PYTHON)),$(or $(wildcard $(BIN)/python),$(PYTHON)),$(PYTHON)) \
		tools/gpu_check.py $(PARTS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(filter-out [base],[$*])'
	@touch $@
