# Builds sppark behind a C interface, into build/. Needs cargo and nvcc.

ARCH ?= native
VENDOR := build/vendor
# Without -fno-gnu-unique, libraries in one process share sppark's static twiddles, whatever their fields.
NVCC_FLAGS := -O3 -std=c++17 -arch=$(ARCH) -shared -Xcompiler -fPIC,-w,-fno-gnu-unique -w \
	-DTAKE_RESPONSIBILITY_FOR_ERROR_MESSAGE -I$(VENDOR)/sppark/sppark -I$(VENDOR)/blst/blst/src
SUPPORT := $(VENDOR)/sppark/sppark/util/all_gpus.cpp build/blst.a

all: build/bn254.g1.so build/bn254.g2.so build/bls12-381.g1.so build/ntt-bn254.fr.so build/ntt-babybear.so

build/bn254.g1.so: DEFINES := -DFEATURE_BN254 -DCOORDINATE=fp_t
build/bn254.g2.so: DEFINES := -DFEATURE_BN254 -DCOORDINATE=fp2_t
build/bls12-381.g1.so: DEFINES := -DFEATURE_BLS12_381 -DCOORDINATE=fp_t
build/ntt-bn254.fr.so: DEFINES := -DFEATURE_BN254 -DORDER=NN
build/ntt-babybear.so: DEFINES := -DFEATURE_BABY_BEAR -DBABY_BEAR_CANONICAL -DORDER=NR

build/ntt-%.so: ntt.cu Makefile build/blst.a
	nvcc $(NVCC_FLAGS) $(DEFINES) -D__ADX__ -o $@ $< $(SUPPORT)

build/%.so: msm.cu Makefile build/blst.a
	nvcc $(NVCC_FLAGS) $(DEFINES) -D__ADX__ -o $@ $< $(SUPPORT)

build/blst.a: Cargo.lock
	cargo vendor --quiet --locked $(VENDOR) >/dev/null
	$(CC) -O2 -fPIC -D__ADX__ -c $(VENDOR)/blst/blst/src/server.c -o build/server.o
	$(CC) -O2 -fPIC -D__ADX__ -c $(VENDOR)/blst/blst/build/assembly.S -o build/assembly.o
	$(AR) rcs $@ build/server.o build/assembly.o
