//! This module works with the types of arkworks 0.6.
//!
//! Its field elements and points are an [`Element`](crate::Element) and a [`Point`]. The feature `ark-groth16-06` adds
//! the module `groth16`.

#[path = "../arkworks/elements.rs"]
mod elements;
#[cfg(feature = "ark-groth16-06")]
#[path = "../arkworks/groth16/mod.rs"]
pub mod groth16;
#[cfg(feature = "ark-groth16-06")]
mod relations;

/// These are this version's crates, under the names by which the shared source knows them.
mod ark {
    #[cfg(feature = "ark-groth16-06")]
    pub use ark_groth16_06 as groth16;
    pub use {ark_ec_06 as ec, ark_ff_06 as ff, ark_serialize_06 as serialize};
}

crate::arkworks::pairing_methods!(multi_pairing_06, "0.6");
