// sppark's MSM with its bases resident, for ctypes. Points are affine, in Montgomery form; scalars are plain.

#include <cuda.h>

#if defined(FEATURE_BN254)
#include <ff/alt_bn128-fp2.hpp>
#else
#include <ff/bls12-381.hpp>
#endif
#include <ec/jacobian_t.hpp>
#include <ec/xyzz_t.hpp>

// sppark's header instantiates its kernels for the types of these names.
using point_t = jacobian_t<COORDINATE>;
using bucket_t = xyzz_t<COORDINATE>;
using affine_t = bucket_t::affine_t;
using scalar_t = fr_t;

#include <msm/pippenger.cuh>

#if !defined(__CUDA_ARCH__)

struct Peer {
    msm_t<bucket_t, point_t, affine_t, scalar_t> msm;
    size_t count;
    scalar_t *scalars;
    point_t sum;
};

extern "C" {

Peer *peer_open(const affine_t *points, size_t count) {
    Peer *peer = new Peer{{points, count}, count};
    CUDA_OK(cudaMallocHost(&peer->scalars, count * sizeof(scalar_t)));
    return peer;
}

// Pinned memory, for the caller to fill.
scalar_t *peer_scalars(Peer *peer) { return peer->scalars; }

int peer_multiply(Peer *peer) {
    const affine_t *resident = nullptr;
    const scalar_t *scalars = peer->scalars;
    return peer->msm.invoke(peer->sum, resident, peer->count, scalars, false).code;
}

void peer_result(const Peer *peer, affine_t *out) { *out = peer->sum; }

void peer_close(Peer *peer) {
    cudaFreeHost(peer->scalars);
    delete peer;
}
}

#endif
