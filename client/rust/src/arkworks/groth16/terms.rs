//! This module turns the matrices A and B into the list of terms that a packed key has.

use std::collections::HashMap;

use super::{ark::ff::Field, Error};

/// A `Row` is a linear combination, as pairs of a coefficient and a variable's index in the assignment.
pub(super) type Row<F> = Vec<(F, usize)>;

/// A `Side` is one of the two matrices that a packed key keeps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    A = 0,
    B = 1,
}

/// A `Term` is an entry of a matrix that is not zero.
pub(super) struct Term {
    /// This is twice the row, plus the [`Side`].
    pub(super) place: u32,
    pub(super) variable: u32,
    /// This is an index into [`Terms::coefficients`].
    pub(super) coefficient: u32,
}

/// `Terms` are the matrices of a QAP, in a form that depends only on their entries. So does a key's id, then.
pub(super) struct Terms<F> {
    /// This counts the constraints, and one more row for each instance variable.
    pub(super) rows: usize,
    /// Each is here once, since circuits repeat a few coefficients many times.
    pub(super) coefficients: Vec<F>,
    /// They are sorted by place, which is the order that the service loads fastest.
    pub(super) list: Vec<Term>,
}

impl<F: Field> Terms<F> {
    /// Collects the terms of a circuit that has this many instance variables.
    pub(super) fn of(a: &[Row<F>], b: &[Row<F>], instance: usize) -> Result<Self, Error> {
        if a.len() != b.len() {
            let message = format!("matrix A has {} rows, and B has {}", a.len(), b.len());
            return Err(crate::Error::invalid("WRONG_LENGTH", message).into());
        }
        // Both reductions add these rows to A, which keeps the polynomials of the instance independent.
        let added: Vec<Row<F>> = (0..instance).map(|variable| vec![(F::ONE, variable)]).collect();
        let mut terms = Self { rows: a.len() + instance, coefficients: vec![], list: vec![] };
        let (mut indices, mut sorted) = (HashMap::new(), vec![]);
        for (row, left) in a.iter().chain(&added).enumerate() {
            for (side, entries) in [(Side::A, &left[..]), (Side::B, b.get(row).map_or(&[][..], Vec::as_slice))] {
                entries.clone_into(&mut sorted);
                for (value, variable) in merged(&mut sorted) {
                    let index = *indices.entry(value).or_insert_with(|| {
                        terms.coefficients.push(value);
                        terms.coefficients.len() - 1
                    });
                    let place = count(2 * row + side as usize)?;
                    terms.list.push(Term { place, variable: count(variable)?, coefficient: count(index)? });
                }
            }
        }
        Ok(terms)
    }

    /// Returns the size of the domain on which arkworks interpolates the rows.
    pub(super) fn domain_size(&self) -> usize {
        self.rows.next_power_of_two()
    }

    /// Returns the variable of each term of one matrix.
    pub(super) fn variables(&self, side: Side) -> impl Iterator<Item = usize> + '_ {
        self.list.iter().filter(move |term| term.place % 2 == side as u32).map(|term| term.variable as usize)
    }
}

/// Converts a number to the four bytes that a packed key has for it.
pub(super) fn count(number: usize) -> crate::Result<u32> {
    let refusal = |_| crate::Error::invalid("LIMIT_EXCEEDED", format!("a key cannot count as far as {number}"));
    number.try_into().map_err(refusal)
}

/// Adds up a row's entries for each variable. Those that cancel are dropped, since the key has no trace of them.
fn merged<F: Field>(row: &mut [(F, usize)]) -> impl Iterator<Item = (F, usize)> + '_ {
    row.sort_unstable_by_key(|&(_, variable)| variable);
    row.chunk_by(|left, right| left.1 == right.1)
        .map(|entries| (entries.iter().map(|&(value, _)| value).sum::<F>(), entries[0].1))
        .filter(|(value, _)| !value.is_zero())
}
