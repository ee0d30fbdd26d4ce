# Builds ICICLE's MSM on BN254 G1 behind a C interface, into build/. Needs Go and nvcc.

ARCH ?= native
# This edition of ICICLE has the source of its CUDA backend. gnark depends on it, so go.sum has its checksum.
MODULE := github.com/ingonyama-zk/icicle-gnark/v3
GO := go -C ../../client/go/gnark
SOURCE = $(shell $(GO) mod download $(MODULE) && $(GO) list -m -f '{{.Dir}}' $(MODULE))/icicle
# ICICLE's host arithmetic reads limbs at two widths, and GCC's results are wrong without -fno-strict-aliasing.
NVCC_FLAGS = -O3 -std=c++17 -arch=$(ARCH) --expt-relaxed-constexpr -shared -w \
	-Xcompiler -fPIC,-w,-fno-gnu-unique,-fno-strict-aliasing \
	$(addprefix -I$(SOURCE)/,include backend/cuda/include backend/cuda/src)

build/bn254.g1.so: msm.cu Makefile
	mkdir -p build
	nvcc $(NVCC_FLAGS) -DCURVE_ID=BN254 -o $@ $<
