//! What yields an error, and no proof.

use openvm_stark_backend::{
    keygen::types::LinearConstraint,
    p3_field::PrimeCharacteristicRing,
    prover::Prover,
    test_utils::{CachedFixture11, FibFixture, InteractionsFixture11},
    StarkEngine,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;
use proofmill::ErrorKind;
use proofmill_openvm::{Error, Result};

use crate::{engine, key_of, segment_of};

/// Returns the message of the service's refusal of a witness.
pub fn unsatisfied<T>(outcome: Result<T>) -> String {
    match outcome.err() {
        Some(Error::Service(error)) if error.kind == ErrorKind::UnsatisfiedWitness => error.message,
        other => panic!("the service did not refuse the witness: {other:?}"),
    }
}

#[test]
#[ignore = "needs a service"]
fn broken_constraint() {
    let (engine, fixture) = (engine(), FibFixture::new(0, 1, 64));
    let mut segment = segment_of(&engine, &fixture);
    segment.per_trace[0].1.common_main.row_mut(21)[0] += F::ONE;
    let message = unsatisfied(engine.prove(&key_of(&engine, &fixture), segment));
    assert!(message.contains("FibonacciAir") && message.ends_with("on row 20"), "{message}");
}

#[test]
#[ignore = "needs a service"]
fn unbalanced_bus() {
    let engine = engine();
    let mut segment = segment_of(&engine, &InteractionsFixture11);
    segment.per_trace[0].1.common_main.row_mut(1)[0] += F::ONE;
    let message = unsatisfied(engine.prove(&key_of(&engine, &InteractionsFixture11), segment));
    assert!(message.contains("bus 0"), "{message}");
}

#[test]
#[ignore = "needs a service"]
fn wrong_commitment() {
    let engine = engine();
    let fixture = CachedFixture11::new(engine.config().clone());
    let mut segment = segment_of(&engine, &fixture);
    segment.per_trace[1].1.cached_mains[0].commitment[0] += F::ONE;
    assert!(matches!(engine.prove(&key_of(&engine, &fixture), segment), Err(Error::WrongCommitment(1))));
}

/// Only the verifier knows a key's limits on heights, so the service proves a segment that is past them.
#[test]
#[ignore = "needs a service"]
fn verifier_is_heeded_unless_turned_off() {
    let (engine, fixture) = (engine(), FibFixture::new(0, 1, 64));
    let mut pk = key_of(&engine, &fixture);
    pk.trace_height_constraints.push(LinearConstraint { coefficients: vec![1], threshold: 32 });
    assert!(matches!(engine.prove(&pk, segment_of(&engine, &fixture)), Err(Error::Rejected(_))));

    let unverified = engine.clone().without_verifying().prove(&pk, segment_of(&engine, &fixture)).unwrap();
    assert!(engine.verify(&pk.get_vk(), &unverified).is_err());
}

#[test]
#[ignore = "needs a service"]
fn stepwise_proof() {
    let (engine, fixture) = (engine(), FibFixture::new(0, 1, 64));
    let outcome = engine.prover().prove(&key_of(&engine, &fixture), segment_of(&engine, &fixture));
    assert!(matches!(outcome, Err(Error::Stepwise)));
}
