//! One operation's round trip: placing its operands, sending its request, and collecting its response.

use std::sync::Mutex;

use futures_util::future::try_join_all;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::Channel;
use tonic_prost::ProstCodec;

use crate::{
    connection::path,
    error::present,
    retries::Attempt,
    v1::{self, operand::Source, result::Location, verdict_outcome, Operand, Range},
    Client, Error, ErrorKind, Packed, Result,
};

const MAX_INLINE_BYTES: usize = 3 << 20;
const MOST_HINTS: usize = 8;

/// Returns a transfer's chunk size. Each message costs the service a turn at the GIL, but too few cannot overlap.
pub(crate) fn chunk_bytes(total: usize) -> usize {
    (total >> 24).clamp(1, 3) << 20
}

/// An operation's method, its packed operands, and the artifacts and trees that it names.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) method: &'a str,
    pub(crate) operands: &'a [Packed<'a>],
    pub(crate) handles: &'a [&'a str],
}

impl Client {
    /// Makes a call, with retries. `build` makes the request from the operands, and `pick` reads the response.
    pub(crate) async fn invoke<Q, A, T>(
        &self,
        call: Call<'_>,
        build: impl Fn(Vec<Operand>) -> Q,
        pick: impl Fn(A) -> Result<T>,
    ) -> Result<T>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        self.with_retries(call.handles, |attempt| self.send(call, &build, &pick, attempt)).await
    }

    /// Makes a call whose response names a result of `size` bytes, and fetches that. A retry repeats both.
    pub(crate) async fn compute<Q, A>(
        &self,
        call: Call<'_>,
        build: impl Fn(Vec<Operand>) -> Q,
        pick: impl Fn(A) -> Result<v1::Result>,
        size: usize,
    ) -> Result<Vec<u8>>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let (build, pick) = (&build, &pick);
        self.with_retries(call.handles, |attempt| async move {
            match present(self.send(call, build, pick, attempt).await?.location)? {
                Location::Data(data) if data.len() == size => Ok(data),
                Location::Buffer(handle) => {
                    let read = self.read(&handle, size, attempt).await;
                    self.release_quietly(handle, attempt).await;
                    read
                }
                _ => Err(Error::malformed()),
            }
        })
        .await
    }

    /// Makes one attempt. Operands go inline if all fit, or else in one buffer that is written while the call runs.
    pub(crate) async fn send<Q, A, T>(
        &self,
        call: Call<'_>,
        build: &impl Fn(Vec<Operand>) -> Q,
        pick: &impl Fn(A) -> Result<T>,
        attempt: Attempt,
    ) -> Result<T>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let operand =
            |packed: &Packed, source| Operand { source: Some(source), encoding: packed.encoding.on_wire().into() };
        let total: usize = call.operands.iter().map(|packed| packed.bytes.len()).sum();
        if total <= MAX_INLINE_BYTES {
            let inline = call.operands.iter().map(|packed| operand(packed, Source::Data(packed.bytes.to_vec())));
            return self.call(call.method, build(inline.collect()), attempt).await.and_then(pick);
        }
        let allocation = v1::AllocateRequest {
            size_bytes: total as u64,
            single_use: true,
            placement: self.placement.clone(),
            used_with: call.handles.iter().take(MOST_HINTS).map(|&handle| handle.into()).collect(),
            lease: None,
        };
        let v1::AllocateResponse { handle, .. } = self.call("Data/Allocate", allocation, attempt).await?;
        let (mut operands, mut chunks, mut offset, step) = (vec![], vec![], 0, chunk_bytes(total));
        for packed in call.operands {
            operands.push(operand(packed, Source::Buffer(range(&handle, offset, packed.bytes.len()))));
            chunks.extend((offset..).step_by(step).zip(packed.bytes.chunks(step)));
            offset += packed.bytes.len();
        }
        let chunks = Mutex::new(chunks.into_iter());
        let writing = async {
            match try_join_all(self.bulk_channels.iter().map(|channel| self.write(channel, &handle, &chunks, attempt)))
                .await
            {
                // The buffer is gone once the operation has ended, whose own answer then says why.
                Err(error) if !matches!(error.kind, ErrorKind::NotFound | ErrorKind::HandleLost) => error,
                _ => std::future::pending().await,
            }
        };
        let outcome = tokio::select! {
            biased;
            answer = self.call(call.method, build(operands), attempt) => answer.and_then(pick),
            error = writing => Err(error),
        };
        // An item of a batch can fail before the service has come to the buffer and released it.
        if outcome.is_err() {
            self.release_quietly(handle, attempt).await;
        }
        outcome
    }

    /// Writes chunks on one stream. Each takes the next chunk that none has taken, so the buffer fills from the front.
    async fn write<'a>(
        &self,
        channel: &Channel,
        handle: &str,
        chunks: &Mutex<impl Iterator<Item = (usize, &'a [u8])>>,
        attempt: Attempt,
    ) -> Result<v1::WriteResponse> {
        let mut is_done = false;
        let messages = std::iter::from_fn(|| {
            let chunk = chunks.lock().expect("taking a chunk cannot panic").next();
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

    async fn read(&self, handle: &str, size: usize, attempt: Attempt) -> Result<Vec<u8>> {
        let (mut whole, share) = (vec![0; size], size.div_ceil(self.bulk_channels.len()).max(1));
        let parts = whole.chunks_mut(share).zip((0..).step_by(share)).zip(self.bulk_channels.iter());
        try_join_all(parts.map(|((mut rest, offset), channel)| async move {
            let request = self.request(v1::ReadRequest { buffer: Some(range(handle, offset, rest.len())) }, attempt);
            let codec = ProstCodec::<_, v1::ReadResponse>::default();
            let started = self.ready(channel).await?.server_streaming(request, path("Data/Read"), codec).await;
            let mut responses = self.answer(started)?.into_inner();
            while let Some(response) = self.answer(responses.message().await)? {
                let (front, back) = present(rest.split_at_mut_checked(response.data.len()))?;
                front.copy_from_slice(&response.data);
                rest = back;
            }
            present(rest.is_empty().then_some(()))
        }))
        .await?;
        Ok(whole)
    }

    /// Releases a handle and ignores any failure, since the lease then runs out.
    async fn release_quietly(&self, handle: String, attempt: Attempt) {
        let request = v1::ReleaseRequest { handles: vec![handle] };
        let _: Result<v1::ReleaseResponse> = self.call("Data/Release", request, attempt.for_cleanup()).await;
    }
}

pub(crate) fn range(handle: &str, offset: usize, length: usize) -> Range {
    Range { handle: handle.into(), offset: offset as u64, length: Some(length as u64) }
}

/// Returns the verdict of a batch with one item.
pub(crate) fn verdict(mut outcomes: Vec<v1::VerdictOutcome>) -> Result<bool> {
    match present(present(outcomes.pop())?.outcome)? {
        verdict_outcome::Outcome::Valid(valid) => Ok(valid),
        verdict_outcome::Outcome::Error(error) => Err(Error::of_item(error)),
    }
}
