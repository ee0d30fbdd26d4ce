//! The same calls on a library's own types.

use std::{marker::PhantomData, mem::size_of};

use crate::{error::present, v1::NttShape, Artifact, Client, Encoding, Error, Packed, PointCheck, Result, Transform};

/// An element of one of the service's fields.
///
/// # Safety
///
/// In memory it must be nothing but its Montgomery form, little-endian, and any reduced such form must be valid.
pub unsafe trait Element: Copy + Send + Sync {
    /// Such as "bn254.fr", if the service has this field.
    fn field() -> Option<&'static str>;
    /// The one that its library uses for a domain of this size.
    fn root_of_unity(size: usize) -> Option<Self>;
    fn to_le_bytes(&self) -> Vec<u8>;
    fn from_le_bytes(bytes: &[u8]) -> Option<Self>;
}

/// An affine point of one of the service's groups.
pub trait Point: Copy + Send + Sync {
    type Scalar: Element;
    /// What its library's own MSM gives.
    type Sum: From<Self>;

    /// Such as "bn254.g1", if the service has this group.
    fn group() -> Option<&'static str>;
    /// Appends x and y, little-endian, or zeros for infinity.
    fn write(&self, out: &mut Vec<u8>);
    fn read(bytes: &[u8]) -> Option<Self>;
}

/// Points that the service has stored, and keeps tables for.
#[derive(Clone, Debug)]
pub struct Bases<P> {
    pub artifact: Artifact,
    points: PhantomData<P>,
}

impl Client {
    /// Checks and stores bases. If the service has them, no bytes are sent.
    pub async fn upload<P: Point>(&self, points: &[P]) -> Result<Bases<P>> {
        let artifact = self.upload_bytes(group::<P>()?, Packed::le(&packed(points)), PointCheck::Subgroup).await?;
        Ok(Bases { artifact, points: PhantomData })
    }

    /// Stored bases, by name or id.
    pub async fn bases<P: Point>(&self, reference: &str) -> Result<Bases<P>> {
        let (artifact, group) = (self.artifact(reference).await?, group::<P>()?);
        if artifact.group != group {
            return Err(Error::invalid(
                "TYPE_MISMATCH",
                format!("{reference} holds {} where {group} is needed", artifact.group),
            ));
        }
        Ok(Bases { artifact, points: PhantomData })
    }

    /// Over as many of the first bases as there are scalars.
    pub async fn msm<P: Point>(&self, bases: &Bases<P>, scalars: &[P::Scalar]) -> Result<P::Sum> {
        present(P::read(&self.msm_bytes(&bases.artifact, in_place(scalars)).await?)).map(Into::into)
    }

    /// From coefficients to the values at the powers of the library's own root of unity, times `coset`.
    pub async fn ntt<E: Element>(&self, coefficients: &[E], coset: Option<E>) -> Result<Vec<E>> {
        self.transform(coefficients, coset, false).await
    }

    /// And back.
    pub async fn inverse_ntt<E: Element>(&self, values: &[E], coset: Option<E>) -> Result<Vec<E>> {
        self.transform(values, coset, true).await
    }

    async fn transform<E: Element>(&self, values: &[E], coset: Option<E>, inverse: bool) -> Result<Vec<E>> {
        let field =
            E::field().ok_or_else(|| Error::invalid("UNKNOWN_FIELD", "the service does not have this field"))?;
        let coset = coset.map(|coset| coset.to_le_bytes()).unwrap_or_default();
        let transform = Transform {
            inverse,
            shape: NttShape { root: root_bytes::<E>(values.len())?, coset, ..Default::default() },
        };
        let bytes = self.ntt_bytes(field, in_place(values), size_of::<E>(), &transform).await?;
        // SAFETY: each chunk has an element's size, and the service gives reduced Montgomery forms.
        let read = |chunk: &[u8]| unsafe { chunk.as_ptr().cast::<E>().read_unaligned() };
        present((bytes.len() == size_of_val(values)).then(|| bytes.chunks_exact(size_of::<E>()).map(read).collect()))
    }
}

pub(crate) fn in_place<E: Element>(elements: &[E]) -> Packed<'_> {
    // SAFETY: an element has no padding.
    let bytes = unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
    Packed { bytes, encoding: Encoding::Montgomery }
}

pub(crate) fn packed<P: Point>(points: &[P]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(points));
    points.iter().for_each(|point| point.write(&mut bytes));
    bytes
}

pub(crate) fn root_bytes<E: Element>(size: usize) -> Result<Vec<u8>> {
    if !size.is_power_of_two() {
        return Err(Error::invalid("WRONG_LENGTH", format!("a domain's size is a power of two, not {size}")));
    }
    let missing = || Error::invalid("NO_ROOT_OF_UNITY", format!("the field has no root of unity of order {size}"));
    E::root_of_unity(size).map(|root| root.to_le_bytes()).ok_or_else(missing)
}

pub(crate) fn group<P: Point>() -> Result<&'static str> {
    P::group().ok_or_else(|| Error::invalid("UNKNOWN_GROUP", "the service does not have this group"))
}

pub(crate) fn curve<P: Point>() -> Result<&'static str> {
    Ok(group::<P>()?.trim_end_matches(".g1"))
}
