//! Tests against the service that the environment names.
//!
//! tests/integration/test_openvm.py runs each, and checks how many proofs the service made for it.

mod fixtures;
mod refusals;
mod segments;

use openvm_stark_backend::{
    prover::{DeviceDataTransporter, DeviceMultiStarkProvingKey, ProvingContext},
    test_utils::{default_test_params_small, TestFixture},
    StarkEngine,
};
use proofmill_openvm::{Backend, Config, Engine};

fn engine() -> Engine {
    Engine::new(default_test_params_small())
}

fn key_of(engine: &Engine, fixture: &impl TestFixture<Config>) -> DeviceMultiStarkProvingKey<Backend> {
    engine.device().transport_pk_to_device(&fixture.keygen(engine).0)
}

fn segment_of(engine: &Engine, fixture: &impl TestFixture<Config>) -> ProvingContext<Backend> {
    engine.device().transport_proving_ctx_to_device(&fixture.generate_proving_ctx())
}
