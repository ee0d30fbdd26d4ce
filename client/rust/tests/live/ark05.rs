//! These are the tests of arkworks 0.5.

#[path = "arkworks/mod.rs"]
mod groth16;

/// These are this version's crates, under the names by which the shared tests know them.
mod ark {
    pub use ark_relations::r1cs as relations;
    pub use proofmill::ark05::groth16 as remote;
    pub use {
        ark_bls12_377::Bls12_377, ark_bls12_381::Bls12_381, ark_bn254 as bn254, ark_ec as ec, ark_ff as ff,
        ark_groth16 as groth16, ark_poly as poly, ark_std::test_rng,
    };
}

use ark::{
    ff::Field,
    relations::{ConstraintSystemRef, LinearCombination, Result, Variable},
};

fn enforce<F: Field>(system: &ConstraintSystemRef<F>, [a, b, c]: [LinearCombination<F>; 3]) -> Result<()> {
    system.enforce_constraint(a, b, c)
}

fn symbol_for<F: Field>(system: &ConstraintSystemRef<F>, terms: LinearCombination<F>) -> Result<Variable> {
    system.new_lc(terms)
}
