//! The traits through which the client uses a library's own field elements and points.

use crate::{plain::bytes_of, Encoding, Error, Packed, Result};

/// Only this crate implements the traits below, so they can gain methods.
pub trait Sealed {}

/// An element of one of the service's fields, from arkworks or halo2curves.
///
/// # Safety
///
/// In memory it is nothing but its Montgomery form, little-endian, and any reduced such form is valid.
pub unsafe trait Element: Copy + Send + Sync + Sealed {
    /// Returns the field's name, such as "bn254.fr", if the service has this field.
    fn field() -> Option<&'static str>;
    /// Returns the root of unity that its library uses for a domain of this size.
    #[doc(hidden)]
    fn root_of_unity(size: usize) -> Option<Self>;
    #[doc(hidden)]
    fn to_le_bytes(&self) -> Vec<u8>;
    #[doc(hidden)]
    fn from_le_bytes(bytes: &[u8]) -> Option<Self>;
}

/// An affine point of one of the service's groups, from arkworks or halo2curves.
pub trait Point: Copy + Send + Sync + Sealed {
    type Scalar: Element;
    /// The type that its library's own MSM returns.
    type Sum: From<Self>;

    /// Returns the group's name, such as "bn254.g1", if the service has this group.
    fn group() -> Option<&'static str>;
    /// Appends x and y, little-endian, or zeros for infinity.
    #[doc(hidden)]
    fn write(&self, out: &mut Vec<u8>);
    #[doc(hidden)]
    fn read(bytes: &[u8]) -> Option<Self>;
}

pub(crate) fn in_place<E: Element>(elements: &[E]) -> Packed<'_> {
    Packed { bytes: bytes_of(elements), encoding: Encoding::Montgomery }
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

pub(crate) fn field<E: Element>() -> Result<&'static str> {
    E::field().ok_or_else(|| Error::invalid("UNKNOWN_FIELD", "the service does not have this field"))
}
