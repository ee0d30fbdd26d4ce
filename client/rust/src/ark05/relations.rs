//! This module reads a constraint system of ark-relations 0.5.

pub use ark_relations::r1cs::{
    ConstraintMatrices, ConstraintSynthesizer, ConstraintSystem, ConstraintSystemRef, Matrix, OptimizationGoal,
    SynthesisError, SynthesisMode,
};

use super::{ark::ff::Field, groth16::Error};

/// Returns the mode in which a circuit computes its variables.
pub fn proving(construct_matrices: bool) -> SynthesisMode {
    SynthesisMode::Prove { construct_matrices }
}

/// Returns the matrices A, B and C of a finalized system.
pub fn matrices<F: Field>(system: &ConstraintSystemRef<F>) -> Result<[Matrix<F>; 3], Error> {
    let ConstraintMatrices { a, b, c, .. } = system.to_matrices().ok_or(SynthesisError::MissingCS)?;
    Ok([a, b, c])
}

/// Returns the values of the instance variables, and then those of the witness variables.
pub fn assignment<F: Field>(system: &ConstraintSystemRef<F>) -> Result<Vec<F>, SynthesisError> {
    let system = system.borrow().ok_or(SynthesisError::MissingCS)?;
    Ok([&system.instance_assignment[..], &system.witness_assignment].concat())
}
