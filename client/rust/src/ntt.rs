//! Number-theoretic transforms.

use crate::{
    call::Call,
    elements::{field, in_place, root_bytes},
    error::present,
    v1::{self, field_operation::Kind, field_outcome::Outcome, output::Destination, Operand, Range},
    Client, Element, Error, Packed, Plain, Result,
};

/// The options of an NTT, which by default is forward, of one column and in natural order.
/// Build it with `..Default::default()`.
#[derive(Clone, Debug, Default)]
pub struct Transform {
    pub inverse: bool,
    /// A primitive root of unity of the domain's size, little-endian. By default that of arkworks or Plonky3.
    pub root: Option<Vec<u8>>,
    /// The coset's shift, which is any element but zero, little-endian. The default is 1.
    pub coset: Option<Vec<u8>>,
    /// How many transforms lie end to end; 1 by default.
    pub columns: Option<u32>,
    pub bit_reversed_input: bool,
    pub bit_reversed_output: bool,
}

impl Transform {
    fn operation(&self, values: Option<Operand>) -> Kind {
        let shape = v1::NttShape {
            columns: self.columns.unwrap_or(1),
            root: self.root.clone().unwrap_or_default(),
            coset: self.coset.clone().unwrap_or_default(),
            bit_reversed_input: self.bit_reversed_input,
            bit_reversed_output: self.bit_reversed_output,
        };
        Kind::Ntt(v1::field_operation::Ntt { values, shape: Some(shape), inverse: self.inverse })
    }
}

impl Client {
    /// Transforms coefficients to the values at the powers of the library's own root of unity, times `coset`.
    pub async fn ntt<E: Element>(&self, coefficients: &[E], coset: Option<E>) -> Result<Vec<E>> {
        self.transform(coefficients, coset, false).await
    }

    /// Transforms values back to coefficients, as the inverse of [`Client::ntt`].
    pub async fn inverse_ntt<E: Element>(&self, values: &[E], coset: Option<E>) -> Result<Vec<E>> {
        self.transform(values, coset, true).await
    }

    /// Transforms packed elements of a field such as "bn254.fr". The result has the encoding of the values.
    pub async fn ntt_bytes(&self, field: &str, values: Packed<'_>, transform: &Transform) -> Result<Vec<u8>> {
        self.transform_packed(field, values, transform).await
    }

    async fn transform<E: Element>(&self, values: &[E], coset: Option<E>, inverse: bool) -> Result<Vec<E>> {
        let (field, root) = (field::<E>()?, Some(root_bytes::<E>(values.len())?));
        let transform =
            Transform { inverse, root, coset: coset.map(|coset| coset.to_le_bytes()), ..Default::default() };
        self.transform_packed(field, in_place(values), &transform).await
    }

    async fn transform_packed<T: Plain>(
        &self,
        field: &str,
        values: Packed<'_>,
        transform: &Transform,
    ) -> Result<Vec<T>> {
        let call = Call { method: "FieldOps/Compute", operands: &[values], handles: &[] };
        let build = |mut operands: Vec<Operand>, shared: Option<Range>| {
            let destination = shared.map(Destination::Shared);
            let output = Some(v1::Output { encoding: values.encoding.on_wire().into(), destination });
            let operations = vec![v1::FieldOperation { output, kind: Some(transform.operation(operands.pop())) }];
            v1::ComputeRequest { field: field.into(), operations, placement: self.placement.clone() }
        };
        let pick = |mut response: v1::ComputeResponse| match present(present(response.outcomes.pop())?.outcome)? {
            Outcome::Result(result) => Ok(result),
            Outcome::Error(error) => Err(Error::of_item(error)),
        };
        self.compute(call, build, pick, values.bytes.len() / size_of::<T>()).await
    }
}
