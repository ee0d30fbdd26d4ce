//! One run of a program, as the traces of its segments.

use std::vec;

use openvm_circuit::{
    arch::{
        execution_mode::Segment, hasher::poseidon2::vm_poseidon2_hasher, Executor, MeteredExecutor, PreflightExecutor,
        Streams, VirtualMachineError, VmBuilder, VmExecutionConfig, VmInstance, VmState,
    },
    system::memory::{merkle::public_values::UserPublicValuesProof, CHUNK},
};
use openvm_stark_backend::{prover::ProvingContext, StarkEngine};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;

use crate::{Backend, Config, Error, Result};

/// This names all that a proof needs of a machine's executors, which record into the arena `RA`.
pub trait Executors<RA>: Executor<F> + MeteredExecutor<F> + PreflightExecutor<F, RA> {}

impl<RA, X: Executor<F> + MeteredExecutor<F> + PreflightExecutor<F, RA>> Executors<RA> for X {}

/// A run of a program, which is an iterator that traces each segment when it is asked for. It ends at an error.
pub struct Run<'a, E: StarkEngine, VB: VmBuilder<E>> {
    instance: &'a mut VmInstance<E, VB>,
    segments: vec::IntoIter<Segment>,
    /// The state from which the next segment starts. A segment that fails leaves none.
    state: Option<VmState<F>>,
}

impl<'a, E, VB> Run<'a, E, VB>
where
    E: StarkEngine<SC = Config, PB = Backend>,
    VB: VmBuilder<E, VmConfig: VmExecutionConfig<F, Executor: Executors<VB::RecordArena>>>,
{
    /// Runs a program once with no traces, to find where its segments end.
    pub fn new(instance: &'a mut VmInstance<E, VB>, input: impl Into<Streams<F>>) -> Result<Self> {
        let (vm, exe, input) = (&instance.vm, instance.exe(), input.into());
        let meter = vm.metered_interpreter(exe).map_err(failure)?;
        let (segments, _) = meter.execute_metered(input.clone(), vm.build_metered_ctx(exe)).map_err(failure)?;
        let state = Some(vm.create_initial_state(exe, input));
        drop(meter);
        Ok(Self { instance, segments: segments.into_iter(), state })
    }

    /// Leaves the final state in the instance, and returns the proof of what the program revealed.
    ///
    /// Every segment must have been traced.
    pub(super) fn finish(self) -> UserPublicValuesProof<CHUNK, F> {
        let (vm, state) = (&self.instance.vm, self.state.expect("no segment has failed"));
        let system = vm.config().as_ref();
        let revealed = UserPublicValuesProof::compute(
            system.memory_config.memory_dimensions(),
            system.num_public_values,
            &vm_poseidon2_hasher(),
            &state.memory.memory,
            vm.memory_top_tree().expect("tracing a segment builds the tree of the memory"),
        );
        *self.instance.state_mut() = Some(state);
        revealed
    }

    fn trace(&mut self, segment: &Segment, start: VmState<F>) -> Result<ProvingContext<Backend>> {
        let VmInstance { vm, interpreter, .. } = self.instance;
        vm.transport_init_memory_to_device(&start.memory);
        let ran = vm.execute_preflight(interpreter, start, Some(segment.num_insns), &segment.trace_heights);
        let ran = ran.map_err(failure)?;
        let traces = vm.generate_proving_ctx(ran.system_records, ran.record_arenas).map_err(failure)?;
        self.state = Some(ran.to_state);
        Ok(traces)
    }
}

impl<E, VB> Iterator for Run<'_, E, VB>
where
    E: StarkEngine<SC = Config, PB = Backend>,
    VB: VmBuilder<E, VmConfig: VmExecutionConfig<F, Executor: Executors<VB::RecordArena>>>,
{
    type Item = Result<ProvingContext<Backend>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (segment, start) = (self.segments.next()?, self.state.take()?);
        Some(self.trace(&segment, start))
    }
}

fn failure(error: impl Into<VirtualMachineError>) -> Error {
    Error::Vm(Box::new(error.into()))
}
