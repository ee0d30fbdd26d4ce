//! These traits say what Groth16 needs of a curve.

use std::slice;

use super::ark::{
    ec::{
        pairing::Pairing,
        short_weierstrass::{Affine, SWCurveConfig},
        AffineRepr,
    },
    ff::Field,
};
use crate::{plain::bytes_of, Element, Point};

/// A `Curve` is a pairing whose points and scalars the client can send, such as `Bn254`, `Bls12_381` or `Bls12_377`.
///
/// Any other that has these bounds is refused at run time, with the reason `UNKNOWN_GROUP`.
pub trait Curve: Pairing<ScalarField: Element, G1Affine: KeyPoint, G2Affine: KeyPoint> {}

impl<E: Pairing<ScalarField: Element, G1Affine: KeyPoint, G2Affine: KeyPoint>> Curve for E {}

/// A `KeyPoint` is a point that can be written into a packed key.
pub trait KeyPoint: Point {
    /// Appends x and y in Montgomery form, which is how they lie in memory, or zeros for infinity.
    fn write_montgomery(&self, out: &mut Vec<u8>);
}

impl<C: SWCurveConfig<ScalarField: Element, BaseField: Field<BasePrimeField: Element>>> KeyPoint for Affine<C> {
    fn write_montgomery(&self, out: &mut Vec<u8>) {
        let (x, y) = self.xy().unwrap_or_default();
        for part in x.to_base_prime_field_elements().chain(y.to_base_prime_field_elements()) {
            out.extend_from_slice(bytes_of(slice::from_ref(&part)));
        }
    }
}
