//! Stored bases, and calls on bytes.

use std::env;

use ark_bn254::{Fr, G1Affine, G1Projective, G2Affine};
use ark_ec::VariableBaseMSM;
use proofmill::{blocking::Client, ArtifactKind, Encoding, ErrorKind, Packed, PointCheck, Transform};

use crate::{client, options, random, refused};

#[test]
fn there_are_as_many_scalars_as_bases() {
    let client = client();
    let bases = client.upload_bases(&random::<G1Affine>(16)).unwrap();
    for count in [0, 15, 17, 1 << 17] {
        refused(client.msm(&bases, &vec![Fr::from(1); count]), "WRONG_LENGTH");
    }
}

#[test]
fn a_slice_names_fewer_bases() {
    let (client, points, scalars) = (client(), random::<G1Affine>(16), random::<Fr>(5));
    let bases = client.upload_bases(&points).unwrap();
    let part = bases.slice(4..).unwrap().slice(2..=6).unwrap();
    assert_eq!((part.id(), part.len()), (bases.id(), 5));
    assert_eq!(client.msm(&part, &scalars).unwrap(), G1Projective::msm(&points[6..11], &scalars).unwrap());
    assert_eq!(client.msm(&bases.slice(16..).unwrap(), &[]).unwrap(), G1Projective::default());
    for outside in [part.slice(..6), part.slice(6..), part.slice(..=usize::MAX)] {
        assert_eq!(refused(outside, "RANGE_OUT_OF_BOUNDS").kind, ErrorKind::InvalidInput);
    }
}

#[test]
fn artifacts_are_named_and_deleted() {
    let client = client();
    let [first, second] = [2, 3].map(|count| client.upload_bases(&random::<G1Affine>(count)).unwrap());
    let named = client.name_artifact(first.id(), "rust", false).unwrap();
    assert_eq!((named.kind, named.count, named.names), (ArtifactKind::Bases, 2, vec!["rust".into()]));
    refused(client.name_artifact(second.id(), "rust", false), "NAME_TAKEN");
    client.name_artifact(second.id(), "rust", true).unwrap();
    assert_eq!(client.bases("rust").as_ref().ok(), Some(&second));
    refused(client.bases::<G2Affine>("rust"), "TYPE_MISMATCH");
    client.delete_artifact("rust").unwrap();
    refused(client.delete_artifact(second.id()), "ARTIFACT_NOT_FOUND");
}

#[test]
fn bytes_need_no_library() {
    let (client, mut generator, mut one) = (client(), [0; 64], [0; 32]);
    (generator[31], generator[63], one[0]) = (1, 2, 1);
    let points = Packed::new(&generator, Encoding::Be);
    let bases = client.upload_bases_bytes("bn254.g1", points, PointCheck::Curve).unwrap();
    assert_eq!(client.bases_bytes("bn254.g1", bases.id()).unwrap(), bases);
    let sum = client.msm_bytes(&bases, Packed::le(&one)).unwrap();
    assert_eq!((sum[0], sum[32]), (1, 2));
    refused(client.msm_bytes(&bases, Packed::le(&[0; 33])), "WRONG_LENGTH");

    let (values, two_columns) =
        ([3, 1, 5, 4].map(u32::to_le_bytes), Transform { columns: Some(2), ..Default::default() });
    let transformed = client.ntt_bytes("babybear", Packed::le(values.as_flattened()), &two_columns).unwrap();
    assert_eq!(transformed, [4, 2, 9, 1].map(u32::to_le_bytes).as_flattened());
}

#[test]
fn a_unix_socket_needs_no_tls() {
    let address = format!("unix:{}", env::var("PROOFMILL_SOCKET").expect("the service's socket"));
    Client::new(&address, options()).unwrap().upload_bases(&random::<G1Affine>(4)).unwrap();
}
