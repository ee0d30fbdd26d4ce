//! Against the service that PROOFMILL_SERVER, PROOFMILL_SOCKET, PROOFMILL_TOKEN and PROOFMILL_TLS_CA (a path) describe.
//! PROOFMILL_TLS_CERT and PROOFMILL_TLS_KEY may name a client certificate.

#![allow(clippy::duplicate_mod, reason = "the folder arkworks is compiled once for each version of arkworks")]

mod ark05;
mod ark06;
mod bases;
mod blobs;
mod call_port;
mod disruptions;
mod errors;
mod libraries;
mod proofs;
mod retries;
mod transfers;

use std::{env, fs};

use ark_std::{test_rng, UniformRand};
use proofmill::{blocking::Client, Error, Options, Result, Tls};

fn address() -> String {
    env::var("PROOFMILL_SERVER").expect("a running service")
}

fn options() -> Options {
    let file = |name| env::var(name).ok().map(|path| fs::read(path).unwrap());
    let identity = file("PROOFMILL_TLS_CERT").zip(file("PROOFMILL_TLS_KEY"));
    let tls = file("PROOFMILL_TLS_CA").map(|ca| Tls { ca: Some(ca), identity, ..Tls::default() });
    Options { token: env::var("PROOFMILL_TOKEN").ok(), tls, ..Options::default() }
}

fn client() -> Client {
    Client::new(&address(), options()).unwrap()
}

fn random<T: UniformRand>(count: usize) -> Vec<T> {
    let rng = &mut test_rng();
    (0..count).map(|_| T::rand(rng)).collect()
}

#[track_caller]
fn refused<T>(outcome: Result<T>, reason: &str) -> Error {
    let Err(error) = outcome else { panic!("it succeeded where {reason} was expected") };
    assert_eq!(error.reason, reason, "{error}");
    error
}
