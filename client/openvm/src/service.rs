//! The calls to the service, and the memory of what it already has.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

use openvm_stark_backend::{
    p3_field::{PrimeCharacteristicRing, PrimeField32},
    p3_matrix::dense::RowMajorMatrix,
    prover::{AirProvingContext, CommittedTraceData, DeviceMultiStarkProvingKey, MatrixDimensions, ProvingContext},
};
use openvm_stark_sdk::config::baby_bear_poseidon2::{Digest, F};
use proofmill::{blocking::Client, AirTrace, CachedTrace, Encoding, ErrorKind, Matrix};

use crate::{
    client_from_environment,
    packing::{self, word, Stacking},
    Backend, Error, Key, Result,
};

/// A service, as an engine and its clones know it. The default one is that which the environment names.
#[derive(Default)]
pub(crate) struct Service {
    client: OnceLock<Client>,
    /// The keys are found by OpenVM's digest of their verifying keys.
    keys: Mutex<HashMap<Digest, Key>>,
    traces: Mutex<HashMap<TraceIdentity, CachedTrace>>,
}

/// This tells cached traces apart. A root alone does not, since matrices of different shapes can stack alike.
#[derive(Eq, Hash, PartialEq)]
struct TraceIdentity {
    root: Digest,
    stacking: Stacking,
    shape: (usize, usize),
}

impl TraceIdentity {
    fn new(root: Digest, stacking: Stacking, trace: &RowMajorMatrix<F>) -> Self {
        Self { root, stacking, shape: (trace.height(), trace.width) }
    }
}

impl Service {
    pub(crate) fn new(client: Client) -> Self {
        Self { client: client.into(), ..Default::default() }
    }

    /// Returns the stored form of a key, which is uploaded on first use.
    pub(crate) fn key(&self, pk: &DeviceMultiStarkProvingKey<Backend>) -> Result<Key> {
        if let Some(key) = locked(&self.keys).get(&pk.vk_pre_hash) {
            return Ok(key.clone());
        }
        let key = Key::upload(self.client()?, pk)?;
        locked(&self.keys).insert(pk.vk_pre_hash, key.clone());
        Ok(key)
    }

    /// Stores a cached trace, and returns the commitment to it.
    pub(crate) fn commit(&self, stacking: Stacking, trace: &RowMajorMatrix<F>) -> Result<Digest> {
        Ok(root_of(&self.store(stacking, trace)?))
    }

    /// Returns the encoded proof of a segment. Artifacts that the service has lost are stored again.
    pub(crate) fn prove(&self, key: &Key, segment: &ProvingContext<Backend>) -> Result<Vec<u8>> {
        match self.try_to_prove(key, segment) {
            Err(Error::Service(error)) if error.kind == ErrorKind::NotFound => {
                let stacking = Stacking::of(&key.vk().inner.params);
                self.client()?.upload_swirl_key(&key.packed)?;
                for cached in segment.per_trace.iter().flat_map(|(_, traces)| &traces.cached_mains) {
                    self.store(stacking, &cached.trace)?;
                }
                self.try_to_prove(key, segment)
            }
            outcome => outcome,
        }
    }

    fn try_to_prove(&self, key: &Key, segment: &ProvingContext<Backend>) -> Result<Vec<u8>> {
        let stacking = Stacking::of(&key.vk().inner.params);
        let traces = segment.per_trace.iter().map(|(air, traces)| self.air_trace(stacking, *air, traces));
        Ok(self.client()?.prove_segment(&key.stored, &traces.collect::<Result<Vec<_>>>()?)?)
    }

    fn air_trace<'a>(
        &self,
        stacking: Stacking,
        air: usize,
        traces: &'a AirProvingContext<Backend>,
    ) -> Result<AirTrace<'a>> {
        let stored = |cached: &CommittedTraceData<Backend>| {
            let stored = self.stored(stacking, cached)?;
            (root_of(&stored) == cached.commitment).then_some(stored).ok_or(Error::WrongCommitment(air))
        };
        Ok(AirTrace {
            air: word(air),
            common: in_place(&traces.common_main),
            cached: traces.cached_mains.iter().map(stored).collect::<Result<_>>()?,
            public_values: traces.public_values.iter().map(F::as_canonical_u32).collect(),
        })
    }

    /// Returns the stored form of a cached trace. One that another engine committed is uploaded on first use.
    fn stored(&self, stacking: Stacking, cached: &CommittedTraceData<Backend>) -> Result<CachedTrace> {
        let known = locked(&self.traces).get(&TraceIdentity::new(cached.commitment, stacking, &cached.trace)).cloned();
        known.map_or_else(|| self.store(stacking, &cached.trace), Ok)
    }

    fn store(&self, stacking: Stacking, trace: &RowMajorMatrix<F>) -> Result<CachedTrace> {
        let stored = self.client()?.upload_cached_trace(&packing::trace(stacking, trace))?;
        locked(&self.traces).insert(TraceIdentity::new(root_of(&stored), stacking, trace), stored.clone());
        Ok(stored)
    }

    /// The environment is read on first use, since `StarkEngine::new` cannot fail, and is also called only to verify.
    fn client(&self) -> Result<&Client> {
        match self.client.get() {
            Some(client) => Ok(client),
            None => client_from_environment().map(|client| self.client.get_or_init(|| client)),
        }
    }
}

fn root_of(trace: &CachedTrace) -> Digest {
    trace.root.map(F::from_u32)
}

/// Lends a trace to the client as it lies in memory.
fn in_place(trace: &RowMajorMatrix<F>) -> Matrix<'_> {
    const { assert!(size_of::<F>() == size_of::<u32>() && align_of::<F>() == align_of::<u32>()) };
    // SAFETY: an element is `repr(transparent)` over the `u32` of its Montgomery form.
    let cells = unsafe { std::slice::from_raw_parts(trace.values.as_ptr().cast(), trace.values.len()) };
    Matrix { cells, width: word(trace.width), encoding: Encoding::Montgomery, ..Default::default() }
}

/// No lock is held over a call, and a map stays whole whatever panics, so poison means nothing here.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
