//! The regions through which a client on a Unix socket passes ordinary memory.

use std::{
    slice,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
    time::sleep,
};

use crate::{
    buffers::{range, worker_of},
    connection::locked,
    mapping::CAN_SHARE,
    regions::Region,
    retries::{Attempt, Avoidance},
    v1::Range,
    Client,
};

/// Less than this is as quick inline, where any worker can take the call.
const MIN_STAGED_BYTES: usize = 1 << 20;
/// A worker has 256 regions for all its clients.
const MAX_STAGES: usize = 16;
/// A region counts against the worker's host memory, but making one takes longer than filling it.
const MAX_IDLE_STAGE: Duration = Duration::from_secs(10);
/// Less than this is copied in the time that it takes to start a thread.
const MIN_BYTES_A_THREAD: usize = 2 << 20;

/// A region that serves one call at a time. Dropping it frees it.
pub(crate) struct Stage {
    region: Region,
    threads: usize,
    _place: OwnedSemaphorePermit,
}

impl Stage {
    pub(crate) fn range(&self, offset: usize, length: usize) -> Range {
        range(&self.region.handle, offset, length)
    }

    pub(crate) fn write(&mut self, offset: usize, bytes: &[u8]) -> Range {
        let threads = self.threads;
        copy_at_once(&mut self.memory()[offset..][..bytes.len()], bytes, threads);
        self.range(offset, bytes.len())
    }

    pub(crate) fn read(&mut self, offset: usize, target: &mut [u8]) {
        let threads = self.threads;
        copy_at_once(target, &self.memory()[offset..][..target.len()], threads);
    }

    fn memory(&mut self) -> &mut [u8] {
        // SAFETY: the service writes to a stage only during a call, and a stage whose call failed is not used again.
        unsafe { slice::from_raw_parts_mut(self.region.start(), self.region.size) }
    }
}

/// A client's stages.
pub(crate) struct Stages {
    /// Each with the task that will free it, which ends when it is dropped.
    idle: Mutex<Vec<(Stage, JoinSet<()>)>>,
    places: Arc<Semaphore>,
    avoidance: Avoidance,
}

impl Stages {
    pub(crate) fn new() -> Self {
        Self { idle: Mutex::default(), places: Semaphore::new(MAX_STAGES).into(), avoidance: Avoidance::default() }
    }

    /// Keeps a stage for the next call.
    pub(crate) fn put(self: &Arc<Self>, stage: Stage) {
        let (stages, handle, mut timer) = (Arc::downgrade(self), stage.region.handle.clone(), JoinSet::new());
        timer.spawn(async move {
            sleep(MAX_IDLE_STAGE).await;
            if let Some(stages) = stages.upgrade() {
                locked(&stages.idle).retain(|(stage, _)| stage.region.handle != handle);
            }
        });
        locked(&self.idle).push((stage, timer));
    }

    /// Returns the smallest idle stage that fits. If none does, it frees them all.
    fn take(&self, size: usize) -> Option<Stage> {
        let mut idle = locked(&self.idle);
        idle.sort_by_key(|(stage, _)| stage.region.size);
        let Some(best) = idle.iter().position(|(stage, _)| stage.region.size >= size && stage.region.is_live()) else {
            idle.clear();
            return None;
        };
        Some(idle.remove(best).0)
    }
}

impl Client {
    /// Returns a stage of at least `size` bytes, on the worker that holds what else the call has `named`.
    /// Without one the call goes another way, which also reports whatever is wrong with the service.
    pub(crate) async fn take_stage(&self, size: usize, named: &[&str], attempt: Attempt) -> Option<Stage> {
        if !CAN_SHARE || !self.is_unix() || size < MIN_STAGED_BYTES || self.stages.avoidance.is_active() {
            return None;
        }
        let stage = match self.stages.take(size) {
            Some(stage) => stage,
            None => self.make_stage(size, attempt).await?,
        };
        if named.iter().filter_map(|name| worker_of(name)).any(|worker| Some(worker) != worker_of(&stage.region.handle))
        {
            self.stages.put(stage);
            return None;
        }
        Some(stage)
    }

    async fn make_stage(&self, size: usize, attempt: Attempt) -> Option<Stage> {
        let place = self.stages.places.clone().try_acquire_owned().ok()?;
        if let Some(offer) = self.ask_to_share(size, attempt).await.ok()? {
            if let Ok(region) = Region::open(offer, size).await {
                return Some(Stage { region, threads: self.bulk_channels.len(), _place: place });
            }
        }
        // A refusal may pass, but a worker that is out of reach will stay so.
        self.stages.avoidance.begin();
        None
    }
}

/// Copies on several threads, since one is slower than a device's link.
fn copy_at_once(target: &mut [u8], source: &[u8], threads: usize) {
    let share = source.len().div_ceil(threads).max(MIN_BYTES_A_THREAD);
    thread::scope(|scope| {
        let mut parts = target.chunks_mut(share).zip(source.chunks(share));
        let own = parts.next();
        for (target, source) in parts {
            scope.spawn(|| target.copy_from_slice(source));
        }
        if let Some((target, source)) = own {
            target.copy_from_slice(source);
        }
    });
}
