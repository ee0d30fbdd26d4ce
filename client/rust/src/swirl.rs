//! Whole proofs of SWIRL, the STARK of OpenVM 2.0. The crate `proofmill-openvm` makes an engine for OpenVM of these.

use std::cmp::Reverse;

use crate::{
    call::Call,
    error::present,
    plain::zeroed,
    retries::Attempt,
    stark::cells,
    v1::{self, operand::Source, result::Location, Operand, Range},
    Client, Error, Matrix, Result,
};

/// A SWIRL proving key that the service has stored.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct SwirlKey {
    pub id: String,
}

/// A trace that is the same in every segment, such as a program's, which the service has stored and committed.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct CachedTrace {
    pub id: String,
    /// The commitment, as canonical elements.
    pub root: [u32; 8],
}

/// The traces and public values that a segment has for one AIR. Build it with `..Default::default()`.
#[derive(Clone, Debug, Default)]
pub struct AirTrace<'a> {
    /// The AIR's index in the key.
    pub air: u32,
    pub common: Matrix<'a>,
    pub cached: Vec<CachedTrace>,
    /// The public values, as canonical elements.
    pub public_values: Vec<u32>,
}

impl AirTrace<'_> {
    fn message(&self, common: Operand) -> v1::AirTrace {
        let whole = |trace: &CachedTrace| Operand {
            source: Some(Source::Artifact(Range { handle: trace.id.clone(), ..Default::default() })),
            ..Default::default()
        };
        v1::AirTrace {
            air: self.air,
            common: Some(self.common.message(common)),
            cached: self.cached.iter().map(whole).collect(),
            public_values: self.public_values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        }
    }
}

impl Client {
    /// Checks, compiles and stores a key that is laid out as docs/packed-keys.md says. One that is there is not sent.
    pub async fn upload_swirl_key(&self, packed: &[u8]) -> Result<SwirlKey> {
        Ok(SwirlKey { id: self.store_kind("swirl_key", &[], packed).await?.id })
    }

    /// Stores and commits a trace that is laid out as docs/packed-keys.md says. One that is there is not sent.
    pub async fn upload_cached_trace(&self, packed: &[u8]) -> Result<CachedTrace> {
        let id = self.store_kind("swirl_trace", &[], packed).await?.id;
        let call = Call { method: "Swirl/DescribeCachedTrace", operands: &[], handles: &[&id] };
        let build = |_| v1::DescribeCachedTraceRequest { trace: id.clone(), placement: self.placement.clone() };
        let pick = |response: v1::DescribeCachedTraceResponse| present(cells(&response.root).try_into().ok());
        let root = self.invoke(call, build, pick).await?;
        Ok(CachedTrace { id, root })
    }

    /// Returns the proof of one segment in OpenVM's encoding, unverified. The traces may come in any order.
    pub async fn prove_segment(&self, key: &SwirlKey, traces: &[AirTrace<'_>]) -> Result<Vec<u8>> {
        // The service takes the traces in this order, so it can work on each while the next arrives.
        let mut traces: Vec<_> = traces.iter().collect();
        traces.sort_by_key(|trace| (Reverse(trace.common.height()), trace.air));
        let operands: Vec<_> = traces.iter().map(|trace| trace.common.packed()).collect();
        let mut handles = vec![key.id.as_str()];
        handles.extend(traces.iter().flat_map(|trace| &trace.cached).map(|cached| cached.id.as_str()));

        let call = Call { method: "Swirl/ProveSegment", operands: &operands, handles: &handles };
        let build = &|operands: Vec<Operand>| v1::ProveSegmentRequest {
            key: key.id.clone(),
            traces: traces.iter().zip(operands).map(|(trace, common)| trace.message(common)).collect(),
            placement: self.placement.clone(),
        };
        let pick = &|response: v1::ProveSegmentResponse| present(response.proof);
        self.with_retries(call.handles, |attempt| async move {
            self.fetch_file(self.send(call, build, pick, attempt).await?, attempt).await
        })
        .await
    }

    /// Returns the bytes of a result whose size only the service knows.
    async fn fetch_file(&self, result: v1::Result, attempt: Attempt) -> Result<Vec<u8>> {
        match present(result.location)? {
            Location::Data(bytes) => Ok(bytes),
            Location::Buffer(handle) => {
                let mut bytes = zeroed(present(result.count.try_into().ok())?);
                let read = self.download(&self.ports.route(&handle, result.ticket), &mut bytes, attempt).await;
                self.release_quietly(handle, attempt).await;
                read.map(|()| bytes)
            }
            Location::Vector(_) => Err(Error::malformed()),
        }
    }
}
