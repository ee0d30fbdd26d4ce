//! This module checks that a key can be a circuit's.
//!
//! A key hides its matrices, but it shows their sizes and which variables are in them. If it differs from the circuit
//! in nothing but coefficients or the order of rows, only a proof can tell.

use std::fmt;

use super::{
    ark::{
        ec::{pairing::Pairing, AffineRepr},
        groth16::ProvingKey,
    },
    terms::{Side, Terms},
    Error,
};

/// `Variables` are the numbers of variables that a circuit or a key has.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Variables {
    /// This includes the constant 1.
    pub(super) instance: usize,
    pub(super) witness: usize,
}

impl Variables {
    /// Counts the variables of a key.
    pub(super) fn of<E: Pairing>(key: &ProvingKey<E>) -> Self {
        Self { instance: key.vk.gamma_abc_g1.len(), witness: key.l_query.len() }
    }

    /// Returns the length of an assignment.
    pub(super) fn total(self) -> usize {
        self.instance + self.witness
    }

    /// Fails unless a circuit has the same variables as this key.
    pub(super) fn require_of(self, circuit: Self) -> Result<(), Error> {
        if self != circuit {
            return Err(Error::mismatch(format_args!("it has {self}, and the circuit has {circuit}")));
        }
        Ok(())
    }
}

impl fmt::Display for Variables {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} instance and {} witness variables", self.instance, self.witness)
    }
}

/// Returns the service's name for a key's reduction. The key does not name it, but each has its own length of H.
pub(super) fn reduction<E: Pairing>(key: &ProvingKey<E>, domain_size: usize) -> Result<&'static str, Error> {
    match key.h_query.len() {
        points if points + 1 == domain_size => Ok("libsnark"),
        points if points == domain_size => Ok("circom"),
        points => Err(Error::mismatch(format_args!(
            "its h_query has {points} points, which no reduction gives for the circuit's domain of {domain_size} rows"
        ))),
    }
}

/// Fails unless the key has a point for each variable, which is infinity just where a matrix lacks that variable.
pub(super) fn require_same_columns<E: Pairing>(
    key: &ProvingKey<E>,
    terms: &Terms<E::ScalarField>,
) -> Result<(), Error> {
    let total = Variables::of(key).total();
    let (in_a, in_b) = (presence(terms.variables(Side::A), total)?, presence(terms.variables(Side::B), total)?);
    require_pattern("a_query", &key.a_query, &in_a)?;
    require_pattern("b_g1_query", &key.b_g1_query, &in_b)?;
    require_pattern("b_g2_query", &key.b_g2_query, &in_b)
}

/// Returns, for each of the key's variables, whether it is among those that are `used`.
fn presence(used: impl Iterator<Item = usize>, total: usize) -> Result<Vec<bool>, Error> {
    let mut is_present = vec![false; total];
    for variable in used {
        let beyond = || Error::mismatch(format_args!("it has {total} variables, and a row uses variable {variable}"));
        *is_present.get_mut(variable).ok_or_else(beyond)? = true;
    }
    Ok(is_present)
}

fn require_pattern(name: &str, query: &[impl AffineRepr], is_present: &[bool]) -> Result<(), Error> {
    let (points, total) = (query.len(), is_present.len());
    if points != total {
        return Err(Error::mismatch(format_args!("its {name} has {points} points for {total} variables")));
    }
    match query.iter().zip(is_present).position(|(point, &is_present)| point.is_zero() == is_present) {
        Some(variable) => {
            Err(Error::mismatch(format_args!("only one of its {name} and the circuit uses variable {variable}")))
        }
        None => Ok(()),
    }
}
