//! This module works with the types of arkworks 0.5.
//!
//! Its field elements and points are an [`Element`](crate::Element) and a [`Point`]. The feature `ark-groth16-05` adds
//! the module `groth16`.

#[path = "../arkworks/elements.rs"]
mod elements;
#[cfg(feature = "ark-groth16-05")]
#[path = "../arkworks/groth16/mod.rs"]
pub mod groth16;
#[cfg(feature = "ark-groth16-05")]
mod relations;

/// These are this version's crates, under the names by which the shared source knows them.
mod ark {
    #[cfg(feature = "ark-groth16-05")]
    pub use ark_groth16 as groth16;
    pub use {ark_ec as ec, ark_ff as ff, ark_serialize as serialize};
}

crate::arkworks::pairing_methods!(multi_pairing, "0.5");
