//! KZG, Groth16 and STARK commitments.

use std::fs;

use ark_bn254::{Fr, G1Affine, G2Affine};
use ark_ec::{AffineRepr, CurveGroup, VariableBaseMSM};
use proofmill::{CommitScheme, ErrorKind, Matrix, OpenVm, Packed, Plonky3, Proof, SchemeKind};

use crate::{client, random, refused};

#[test]
fn kzg() {
    let (client, tau, coefficients) = (client(), Fr::from(77), random::<Fr>(64));
    let g1: Vec<_> =
        std::iter::successors(Some(G1Affine::generator()), |p| Some((*p * tau).into_affine())).take(64).collect();
    let setup =
        client.upload_setup(&g1, &[G2Affine::generator(), (G2Affine::generator() * tau).into_affine()]).unwrap();
    assert_eq!(client.setup::<G1Affine>(&setup.id).unwrap().max_length, 64);
    refused(client.key(&setup.id), "TYPE_MISMATCH");
    refused(client.bases::<G1Affine>(&setup.id), "TYPE_MISMATCH");
    let commitment = client.commit(&setup, &coefficients).unwrap();
    assert_eq!(commitment, ark_bn254::G1Projective::msm(&g1, &coefficients).unwrap());
    assert_eq!(client.commit_evaluations(&setup, &client.ntt(&coefficients, None).unwrap()).unwrap(), commitment);
    let opening = client.open(&setup, &coefficients, Fr::from(1)).unwrap();
    assert_eq!(opening.value, coefficients.iter().sum());
    assert!(client.verify_opening(&setup, commitment, &opening).unwrap());
    assert!(!client.verify_opening(&setup, g1[0], &opening).unwrap());
}

#[test]
fn groth16() {
    let demo = |file| fs::read(format!("../../server/proofmill_server/demo/{file}")).unwrap();
    let (client, wtns) = (client(), demo("factors.wtns"));
    let key = client.upload_key(&demo("factors.zkey")).unwrap();
    assert_eq!(client.key(&key.id).unwrap(), key);
    let proof = client.prove_bytes(&key, Packed::le(&wtns[wtns.len() - 32 * key.signal_count..])).unwrap();
    assert_eq!(proof.public_signals.len(), 32 * key.public_signal_count);
    assert!(client.verify_proof(&key, &proof).unwrap());
    assert!(!client.verify_proof(&key, &Proof { c: proof.a.clone(), ..proof }).unwrap());
    let wrong = vec![Fr::from(1); key.signal_count];
    assert_eq!(refused(client.prove(&key, &wrong), "UNSATISFIED_WITNESS").kind, ErrorKind::UnsatisfiedWitness);
}

#[test]
fn a_merkle_tree_opens_until_it_is_released() {
    let (client, cells) = (client(), (0..16).collect::<Vec<u32>>());
    let trace = Matrix { cells: &cells, width: 4, column_major: true, ..Default::default() };
    let tree = client.commit_traces(&CommitScheme::default(), &[trace]).unwrap();
    let opened = client.open_tree(&tree, &[3, 1]).unwrap();
    assert_eq!((&opened[1].rows[..], opened[1].path.len()), (&[vec![1, 5, 9, 13]][..], 2));
    client.release_tree(&tree).unwrap();
    refused(client.open_tree(&tree, &[0]), "HANDLE_NOT_FOUND");
}

#[test]
fn each_scheme_encodes_the_trace() {
    let (client, cells) = (client(), [7; 32]);
    let commit = |kind| {
        let trace = Matrix { cells: &cells, width: 2, ..Default::default() };
        let tree = client.commit_traces(&CommitScheme { kind, ..Default::default() }, &[trace]).unwrap();
        (tree.codeword_shapes.clone(), client.open_tree(&tree, &[1]).unwrap().remove(0))
    };
    let (shapes, opening) = commit(SchemeKind::Plonky3(Plonky3 { log_blowup: 2, ..Default::default() }));
    assert_eq!((shapes, opening.rows, opening.path.len()), (vec![(64, 2)], vec![vec![7, 7]], 6));
    let openvm =
        OpenVm { l_skip: Some(1), n_stack: Some(3), log_blowup: Some(1), k_whir: Some(2), ..Default::default() };
    let (shapes, opening) = commit(SchemeKind::OpenVm(openvm));
    assert_eq!((shapes, opening.rows[0].len(), opening.path.len()), (vec![(32, 2)], 4 * 2, 3));
}
