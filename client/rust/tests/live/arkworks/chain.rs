//! This module has a circuit of any length.

use super::{
    ark::{
        ff::Field,
        relations::{ConstraintSynthesizer, ConstraintSystemRef, LinearCombination, Result, SynthesisError, Variable},
    },
    enforce, symbol_for,
};

/// A `Chain` maps x to (x + addend) x again and again, with a constraint for each step.
#[derive(Clone, Copy)]
pub struct Chain {
    pub steps: usize,
    pub addend: u64,
    /// This tells whether the last value is a public input.
    pub is_public: bool,
    /// This is the first value, which a setup does without.
    pub seed: Option<u64>,
    /// This is added to the last value, which it makes wrong.
    pub lie: u64,
}

impl Chain {
    pub fn of(steps: usize) -> Self {
        Self { steps, addend: 3, is_public: true, seed: Some(u64::MAX), lie: 0 }
    }

    pub fn blank(self) -> Self {
        Self { seed: None, ..self }
    }

    pub fn public_inputs<F: Field>(self) -> Vec<F> {
        self.value(self.steps).into_iter().filter(|_| self.is_public).collect()
    }

    fn value<F: Field>(self, step: usize) -> Result<F> {
        let seed = F::from(self.seed.ok_or(SynthesisError::AssignmentMissing)?);
        let honest = (0..step).fold(seed, |x, _| (x + F::from(self.addend)) * x);
        Ok(if step == self.steps { honest + F::from(self.lie) } else { honest })
    }
}

impl<F: Field> ConstraintSynthesizer<F> for Chain {
    fn generate_constraints(self, system: ConstraintSystemRef<F>) -> Result<()> {
        let mut x = system.new_witness_variable(|| self.value(0))?;
        for step in 1..=self.steps {
            let next = if self.is_public && step == self.steps {
                system.new_input_variable(|| self.value(step))?
            } else {
                system.new_witness_variable(|| self.value(step))?
            };
            // Gadgets make such symbols, and they must be inlined.
            let sum = symbol_for(&system, LinearCombination::from(x) + (F::from(self.addend), Variable::One))?;
            enforce(&system, [sum, x, next].map(LinearCombination::from))?;
            x = next;
        }
        Ok(())
    }
}
