//! This module makes keys for both reductions.

use super::{
    ark::{
        ec::{pairing::Pairing, AffineRepr, CurveGroup},
        ff::{FftField, Field},
        groth16::{Groth16, ProvingKey},
        poly::{EvaluationDomain, Radix2EvaluationDomain},
        test_rng,
    },
    chain::Chain,
};

pub fn libsnark<E: Pairing>(circuit: Chain) -> ProvingKey<E> {
    Groth16::<E>::generate_random_parameters_with_reduction(circuit.blank(), &mut test_rng()).unwrap()
}

/// Converts a key to circom's reduction, since ark-circom is slow to build. The crate in tests/ark-circom has the real one.
///
/// At the odd powers of the root of order 2 n, the quotient is (A B - C) / -2. Its coefficients are linear in those
/// values, so the transpose of that interpolation takes the bases of the former to those of the latter.
pub fn circom<E: Pairing>(key: &ProvingKey<E>) -> ProvingKey<E> {
    let size = key.h_query.len() + 1;
    let step = E::ScalarField::get_root_of_unity(2 * size as u64).unwrap().inverse().unwrap();
    let factors = std::iter::successors(E::ScalarField::from(-2).inverse(), |factor| Some(*factor * step));
    let scaled: Vec<E::G1> =
        key.h_query.iter().zip(factors).map(|(point, factor)| point.into_group() * factor).collect();
    let bases = Radix2EvaluationDomain::<E::ScalarField>::new(size).unwrap().ifft(&scaled);
    ProvingKey { h_query: E::G1::normalize_batch(&bases), ..key.clone() }
}
