//! The workers' HTTP ports and the call port, and the connections that are kept open to them.

use std::{
    collections::HashMap,
    io::ErrorKind,
    mem::MaybeUninit,
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc, Mutex,
    },
    time::Duration,
};

use http_body_util::Full;
use hyper::{
    body::{Bytes, Incoming},
    client::conn::http1::{handshake, SendRequest},
    header::HOST,
    http::request::Builder,
    Request, Response, StatusCode,
};
use hyper_util::rt::TokioIo;
use socket2::{SockRef, Socket, TcpKeepalive};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::{Semaphore, SemaphorePermit},
    task::JoinSet,
    time::{timeout, Instant},
};
use tokio_rustls::{rustls::pki_types::ServerName, TlsConnector};

use crate::{
    buffers::worker_of, connection::locked, options::PING_INTERVAL, retries::Avoidance, tickets::Route, v1::Ticket,
};

/// A worker that cannot be reached delays one call by this much.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const GREETING_TIMEOUT: Duration = Duration::from_secs(5);
/// This is less than a worker waits by default, so that it does not close a connection just as it is used.
const MAX_IDLE_CONNECTION: Duration = Duration::from_secs(30);
const MAX_IDLE_PORT: Duration = Duration::from_secs(60);

/// Why a range was not moved. It then goes by gRPC, whose error says more, if there is one.
pub(crate) enum Failure {
    /// The connection broke.
    Cut,
    /// There is no connection to be had, or the answer was not the expected one.
    Refused,
}

impl From<hyper::Error> for Failure {
    fn from(_: hyper::Error) -> Self {
        Self::Cut
    }
}

/// The ports of the workers that a client has had tickets from.
pub(crate) struct Ports {
    /// The host at which the client reaches the service.
    host: String,
    /// gRPC's TLS, if it has that, and the name that it expects.
    tls: Option<(TlsConnector, String)>,
    connections: usize,
    /// Each port by its worker's id, with the time of its last use.
    by_worker: Mutex<HashMap<String, (Arc<Port>, Instant)>>,
    had_no_route: AtomicBool,
}

impl Ports {
    pub(crate) fn new(host: String, tls: Option<(TlsConnector, String)>, connections: usize) -> Self {
        Self { host, tls, connections, by_worker: Mutex::default(), had_no_route: false.into() }
    }

    /// Returns whether the last buffer went by gRPC, as the next one then likely will.
    pub(crate) fn had_no_route(&self) -> bool {
        self.had_no_route.load(Ordering::Relaxed)
    }

    /// Returns the way to a buffer, which leads through its worker's port if there is a ticket that can be used.
    pub(crate) fn route(&self, handle: &str, ticket: Option<Ticket>) -> Route {
        let usable = ticket.filter(|ticket| ticket.tls == self.tls.is_some());
        let direct = usable.zip(worker_of(handle)).map(|(ticket, worker)| (self.port(worker, &ticket), ticket.token));
        let direct = direct.filter(|(port, _)| !port.avoidance.is_active());
        self.had_no_route.store(direct.is_none(), Ordering::Relaxed);
        Route { handle: handle.into(), direct }
    }

    /// Returns the call port of an offer, unless that is of no use here.
    pub(crate) fn offered(&self, offer: &str) -> Option<Port> {
        let mut words = offer.split(' ');
        let (port, id, scheme) = (words.next()?.parse().ok()?, words.next()?, words.next()?);
        ((scheme == "https") == self.tls.is_some()).then(|| self.new_port(id, &Ticket { port, ..Ticket::default() }))
    }

    fn port(&self, worker: &str, ticket: &Ticket) -> Arc<Port> {
        let mut known = locked(&self.by_worker);
        // Workers come and go.
        known.retain(|_, (_, last_used)| last_used.elapsed() < MAX_IDLE_PORT);
        let port = known.remove(worker).map_or_else(|| Arc::new(self.new_port(worker, ticket)), |(port, _)| port);
        known.insert(worker.into(), (port.clone(), Instant::now()));
        port
    }

    fn new_port(&self, worker: &str, ticket: &Ticket) -> Port {
        let or = |given: &str, default: &str| if given.is_empty() { default } else { given }.to_owned();
        let (host, number) = (or(&ticket.host, &self.host), ticket.port);
        Port {
            address: if host.contains(':') { format!("[{host}]:{number}") } else { format!("{host}:{number}") },
            connections: self.connections,
            worker: worker.into(),
            tls: self.tls.as_ref().map(|(connector, name)| (connector.clone(), or(&ticket.server_name, name))),
            turns: Semaphore::new(self.connections),
            idle: Mutex::default(),
            avoidance: Avoidance::default(),
        }
    }
}

/// A worker's port, or the call port.
pub(crate) struct Port {
    pub(crate) address: String,
    pub(crate) connections: usize,
    worker: String,
    tls: Option<(TlsConnector, String)>,
    /// Keeps the connections of all calls within their number.
    turns: Semaphore,
    idle: Mutex<Vec<(Link, Instant)>>,
    avoidance: Avoidance,
}

impl Port {
    /// Waits for a turn, and returns it with a connection.
    pub(crate) async fn link(&self) -> Result<(Link, SemaphorePermit<'_>), Failure> {
        let turn = self.turns.acquire().await.expect("the semaphore is never closed");
        Ok((self.connect().await?, turn))
    }

    /// Returns an idle connection that is still open, or else a new one.
    pub(crate) async fn connect(&self) -> Result<Link, Failure> {
        while let Some(mut link) = self.take_idle() {
            if link.is_open().await {
                return Ok(link);
            }
        }
        if self.avoidance.is_active() {
            return Err(Failure::Refused);
        }
        self.dial().await.ok_or(Failure::Refused).inspect_err(|_| self.avoid())
    }

    /// Returns whether a connection can be opened, and keeps it.
    pub(crate) async fn answers(&self) -> bool {
        self.connect().await.map(|link| self.keep(link)).is_ok()
    }

    /// Returns once the address has answered a new connection in any way.
    pub(crate) async fn ping(&self) {
        if let Ok(stream) = TcpStream::connect(&self.address).await {
            self.greet(stream).await;
        }
    }

    /// Keeps a connection for the next request.
    pub(crate) fn keep(&self, link: Link) {
        locked(&self.idle).push((link, Instant::now()));
    }

    pub(crate) fn avoid(&self) {
        self.avoidance.begin();
    }

    fn take_idle(&self) -> Option<Link> {
        let mut idle = locked(&self.idle);
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE_CONNECTION);
        idle.pop().map(|(link, _)| link)
    }

    async fn dial(&self) -> Option<Link> {
        let stream = timeout(CONNECT_TIMEOUT, TcpStream::connect(&self.address)).await.ok()?.ok()?;
        stream.set_nodelay(true).ok()?;
        timeout(GREETING_TIMEOUT, self.greet(stream)).await.ok()?
    }

    /// Begins HTTP on a stream, and makes sure that the worker is at its other end.
    async fn greet(&self, stream: TcpStream) -> Option<Link> {
        let socket = SockRef::from(&stream).try_clone().ok()?;
        // The probes keep a NAT's mapping through a long call, and find out a host that has restarted.
        socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PING_INTERVAL)).ok()?;
        let mut link = match &self.tls {
            Some((connector, name)) => {
                Link::over(connector.connect(ServerName::try_from(name.clone()).ok()?, stream).await.ok()?, socket)
                    .await?
            }
            None => Link::over(stream, socket).await?,
        };
        let request = Request::head("/v1/worker").header(HOST, &self.address);
        let response = link.ask(request, Full::default(), StatusCode::NO_CONTENT).await.ok()?;
        (response.headers().get("proofmill-worker")? == &self.worker).then_some(link)
    }
}

/// A connection to a port. Dropping it closes it, even in the middle of a request.
pub(crate) struct Link {
    sender: SendRequest<Full<Bytes>>,
    socket: Socket,
    _task: JoinSet<hyper::Result<()>>,
}

impl Link {
    async fn over(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, socket: Socket) -> Option<Self> {
        let (sender, connection) = handshake(TokioIo::new(stream)).await.ok()?;
        let mut task = JoinSet::new();
        task.spawn(connection);
        Some(Self { sender, socket, _task: task })
    }

    /// Returns whether an idle connection is still open. Its server sends nothing unasked, but its end.
    /// The socket itself is asked, since the connection's task may not have run since.
    async fn is_open(&mut self) -> bool {
        self.socket.peek(&mut [MaybeUninit::uninit()]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && timeout(CONNECT_TIMEOUT, self.sender.ready()).await.is_ok_and(|readiness| readiness.is_ok())
    }

    pub(crate) async fn send(&mut self, request: Request<Full<Bytes>>) -> hyper::Result<Response<Incoming>> {
        self.sender.ready().await?;
        self.sender.send_request(request).await
    }

    pub(crate) async fn ask(
        &mut self,
        request: Builder,
        body: Full<Bytes>,
        expected: StatusCode,
    ) -> Result<Response<Incoming>, Failure> {
        let response = self.send(request.body(body).map_err(|_| Failure::Refused)?).await?;
        (response.status() == expected).then_some(response).ok_or(Failure::Refused)
    }
}
