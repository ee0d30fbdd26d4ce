// sppark's forward NTT, from natural order to ORDER, on data that stays on the device. Elements are in Montgomery form.

#if defined(FEATURE_BABY_BEAR)
#include <ff/baby_bear.hpp>
#else
#include <ff/alt_bn128.hpp>
#endif

#include <ntt/ntt.cuh>

#if !defined(__CUDA_ARCH__)

extern "C" {

fr_t *peer_open(uint32_t bits) {
    fr_t *values;
    CUDA_OK(cudaMalloc(&values, sizeof(fr_t) << bits));
    return values;
}

void peer_copy(void *target, const void *source, uint32_t bits) {
    CUDA_OK(cudaMemcpy(target, source, sizeof(fr_t) << bits, cudaMemcpyDefault));
    CUDA_OK(cudaDeviceSynchronize());
}

void peer_transform(fr_t *values, uint32_t bits) {
    stream_t &stream = select_gpu(-1);
    NTT::Base_dev_ptr(stream, values, bits, NTT::InputOutputOrder::ORDER, NTT::Direction::forward, NTT::Type::standard);
    stream.sync();
}

void peer_close(fr_t *values) { cudaFree(values); }
}

#endif
