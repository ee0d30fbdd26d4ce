//! One operation's round trip: placing its operands, sending its request, and collecting its response.

use std::{future::Future, pin::pin, time::Duration};

use prost::Message;
use tokio::time::timeout;

use crate::{
    buffers::range,
    error::present,
    plain::{bytes_of_mut, zeroed},
    retries::Attempt,
    v1::{self, operand::Source, result::Location, verdict_outcome, Operand, Range},
    Client, Error, ErrorKind, Packed, Plain, Result,
};

const MAX_INLINE_BYTES: usize = 3 << 20;
/// Where tickets work and calls go by gRPC, more than this is worth a buffer's extra round trip.
const MAX_INLINE_BYTES_WITH_TICKETS: usize = 1 << 20;
const MOST_HINTS: usize = 8;
/// An operation can answer before its last range is acknowledged, and to drop that range would close its connection.
const ACKNOWLEDGEMENT_GRACE: Duration = Duration::from_secs(1);

/// An operation's method, its packed operands, and the artifacts and trees that it names.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) method: &'a str,
    pub(crate) operands: &'a [Packed<'a>],
    pub(crate) handles: &'a [&'a str],
}

/// A call's operands, each with the range of shared memory in which it lies, if it does.
struct Operands<'a>(Vec<(Packed<'a>, Option<Range>)>);

impl<'a> Operands<'a> {
    /// Returns the handles of the regions in which operands lie.
    fn regions(&self) -> Vec<&str> {
        self.0.iter().filter_map(|(_, shared)| Some(shared.as_ref()?.handle.as_str())).collect()
    }

    /// Returns the size of the loose operands, which are those that the service cannot read in place.
    fn loose_bytes(&self) -> usize {
        self.0.iter().filter(|(_, shared)| shared.is_none()).map(|(packed, _)| packed.bytes.len()).sum()
    }

    /// Returns the operands of a request. `place` gets each loose one, with its offset among those.
    fn on_wire(&self, mut place: impl FnMut(usize, &'a [u8]) -> Source) -> Vec<Operand> {
        let mut end = 0;
        let operand = |(packed, shared): &(Packed<'a>, Option<Range>)| {
            let source = shared.clone().map(Source::Buffer).unwrap_or_else(|| {
                end += packed.bytes.len();
                place(end - packed.bytes.len(), packed.bytes)
            });
            Operand { source: Some(source), encoding: packed.encoding.on_wire().into() }
        };
        self.0.iter().map(operand).collect()
    }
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

    /// Makes a call whose response names a result of `count` values, and fetches that. A retry repeats both.
    /// `build` also gets the range of shared memory that the result should go to, if there is one.
    pub(crate) async fn compute<Q, A, T: Plain>(
        &self,
        call: Call<'_>,
        build: impl Fn(Vec<Operand>, Option<Range>) -> Q,
        pick: impl Fn(A) -> Result<v1::Result>,
        count: usize,
    ) -> Result<Vec<T>>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let (build, pick) = (&build, &pick);
        self.with_retries(call.handles, |attempt| async move {
            let mut values = zeroed(count);
            let target = bytes_of_mut(&mut values);
            let (result, is_staged) = self.exchange(call, build, pick, target, attempt).await?;
            match result.location {
                None if is_staged => {}
                Some(Location::Data(data)) if data.len() == target.len() => target.copy_from_slice(&data),
                Some(Location::Buffer(handle)) => {
                    let read = self.download(&self.ports.route(&handle, result.ticket), target, attempt).await;
                    self.release_quietly(handle, attempt).await;
                    read?;
                }
                _ => return Err(Error::malformed()),
            }
            Ok(values)
        })
        .await
    }

    /// Makes one attempt at a call that yields no sequence.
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
        Ok(self.exchange(call, move |operands, _| build(operands), pick, &mut [], attempt).await?.0)
    }

    /// Makes one attempt. Operands in shared memory stay where they are, and the rest go through a staging region,
    /// inline, or in a buffer. Also returns whether it was the first, in which case the result is in `target`.
    async fn exchange<Q, A, T>(
        &self,
        call: Call<'_>,
        build: impl Fn(Vec<Operand>, Option<Range>) -> Q,
        pick: &impl Fn(A) -> Result<T>,
        target: &mut [u8],
        attempt: Attempt,
    ) -> Result<(T, bool)>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let operands = Operands(call.operands.iter().map(|&each| (each, self.regions.locate(each.bytes))).collect());
        let (total, named) = (operands.loose_bytes(), [call.handles, &operands.regions()].concat());
        let ask = |request| async move { self.call(call.method, request, attempt).await.and_then(pick) };
        if let Some(mut stage) = self.take_stage(total + target.len(), &named, attempt).await {
            let operands = operands.on_wire(|offset, bytes| Source::Buffer(stage.write(offset, bytes)));
            // A failure drops the stage, since the service may still be writing to it.
            let answer = ask(build(operands, Some(stage.range(total, target.len())))).await?;
            stage.read(total, target);
            self.stages.put(stage);
            return Ok((answer, true));
        }
        let prefers_inline = self.call_port.is_in_use() || self.ports.had_no_route();
        if total <= if prefers_inline { MAX_INLINE_BYTES } else { MAX_INLINE_BYTES_WITH_TICKETS } {
            return Ok((ask(build(operands.on_wire(|_, bytes| Source::Data(bytes.into())), None)).await?, false));
        }
        let allocation = v1::AllocateRequest {
            size_bytes: total as u64,
            single_use: true,
            placement: self.placement.clone(),
            used_with: named.iter().take(MOST_HINTS).map(|&handle| handle.into()).collect(),
            ..Default::default()
        };
        let buffer: v1::AllocateResponse = self.call("Data/Allocate", allocation, attempt).await?;
        let mut pieces = vec![];
        let operands = operands.on_wire(|offset, bytes| {
            pieces.push((offset, bytes));
            Source::Buffer(range(&buffer.handle, offset, bytes.len()))
        });
        Ok((self.while_writing(ask(build(operands, None)), buffer, pieces, attempt).await?, false))
    }

    /// Awaits an operation, and meanwhile writes the buffer that it reads.
    async fn while_writing<T>(
        &self,
        operation: impl Future<Output = Result<T>>,
        v1::AllocateResponse { handle, ticket }: v1::AllocateResponse,
        pieces: Vec<(usize, &[u8])>,
        attempt: Attempt,
    ) -> Result<T> {
        let route = self.ports.route(&handle, ticket);
        let outcome = {
            let (mut operation, mut writing) = (pin!(operation), pin!(self.upload(&route, pieces, attempt)));
            tokio::select! {
                biased;
                answer = &mut operation => {
                    if answer.is_ok() {
                        let _ = timeout(ACKNOWLEDGEMENT_GRACE, writing).await;
                    }
                    answer
                }
                written = &mut writing => match written {
                    // The buffer is gone once the operation has ended, whose own answer then says why.
                    Err(error) if !matches!(error.kind, ErrorKind::NotFound | ErrorKind::HandleLost) => Err(error),
                    _ => operation.await,
                },
            }
        };
        if let Err(error) = &outcome {
            if error.reason == "INCOMPLETE_DATA" {
                route.avoid();
            }
            // An item of a batch can fail before the service has come to the buffer and released it.
            self.release_quietly(handle, attempt).await;
        }
        outcome
    }

    /// Releases a handle and ignores any failure, since the lease then runs out.
    pub(crate) async fn release_quietly(&self, handle: String, attempt: Attempt) {
        let request = v1::ReleaseRequest { handles: vec![handle] };
        let _: Result<v1::ReleaseResponse> = self.call("Data/Release", request, attempt.for_cleanup()).await;
    }
}

/// Returns the verdict of a batch with one item.
pub(crate) fn verdict(mut outcomes: Vec<v1::VerdictOutcome>) -> Result<bool> {
    match present(present(outcomes.pop())?.outcome)? {
        verdict_outcome::Outcome::Valid(valid) => Ok(valid),
        verdict_outcome::Outcome::Error(error) => Err(Error::of_item(error)),
    }
}
