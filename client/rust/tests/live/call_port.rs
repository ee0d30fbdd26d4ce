//! Here tests/integration/test_client_calls.py answers gRPC itself: it grants every call, and offers a call port.

use std::{thread, time::Duration};

use ark_bn254::G1Affine;
use ark_ec::AffineRepr;
use proofmill::{blocking::Client, ErrorKind, Options, Packed, Transform};

use crate::{address, disruptions::variable, options, refused, transfers::check_transform};

/// Makes a call that only a real service refuses.
fn takes_the_port(client: &Client) -> bool {
    client
        .delete_artifact("any")
        .inspect_err(|error| assert_eq!(error.reason, "ARTIFACT_NOT_FOUND", "{error}"))
        .is_err()
}

fn at_the_port(options: Options) -> Client {
    let client = Client::new(&variable("OFFERING_SERVER"), options).unwrap();
    while !takes_the_port(&client) {}
    client
}

fn without_retries() -> Options {
    Options { retry_for: Duration::ZERO, ..options() }
}

#[test]
#[ignore = "needs OFFERING_SERVER"]
fn calls_take_the_port() {
    let client = &at_the_port(without_retries());
    thread::scope(|callers| {
        for (caller, size) in (0..).zip([8, 8, 8, 2 << 20]) {
            callers.spawn(move || check_transform(client, caller, &mut vec![0; size]));
        }
    });
    let points = [G1Affine::generator(), G1Affine::new_unchecked(1.into(), 1.into())];
    let error = refused(client.upload_bases(&points), "POINT_NOT_ON_CURVE");
    assert_eq!((error.kind, error.field(), error.index), (ErrorKind::InvalidInput, Some("points"), Some(1)));
    assert!(error.metadata["request_id"].parse::<u64>().is_ok());
}

#[test]
#[ignore = "needs OFFERING_SERVER"]
fn an_idle_connection_may_be_closed() {
    let client = at_the_port(without_retries());
    thread::sleep(Duration::from_secs(3));
    assert!(takes_the_port(&client));
}

#[test]
#[ignore = "needs OFFERING_SERVER"]
fn a_port_that_fails_is_given_up() {
    let client = at_the_port(options());
    while takes_the_port(&client) {}
}

#[test]
#[ignore = "needs OFFERING_SERVER"]
fn a_deadline_ends_a_call_at_the_port() {
    let client = at_the_port(Options { timeout: Some(Duration::from_secs(4)), ..options() });
    refused(client.ntt_bytes("babybear", Packed::le(&vec![0; 1 << 19]), &Transform::default()), "DEADLINE_EXCEEDED");
}

#[test]
#[ignore = "is run against services that offer no port"]
fn many_calls_are_exact() {
    let client = Client::new(&address(), without_retries()).unwrap();
    (0..20).for_each(|caller| check_transform(&client, caller, &mut [0; 8]));
}
