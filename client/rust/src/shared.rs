//! Values that a service on the same host reads in place.

use std::{
    alloc::Layout,
    fmt,
    ops::{Deref, DerefMut},
    slice,
    sync::Arc,
};

use crate::{
    mapping::CAN_SHARE, plain::zeroed, regions::Region, retries::Attempt, v1, Client, Error, Options, Plain, Result,
};

/// A slice that a service on the same host reads in place. It, or any part of it, may be passed to the client that made
/// it. Dropping it frees it.
pub struct Shared<T>(Memory<T>);

enum Memory<T> {
    Region { region: Arc<Region>, count: usize },
    Ordinary(Vec<T>),
}

impl<T> Shared<T> {
    /// Returns whether the service reads the values in place. That ends with the worker that shares them. They then
    /// stay usable, as ordinary memory.
    pub fn is_shared(&self) -> bool {
        matches!(&self.0, Memory::Region { region, .. } if region.is_live())
    }
}

impl<T> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            // SAFETY: the region starts on a page and holds so many plain values. The service is never asked to write it.
            Memory::Region { region, count } => unsafe { slice::from_raw_parts(region.start().cast(), *count) },
            Memory::Ordinary(values) => values,
        }
    }
}

impl<T> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            // SAFETY: as above, and nothing else in this process refers to the region's memory.
            Memory::Region { region, count } => unsafe { slice::from_raw_parts_mut(region.start().cast(), *count) },
            Memory::Ordinary(values) => values,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(formatter)
    }
}

impl Client {
    /// Makes `count` zero values in memory that is shared with the service. For a service on another host, and on other
    /// systems than Linux, they are in ordinary memory.
    pub async fn share<T: Plain>(&self, count: usize) -> Result<Shared<T>> {
        let too_many = |_| Error::invalid("VALUE_OUT_OF_RANGE", format!("{count} values do not fit in memory"));
        let size = Layout::array::<T>(count).map_err(too_many)?.size();
        if CAN_SHARE && size > 0 && self.is_local {
            let open = |attempt| async move {
                let Some(offer) = self.ask_nearby(size, attempt).await? else { return Ok(None) };
                // A failure to hand over is final.
                Ok(Some(Region::open(offer, size).await))
            };
            if let Some(region) = self.with_retries(&[], open).await? {
                return Ok(Shared(Memory::Region { region: self.regions.add(region?), count }));
            }
        }
        Ok(Shared(Memory::Ordinary(zeroed(count))))
    }

    /// Asks for a region over a Unix socket. There is none if the service has no worker on this host.
    pub(crate) async fn ask_to_share(&self, size: usize, attempt: Attempt) -> Result<Option<v1::ShareResponse>> {
        let request = v1::ShareRequest { size_bytes: size as u64, placement: self.placement.clone() };
        match self.call("Data/Share", request, attempt).await {
            Err(error) if error.reason == "NOT_LOCAL" => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Asks for a region at the service's Unix socket. There is none if that socket is out of reach.
    async fn ask_nearby(&self, size: usize, attempt: Attempt) -> Result<Option<v1::ShareResponse>> {
        if self.is_unix() {
            return self.ask_to_share(size, attempt).await;
        }
        let known = self.local_address(attempt).await?;
        if !known.address.starts_with("unix:") {
            return Ok(None);
        }
        let mut nearby = Self::new(&known.address, Options { connections: 1, ..Options::default() })?;
        (nearby.authorization, nearby.placement) = (self.authorization.clone(), self.placement.clone());
        // A tunnel or a container also looks local, and then the socket is missing or is another service's.
        if !nearby.local_address(attempt).await.is_ok_and(|found| found.instance == known.instance) {
            return Ok(None);
        }
        nearby.ask_to_share(size, attempt).await
    }

    async fn local_address(&self, attempt: Attempt) -> Result<v1::GetLocalAddressResponse> {
        self.call("Data/GetLocalAddress", v1::GetLocalAddressRequest {}, attempt).await
    }
}
