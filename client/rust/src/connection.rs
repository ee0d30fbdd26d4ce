//! The channels to one service, single calls over them, and trying again.

use std::{
    future::Future,
    net::IpAddr,
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc,
    },
    time::Duration,
};

use prost::Message;
use tokio::time::{sleep, timeout_at, Instant};
use tonic::{
    client::Grpc,
    codegen::http::uri::PathAndQuery,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity},
    Code, Request, Status,
};
use tonic_prost::ProstCodec;

use crate::{v1::Placement, Error, ErrorKind, Result};

const MAX_RESPONSE_BYTES: usize = 8 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// In PEM.
#[derive(Clone, Default)]
pub struct Tls {
    /// The authority to trust, in place of the system's.
    pub ca: Option<Vec<u8>>,
    /// A certificate and its key, for mutual TLS.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    /// The name to expect, if not the address's.
    pub server_name: Option<String>,
}

#[derive(Clone)]
pub struct Options {
    pub token: Option<String>,
    pub tls: Option<Tls>,
    /// For each operation, with all its tries.
    pub timeout: Option<Duration>,
    /// A key that keeps calls on one worker.
    pub affinity: Option<String>,
    pub device: Option<String>,
    /// How many carry bulk data at once.
    pub connections: usize,
    /// How long an operation may pause between its tries, in all.
    pub retry_for: Duration,
}

impl Default for Options {
    fn default() -> Self {
        let retry_for = Duration::from_secs(60);
        Self { token: None, tls: None, timeout: None, affinity: None, device: None, connections: 4, retry_for }
    }
}

/// A connection to a service, made on first use. Clones share it.
#[derive(Clone)]
pub struct Client {
    channel: Channel,
    pub(crate) lanes: Arc<[Channel]>,
    pub(crate) placement: Option<Placement>,
    authorization: Option<AsciiMetadataValue>,
    timeout: Option<Duration>,
    retry_for: Duration,
    /// Until it has, an unreachable service is more likely a wrong address than a restart.
    has_answered: Arc<AtomicBool>,
}

/// What all the calls of one try share.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    deadline: Option<Instant>,
    request_id: u64,
    device_faults: u32,
}

impl Client {
    /// `address` is HOST:PORT. It must be called within a Tokio runtime.
    pub fn new(address: &str, options: Options) -> Result<Self> {
        let bad = |error: tonic::transport::Error| Error::invalid("INVALID_SETTING", format!("{address}: {error:?}"));
        let scheme = if options.tls.is_some() { "https" } else { "http" };
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))
            .map_err(bad)?
            .connect_timeout(Duration::from_secs(20))
            .http2_keep_alive_interval(Duration::from_secs(10))
            .http2_adaptive_window(true);
        let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if options.token.is_some() && options.tls.is_none() && !is_loopback {
            return Err(Error::invalid("INSECURE_TOKEN", format!("a token would travel to {address} in the clear")));
        }
        if let Some(tls) = options.tls {
            endpoint = endpoint.tls_config(tls.configuration(host)).map_err(bad)?;
        }
        let authorization = options.token.map(|token| format!("Bearer {}", token.trim()).parse()).transpose();
        let (affinity, device) = (options.affinity.unwrap_or_default(), options.device.unwrap_or_default());
        Ok(Self {
            channel: endpoint.connect_lazy(),
            lanes: (0..options.connections.max(1)).map(|_| endpoint.connect_lazy()).collect(),
            placement: Some(Placement { affinity, device }),
            authorization: authorization.map_err(|_| Error::invalid("MALFORMED_TOKEN", "the token is not ASCII"))?,
            timeout: options.timeout,
            retry_for: options.retry_for,
            has_answered: Arc::default(),
        })
    }

    /// Each try sends its own data, so of all handles only those in `held` cannot be made again.
    pub(crate) async fn persist<T, F>(&self, held: &[&str], work: impl Fn(Attempt) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let deadline = self.timeout.map(|timeout| Instant::now() + timeout);
        let mut attempt = Attempt { deadline, request_id: fastrand::u64(..), device_faults: 0 };
        let (mut paused, mut pause) = (Duration::ZERO, FIRST_PAUSE);
        loop {
            let outcome = match deadline {
                Some(deadline) => timeout_at(deadline, work(attempt)).await.unwrap_or_else(|_| Err(too_late())),
                None => work(attempt).await,
            };
            let is_answer = outcome.as_ref().map_or_else(|error| !error.reason.is_empty(), |_| true);
            self.has_answered.fetch_or(is_answer, Ordering::Relaxed);
            let Err(error) = outcome else { return outcome };
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(too_late());
            }
            let faults = attempt.device_faults + u32::from(error.reason == "DEVICE_FAULT");
            let reported = error.metadata.get("device_faults").and_then(|count| count.parse().ok());
            attempt.device_faults = faults.max(reported.unwrap_or(0));
            // Callers that were refused together must not come back together.
            let wait = pause.max(error.retry_after.unwrap_or_default()).mul_f64(1.0 + fastrand::f64() / 2.0);
            let is_in_time = paused + wait <= self.retry_for && deadline.is_none_or(|at| Instant::now() + wait < at);
            if !is_in_time || faults > 1 || !self.may_pass(&error, held) {
                return Err(error);
            }
            sleep(wait).await;
            (paused, pause) = (paused + wait, LONGEST_PAUSE.min(2 * pause));
        }
    }

    /// `method` is spelt like "Data/Release".
    pub(crate) async fn call<Q, A>(&self, method: &str, message: Q, attempt: Attempt) -> Result<A>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let request = self.request(message, attempt);
        Ok(ready(&self.channel).await?.unary(request, path(method), ProstCodec::default()).await?.into_inner())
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

    fn may_pass(&self, error: &Error, held: &[&str]) -> bool {
        error.retry_after.is_some()
            || (error.kind == ErrorKind::Unavailable && self.has_answered.load(Ordering::Relaxed))
            || error.metadata.get("handle").is_some_and(|handle| !held.contains(&handle.as_str()))
            || error.reason == "INCOMPLETE_DATA"
    }
}

impl Attempt {
    /// For tidying up, which the operation's own deadline must not stop.
    pub(crate) fn aside(self) -> Self {
        Self { deadline: Some(Instant::now() + Duration::from_secs(5)), ..self }
    }
}

impl Tls {
    fn configuration(self, host: String) -> ClientTlsConfig {
        let named = ClientTlsConfig::new().domain_name(self.server_name.unwrap_or(host));
        let trusting = match self.ca {
            Some(ca) => named.ca_certificate(Certificate::from_pem(ca)),
            None => named.with_native_roots(),
        };
        match self.identity {
            Some((certificate, key)) => trusting.identity(Identity::from_pem(certificate, key)),
            None => trusting,
        }
    }
}

pub(crate) async fn ready(channel: &Channel) -> Result<Grpc<Channel>> {
    let mut grpc = Grpc::new(channel.clone()).max_decoding_message_size(MAX_RESPONSE_BYTES);
    grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
    Ok(grpc)
}

pub(crate) fn path(method: &str) -> PathAndQuery {
    format!("/proofmill.v1.{method}").try_into().expect("a method's name is a valid path")
}

fn too_late() -> Error {
    Error::new(Code::DeadlineExceeded, "", "the deadline passed before the work was done; allow more time")
}
