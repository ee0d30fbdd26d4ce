//! These tests prove with ark-circom's own keys and circuits, at the service that PROOFMILL_SERVER names.
//!
//! DEMO is the folder of the demo circuit, and ZKEYS lists folders that each have circuit.zkey and witness.wtns.

#![cfg(test)]

use std::{
    env, fs,
    io::Cursor,
    path::{Path, PathBuf},
};

use ark_bn254::{Bn254, Fr};
use ark_circom::{read_zkey, CircomBuilder, CircomCircuit, CircomConfig, CircomReduction};
use ark_ff::PrimeField;
use ark_groth16::{prepare_verifying_key, Groth16, Proof, ProvingKey};
use proofmill::{ark06::groth16::blocking::Key, blocking::Client, Options};

fn client() -> Client {
    Client::new(&env::var("PROOFMILL_SERVER").expect("a running service"), Options::default()).unwrap()
}

fn demo(file: &str) -> PathBuf {
    Path::new(&env::var_os("DEMO").expect("the demo's folder")).join(file)
}

/// Returns the demo circuit, first without values and then with them.
fn factors() -> (CircomCircuit<Fr>, CircomCircuit<Fr>) {
    let mut builder = CircomBuilder::new(CircomConfig::new(demo("factors.wasm"), demo("factors.r1cs")).unwrap());
    builder.load_input_json(demo("input.json")).unwrap();
    (builder.setup(), builder.build().unwrap())
}

fn is_valid(key: &ProvingKey<Bn254>, proof: &Proof<Bn254>, assignment: &[Fr]) -> bool {
    let inputs = &assignment[1..key.vk.gamma_abc_g1.len()];
    Groth16::<Bn254>::verify_proof(&prepare_verifying_key(&key.vk), proof, inputs).unwrap()
}

#[test]
fn a_generated_key_proves_with_either_reduction() {
    let (client, (blank, circuit), rng) = (client(), factors(), &mut ark_std::test_rng());
    for local in [
        Groth16::<Bn254, CircomReduction>::generate_random_parameters_with_reduction(blank.clone(), rng).unwrap(),
        Groth16::<Bn254>::generate_random_parameters_with_reduction(blank.clone(), rng).unwrap(),
    ] {
        let proof = Key::upload(&client, &local, blank.clone()).unwrap().prove(circuit.clone()).unwrap();
        assert!(is_valid(&local, &proof, circuit.witness.as_ref().unwrap()));
    }
}

#[test]
fn a_zkey_proves_with_its_circuit() {
    let (client, (blank, circuit), zkey) = (client(), factors(), fs::read(demo("factors.zkey")).unwrap());
    let (local, matrices) = read_zkey(&mut Cursor::new(&zkey)).unwrap();
    let packed = Key::upload(&client, &local, blank).unwrap();
    assert_eq!(Key::upload_matrices(&client, &local, &matrices.a, &matrices.b).unwrap().id(), packed.id());
    for key in [packed, Key::open(&client, &client.upload_key(&zkey).unwrap().id).unwrap()] {
        assert_eq!(key.verifying_key(), &local.vk);
        assert!(is_valid(&local, &key.prove(circuit.clone()).unwrap(), circuit.witness.as_ref().unwrap()));
    }
}

#[test]
fn a_zkey_proves_with_its_matrices() {
    let client = client();
    for folder in env::split_paths(&env::var_os("ZKEYS").expect("folders with keys")) {
        let [zkey, wtns] = ["circuit.zkey", "witness.wtns"].map(|file| fs::read(folder.join(file)).unwrap());
        let (local, matrices) = read_zkey(&mut Cursor::new(zkey)).unwrap();
        let values = &wtns[wtns.len() - 32 * local.a_query.len()..];
        let assignment: Vec<_> = values.chunks(32).map(Fr::from_le_bytes_mod_order).collect();
        let key = Key::upload_matrices(&client, &local, &matrices.a, &matrices.b).unwrap();
        assert!(is_valid(&local, &key.prove_assignment(&assignment).unwrap(), &assignment), "{folder:?}");
    }
}
