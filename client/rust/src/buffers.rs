//! Filling and reading a worker's buffers: by their tickets, and by gRPC whatever those leave.

use std::sync::Mutex;

use futures_util::future::try_join_all;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::Channel;
use tonic_prost::ProstCodec;

use crate::{
    connection::{locked, path},
    error::present,
    retries::Attempt,
    tickets::Route,
    v1::{self, Range},
    Client, Result,
};

/// Returns a stream's chunk size. Each message costs the service a turn at the GIL, but too few cannot overlap.
pub(crate) fn chunk_bytes(total: usize) -> usize {
    (total >> 24).clamp(1, 3) << 20
}

/// Copies data to the start of `target`, if it fits, and returns what is left of that.
pub(crate) fn fill<'a>(target: &'a mut [u8], data: &[u8]) -> Option<&'a mut [u8]> {
    let (start, rest) = target.split_at_mut_checked(data.len())?;
    start.copy_from_slice(data);
    Some(rest)
}

/// Bytes of the caller's, which are sent from or received into.
pub(crate) trait Slice: AsRef<[u8]> + Send + Sized {
    fn chunks_of(self, step: usize) -> impl Iterator<Item = Self>;
}

impl Slice for &[u8] {
    fn chunks_of(self, step: usize) -> impl Iterator<Item = Self> {
        self.chunks(step)
    }
}

impl Slice for &mut [u8] {
    fn chunks_of(self, step: usize) -> impl Iterator<Item = Self> {
        self.chunks_mut(step)
    }
}

/// Pieces of a buffer, each with its offset. Connections take them in order, so the buffer fills from the front.
pub(crate) struct Queue<S>(Mutex<std::vec::IntoIter<(usize, S)>>);

impl<S: Slice> Queue<S> {
    /// Cuts pieces into ones of at most the size that `step` gives for their total.
    pub(crate) fn new(pieces: Vec<(usize, S)>, step: impl FnOnce(usize) -> usize) -> Self {
        let step = step(pieces.iter().map(|(_, bytes)| bytes.as_ref().len()).sum());
        let cut = pieces.into_iter().flat_map(|(offset, bytes)| (offset..).step_by(step).zip(bytes.chunks_of(step)));
        Self(Mutex::new(cut.collect::<Vec<_>>().into_iter()))
    }

    pub(crate) fn take(&self) -> Option<(usize, S)> {
        locked(&self.0).next()
    }
}

impl Client {
    pub(crate) async fn upload(&self, route: &Route, pieces: Vec<(usize, &[u8])>, attempt: Attempt) -> Result<()> {
        let rest = route.carry(pieces).await;
        if !rest.is_empty() {
            let chunks = Queue::new(rest, chunk_bytes);
            let writers = self.bulk_channels.iter().map(|channel| self.write(channel, &route.handle, &chunks, attempt));
            try_join_all(writers).await?;
        }
        Ok(())
    }

    pub(crate) async fn download(&self, route: &Route, whole: &mut [u8], attempt: Attempt) -> Result<()> {
        let parts = Queue::new(route.carry(vec![(0, whole)]).await, |total| total / self.bulk_channels.len() + 1);
        let readers = self.bulk_channels.iter().map(|channel| self.read(channel, &route.handle, &parts, attempt));
        try_join_all(readers).await.map(drop)
    }

    /// Writes chunks on one stream, until none is left.
    async fn write(
        &self,
        channel: &Channel,
        handle: &str,
        chunks: &Queue<&[u8]>,
        attempt: Attempt,
    ) -> Result<v1::WriteResponse> {
        let mut is_done = false;
        let messages = std::iter::from_fn(|| {
            let chunk = chunks.take();
            let (offset, data) = chunk.unwrap_or_default();
            let message = v1::WriteRequest {
                handle: handle.into(),
                offset: offset as u64,
                last: chunk.is_none(),
                data: data.into(),
            };
            (!std::mem::replace(&mut is_done, chunk.is_none())).then_some(message)
        });
        self.stream(channel, "Data/Write", messages, attempt).await
    }

    /// Makes a client-streaming RPC. tonic wants a stream that owns its data, so messages reach it through a queue.
    pub(crate) async fn stream<Q, A>(
        &self,
        channel: &Channel,
        method: &str,
        mut messages: impl Iterator<Item = Q>,
        attempt: Attempt,
    ) -> Result<A>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let (sender, receiver) = mpsc::channel(1);
        let feeding = async move {
            while let Ok(room) = sender.reserve().await {
                let Some(message) = messages.next() else { break };
                room.send(message);
            }
            drop(sender);
            std::future::pending().await
        };
        let (mut grpc, request) = (self.ready(channel).await?, self.request(ReceiverStream::new(receiver), attempt));
        tokio::select! {
            response = grpc.client_streaming(request, path(method), ProstCodec::default()) => Ok(self.answer(response)?.into_inner()),
            never = feeding => never,
        }
    }

    /// Reads parts, each on a stream of its own, until none is left.
    async fn read(&self, channel: &Channel, handle: &str, parts: &Queue<&mut [u8]>, attempt: Attempt) -> Result<()> {
        while let Some((offset, mut rest)) = parts.take() {
            let request = self.request(v1::ReadRequest { buffer: Some(range(handle, offset, rest.len())) }, attempt);
            let codec = ProstCodec::<_, v1::ReadResponse>::default();
            let started = self.ready(channel).await?.server_streaming(request, path("Data/Read"), codec).await;
            let mut responses = self.answer(started)?.into_inner();
            while let Some(response) = self.answer(responses.message().await)? {
                rest = present(fill(rest, &response.data))?;
            }
            present(rest.is_empty().then_some(()))?;
        }
        Ok(())
    }
}

pub(crate) fn range(handle: &str, offset: usize, length: usize) -> Range {
    Range { handle: handle.into(), offset: offset as u64, length: Some(length as u64) }
}

/// Returns the id of the worker that holds a handle. An artifact's id has none.
pub(crate) fn worker_of(handle: &str) -> Option<&str> {
    handle.split_once('.').map(|(worker, _)| worker)
}
