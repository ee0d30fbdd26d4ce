//! This module makes the proofs of ark-groth16 at the service.
//!
//! Upload a `ProvingKey` once, as a [`Key`] or a [`blocking::Key`]. Then [`Key::prove`] stands in for `Groth16::prove`.

pub mod blocking;
mod curve;
mod error;
mod fit;
mod key;
mod packing;
mod synthesis;
mod terms;

pub use curve::Curve;
pub use error::Error;
pub use key::Key;
pub use synthesis::assignment_of;

use super::{ark, relations};
