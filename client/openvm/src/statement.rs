//! The check that a proof is of the segment that was sent.

use openvm_stark_backend::{
    proof::Proof,
    prover::{AirProvingContext, ProvingContext},
};

use crate::{Backend, Config};

/// Returns whether a proof has the segment's AIRs and no others, with their heights, commitments and public values.
///
/// The verifier reads all these from the proof itself, so it would accept the proof of any other segment too.
pub(crate) fn is_of(proof: &Proof<Config>, segment: &ProvingContext<Backend>) -> bool {
    proof.trace_vdata.iter().flatten().count() == segment.per_trace.len()
        && segment.per_trace.iter().all(|(air, traces)| states(proof, *air, traces))
}

fn states(proof: &Proof<Config>, air: usize, traces: &AirProvingContext<Backend>) -> bool {
    let Some(Some(stated)) = proof.trace_vdata.get(air) else { return false };
    traces.height().checked_ilog2().is_some_and(|bits| bits as usize == stated.log_height)
        && stated.cached_commitments.iter().eq(traces.cached_mains.iter().map(|cached| &cached.commitment))
        && proof.public_values.get(air) == Some(&traces.public_values)
}
