//! tests/integration/test_clients.py sets up the service that each of these tests needs, and disrupts it.

use std::{env, fs, path::Path, thread, time::Duration};

use ark_bn254::{Fr, G1Affine, G1Projective};
use ark_ec::VariableBaseMSM;
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use proofmill::{blocking::Client, Options};

use crate::{random, refused};

/// So many scalars fit neither a request nor a response.
pub const STREAMED: usize = 1 << 17;

pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

fn without_retries() -> Options {
    Options { retry_for: Duration::ZERO, ..Default::default() }
}

fn known_ntt(count: usize) -> (Vec<Fr>, Vec<Fr>) {
    let coefficients = random(count);
    let values = Radix2EvaluationDomain::<Fr>::new(count).unwrap().fft(&coefficients);
    (coefficients, values)
}

#[test]
#[ignore = "needs FAILING_SERVER"]
fn a_first_call_is_tried_again() {
    let delete = |options| Client::new(&variable("FAILING_SERVER"), options).unwrap().delete_artifact("any");
    refused(delete(without_retries()), "CANCELLED");
    delete(Options::default()).unwrap();
}

#[test]
#[ignore = "needs ROLLING_SERVER"]
fn a_rolling_restart_fails_no_call() {
    let client = &Client::new(&variable("ROLLING_SERVER"), Options::default()).unwrap();
    let (points, scalars) = (&random::<G1Affine>(16), &random::<Fr>(16));
    let sum = G1Projective::msm(points, scalars).unwrap();
    thread::scope(|callers| {
        for (coefficients, values) in [8, 8, STREAMED].map(known_ntt) {
            callers.spawn(move || {
                while !Path::new(&variable("ROLLING_DONE")).exists() {
                    assert!(client.ntt(&coefficients, None).unwrap() == values);
                    assert_eq!(client.msm(&client.upload_bases(points).unwrap(), scalars).unwrap(), sum);
                    fs::write(variable("ROLLING_BEGUN"), "").unwrap();
                }
            });
        }
    });
}

#[test]
#[ignore = "needs SLOW_SERVER"]
fn a_slow_link_is_no_silence() {
    let client = Client::new(&variable("SLOW_SERVER"), Options { connections: 1, ..without_retries() }).unwrap();
    let (coefficients, values) = known_ntt(STREAMED);
    assert!(client.ntt(&coefficients, None).unwrap() == values);
}
