//! A client's options, and the endpoint that they describe.

use std::{net::IpAddr, sync::Arc, time::Duration};

use tokio_rustls::{
    rustls::{
        crypto::{ring, CryptoProvider},
        pki_types::{pem::PemObject, CertificateDer, PrivateKeyDer},
        ClientConfig, RootCertStore,
    },
    TlsConnector,
};
use tonic::{
    metadata::AsciiMetadataValue,
    transport::{Certificate, ClientTlsConfig, Endpoint, Identity},
};

use crate::{error::root_cause, Error, Result};

pub(crate) const MAX_CONNECTIONS: usize = 64;
pub(crate) const PING_INTERVAL: Duration = Duration::from_secs(10);

/// The TLS settings, with certificates and keys in PEM. Build it with `..Default::default()`.
#[derive(Clone, Default)]
pub struct Tls {
    /// The authority to trust, in place of the system's.
    pub ca: Option<Vec<u8>>,
    /// A certificate and its key, for mutual TLS.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    /// The name to expect, if not the address's.
    pub server_name: Option<String>,
}

/// The settings of a client. Build it with `..Default::default()`.
#[derive(Clone)]
pub struct Options {
    /// The bearer token. It is sent in the clear only to this host.
    pub token: Option<String>,
    /// The TLS settings, which are not used on a Unix socket.
    pub tls: Option<Tls>,
    /// The time limit of each operation, including its retries.
    pub timeout: Option<Duration>,
    /// A key that keeps calls on one worker.
    pub affinity: Option<String>,
    /// The id or UUID of the device to use.
    pub device: Option<String>,
    /// How many connections carry bulk data at once, up to 64; 4 by default.
    pub connections: usize,
    /// How long an operation may pause between its tries, in all; a minute by default.
    pub retry_for: Duration,
}

impl Default for Options {
    fn default() -> Self {
        let retry_for = Duration::from_secs(60);
        Self { token: None, tls: None, timeout: None, affinity: None, device: None, connections: 4, retry_for }
    }
}

impl Options {
    pub(crate) fn bulk_channel_count(&self) -> Result<usize> {
        if !(1..=MAX_CONNECTIONS).contains(&self.connections) {
            let message = format!("bulk data takes from 1 to {MAX_CONNECTIONS} connections");
            return Err(Error::invalid("VALUE_OUT_OF_RANGE", message));
        }
        Ok(self.connections)
    }

    pub(crate) fn endpoint(&self, address: &str) -> Result<Endpoint> {
        if address.is_empty() || matches!(address.split_once("://"), Some(("http" | "https" | "grpc", _))) {
            let message = format!("{address:?} is no address; write HOST:PORT or unix:PATH");
            return Err(Error::invalid("INVALID_SETTING", message));
        }
        let bad = |error| Error::invalid("INVALID_SETTING", format!("{address}: {}", root_cause(&error)));
        let endpoint = if address.starts_with("unix:") {
            Endpoint::from_shared(address.to_owned()).map_err(bad)?
        } else if let Some(tls) = &self.tls {
            let endpoint = Endpoint::from_shared(format!("https://{address}")).map_err(bad)?;
            let configuration = tls.configuration(host_of(&endpoint));
            endpoint.tls_config(configuration).map_err(bad)?
        } else {
            let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(bad)?;
            if self.token().is_some() && !is_loopback(host_of(&endpoint)) {
                let message = format!("a token would travel to {address} in the clear; set Options::tls");
                return Err(Error::invalid("INSECURE_TOKEN", message));
            }
            endpoint
        };
        Ok(endpoint
            .connect_timeout(Duration::from_secs(20))
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_adaptive_window(true))
    }

    pub(crate) fn authorization(&self) -> Result<Option<AsciiMetadataValue>> {
        let Some(token) = self.token().map(str::trim) else { return Ok(None) };
        let is_well_formed = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        match format!("Bearer {token}").parse() {
            Ok(value) if is_well_formed => Ok(Some(value)),
            _ => Err(Error::invalid("MALFORMED_TOKEN", "the token has a space, or a character that is not ASCII")),
        }
    }

    fn token(&self) -> Option<&str> {
        self.token.as_deref().filter(|token| !token.is_empty())
    }
}

impl Tls {
    fn configuration(&self, host: &str) -> ClientTlsConfig {
        let named = ClientTlsConfig::new().domain_name(self.server_name.as_deref().unwrap_or(host));
        let trusting = match &self.ca {
            Some(ca) => named.ca_certificate(Certificate::from_pem(ca)),
            None => named.with_native_roots(),
        };
        match &self.identity {
            Some((certificate, key)) => trusting.identity(Identity::from_pem(certificate, key)),
            None => trusting,
        }
    }

    /// Returns the same trust, identity and expected name for the workers' HTTP ports, since tonic keeps its own private.
    pub(crate) fn for_ports(&self, host: &str) -> Result<(TlsConnector, String)> {
        let bad = |error| Error::invalid("INVALID_SETTING", format!("the TLS settings: {error}"));
        let connector = Arc::new(self.rustls_configuration().map_err(bad)?).into();
        Ok((connector, self.server_name.as_deref().unwrap_or(host).into()))
    }

    fn rustls_configuration(&self) -> Result<ClientConfig, Box<dyn std::error::Error>> {
        let certificates = |pem| CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca {
            Some(ca) => certificates(ca)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        // This is the provider that tonic picks.
        #[allow(deprecated)]
        let provider = CryptoProvider::get_default().cloned().unwrap_or_else(|| ring::default_provider().into());
        let versions = ClientConfig::builder_with_provider(provider);
        let trusting = versions.with_safe_default_protocol_versions()?.with_root_certificates(roots);
        Ok(match &self.identity {
            Some((chain, key)) => {
                trusting.with_client_auth_cert(certificates(chain)?, PrivateKeyDer::from_pem_slice(key)?)?
            }
            None => trusting.with_no_client_auth(),
        })
    }
}

pub(crate) fn host_of(endpoint: &Endpoint) -> &str {
    endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']'])
}

pub(crate) fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
