//! These tests of Groth16 serve every version of arkworks. They are run once for each backend, and so only by name.

pub mod chain;
pub mod keys;
mod proofs;
mod refusals;

use super::{ark, enforce, symbol_for};
