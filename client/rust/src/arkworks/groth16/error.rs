//! This module has the error that keeps arkworks' failures apart from Proofmill's.

use std::fmt;

use super::relations::SynthesisError;

/// An `Error` is a failure to upload, open or use a [`Key`](super::Key).
#[derive(Clone, Debug)]
pub enum Error {
    /// The circuit is to blame. This is its own error, or `Unsatisfiable` if its witness breaks a constraint.
    Synthesis(SynthesisError),
    /// The client or the service failed. The reason is `KEY_MISMATCH` if the key is not the circuit's.
    Proofmill(crate::Error),
}

impl Error {
    /// Returns the error for a key that is not the circuit's, with the evidence for that.
    pub(super) fn mismatch(evidence: impl fmt::Display) -> Self {
        crate::Error::invalid("KEY_MISMATCH", format!("the key is not this circuit's: {evidence}")).into()
    }
}

impl From<SynthesisError> for Error {
    fn from(error: SynthesisError) -> Self {
        Self::Synthesis(error)
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Self::Proofmill(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Synthesis(error) => error.fmt(formatter),
            Self::Proofmill(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Error {}
