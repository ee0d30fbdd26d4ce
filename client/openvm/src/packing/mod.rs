//! Keys and cached traces in the layouts of docs/packed-keys.md.

mod air;
mod writer;

use openvm_stark_backend::{
    p3_matrix::dense::RowMajorMatrix,
    prover::{DeviceMultiStarkProvingKey, MatrixDimensions},
    SystemParams,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;

use self::writer::Writer;
use crate::{Backend, Result};

/// The parameters on which a commitment depends, in the order in which keys and traces begin with them.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) struct Stacking([usize; 4]);

impl Stacking {
    pub(crate) fn of(params: &SystemParams) -> Self {
        Self([params.l_skip, params.n_stack, params.log_blowup, params.k_whir()])
    }
}

/// Returns the content of an artifact of the kind `swirl_key`.
pub(crate) fn key(pk: &DeviceMultiStarkProvingKey<Backend>) -> Result<Vec<u8>> {
    let (params, whir, mut out) = (&pk.params, &pk.params.whir, Writer::default());
    out.numbers(Stacking::of(params).0);
    out.number(params.max_constraint_degree);
    out.numbers([params.logup.pow_bits, whir.mu_pow_bits, whir.folding_pow_bits, whir.query_phase_pow_bits]);
    out.counted(whir.rounds.iter().map(|round| round.num_queries));
    out.elements(&pk.vk_pre_hash);
    out.number(pk.per_air.len());
    for air in &pk.per_air {
        air::write(&mut out, air)?;
    }
    Ok(out.into_bytes())
}

/// Returns the content of an artifact of the kind `swirl_trace`.
pub(crate) fn trace(stacking: Stacking, matrix: &RowMajorMatrix<F>) -> Vec<u8> {
    let mut out = Writer::default();
    out.numbers(stacking.0);
    out.numbers([matrix.height(), matrix.width]);
    out.columns(matrix);
    out.into_bytes()
}

/// Narrows a count or an index. One that is too large becomes the largest, which the service then refuses.
pub(crate) fn word(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
