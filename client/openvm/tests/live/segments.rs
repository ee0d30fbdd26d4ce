//! Several segments under one key.

use openvm_stark_backend::{
    codec::Encode,
    p3_field::PrimeCharacteristicRing,
    prover::TraceCommitter,
    test_utils::{test_system_params_small, CachedFixture11, FibFixture},
    StarkEngine,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;
use proofmill_openvm::{client_from_environment, Engine, Error};

use crate::{engine, key_of, refusals::unsatisfied, segment_of};

#[test]
#[ignore = "needs a service"]
fn proofs_come_in_order() {
    let engine = engine();
    let key = engine.upload(&key_of(&engine, &FibFixture::new(0, 1, 64))).unwrap();
    // Each is shorter than the one before it, and so may be proved sooner.
    let segments = (0..5).map(|first| Ok(segment_of(&engine, &FibFixture::new(first, 1, 1024 >> (2 * first)))));
    let proofs = engine.prove_segments(&key, segments).unwrap();
    let firsts: Vec<_> = proofs.iter().map(|proof| proof.public_values[0][0]).collect();
    assert_eq!(firsts, [0, 1, 2, 3, 4].map(F::from_u32));
}

#[test]
#[ignore = "needs a service"]
fn earliest_error_is_returned() {
    let (engine, fixture) = (engine(), FibFixture::new(0, 1, 64));
    let key = engine.upload(&key_of(&engine, &fixture)).unwrap();
    let mut broken = segment_of(&engine, &fixture);
    broken.per_trace[0].1.public_values[2] += F::ONE;
    let sound = || Ok(segment_of(&engine, &fixture));
    let message = unsatisfied(engine.prove_segments(&key, [sound(), Ok(broken), Err(Error::Stepwise), sound()]));
    assert!(message.ends_with("on row 63"), "{message}");
}

#[test]
#[ignore = "needs a service"]
fn cached_traces_are_committed_once() {
    let engine = engine();
    let fixture = CachedFixture11::new(engine.config().clone());
    let (key, mut segment) = (engine.upload(&key_of(&engine, &fixture)).unwrap(), segment_of(&engine, &fixture));
    // The service commits one now, as it does a program, and the other with the first proof.
    let cached = &mut segment.per_trace[0].1.cached_mains[0];
    let (root, data) = engine.device().commit(&[&cached.trace]).unwrap();
    assert_eq!(root, cached.commitment);
    cached.data = data.into();
    assert!(engine.prove_segment(&key, &segment).unwrap() == engine.prove_segment(&key, &segment).unwrap());
}

#[test]
#[ignore = "needs a service"]
fn lost_key_is_stored_again() {
    let engine = engine();
    let fixture = CachedFixture11::new(engine.config().clone());
    let (key, segment) = (engine.upload(&key_of(&engine, &fixture)).unwrap(), segment_of(&engine, &fixture));
    let before = engine.prove_segment(&key, &segment).unwrap();
    client_from_environment().unwrap().delete_artifact(key.id()).unwrap();
    assert!(engine.prove_segment(&key, &segment).unwrap() == before);
}

/// Its trace is too large to go inline, and so is its proof.
#[test]
#[ignore = "needs a service"]
fn large_segment() {
    let mut params = test_system_params_small(4, 8, 4);
    params.whir.rounds[0].num_queries = 200;
    let (engine, fixture) = (Engine::new(params), FibFixture::new_with_num_airs(0, 1, 1 << 12, 160));
    let proof = engine.prove(&key_of(&engine, &fixture), segment_of(&engine, &fixture)).unwrap();
    assert!(proof.encode_to_vec().unwrap().len() > 3 << 20);
}
