//! The words of which packed keys and traces are made.

use openvm_stark_backend::{p3_field::PrimeField32, p3_matrix::dense::RowMajorMatrix};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;

use super::word;

/// A growing sequence of little-endian words.
#[derive(Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    pub(super) fn number(&mut self, number: usize) {
        self.0.extend(word(number).to_le_bytes());
    }

    pub(super) fn numbers(&mut self, numbers: impl IntoIterator<Item = usize>) {
        numbers.into_iter().for_each(|number| self.number(number));
    }

    /// Writes how many numbers there are, and then the numbers.
    pub(super) fn counted(&mut self, numbers: impl ExactSizeIterator<Item = usize>) {
        self.number(numbers.len());
        self.numbers(numbers);
    }

    /// Writes how many bytes a text has, and then those, with no padding.
    pub(super) fn text(&mut self, text: &str) {
        self.number(text.len());
        self.0.extend(text.as_bytes());
    }

    /// Writes elements in canonical form.
    pub(super) fn elements<'a>(&mut self, elements: impl IntoIterator<Item = &'a F>) {
        self.0.extend(elements.into_iter().flat_map(|element| element.as_canonical_u32().to_le_bytes()));
    }

    /// Writes a matrix's cells, column by column.
    pub(super) fn columns(&mut self, matrix: &RowMajorMatrix<F>) {
        self.0.reserve(size_of_val(matrix.values.as_slice()));
        for column in 0..matrix.width {
            self.elements(matrix.values.iter().skip(column).step_by(matrix.width));
        }
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}
