//! This module lays out a key and its matrices as an artifact of the kind `groth16_packed_key`; see docs/packed-keys.md.

use super::{
    ark::groth16::ProvingKey,
    curve::{Curve, KeyPoint},
    fit::{self, Variables},
    terms::{count, Row, Terms},
    Error,
};
use crate::{artifacts::GROTH16_PACKED_KEY, elements::curve, Client, Element};

/// A `PackedKey` is a key that fits its circuit, in the form that the service stores.
pub(super) struct PackedKey {
    curve: &'static str,
    reduction: &'static str,
    content: Vec<u8>,
}

impl PackedKey {
    /// Checks a key against the matrices A and B of its circuit, and packs them together.
    pub(super) fn new<E: Curve>(
        key: &ProvingKey<E>,
        a: &[Row<E::ScalarField>],
        b: &[Row<E::ScalarField>],
    ) -> Result<Self, Error> {
        let curve = curve::<E::G1Affine>()?;
        let terms = Terms::of(a, b, Variables::of(key).instance)?;
        let reduction = fit::reduction(key, terms.domain_size())?;
        fit::require_same_columns(key, &terms)?;
        Ok(Self { curve, reduction, content: content(key, &terms)? })
    }

    /// Stores the key. If the service has it, no bytes are sent.
    pub(super) async fn store(&self, client: &Client) -> crate::Result<crate::ProvingKey> {
        let params = [("curve", self.curve), ("reduction", self.reduction)];
        client.store_kind(GROTH16_PACKED_KEY, &params, &self.content).await.map(crate::ProvingKey::of)
    }
}

fn content<E: Curve>(key: &ProvingKey<E>, terms: &Terms<E::ScalarField>) -> Result<Vec<u8>, Error> {
    let (vk, variables, mut out) = (&key.vk, Variables::of(key), vec![]);
    let public = variables.instance.checked_sub(1).ok_or_else(|| Error::mismatch("it lacks the constant 1"))?;
    let commitments = 0;
    for number in
        [variables.total(), public, terms.domain_size(), terms.coefficients.len(), terms.list.len(), commitments]
    {
        out.extend(count(number)?.to_le_bytes());
    }
    write_points(&mut out, &[vk.alpha_g1, key.beta_g1, key.delta_g1]);
    write_points(&mut out, &[vk.beta_g2, vk.gamma_g2, vk.delta_g2]);
    for query in [&vk.gamma_abc_g1, &key.a_query, &key.b_g1_query] {
        write_points(&mut out, query);
    }
    write_points(&mut out, &key.b_g2_query);
    write_points(&mut out, &key.l_query);
    write_points(&mut out, &key.h_query);
    out.extend(terms.coefficients.iter().flat_map(Element::to_le_bytes));
    out.reserve_exact(size_of_val(&terms.list[..]));
    for term in &terms.list {
        out.extend([term.place, term.variable, term.coefficient].map(u32::to_le_bytes).as_flattened());
    }
    Ok(out)
}

fn write_points(out: &mut Vec<u8>, points: &[impl KeyPoint]) {
    // A key can take gigabytes, so the vector must not double.
    out.reserve_exact(size_of_val(points));
    points.iter().for_each(|point| point.write_montgomery(out));
}
