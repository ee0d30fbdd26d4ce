//! The benchmark, in which OpenVM's own provers and the engine prove the same segments.

use std::time::Instant;

use openvm_circuit::arch::{instructions::exe::VmExe, VirtualMachine, VmInstance};
use openvm_rv32im_circuit::{Rv32ImConfig, Rv32ImCpuBuilder};
use openvm_stark_backend::{
    prover::{DeviceDataTransporter, ProvingContext},
    StarkEngine,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2CpuEngine as CpuEngine, F};
use proofmill_openvm::{vm::Run, Backend, Engine};

use crate::Result;

const RUNS: usize = 7;

/// Prints a row of times for each segment. The engine's includes the transfer, and none includes verifying.
pub fn time_both(engine: Engine, config: Rv32ImConfig, exe: VmExe<F>) -> Result<()> {
    println!("Making the keys, and a first proof that is not timed");
    let engine = engine.without_verifying();
    let cpu_engine = || -> CpuEngine { StarkEngine::new(engine.params().clone()) };
    // The machine is OpenVM's own, since its prover needs the whole commitment to the program, and ours does not.
    let (machine, pk) = VirtualMachine::new_with_keygen(cpu_engine(), Rv32ImCpuBuilder, config)?;
    let committed = machine.commit_program_on_device(&exe.program);
    let mut instance = VmInstance::new(machine, exe.into(), committed)?;
    let cpu = cpu_engine();
    let cpu_pk = cpu.device().transport_pk_to_device(&pk);
    let key = engine.upload(&cpu_pk)?;

    for (index, segment) in Run::new(&mut instance, Vec::<Vec<F>>::new())?.enumerate() {
        let segment = segment?;
        if index == 0 {
            // The first proof also stores the program and loads the kernels, which happens once.
            engine.prove_segment(&key, &segment)?;
            println!(
                "| Segment | Cells | The engine, ms | OpenVM's CPU prover | Its CUDA prover |\n|--:|--:|--:|--:|--:|"
            );
        }
        let cells = cells_of(&segment);
        let ours = median(|| {
            let (proof, took) = timed(|| engine.prove_segment(&key, &segment));
            cpu.verify(key.vk(), &proof?)?;
            Ok(took)
        })?;
        #[cfg(feature = "cuda")]
        let on_cuda = {
            let peer = crate::cuda_peer::Peer::new(&pk);
            format!("{:.1}", median(|| peer.time(&segment))?)
        };
        #[cfg(not(feature = "cuda"))]
        let on_cuda = "";
        let (proof, theirs) = timed(|| cpu.prove(&cpu_pk, segment));
        cpu.verify(key.vk(), &proof?)?;
        println!("| {index} | {cells} | {ours:.1} | {theirs:.0} | {on_cuda} |");
    }
    println!("OpenVM accepts every proof");
    Ok(())
}

/// Returns the number of cells in the common traces, which are those that each proof sends.
fn cells_of(segment: &ProvingContext<Backend>) -> usize {
    segment.common_main_traces().map(|(_, trace)| trace.values.len()).sum()
}

fn median(mut time: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut times = (0..RUNS).map(|_| time()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}

/// Returns what the work gives, and its milliseconds.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), 1e3 * began.elapsed().as_secs_f64())
}
