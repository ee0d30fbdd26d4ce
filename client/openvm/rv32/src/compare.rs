//! The benchmark, in which OpenVM's CPU prover and the engine prove the same segments.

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

/// The engine's time is the median of so many.
const RUNS: usize = 5;

/// Prints a row of times for each segment. The engine's includes the transfer, and neither includes verifying.
pub fn time_both(engine: Engine, config: Rv32ImConfig, exe: VmExe<F>) -> Result<()> {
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
            println!("| Segment | Cells | OpenVM's CPU prover, ms | The engine, ms | Ratio |\n|--:|--:|--:|--:|--:|");
        }
        let (cells, mut times) = (cells_of(&segment), [0.0; RUNS]);
        for time in &mut times {
            let (proof, took) = timed(|| engine.prove_segment(&key, &segment));
            cpu.verify(key.vk(), &proof?)?;
            *time = took;
        }
        times.sort_by(f64::total_cmp);
        let ((proof, theirs), ours) = (timed(|| cpu.prove(&cpu_pk, segment)), times[RUNS / 2]);
        cpu.verify(key.vk(), &proof?)?;
        println!("| {index} | {cells} | {theirs:.0} | {ours:.1} | {:.1} |", theirs / ours);
    }
    println!("OpenVM accepts every proof");
    Ok(())
}

/// Returns the number of cells in the common traces, which are those that each proof sends.
fn cells_of(segment: &ProvingContext<Backend>) -> usize {
    segment.common_main_traces().map(|(_, trace)| trace.values.len()).sum()
}

/// Returns what the work gives, and its milliseconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), 1e3 * began.elapsed().as_secs_f64())
}
