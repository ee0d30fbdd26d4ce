//! The engine that takes the place of OpenVM's own.

use std::{num::NonZeroUsize, sync::Arc};

use openvm_stark_backend::{
    codec::Decode,
    proof::Proof,
    prover::{Coordinator, DeviceMultiStarkProvingKey, ProvingContext},
    StarkEngine, SystemParams,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::{poseidon2_perm, CpuTranscript};
use proofmill::blocking::Client;

use crate::{pipeline, service::Service, statement, Backend, Config, Device, Error, Key, Result};

/// One device can prove a segment while the next arrives.
const SEGMENTS_IN_FLIGHT: NonZeroUsize = NonZeroUsize::new(2).unwrap();

/// A `StarkEngine` that proves on a Proofmill service, in place of `BabyBearPoseidon2CpuEngine`.
///
/// It sends each key and each cached trace once, and its clones share what it has sent. Its calls block, so within a
/// Tokio runtime it belongs in `spawn_blocking`.
#[derive(Clone)]
pub struct Engine {
    device: Device,
    service: Arc<Service>,
    verifies: bool,
    segments_in_flight: NonZeroUsize,
}

impl Engine {
    /// Creates an engine that proves through a client. `StarkEngine::new` takes its client from the environment.
    pub fn with_client(params: SystemParams, client: Client) -> Self {
        Self::on(params, Service::new(client))
    }

    /// Makes the engine return proofs that OpenVM's verifier has not seen, for a caller that verifies them itself.
    #[must_use]
    pub fn without_verifying(self) -> Self {
        Self { verifies: false, ..self }
    }

    /// Sets how many segments [`Engine::prove_segments`] has at the service at once. Two for each device keep it
    /// busy, and two is the default. Each one's traces stay in this process's memory until its proof is back.
    #[must_use]
    pub fn with_segments_in_flight(self, count: NonZeroUsize) -> Self {
        Self { segments_in_flight: count, ..self }
    }

    /// Has the service store and compile a key, unless it has done so. `StarkEngine::prove` begins with this.
    pub fn upload(&self, pk: &DeviceMultiStarkProvingKey<Backend>) -> Result<Key> {
        self.service.key(pk)
    }

    /// Proves one segment, as `StarkEngine::prove` does, but leaves its traces with the caller.
    pub fn prove_segment(&self, key: &Key, segment: &ProvingContext<Backend>) -> Result<Proof<Config>> {
        let proof = Proof::decode_from_bytes(&self.service.prove(key, segment)?).map_err(Error::MalformedProof)?;
        if !statement::is_of(&proof, segment) {
            return Err(Error::WrongStatement);
        }
        if self.verifies {
            self.verify(key.vk(), &proof).map_err(|error| Error::Rejected(error.into()))?;
        }
        Ok(proof)
    }

    /// Proves segments, and returns their proofs in order, or the error of the earliest that fails.
    ///
    /// The iterator runs on the calling thread, and makes each segment while those before it are sent and proved.
    pub fn prove_segments(
        &self,
        key: &Key,
        segments: impl IntoIterator<Item = Result<ProvingContext<Backend>>>,
    ) -> Result<Vec<Proof<Config>>> {
        pipeline::map(segments, self.segments_in_flight, |segment| self.prove_segment(key, &segment))
    }

    fn on(params: SystemParams, service: Service) -> Self {
        let service = Arc::new(service);
        let device = Device::new(Config::default_from_params(params), service.clone());
        Self { device, service, verifies: true, segments_in_flight: SEGMENTS_IN_FLIGHT }
    }
}

impl StarkEngine for Engine {
    type SC = Config;
    type PB = Backend;
    type PD = Device;
    type TS = CpuTranscript;

    /// Creates an engine that proves through [`client_from_environment`](crate::client_from_environment).
    fn new(params: SystemParams) -> Self {
        Self::on(params, Service::default())
    }

    fn config(&self) -> &Config {
        self.device.config()
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn initial_transcript(&self) -> CpuTranscript {
        poseidon2_perm().clone().into()
    }

    /// Returns a coordinator whose proofs fail with [`Error::Stepwise`], since the service has the transcript.
    fn prover_from_transcript(&self, transcript: CpuTranscript) -> Coordinator<Config, Backend, Device, CpuTranscript> {
        Coordinator::new(Backend::new(), self.device.without_service(), transcript)
    }

    fn prove(&self, pk: &DeviceMultiStarkProvingKey<Backend>, ctx: ProvingContext<Backend>) -> Result<Proof<Config>> {
        self.prove_segment(&self.upload(pk)?, &ctx)
    }
}
