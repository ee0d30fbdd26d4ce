//! Memory that both this process and a worker have mapped.

use std::sync::{Arc, Mutex, Weak};

use tonic::Code;

use crate::{
    buffers::range,
    connection::locked,
    mapping::Mapping,
    v1::{Range, ShareResponse},
    Error, Result,
};

/// A buffer in shared memory. The worker lets go of it when it is dropped.
pub(crate) struct Region {
    pub(crate) handle: String,
    pub(crate) size: usize,
    mapping: Mapping,
}

impl Region {
    /// Collects and maps the region that the service has offered.
    pub(crate) async fn open(offer: ShareResponse, size: usize) -> Result<Self> {
        let mapping = Mapping::receive(&offer.socket_path, &offer.ticket, size).await.map_err(|cause| {
            let message = format!("the service did not hand over its shared memory: {cause}");
            Error::new(Code::Unavailable, "SHARING_FAILED", message)
        })?;
        Ok(Self { handle: offer.handle, size, mapping })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.mapping.start()
    }

    /// Returns whether the worker still has the region.
    pub(crate) fn is_live(&self) -> bool {
        self.mapping.is_live()
    }
}

/// The regions that a client's caller holds.
#[derive(Default)]
pub(crate) struct Regions(Mutex<Vec<Weak<Region>>>);

impl Regions {
    pub(crate) fn add(&self, region: Region) -> Arc<Region> {
        let (mut all, region) = (locked(&self.0), Arc::new(region));
        all.retain(|each| each.strong_count() > 0);
        all.push(Arc::downgrade(&region));
        region
    }

    /// Returns the range of a region in which the bytes lie, unless they are in ordinary memory.
    pub(crate) fn locate(&self, bytes: &[u8]) -> Option<Range> {
        locked(&self.0).iter().filter_map(Weak::upgrade).find_map(|region| {
            let offset = bytes.as_ptr().addr().checked_sub(region.start().addr())?;
            let is_inside = !bytes.is_empty() && offset + bytes.len() <= region.size;
            (is_inside && region.is_live()).then(|| range(&region.handle, offset, bytes.len()))
        })
    }
}
