//! A proving key that the service has stored.

use std::sync::Arc;

use openvm_stark_backend::{keygen::types::MultiStarkVerifyingKey, prover::DeviceMultiStarkProvingKey};
use proofmill::{blocking::Client, SwirlKey};

use crate::{packing, Backend, Config, Result};

/// A proving key that the service has stored and compiled, with its verifying key. It is cheap to clone.
#[derive(Clone)]
pub struct Key {
    pub(crate) stored: SwirlKey,
    /// The key is kept as it was sent, in case the service loses it.
    pub(crate) packed: Arc<[u8]>,
    vk: Arc<MultiStarkVerifyingKey<Config>>,
}

impl Key {
    pub(crate) fn upload(client: &Client, pk: &DeviceMultiStarkProvingKey<Backend>) -> Result<Self> {
        let packed = packing::key(pk)?;
        Ok(Self { stored: client.upload_swirl_key(&packed)?, packed: packed.into(), vk: pk.get_vk().into() })
    }

    /// Returns the id of the key's artifact.
    pub fn id(&self) -> &str {
        &self.stored.id
    }

    /// Returns the key with which its proofs are verified.
    pub fn vk(&self) -> &MultiStarkVerifyingKey<Config> {
        &self.vk
    }
}
