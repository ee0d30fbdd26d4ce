//! These tests show who gets the blame for a wrong witness or a wrong key.

use super::{
    ark::{
        bn254::{Bn254, Fr},
        groth16::ProvingKey,
        relations::SynthesisError,
        remote::{assignment_of, blocking::Key, Error},
        Bls12_381,
    },
    chain::Chain,
    keys,
};
use crate::client;

#[track_caller]
fn refused<T>(outcome: Result<T, Error>, reason: &str, saying: &str) {
    let outcome = outcome.map_err(|error| match error {
        Error::Proofmill(error) => error,
        Error::Synthesis(error) => panic!("the circuit was blamed where {reason} was expected: {error}"),
    });
    let error = crate::refused(outcome, reason);
    assert!(error.message.contains(saying), "{error}");
}

#[test]
#[ignore = "run for each backend"]
fn a_wrong_witness_gives_the_error_of_arkworks() {
    let (client, circuit) = (client(), Chain::of(2));
    let (libsnark, wrong) = (keys::libsnark::<Bn254>(circuit), Chain { lie: 1, ..circuit });
    for local in [keys::circom(&libsnark), libsnark] {
        let key = Key::upload(&client, &local, circuit).unwrap();
        for outcome in [key.prove(wrong), key.prove_assignment(&assignment_of(wrong).unwrap())] {
            assert!(matches!(outcome, Err(Error::Synthesis(SynthesisError::Unsatisfiable))), "{outcome:?}");
        }
        assert!(matches!(key.prove(circuit.blank()), Err(Error::Synthesis(SynthesisError::AssignmentMissing))));
        refused(key.prove_assignment(&[Fr::from(1)]), "WITNESS_MISMATCH", "");
    }
}

#[test]
#[ignore = "run for each backend"]
fn a_key_that_shows_a_difference_is_refused_at_upload() {
    let (client, circuit) = (client(), Chain::of(1));
    let local = keys::libsnark::<Bn254>(circuit);
    let mismatch = |outcome, saying| refused(outcome, "KEY_MISMATCH", saying);
    mismatch(Key::upload(&client, &local, Chain::of(2)), "circuit has 2 instance and 2 witness");
    mismatch(Key::upload(&client, &local, Chain { is_public: false, ..circuit }), "circuit has 1 instance");

    let changed = |change: fn(&mut ProvingKey<Bn254>)| {
        let mut local = local.clone();
        change(&mut local);
        Key::upload(&client, &local, circuit)
    };
    mismatch(changed(|key| key.h_query.truncate(2)), "h_query has 2 points");
    mismatch(changed(|key| key.b_g1_query.truncate(2)), "b_g1_query has 2 points for 3");
    mismatch(changed(|key| key.a_query[2] = Default::default()), "a_query and the circuit uses variable 2");
    mismatch(changed(|key| key.b_g2_query[1] = key.vk.beta_g2), "b_g2_query and the circuit uses variable 1");
    refused(changed(|key| key.l_query[0].y += key.beta_g1.x), "POINT_NOT_ON_CURVE", "");

    let only = |variable| [vec![(Fr::from(1), variable)]];
    mismatch(Key::upload_matrices(&client, &local, &only(2), &only(3)), "a row uses variable 3");
    refused(Key::upload_matrices(&client, &local, &only(2), &[]), "WRONG_LENGTH", "B has 0");
}

#[test]
#[ignore = "run for each backend"]
fn a_key_that_hides_its_difference_is_blamed_for_the_proof() {
    let (client, circuit) = (client(), Chain::of(1));
    let (local, other) = (keys::libsnark::<Bn254>(circuit), Chain { addend: 4, ..circuit });
    for uploaded in [circuit, other] {
        refused(Key::upload(&client, &local, uploaded).unwrap().prove(other), "KEY_MISMATCH", "the witness satisfies");
    }
    let key = Key::upload(&client, &local, circuit).unwrap();
    refused(key.prove(Chain { is_public: false, ..circuit }), "KEY_MISMATCH", "circuit has 1 instance");
    refused(Key::<Bls12_381>::open(&client, key.id()), "TYPE_MISMATCH", "on bn254 where bls12-381 is needed");
    refused(Key::<Bn254>::open(&client, "nothing"), "ARTIFACT_NOT_FOUND", "nothing");
}
