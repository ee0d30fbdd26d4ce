//! These tests show that ark-groth16 accepts the service's proofs.

use proofmill::ArtifactKind;

use super::{
    ark::{
        bn254::{Bn254, Fr},
        groth16::{prepare_verifying_key, Groth16, Proof, VerifyingKey},
        remote::{self, assignment_of, blocking::Key, Curve},
        Bls12_377, Bls12_381,
    },
    chain::Chain,
    keys,
};
use crate::{address, client, options};

fn is_valid<E: Curve>(key: &VerifyingKey<E>, proof: &Proof<E>, circuit: Chain) -> bool {
    Groth16::<E>::verify_proof(&prepare_verifying_key(key), proof, &circuit.public_inputs()).unwrap()
}

fn proves_with_both_reductions<E: Curve>() {
    let client = client();
    // The first fills its domain to the last row, and the second has the smallest that there is.
    for circuit in [Chain::of(6), Chain { is_public: false, ..Chain::of(1) }] {
        let libsnark = keys::libsnark::<E>(circuit);
        for local in [keys::circom(&libsnark), libsnark] {
            let key = Key::upload(&client, &local, circuit.blank()).unwrap();
            assert!(is_valid(&local.vk, &key.prove(circuit).unwrap(), circuit));
            assert_eq!(Key::<E>::open(&client, key.id()).unwrap().verifying_key(), &local.vk);
        }
    }
}

#[test]
#[ignore = "run for each backend"]
fn on_bn254() {
    proves_with_both_reductions::<Bn254>();
}

#[test]
#[ignore = "run for each backend"]
fn on_bls12_381() {
    proves_with_both_reductions::<Bls12_381>();
}

#[test]
#[ignore = "run for each backend"]
fn on_bls12_377() {
    proves_with_both_reductions::<Bls12_377>();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run for each backend"]
async fn a_named_key_serves_a_task_that_has_no_local_one() {
    let (client, circuit) = (proofmill::Client::new(&address(), options()).unwrap(), Chain::of(3));
    let (local, name) = (keys::libsnark::<Bn254>(circuit), module_path!().replace("::", "."));
    let uploaded = remote::Key::upload(&client, &local, circuit.blank()).await.unwrap();
    assert_eq!(client.name_artifact(uploaded.id(), &name, true).await.unwrap().kind, ArtifactKind::Groth16PackedKey);
    let task = tokio::spawn(async move {
        let key = remote::Key::<Bn254>::open(&client, &name).await?;
        Ok::<_, remote::Error>([key.prove(circuit).await?, key.prove_assignment(&assignment_of(circuit)?).await?])
    });
    let proofs = task.await.unwrap().unwrap();
    assert_ne!(proofs[0], proofs[1], "each proof has its own blinding");
    assert!(proofs.iter().all(|proof| is_valid(&local.vk, proof, circuit)));
    assert!(!is_valid(&local.vk, &proofs[0], Chain { lie: 1, ..circuit }));
}

#[test]
#[ignore = "run for each backend"]
fn matrices_make_the_same_key_however_they_are_spelt() {
    let (client, circuit) = (client(), Chain::of(1));
    let local = keys::libsnark::<Bn254>(circuit);
    // The variables are 1, the output and the seed. The output is not in B, since its terms cancel.
    let row = |terms: &[(i64, usize)]| terms.iter().map(|&(value, variable)| (Fr::from(value), variable)).collect();
    let (a, b) = (row(&[(1, 0), (1, 2), (2, 0)]), row(&[(5, 1), (1, 2), (0, 0), (-5, 1)]));
    let key = Key::upload_matrices(&client, &local, &[a], &[b]).unwrap();
    assert_eq!(key.id(), Key::upload(&client, &local, circuit.blank()).unwrap().id());
    assert!(is_valid(
        &local.vk,
        &key.prove_assignment(&[1, 10, 2].map(Fr::from)).unwrap(),
        Chain { seed: Some(2), ..circuit }
    ));
}
