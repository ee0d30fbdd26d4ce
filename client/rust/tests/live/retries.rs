//! tests/integration/test_clients.py keeps FULL_SERVER's queue full until it has refused a second try.

use std::{env, thread, time::Duration};

use ark_bn254::Fr;
use proofmill::{blocking::Client, ErrorKind, Options};

use crate::refused;

#[test]
#[ignore = "needs FULL_SERVER"]
fn a_full_queue_is_waited_out() {
    let address = env::var("FULL_SERVER").expect("a service whose queue is full");
    let client = |retry_for| Client::new(&address, Options { retry_for, ..Default::default() }).unwrap();
    let coefficients = [3, 1].map(Fr::from);

    let error = refused(client(Duration::ZERO).ntt(&coefficients, None), "OVERLOADED");
    assert_eq!(error.kind, ErrorKind::ResourceExhausted);
    assert!(error.retry_after > Some(Duration::ZERO));

    let patient = client(Duration::from_secs(300));
    thread::scope(|callers| {
        for _ in 0..4 {
            callers.spawn(|| assert_eq!(patient.ntt(&coefficients, None).unwrap(), [4, 2].map(Fr::from)));
        }
    });
}
