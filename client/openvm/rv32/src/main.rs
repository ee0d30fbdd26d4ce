//! Proves an RV32IM program of several segments through the engine, and verifies the proofs with OpenVM's verifier.

mod arguments;
mod assembly;
mod compare;
#[cfg(feature = "cuda")]
mod cuda_peer;
mod program;

use std::{env, process::ExitCode, time::Instant};

use openvm_circuit::arch::{
    hasher::poseidon2::vm_poseidon2_hasher, instructions::exe::VmExe, verify_segments, VirtualMachine, VmInstance,
};
use openvm_rv32im_circuit::{Rv32ImConfig, Rv32ImCpuBuilder};
use openvm_stark_backend::{p3_field::PrimeCharacteristicRing, StarkEngine};
use openvm_stark_sdk::config::{app_params_with_100_bits_security, baby_bear_poseidon2::F};
use proofmill_openvm::{
    vm::{self, Builder},
    Engine,
};

use crate::arguments::Arguments;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let Arguments { rounds, log_height, segment_mib, compare } = Arguments::parse(env::args().skip(1))?;
    let mut config = Rv32ImConfig::default();
    if let Some(mib) = segment_mib {
        config.rv32i.system.segmentation_max_memory = (mib as usize) << 20;
    }
    let (engine, exe) = (Engine::new(app_params_with_100_bits_security(log_height)), program::stirring(rounds.get())?);
    if compare {
        compare::time_both(engine, config, exe)
    } else {
        prove(engine, config, exe, program::stirred(rounds.get()))
    }
}

fn prove(engine: Engine, config: Rv32ImConfig, exe: VmExe<F>, expected: u32) -> Result<()> {
    let dimensions = config.rv32i.system.memory_config.memory_dimensions();
    let (machine, pk) = VirtualMachine::new_with_keygen(engine.clone(), Builder(Rv32ImCpuBuilder), config)?;
    // OpenVM panics if it cannot commit the program, so a service that is out of reach is better found here.
    engine.upload(machine.pk())?;
    let committed = machine.commit_program_on_device(&exe.program);
    let mut instance = VmInstance::new(machine, exe.into(), committed)?;

    let began = Instant::now();
    let proof = vm::prove(&mut instance, Vec::<Vec<F>>::new())?;
    println!("proved {} segments in {:.2?}", proof.per_segment.len(), began.elapsed());

    let verified = verify_segments(&engine, &pk.get_vk(), &proof.per_segment)?;
    proof.user_public_values.verify(&vm_poseidon2_hasher(), dimensions, verified.final_memory_root)?;
    if !proof.user_public_values.public_values.starts_with(&expected.to_le_bytes().map(F::from_u8)) {
        return Err(format!("the program did not reveal {expected:#010x}").into());
    }
    println!("OpenVM accepts that the program revealed {expected:#010x}");
    Ok(())
}
