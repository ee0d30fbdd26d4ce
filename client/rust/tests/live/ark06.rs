//! These are the tests of arkworks 0.6.

#[path = "arkworks/mod.rs"]
mod groth16;

/// These are this version's crates, under the names by which the shared tests know them.
mod ark {
    pub use ark_relations_06::gr1cs as relations;
    pub use proofmill::ark06::groth16 as remote;
    pub use {
        ark_bls12_377_06::Bls12_377, ark_bls12_381_06::Bls12_381, ark_bn254_06 as bn254, ark_ec_06 as ec,
        ark_ff_06 as ff, ark_groth16_06 as groth16, ark_poly_06 as poly, ark_std_06::test_rng,
    };
}

use ark::{
    ff::Field,
    relations::{ConstraintSystemRef, LinearCombination, Result, Variable},
};

fn enforce<F: Field>(system: &ConstraintSystemRef<F>, [a, b, c]: [LinearCombination<F>; 3]) -> Result<()> {
    system.enforce_r1cs_constraint(|| a, || b, || c)
}

fn symbol_for<F: Field>(system: &ConstraintSystemRef<F>, terms: LinearCombination<F>) -> Result<Variable> {
    system.new_lc(|| terms)
}

/// The shared source of MSMs and pairings is tested at length on 0.5, so this only shows that 0.6 has it too.
#[test]
fn msms_and_pairings() {
    use ark::{
        bn254::{Bn254, Fr, G1Affine, G2Affine},
        ec::{pairing::Pairing, AffineRepr},
    };
    let (client, g1, g2) = (crate::client(), G1Affine::generator(), G2Affine::generator());
    let bases = client.upload_bases(&[g1, G1Affine::zero()]).unwrap();
    assert_eq!(client.msm(&bases, &[Fr::from(7), Fr::from(9)]).unwrap(), g1 * Fr::from(7));
    assert_eq!(client.multi_pairing_06::<Bn254>(&[g1], &[g2]).unwrap(), Bn254::pairing(g1, g2));
}

#[test]
fn a_constraint_that_groth16_cannot_prove_is_refused() {
    use ark::{
        bn254::{Bn254, Fr},
        groth16::ProvingKey,
        relations::{predicate::PredicateConstraintSystem, ConstraintSynthesizer},
        remote::{blocking::Key, Error},
    };
    struct Squared;
    impl ConstraintSynthesizer<Fr> for Squared {
        fn generate_constraints(self, system: ConstraintSystemRef<Fr>) -> Result<()> {
            system.register_predicate("square", PredicateConstraintSystem::new_sr1cs_predicate()?)?;
            system.enforce_constraint_arity_2("square", || Variable::One.into(), || Variable::One.into())
        }
    }
    let key: ProvingKey<Bn254> = groth16::keys::libsnark(groth16::chain::Chain::of(1));
    let outcome = Key::upload(&crate::client(), &key, Squared);
    assert!(matches!(&outcome, Err(Error::Proofmill(error)) if error.reason == "UNSUPPORTED_PROTOCOL"), "{outcome:?}");
}
