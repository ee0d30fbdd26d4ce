# Needs Python 3.11 or later and a C compiler. Everything else goes into .tools/ and .venv/.

PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .tools/uv/bin/uv
BIN := .venv/bin

# The driver's major version of CUDA, if there is a card.
DRIVER := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: *\([0-9]*\).*/\1/p')
CUDA ?= $(if $(filter 12,$(DRIVER)),12,13)
NVRTC := $(if $(filter 12,$(CUDA)),nvrtc-12,nvrtc)
PYCUDA = .tools/pycuda/$(CUDA)-$(shell $(PYTHON) -c 'import sys; print(sys.implementation.cache_tag)')
EXTRAS ?= opencl
SYNC = $(UV) sync --quiet --frozen --inexact --python $(PYTHON) $(addprefix --extra ,$(EXTRAS))

PROTOS := $(wildcard proto/proofmill/v1/*.proto)
KERNELS := $(wildcard kernels/proofmill_kernels/include/*.h kernels/proofmill_kernels/ops/*/*.[ch] benchmarks/*/*.cu)
STUBS ?= client/python
TWINS := proofmill/_async/twins.py
CONTRACT := tests/compatibility/contract.binpb
RUST_CONTRACT ?= client/rust/contract.binpb
RUST_PROTOS := $(patsubst %,proto/proofmill/v1/%.proto,data eip4844 eip7594 field_ops groth16 kzg msm pairing stark swirl)

.PHONY: demo cuda test test-integration test-slow test-arm64 test-gpu lint lint-clients scan-secrets format stubs pin dashboards wheel setup setup-lint

# Where the CUDA backend cannot be built, an NVIDIA card is reached through OpenCL.
demo: setup
	-$(if $(DRIVER),$(MAKE) cuda)
	$(BIN)/proofmill demo

# Sets up the CUDA backend. It needs a C++ compiler and Python's headers, but neither a toolkit nor a driver.
# Of two NVRTCs the newer one is loaded, which a driver of CUDA 12 cannot use.
cuda: EXTRAS += $(NVRTC)
cuda: $(UV)
	$(SYNC)
	$(if $(filter 12,$(CUDA)),$(UV) pip uninstall --quiet --python $(BIN)/python nvidia-cuda-nvrtc)
	ls $(PYCUDA)/*.whl >/dev/null 2>&1 || { \
		$(UV) venv --quiet --clear --seed --python $(PYTHON) .tools/pycuda/build && \
		.tools/pycuda/build/bin/python deploy/build_pycuda.py $(CUDA) $(PYCUDA); }
	$(UV) pip install --quiet --python $(BIN)/python --reinstall-package pycuda $(PYCUDA)/*.whl

test: setup
	$(BIN)/pytest -n auto -m "not integration and not slow and not gpu"

# Also needs the real components that .ci/run installs.
test-integration: EXTRAS += $(NVRTC)
test-integration: setup client/typescript/node_modules tests/integration/javascript/node_modules
	$(BIN)/pytest -n auto -m "integration and not slow and not gpu"

# What CI has no time for. It needs the same components.
test-slow: EXTRAS += $(NVRTC)
test-slow: setup
	$(BIN)/pytest -n auto -m "slow and not gpu"

# The conformance suite against a service that is aarch64 code. The script says what it needs.
test-arm64: setup
	tests/portability/arm64.sh
	$(BIN)/pytest -n auto tests/conformance -k cpu-arm64

test-gpu: $(if $(DRIVER),cuda,setup)
	$(BIN)/pytest -m gpu

# Also needs buf. Its second check for breaks runs backwards, and so finds additions that `make pin` has not recorded.
lint: setup-lint scan-secrets
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 -p proofmill
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(KERNELS)
	buf lint proto
	buf breaking proto --against $(CONTRACT)
	buf build proto --exclude-source-info --output - | buf breaking $(CONTRACT) --against -
	buf format --diff --exit-code proto
	$(UV) lock --quiet --check --offline
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && \
		$(MAKE) --silent stubs STUBS="$$fresh" RUST_CONTRACT="$$fresh/rust" && cmp "$$fresh/rust" $(RUST_CONTRACT) && \
		diff -r -x __pycache__ -x __init__.py "$$fresh/proofmill/v1" client/python/proofmill/v1 && \
		diff "$$fresh/$(TWINS)" client/python/$(TWINS)

# `cargo clippy` would check all of OpenVM anew, whereas a build shares it with the tests.
CLIPPY_IN_A_BUILD := RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings cargo build

# Needs cargo, Go, buf and npm.
lint-clients: client/typescript/node_modules
	cd client/typescript && npm run --silent lint
	cd client/rust && cargo fmt --check && cargo clippy --quiet --locked --all-features --all-targets -- -D warnings
	cd client/openvm && cargo fmt --all --check && $(CLIPPY_IN_A_BUILD) --quiet --locked -p proofmill-openvm --all-targets
	rustfmt --check --edition 2021 client/rust/tests/ark-circom/src/lib.rs
	cd client/go && test -z "$$(gofmt -l .)" && go vet ./... && go -C examples/blobtx vet . && go -C gnark vet ./...
	cd client/go && GOOS=darwin GOARCH=arm64 go vet . && GOOS=windows go vet .
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && cd client/go && buf generate -o "$$fresh" && \
		diff -r "$$fresh/internal/v1" internal/v1

# Field constants and hashes are long hex numbers too, so that one detector is off.
scan-secrets: setup-lint
	git ls-files -z | xargs -0 $(BIN)/detect-secrets-hook --no-verify --disable-plugin HexHighEntropyString \
		--exclude-lines 'secret(=|: )"(tokens|tls)"' --exclude-files '(\.lock|-lock\.json|\.sum|_pb2\.py|\.pb\.go)$$'

format: setup-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(KERNELS)

# Generates the messages, the gRPC stubs, the classes of AsyncClient and the Rust crate's copy of the contract.
stubs: setup-lint
	$(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(STUBS) --pyi_out=$(STUBS) $(PROTOS)
	$(BIN)/python -m grpc_tools.protoc -Iproto --grpc_python_out=$(STUBS) $(filter-out %/common.proto,$(PROTOS))
	$(BIN)/python -m grpc_tools.protoc -Iproto --include_imports --descriptor_set_out=$(RUST_CONTRACT) $(RUST_PROTOS)
	mkdir -p $(dir $(STUBS)/$(TWINS))
	$(BIN)/python client/python/generate_async.py > $(STUBS)/$(TWINS)
	$(BIN)/ruff check --quiet --config pyproject.toml --fix-only $(STUBS)/$(TWINS)
	$(BIN)/ruff format --quiet --config pyproject.toml $(STUBS)/$(TWINS)

# Records additions to the public names and to the wire contract, which must then keep working too.
pin: setup
	$(BIN)/pytest -q tests/compatibility -k nothing_that_was_released
	buf breaking proto --against $(CONTRACT)
	$(BIN)/python -m tests.compatibility.surface
	buf build proto --exclude-source-info --output $(CONTRACT)

dashboards: setup
	$(BIN)/python deploy/grafana/dashboards.py

wheel: $(UV)
	$(UV) build --quiet --wheel --python $(PYTHON)
	$(UV) build --quiet --wheel --python $(PYTHON) --out-dir dist client/python

setup: $(UV)
	$(SYNC)

setup-lint: $(UV)
	$(SYNC) --group lint

%/node_modules: %/package-lock.json
	cd $* && npm ci --silent --no-audit --no-fund

$(UV):
	$(PYTHON) -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv==$(UV_VERSION) || \
		$(PYTHON) -m pip install --quiet --upgrade --target .tools/uv uv==$(UV_VERSION)
