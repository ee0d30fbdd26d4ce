//! Unary calls over plain HTTP, at the port that gRPC's responses offer.

use std::{
    error::Error,
    sync::{Arc, Mutex},
};

use http_body_util::{BodyExt, Limited};
use hyper::{
    body::Bytes,
    header::{CONTENT_TYPE, HOST},
    HeaderMap, Request, StatusCode,
};
use prost::Message;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::JoinSet,
    time::{sleep, timeout, Instant},
};
use tonic::{Code, Status};

use crate::{
    connection::{locked, path, MAIN_PING_TIMEOUT, MAX_RESPONSE_BYTES},
    options::{MAX_CONNECTIONS, PING_INTERVAL},
    ports::{Link, Port, Ports},
    retries::AVOID_FOR,
};

/// A program that makes no more calls than this would gain less than another connection costs.
const CALLS_BEFORE_CONNECTING: u64 = 4;

/// The call port, which is used from when it has answered until it fails.
pub(crate) struct CallPort {
    state: Mutex<State>,
    /// Each call in flight needs a connection, so those that find no place go by gRPC.
    places: Semaphore,
}

#[derive(Default)]
struct State {
    in_use: Option<Arc<Port>>,
    /// The number of offers since the last port was given up.
    offers: u64,
    /// The task that tries an offer, which ends when it is dropped.
    trial: JoinSet<()>,
}

impl CallPort {
    pub(crate) fn new() -> Self {
        Self { state: Mutex::default(), places: Semaphore::new(MAX_CONNECTIONS) }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        locked(&self.state).in_use.is_some()
    }

    /// Tries an offer in the background, since a firewall may leave it unanswered.
    pub(crate) fn consider(self: &Arc<Self>, offer: &str, ports: &Ports) {
        let mut state = locked(&self.state);
        state.offers += 1;
        if state.offers != CALLS_BEFORE_CONNECTING || state.in_use.is_some() {
            return;
        }
        let (owner, offered) = (Arc::downgrade(self), ports.offered(offer));
        state.trial.spawn(async move {
            let outcome = match offered {
                Some(port) if port.answers().await => State { in_use: Some(port.into()), ..State::default() },
                _ => {
                    sleep(AVOID_FOR).await;
                    State::default()
                }
            };
            if let Some(owner) = owner.upgrade() {
                *locked(&owner.state) = outcome;
            }
        });
    }

    /// Returns a connection for one call, or none if the call should go by gRPC.
    pub(crate) async fn open(&self) -> Option<Exchange<'_>> {
        let port = locked(&self.state).in_use.clone()?;
        let place = self.places.try_acquire().ok()?;
        let link = port.connect().await.inspect_err(|_| self.give_up(&port)).ok()?;
        Some(Exchange { owner: self, port, link, _place: place })
    }

    fn give_up(&self, port: &Arc<Port>) {
        let mut state = locked(&self.state);
        if state.in_use.as_ref().is_some_and(|used| Arc::ptr_eq(used, port)) {
            *state = State::default();
        }
    }
}

/// One call on a lent connection. Dropping it closes that, which cancels the call.
pub(crate) struct Exchange<'a> {
    owner: &'a CallPort,
    port: Arc<Port>,
    link: Link,
    _place: SemaphorePermit<'a>,
}

impl Exchange<'_> {
    /// Sends a request and returns its response. It fails as gRPC does.
    pub(crate) async fn run<A: Message + Default>(
        mut self,
        method: &str,
        request: tonic::Request<impl Message>,
        deadline: Option<Instant>,
    ) -> Result<A, Status> {
        let mut head = Request::post(format!("/$rpc{}", path(method))).header(HOST, &self.port.address);
        if let Some(deadline) = deadline {
            let seconds = deadline.saturating_duration_since(Instant::now()).as_secs_f64();
            head = head.header("x-server-timeout", format!("{seconds:.6}"));
        }
        let (metadata, _, message) = request.into_parts();
        let exchange = post(&mut self.link, head, metadata.into_headers(), message.encode_to_vec().into());
        let outcome = tokio::select! {
            answer = exchange => answer,
            () = silence(&self.port) => Err("it does not answer pings".into()),
        };
        let outcome = outcome.unwrap_or_else(|cause| Err(Status::unavailable(cause.to_string())));
        match &outcome {
            // gRPC knows better where a service that is stopping has gone.
            Err(status) if status.code() == Code::Unavailable => self.owner.give_up(&self.port),
            _ => self.port.keep(self.link),
        }
        outcome
    }
}

/// Returns the service's response or its status, and fails if neither comes.
async fn post<A: Message + Default>(
    link: &mut Link,
    head: hyper::http::request::Builder,
    metadata: HeaderMap,
    body: Bytes,
) -> Result<Result<A, Status>, Box<dyn Error + Send + Sync>> {
    let mut request = head.header(CONTENT_TYPE, "application/x-protobuf").body(body.into())?;
    request.headers_mut().extend(metadata);
    let (head, body) = link.send(request).await?.into_parts();
    let body = Limited::new(body, MAX_RESPONSE_BYTES).collect().await?.to_bytes();
    if head.status == StatusCode::OK {
        return Ok(Ok(A::decode(body)?));
    }
    match tonic_types::Status::decode(&*body) {
        Ok(status) if status.code != 0 => Ok(Err(Status::with_details(status.code.into(), status.message, body))),
        _ => Err(format!("it answered with HTTP status {}", head.status).into()),
    }
}

/// Stands in for gRPC's pings during a long call, and returns once one is left unanswered.
/// A refusal is an answer too, since a service that is stopping takes no more connections but finishes its calls.
async fn silence(port: &Port) {
    loop {
        sleep(PING_INTERVAL).await;
        if timeout(MAIN_PING_TIMEOUT, port.ping()).await.is_err() {
            return;
        }
    }
}
