//! The ways of bulk data. tests/integration/test_client_transfers.py runs the ignored tests, and checks which they took.

use std::{env, fs, thread, time::Duration};

use ark_bn254::{Fr, G1Affine, G1Projective};
use ark_ec::VariableBaseMSM;
use proofmill::{blocking::Client, Options, Packed, Transform};

use crate::{
    address, client,
    disruptions::{variable, STREAMED},
    options, random, refused,
};

const BABYBEAR: u32 = 2_013_265_921;

/// Has the service transform pairs of words, which gives each pair's sum and difference. No two callers' are alike.
pub fn check_transform(client: &Client, caller: u32, bytes: &mut [u8]) {
    let pairs = bytes.chunks_exact_mut(8);
    let (columns, mut expected) = (Some(pairs.len() as u32), vec![]);
    for (index, pair) in (0..).zip(pairs) {
        pair.copy_from_slice([3 * index + caller, 4 * index].map(u32::to_le_bytes).as_flattened());
        expected.extend([7 * index + caller, (BABYBEAR + caller - index) % BABYBEAR].map(u32::to_le_bytes));
    }
    let transformed = client.ntt_bytes("babybear", Packed::le(bytes), &Transform { columns, ..Default::default() });
    assert!(transformed.unwrap() == expected.as_flattened());
}

fn large() -> Vec<u8> {
    vec![0; 32 * STREAMED]
}

#[test]
fn callers_share_a_client() {
    for address in [address(), format!("unix:{}", variable("PROOFMILL_SOCKET"))] {
        let client = &Client::new(&address, options()).unwrap();
        thread::scope(|callers| {
            for caller in 0..3 {
                callers.spawn(move || (0..2).for_each(|turn| check_transform(client, 2 * caller + turn, &mut large())));
            }
        });
    }
}

#[test]
fn odd_numbers_of_values_are_shared_or_refused() {
    assert!(client().share::<Fr>(0).unwrap().is_empty());
    refused(client().share::<Fr>(usize::MAX), "VALUE_OUT_OF_RANGE");
    refused(client().share::<u8>(1 << 50), "OUT_OF_MEMORY");
}

#[test]
#[ignore = "is judged by the service's metrics"]
fn three_large_calls_are_exact() {
    let client = client();
    (0..3).for_each(|caller| check_transform(&client, caller, &mut large()));
}

#[test]
#[ignore = "is judged by the service's metrics"]
fn shared_values_are_exact() {
    let (client, points) = (client(), random::<G1Affine>(16));
    let (mut bytes, mut scalars) = (client.share::<u8>(32 * STREAMED).unwrap(), client.share::<Fr>(20).unwrap());
    assert_eq!(bytes.is_shared(), env::var("SERVICE_IS_ELSEWHERE").is_err());
    assert_eq!(scalars[..], [Fr::from(0); 20]);
    check_transform(&client, 0, &mut bytes);
    scalars.copy_from_slice(&random(20));
    let sum = client.msm(&client.upload_bases(&points).unwrap(), &scalars[3..19]).unwrap();
    assert_eq!(sum, G1Projective::msm(&points, &scalars[3..19]).unwrap());
}

#[test]
#[ignore = "needs its worker killed once SHARING_BEGUN exists"]
fn shared_memory_outlives_its_worker() {
    let client = client();
    let mut bytes = client.share::<u8>(32 * STREAMED).unwrap();
    check_transform(&client, 0, &mut bytes);
    fs::write(variable("SHARING_BEGUN"), "").unwrap();
    while bytes.is_shared() {
        thread::sleep(Duration::from_millis(10));
    }
    check_transform(&client, 1, &mut bytes);
}

#[test]
#[ignore = "needs a worker's port that goes silent"]
fn a_silent_transfer_ends_at_the_deadline() {
    let client = Client::new(&address(), Options { timeout: Some(Duration::from_secs(3)), ..options() }).unwrap();
    refused(client.ntt_bytes("babybear", Packed::le(&large()), &Transform::default()), "DEADLINE_EXCEEDED");
}
