//! The ways in which a proof can fail.

use openvm_stark_backend::verifier::VerifierError;
use openvm_stark_sdk::config::baby_bear_poseidon2::EF;

/// The result of every fallible function of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to commit or to prove, whether the engine or the service found it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The service refused the call, or could not be reached. A broken constraint and an unbalanced bus have the kind
    /// [`proofmill::ErrorKind::UnsatisfiedWitness`].
    #[error(transparent)]
    Service(#[from] proofmill::Error),
    /// An environment variable cannot be used.
    #[error("{variable} cannot be used: {problem}")]
    Environment { variable: &'static str, problem: String },
    /// The AIR of this name has a constraint that SWIRL cannot express.
    #[error("the AIR {0} reads a challenge or a main trace that it does not have")]
    UnsupportedAir(String),
    /// A cached trace of the AIR with this index came with a commitment that is not its own.
    #[error("a cached trace of AIR {0} does not have the commitment that came with it")]
    WrongCommitment(usize),
    /// The service's answer is not an encoded proof.
    #[error("the service's proof cannot be decoded: {0}")]
    MalformedProof(std::io::Error),
    /// The proof has other heights, cached commitments or public values than the segment.
    #[error("the service's proof is not of the segment that was sent")]
    WrongStatement,
    /// OpenVM's verifier does not accept the proof.
    #[error("OpenVM's verifier rejects the proof: {0}")]
    Rejected(Box<VerifierError<EF>>),
    /// One step of a proof was asked for, as `StarkEngine::prover` and `TestFixture::prove` do.
    #[error("the service makes only whole proofs; call StarkEngine::prove, and not the steps of a Coordinator")]
    Stepwise,
    /// The program could not be run or traced.
    #[cfg(feature = "vm")]
    #[error(transparent)]
    Vm(Box<openvm_circuit::arch::VirtualMachineError>),
}
