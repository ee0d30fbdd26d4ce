//! The fixtures of OpenVM's own backend, each proved once.

use openvm_stark_backend::{
    codec::Encode,
    test_utils::{
        CachedFixture11, FibFixture, InteractionsFixture11, MixtureFixture, PreprocessedAndCachedFixture,
        PreprocessedFibFixture, TestFixture,
    },
    StarkEngine,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine as CpuEngine;
use proofmill_openvm::Config;
use rayon::ThreadPoolBuilder;

use crate::{engine, key_of, segment_of};

/// Asserts that OpenVM accepts the engine's proof, and that its own prover makes the same bytes.
fn assert_proved(fixture: impl TestFixture<Config> + Sync) {
    let engine = engine();
    let proof = engine.prove(&key_of(&engine, &fixture), segment_of(&engine, &fixture)).unwrap();

    // On more threads, its grinding finds any witness, and not the least.
    let one_thread = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let cpu: CpuEngine = StarkEngine::new(engine.params().clone());
    let (vk, theirs) = one_thread.install(|| fixture.keygen_and_prove(&cpu));
    cpu.verify(&vk, &proof).unwrap();
    assert!(proof.encode_to_vec().unwrap() == theirs.encode_to_vec().unwrap());
}

fn selectors() -> Vec<bool> {
    (0..32).map(|row| row % 3 != 1).collect()
}

#[test]
#[ignore = "needs a service"]
fn fibonacci() {
    assert_proved(FibFixture::new(0, 1, 64));
}

#[test]
#[ignore = "needs a service"]
fn absent_air() {
    assert_proved(FibFixture::new_with_num_airs(2, 3, 16, 3).with_empty_air_indices([1]));
}

#[test]
#[ignore = "needs a service"]
fn interactions() {
    assert_proved(InteractionsFixture11);
}

#[test]
#[ignore = "needs a service"]
fn cached() {
    assert_proved(CachedFixture11::new(engine().config().clone()));
}

#[test]
#[ignore = "needs a service"]
fn preprocessed() {
    assert_proved(PreprocessedFibFixture::new(5, 8, selectors()));
}

#[test]
#[ignore = "needs a service"]
fn preprocessed_and_cached() {
    assert_proved(PreprocessedAndCachedFixture::new(selectors(), engine().config().clone(), 2));
}

#[test]
#[ignore = "needs a service"]
fn mixture() {
    assert_proved(MixtureFixture::standard(5, engine().config().clone()));
}
