#![doc = include_str!("../README.md")]
#![allow(clippy::duplicate_mod, reason = "the folder arkworks is compiled once for each version of arkworks")]

#[cfg(feature = "arkworks")]
pub mod ark05;
#[cfg(feature = "arkworks-06")]
pub mod ark06;
#[cfg(any(feature = "arkworks", feature = "arkworks-06"))]
mod arkworks;
mod artifacts;
mod bases;
mod blobs;
pub mod blocking;
mod buffers;
mod call;
mod call_port;
mod connection;
mod eip4844;
mod eip7594;
mod elements;
mod error;
mod groth16;
#[cfg(feature = "halo2curves")]
mod halo2curves;
mod kzg;
#[cfg_attr(target_os = "linux", path = "mapping_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "mapping_other.rs")]
mod mapping;
mod msm;
mod ntt;
mod options;
mod packed;
mod pairing;
mod plain;
mod ports;
mod regions;
mod retries;
mod schemes;
mod shared;
mod stages;
mod stark;
mod swirl;
mod tickets;

pub use artifacts::{Artifact, ArtifactKind};
pub use bases::Bases;
pub use blobs::{Blob, BlobSetup, Bytes32, Cell, KzgCommitment, KzgProof, CELLS_PER_BLOB};
pub use connection::Client;
pub use eip7594::BlobProofs;
pub use elements::{Element, Point};
pub use error::{Error, ErrorKind, Result};
pub use groth16::{Proof, ProvingKey};
pub use kzg::{Opening, Setup};
pub use ntt::Transform;
pub use options::{Options, Tls};
pub use packed::{Encoding, Packed, PointCheck};
pub use plain::Plain;
pub use schemes::{CommitScheme, OpenVm, Plonky3, SchemeKind};
pub use shared::Shared;
pub use stark::{Matrix, Tree, TreeOpening};
pub use swirl::{AirTrace, CachedTrace, SwirlKey};

/// The generated protobuf messages. They are private, so that neither a new field nor a new prost breaks a user.
#[allow(clippy::all, dead_code)]
mod v1 {
    include!(concat!(env!("OUT_DIR"), "/proofmill.v1.rs"));
}
