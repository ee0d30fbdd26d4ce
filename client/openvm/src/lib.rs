#![doc = include_str!("../README.md")]

mod device;
mod engine;
mod environment;
mod error;
mod key;
mod packing;
mod pipeline;
mod service;
mod statement;
#[cfg(feature = "vm")]
pub mod vm;

pub use device::Device;
pub use engine::Engine;
pub use environment::client_from_environment;
pub use error::{Error, Result};
pub use key::Key;
pub use proofmill;

/// The one configuration that the service proves, which is that of OpenVM's app proofs.
pub type Config = openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2Config;

/// The backend is OpenVM's own for the CPU, so that its chips make the traces.
pub type Backend = openvm_cpu_backend::CpuBackend<Config>;
