//! Proofs of whole programs on OpenVM's virtual machine.

mod builder;
mod run;

use openvm_circuit::arch::{ContinuationVmProof, Streams, VmBuilder, VmExecutionConfig, VmInstance};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;

pub use self::{
    builder::Builder,
    run::{Executors, Run},
};
use crate::{Config, Engine, Result};

/// Runs a program and proves all its segments, each of which is traced while those before it are sent and proved.
///
/// It gives what `ContinuationVmProver::prove` gives. That works with this engine too, but it takes the segments one
/// at a time, and panics on an engine's error.
pub fn prove<VB>(
    instance: &mut VmInstance<Engine, VB>,
    input: impl Into<Streams<F>>,
) -> Result<ContinuationVmProof<Config>>
where
    VB: VmBuilder<Engine, VmConfig: VmExecutionConfig<F, Executor: Executors<VB::RecordArena>>>,
{
    let engine = instance.vm.engine.clone();
    let key = engine.upload(instance.vm.pk())?;
    let mut run = Run::new(instance, input)?;
    let per_segment = engine.prove_segments(&key, &mut run)?;
    Ok(ContinuationVmProof { per_segment, user_public_values: run.finish() })
}
