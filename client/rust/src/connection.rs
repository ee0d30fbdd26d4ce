//! The channels to one service, and single calls over them.

use std::{
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc, Mutex, MutexGuard, PoisonError,
    },
    time::Duration,
};

use prost::Message;
use tokio::time::Instant;
use tonic::{
    client::Grpc, codegen::http::uri::PathAndQuery, metadata::AsciiMetadataValue, transport::Channel, Request, Status,
};
use tonic_prost::ProstCodec;

use crate::{
    call_port::CallPort,
    options::{host_of, is_loopback},
    ports::Ports,
    regions::Regions,
    retries::Attempt,
    stages::Stages,
    v1::Placement,
    Error, Options, Result,
};

pub(crate) const MAX_RESPONSE_BYTES: usize = 8 << 20;
// A ping waits behind the data that was sent before it. The service allows a minute for each message by default, and a
// bulk connection may have four in transit, so a shorter wait would give up links that the service still accepts.
pub(crate) const MAIN_PING_TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const BULK_PING_TIMEOUT: Duration = Duration::from_secs(240);

/// An async client of one Proofmill service. It connects on first use, and its clones share the connections.
#[derive(Clone)]
pub struct Client {
    address: Arc<str>,
    channel: Channel,
    pub(crate) authorization: Option<AsciiMetadataValue>,
    pub(crate) bulk_channels: Arc<[Channel]>,
    pub(crate) placement: Option<Placement>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) retry_for: Duration,
    /// Whether the service has ever answered. Until then, a failure to connect is retried only briefly.
    pub(crate) has_answered: Arc<AtomicBool>,
    /// Whether the address is one on this host.
    pub(crate) is_local: bool,
    pub(crate) ports: Arc<Ports>,
    pub(crate) call_port: Arc<CallPort>,
    pub(crate) regions: Arc<Regions>,
    pub(crate) stages: Arc<Stages>,
}

impl Client {
    /// Creates a client for HOST:PORT or unix:PATH. It must be called within a Tokio runtime.
    pub fn new(address: &str, options: Options) -> Result<Self> {
        let bulk_count = options.bulk_channel_count()?;
        let (endpoint, authorization) = (options.endpoint(address)?, options.authorization()?);
        let is_unix = address.starts_with("unix:");
        let host = if is_unix { "localhost" } else { host_of(&endpoint) };
        let tls = options.tls.filter(|_| !is_unix).map(|tls| tls.for_ports(host)).transpose()?;
        let (affinity, device) = (options.affinity.unwrap_or_default(), options.device.unwrap_or_default());
        let connect = |ping_timeout| endpoint.clone().keep_alive_timeout(ping_timeout).connect_lazy();
        Ok(Self {
            address: address.into(),
            channel: connect(MAIN_PING_TIMEOUT),
            authorization,
            bulk_channels: (0..bulk_count).map(|_| connect(BULK_PING_TIMEOUT)).collect(),
            placement: Some(Placement { affinity, device }),
            timeout: options.timeout,
            retry_for: options.retry_for,
            has_answered: Arc::default(),
            is_local: is_loopback(host),
            ports: Ports::new(host.into(), tls, bulk_count).into(),
            call_port: CallPort::new().into(),
            regions: Arc::default(),
            stages: Stages::new().into(),
        })
    }

    pub(crate) fn is_unix(&self) -> bool {
        self.address.starts_with("unix:")
    }

    /// Makes one unary RPC, at the call port if that is in use. `method` is spelt like "Data/Release".
    pub(crate) async fn call<Q, A>(&self, method: &str, message: Q, attempt: Attempt) -> Result<A>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        // The box keeps the states of dialling and of HTTP out of every operation's future.
        if let Some(exchange) = Box::pin(self.call_port.open()).await {
            let request = self.request(message, Attempt { deadline: None, ..attempt });
            return self.answer(Box::pin(exchange.run(method, request, attempt.deadline)).await);
        }
        let (mut grpc, request) = (self.ready(&self.channel).await?, self.request(message, attempt));
        let response = self.answer(grpc.unary(request, path(method), ProstCodec::default()).await)?;
        if let Some(offer) = response.metadata().get("proofmill-call-port").filter(|_| !self.is_unix()) {
            self.call_port.consider(offer.to_str().unwrap_or_default(), &self.ports);
        }
        Ok(response.into_inner())
    }

    pub(crate) async fn ready(&self, channel: &Channel) -> Result<Grpc<Channel>> {
        let mut grpc = Grpc::new(channel.clone()).max_decoding_message_size(MAX_RESPONSE_BYTES);
        grpc.ready().await.map_err(|error| Error::unreachable(&self.address, error))?;
        Ok(grpc)
    }

    pub(crate) fn request<T>(&self, message: T, attempt: Attempt) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(deadline) = attempt.deadline {
            request.set_timeout(deadline.saturating_duration_since(Instant::now()));
        }
        let metadata = request.metadata_mut();
        metadata.insert("x-request-id", attempt.request_id.into());
        metadata.insert("proofmill-device-faults", attempt.device_faults.into());
        if let Some(authorization) = &self.authorization {
            metadata.insert("authorization", authorization.clone());
        }
        request
    }

    /// Converts an RPC's outcome to our own result, and records whether the service answered.
    pub(crate) fn answer<T>(&self, outcome: Result<T, Status>) -> Result<T> {
        let outcome = outcome.map_err(|status| Error::of_call(status, &self.address));
        let is_silence = |error: &Error| matches!(&*error.reason, "UNAVAILABLE" | "DEADLINE_EXCEEDED" | "CANCELLED");
        self.has_answered.fetch_or(!outcome.as_ref().is_err_and(is_silence), Ordering::Relaxed);
        outcome
    }
}

/// Locks a mutex whose contents are sound at every step, and so also after a panic.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn path(method: &str) -> PathAndQuery {
    format!("/proofmill.v1.{method}").try_into().expect("a method's name is a valid path")
}
