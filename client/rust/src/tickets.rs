//! Moving ranges of a buffer over HTTP, straight to or from the worker that holds it.

use std::{
    future::Future,
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc,
    },
};

use futures_util::future::join_all;
use http_body_util::{BodyExt, Full};
use hyper::{
    body::Bytes,
    header::{AUTHORIZATION, CONTENT_RANGE, HOST, RANGE},
    http::request::Builder,
    Request, StatusCode,
};
use tokio::time::timeout;

use crate::{
    buffers::{fill, Queue, Slice},
    connection::BULK_PING_TIMEOUT,
    ports::{Failure, Link, Port},
};

/// The way to one buffer.
pub(crate) struct Route {
    pub(crate) handle: String,
    /// The worker's port and the ticket's token. Without them there is only gRPC.
    pub(crate) direct: Option<(Arc<Port>, String)>,
}

impl Route {
    /// Sends or fetches pieces over the port's connections, front first, and returns those that it could not.
    pub(crate) async fn carry<S: Transfer>(&self, pieces: Vec<(usize, S)>) -> Vec<(usize, S)> {
        let Some((port, token)) = &self.direct else { return pieces };
        // Each range costs the worker a turn at the GIL, but the operation can only start on whole ones.
        let queue = Queue::new(pieces, |total| (total >> 24).clamp(2, 8) << 20);
        let has_failed = AtomicBool::new(false);
        let lanes = (0..port.connections).map(|_| async {
            let mut left = vec![];
            while let Some((offset, mut bytes)) = queue.take() {
                if has_failed.load(Ordering::Relaxed) || self.try_twice(port, token, offset, &mut bytes).await.is_err()
                {
                    has_failed.store(true, Ordering::Relaxed);
                    left.push((offset, bytes));
                }
            }
            left
        });
        let mut left: Vec<_> = join_all(lanes).await.into_iter().flatten().collect();
        left.sort_by_key(|(offset, _)| *offset);
        left
    }

    /// Sends the next transfers with this worker by gRPC.
    pub(crate) fn avoid(&self) {
        if let Some((port, _)) = &self.direct {
            port.avoid();
        }
    }

    /// Moves a range, and does so again if it is cut off or silent.
    async fn try_twice(
        &self,
        port: &Port,
        token: &str,
        offset: usize,
        bytes: &mut impl Transfer,
    ) -> Result<(), Failure> {
        for _ in 0..2 {
            let (mut link, _turn) = port.link().await?;
            let request = Request::builder()
                .uri(format!("/v1/buffers/{}", self.handle))
                .header(HOST, &port.address)
                .header(AUTHORIZATION, format!("Bearer {token}"));
            match timeout(BULK_PING_TIMEOUT, bytes.transfer(offset, request, &mut link)).await {
                Ok(Err(Failure::Cut)) | Err(_) => {}
                Ok(outcome) => return outcome.map(|()| port.keep(link)),
            }
        }
        Err(Failure::Cut)
    }
}

/// A slice that one request can move: a shared one is sent, and a mutable one is filled.
pub(crate) trait Transfer: Slice {
    fn transfer(
        &mut self,
        offset: usize,
        request: Builder,
        link: &mut Link,
    ) -> impl Future<Output = Result<(), Failure>> + Send;
}

impl Transfer for &[u8] {
    async fn transfer(&mut self, offset: usize, request: Builder, link: &mut Link) -> Result<(), Failure> {
        let request =
            request.method("PUT").header(CONTENT_RANGE, format!("bytes {offset}-{}/*", offset + self.len() - 1));
        // Each connection is a task of its own, so that they send and encrypt at once, and a task cannot borrow.
        let body = Full::new(Bytes::copy_from_slice(self));
        link.ask(request, body, StatusCode::NO_CONTENT).await.map(drop)
    }
}

impl Transfer for &mut [u8] {
    async fn transfer(&mut self, offset: usize, request: Builder, link: &mut Link) -> Result<(), Failure> {
        let request = request.header(RANGE, format!("bytes={offset}-{}", offset + self.len() - 1));
        let mut body = link.ask(request, Full::default(), StatusCode::PARTIAL_CONTENT).await?.into_body();
        let mut rest = &mut **self;
        while let Some(frame) = body.frame().await {
            let data = frame?.into_data().unwrap_or_default();
            rest = fill(rest, &data).ok_or(Failure::Refused)?;
        }
        rest.is_empty().then_some(()).ok_or(Failure::Refused)
    }
}
