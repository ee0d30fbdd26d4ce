//! This module runs a circuit with the settings of ark-groth16, and so gets the variables and rows that its key has.

use super::{
    ark::ff::Field,
    fit::Variables,
    relations::{
        self, ConstraintSynthesizer, ConstraintSystem, ConstraintSystemRef, Matrix, OptimizationGoal, SynthesisError,
        SynthesisMode,
    },
    Error,
};

/// Returns the value of each variable of a circuit, for [`Key::prove_assignment`](super::Key::prove_assignment).
///
/// It builds no constraints, which spares the part of synthesis that inlines linear combinations.
pub fn assignment_of<F: Field>(circuit: impl ConstraintSynthesizer<F>) -> Result<Vec<F>, SynthesisError> {
    relations::assignment(&synthesize(circuit, relations::proving(false))?)
}

/// `Constraints` are the rows of a circuit. Unlike arkworks' own system, they can be held across an `await`.
pub(super) struct Constraints<F> {
    pub(super) variables: Variables,
    /// These are A, B and C.
    pub(super) matrices: [Matrix<F>; 3],
}

impl<F: Field> Constraints<F> {
    /// Runs a circuit as a setup does, so it needs no values.
    pub(super) fn of(circuit: impl ConstraintSynthesizer<F>) -> Result<Self, Error> {
        Self::read(&synthesize(circuit, SynthesisMode::Setup)?)
    }

    /// Runs a circuit as a prover does, and also returns its assignment.
    pub(super) fn with_assignment(circuit: impl ConstraintSynthesizer<F>) -> Result<(Self, Vec<F>), Error> {
        let system = synthesize(circuit, relations::proving(true))?;
        Ok((Self::read(&system)?, relations::assignment(&system)?))
    }

    /// Returns whether an assignment satisfies every row.
    pub(super) fn hold_for(&self, assignment: &[F]) -> bool {
        let value = |row: &[(F, usize)]| row.iter().map(|&(factor, variable)| factor * assignment[variable]).sum::<F>();
        let [a, b, c] = &self.matrices;
        a.iter().zip(b).zip(c).all(|((a, b), c)| value(a) * value(b) == value(c))
    }

    fn read(system: &ConstraintSystemRef<F>) -> Result<Self, Error> {
        let variables =
            Variables { instance: system.num_instance_variables(), witness: system.num_witness_variables() };
        Ok(Self { variables, matrices: relations::matrices(system)? })
    }
}

fn synthesize<F: Field>(
    circuit: impl ConstraintSynthesizer<F>,
    mode: SynthesisMode,
) -> Result<ConstraintSystemRef<F>, SynthesisError> {
    let system = ConstraintSystem::new_ref();
    system.set_optimization_goal(OptimizationGoal::Constraints);
    system.set_mode(mode);
    circuit.generate_constraints(system.clone())?;
    system.finalize();
    Ok(system)
}
