//! The types that are sent as they lie in memory.

use std::alloc::{alloc_zeroed, handle_alloc_error, Layout};

use crate::{elements::Sealed, Element};

/// A type that the service reads as it lies in memory: an [`Element`], a byte, an array of bytes such as a
/// [`crate::Blob`], or the `u32` of a [`crate::Matrix`].
///
/// # Safety
///
/// It has no padding, and any bytes make a value of it, if not a meaningful one.
pub unsafe trait Plain: Copy + Send + Sync + Sealed {}

impl Sealed for u8 {}
impl Sealed for u32 {}
impl<const N: usize> Sealed for [u8; N] {}

// SAFETY: each is nothing but integers of one width.
unsafe impl<E: Element> Plain for E {}
unsafe impl Plain for u8 {}
unsafe impl Plain for u32 {}
unsafe impl<const N: usize> Plain for [u8; N] {}

pub(crate) fn bytes_of<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: there is no padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

pub(crate) fn bytes_of_mut<T: Plain>(values: &mut [T]) -> &mut [u8] {
    // SAFETY: there is no padding, and any bytes may be written.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

/// Returns zero values, without the pass over their memory that `vec!` makes for a type that it does not know.
pub(crate) fn zeroed<T: Plain>(count: usize) -> Vec<T> {
    let layout = Layout::array::<T>(count).expect("the values fit in memory");
    // SAFETY: zeros make a value, and the memory comes from the global allocator with the layout of the vector.
    unsafe {
        if layout.size() == 0 {
            return vec![std::mem::zeroed(); count];
        }
        let memory = alloc_zeroed(layout);
        if memory.is_null() {
            handle_alloc_error(layout);
        }
        Vec::from_raw_parts(memory.cast(), count, count)
    }
}
