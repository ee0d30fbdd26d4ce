//! The client that environment variables describe, for `StarkEngine::new`, which has no argument to name a service.

use std::{
    env::{self, VarError},
    fs,
};

use proofmill::{blocking::Client, Options, Tls};

use crate::{Error, Result};

const DEFAULT_ADDRESS: &str = "127.0.0.1:50051";
/// This stands for the authorities that the system trusts.
const SYSTEM_ROOTS: &str = "system";

/// Returns a client of the service at `PROOFMILL_SERVER`, or else at 127.0.0.1:50051.
///
/// `PROOFMILL_TOKEN` is its bearer token. `PROOFMILL_TLS_CA` turns TLS on, and is the authority's certificate or
/// `system`. As for the `proofmill` command, either may be `file:PATH`.
pub fn client_from_environment() -> Result<Client> {
    let trusting = |ca: String| Tls { ca: (ca != SYSTEM_ROOTS).then(|| ca.into()), ..Default::default() };
    let (token, tls) = (secret("PROOFMILL_TOKEN")?, secret("PROOFMILL_TLS_CA")?.map(trusting));
    let address = text("PROOFMILL_SERVER")?;
    Ok(Client::new(address.as_deref().unwrap_or(DEFAULT_ADDRESS), Options { token, tls, ..Default::default() })?)
}

/// Returns a variable's value, unless it is unset or empty.
fn text(variable: &'static str) -> Result<Option<String>> {
    match env::var(variable) {
        Ok(value) => Ok((!value.is_empty()).then_some(value)),
        Err(VarError::NotPresent) => Ok(None),
        // That error's own message would show the value, which may be a token.
        Err(VarError::NotUnicode(_)) => Err(Error::Environment { variable, problem: "it is not UTF-8".into() }),
    }
}

/// Returns a variable's value, or the text of the file that it names.
fn secret(variable: &'static str) -> Result<Option<String>> {
    let Some(value) = text(variable)? else { return Ok(None) };
    let unusable = |problem| Error::Environment { variable, problem };
    match value.split_once(':') {
        Some(("file", path)) => fs::read_to_string(path).map_err(|error| unusable(format!("{path}: {error}"))),
        Some(("literal", rest)) => Ok(rest.into()),
        Some(("aws-sm" | "arn", _)) => Err(unusable("this client does not read AWS Secrets Manager".into())),
        _ => Ok(value),
    }
    .map(Some)
}
