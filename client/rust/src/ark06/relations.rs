//! This module reads a constraint system of ark-relations 0.6.

pub use ark_relations_06::gr1cs::{
    ConstraintSynthesizer, ConstraintSystem, ConstraintSystemRef, Matrix, OptimizationGoal, SynthesisError,
    SynthesisMode, R1CS_PREDICATE_LABEL,
};

use super::{ark::ff::Field, groth16::Error};

/// Returns the mode in which a circuit computes its variables.
pub fn proving(construct_matrices: bool) -> SynthesisMode {
    SynthesisMode::Prove { construct_matrices, generate_lc_assignments: false }
}

/// Returns the matrices A, B and C of a finalized system.
pub fn matrices<F: Field>(system: &ConstraintSystemRef<F>) -> Result<[Matrix<F>; 3], Error> {
    let mut predicates = system.to_matrices()?;
    let r1cs = predicates.remove(R1CS_PREDICATE_LABEL).ok_or(SynthesisError::PredicateNotFound)?;
    // A proof would say nothing about these constraints, though the circuit's author relies on them.
    if let Some((label, _)) = predicates.iter().find(|(_, matrices)| matrices.iter().any(|rows| !rows.is_empty())) {
        let message = format!("the circuit has constraints of the predicate {label}, and Groth16 proves only R1CS");
        return Err(crate::Error::invalid("UNSUPPORTED_PROTOCOL", message).into());
    }
    Ok(r1cs.try_into().map_err(|_| SynthesisError::ArityMismatch)?)
}

/// Returns the values of the instance variables, and then those of the witness variables.
pub fn assignment<F: Field>(system: &ConstraintSystemRef<F>) -> Result<Vec<F>, SynthesisError> {
    let system = system.borrow().ok_or(SynthesisError::MissingCS)?;
    Ok([system.instance_assignment()?, system.witness_assignment()?].concat())
}
