# Needs Python 3.11 or later and a C compiler. Everything else goes into .tools/ and .venv/.

PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .tools/uv/bin/uv
BIN := .venv/bin

# pycuda is built from source, which takes the CUDA toolkit. Without it, an NVIDIA card is reached through OpenCL.
HAS_CUDA := $(shell command -v nvidia-smi >/dev/null && command -v nvcc >/dev/null && echo yes)
EXTRAS ?= opencl $(if $(HAS_CUDA),cuda)
SYNC = $(UV) sync --quiet --frozen --inexact --python $(PYTHON) $(addprefix --extra ,$(EXTRAS))

PROTOS := $(wildcard proto/proofmill/v1/*.proto)
KERNELS := $(wildcard kernels/proofmill_kernels/include/*.h kernels/proofmill_kernels/ops/*/*.[ch])
STUBS ?= client/python
TWINS := proofmill/_async/twins.py
CONTRACT := tests/compatibility/contract.binpb
RUST_CONTRACT ?= client/rust/contract.binpb
RUST_PROTOS := $(patsubst %,proto/proofmill/v1/%.proto,data eip4844 eip7594 field_ops groth16 kzg msm pairing stark swirl)

.PHONY: demo test test-integration test-slow test-gpu lint lint-clients scan-secrets format stubs pin dashboards wheel setup setup-lint

demo: setup
	$(BIN)/proofmill demo

test: setup
	$(BIN)/pytest -n auto -m "not integration and not slow and not gpu"

# Also needs the real components that .ci/run installs.
test-integration: EXTRAS += nvrtc
test-integration: setup client/typescript/node_modules tests/integration/javascript/node_modules
	$(BIN)/pytest -n auto -m "integration and not slow and not gpu"

# What CI has no time for. It needs the same components.
test-slow: EXTRAS += nvrtc
test-slow: setup
	$(BIN)/pytest -n auto -m "slow and not gpu"

test-gpu: setup
	$(BIN)/pytest -m gpu

# Also needs buf. Its second check for breaks runs backwards, and so finds additions that `make pin` has not recorded.
lint: setup-lint scan-secrets
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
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

setup: $(UV)
	$(SYNC)

setup-lint: $(UV)
	$(SYNC) --group lint

%/node_modules: %/package-lock.json
	cd $* && npm ci --silent --no-audit --no-fund

$(UV):
	$(PYTHON) -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv==$(UV_VERSION) || \
		$(PYTHON) -m pip install --quiet --upgrade --target .tools/uv uv==$(UV_VERSION)
