#![doc = include_str!("../README.md")]

#[cfg(feature = "arkworks")]
mod arkworks;
pub mod blocking;
mod bytes;
mod connection;
mod error;
mod exchange;
mod groth16;
#[cfg(feature = "halo2curves")]
mod halo2curves;
mod kzg;
mod stark;
mod typed;

pub use bytes::{Packed, Transform};
pub use connection::{Client, Options, Tls};
pub use error::{Error, ErrorKind, Result};
pub use kzg::{Opening, Setup};
pub use stark::Matrix;
pub use typed::{Bases, Element, Point};
pub use v1::{Artifact, Encoding, PointCheck};

/// The messages of the wire contract.
#[allow(clippy::all)]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/proofmill.v1.rs"));
}
