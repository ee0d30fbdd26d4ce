// ICICLE's MSM with full tables of its bases resident, for ctypes. Points are affine; they and the scalars are plain.

#include <utility>

#include <msm/cuda_msm.cuh>

struct Peer {
    int count;
    affine_t *points, *table;
    scalar_t *scalars;
    icicle::ConfigExtension options;
    icicle::MSMConfig config;
    projective_t sum;
};

static cudaMemPool_t default_pool() {
    cudaMemPool_t pool;
    CHK_STICKY(cudaDeviceGetDefaultMemPool(&pool, 0));
    return pool;
}

extern "C" {

Peer *peer_open(const affine_t *points, size_t count) {
    Peer *peer = new Peer{static_cast<int>(count)};
    peer->config = icicle::default_msm_config();
    peer->config.are_points_on_device = true;
    peer->config.ext = &peer->options;
    CHK_STICKY(cudaMallocHost(&peer->scalars, count * sizeof(scalar_t)));
    CHK_STICKY(cudaMalloc(&peer->points, count * sizeof(affine_t)));
    CHK_STICKY(cudaMemcpy(peer->points, points, count * sizeof(affine_t), cudaMemcpyHostToDevice));
    // By default the pool returns its memory to the driver at each wait, and the next MSM would pay to get it back.
    uint64_t everything = UINT64_MAX;
    CHK_STICKY(cudaMemPoolSetAttribute(default_pool(), cudaMemPoolAttrReleaseThreshold, &everything));
    return peer;
}

// Pinned memory, for the caller to fill.
scalar_t *peer_scalars(Peer *peer) { return peer->scalars; }

// Builds a table with a row for each window of this many bits.
void peer_set_window(Peer *peer, int bits) {
    int rows = (scalar_t::NBITS + bits - 1) / bits;
    peer->config.c = bits;
    peer->config.precompute_factor = rows;
    CHK_STICKY(cudaFree(peer->table));
    CHK_STICKY(cudaMemPoolTrimTo(default_pool(), 0));
    CHK_STICKY(cudaMalloc(&peer->table, sizeof(affine_t) * peer->count * rows));
    CHK_STICKY((msm::cuda_precompute_msm_points<scalar_t, affine_t, projective_t>(peer->points, peer->count,
                                                                                  peer->config, peer->table)));
    CHK_STICKY(cudaDeviceSynchronize());
}

// Sets the number of parts in which the scalars are copied, each beside the work on the one before.
void peer_set_chunks(Peer *peer, int chunks) { peer->options.set(CUDA_MSM_NOF_CHUNKS, chunks); }

int peer_multiply(Peer *peer) {
    return msm::msm_cuda(peer->scalars, peer->table, peer->count, peer->config, &peer->sum);
}

// Takes the result, so that it cannot pass for the next run's.
void peer_result(Peer *peer, affine_t *out) { *out = std::exchange(peer->sum, projective_t::zero()).to_affine(); }

void peer_close(Peer *peer) {
    cudaFreeHost(peer->scalars);
    cudaFree(peer->points);
    cudaFree(peer->table);
    cudaMemPoolTrimTo(default_pool(), 0);
    delete peer;
}
}
