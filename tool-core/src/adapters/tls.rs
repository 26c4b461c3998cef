//! The TLS settings of every HTTP client in this workspace. This is not public API.

use std::io;
use std::sync::Arc;

use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

/// TLS settings that name their provider, so the process-wide default stays the host's to choose.
#[derive(Clone)]
pub struct Tls(ClientConfig);

impl Tls {
    /// With `is_https` it reads the system's certificates. Plain HTTP works on a system without any.
    pub fn new(is_https: bool) -> io::Result<Self> {
        config(is_https).map(Self).map_err(io::Error::other)
    }

    /// Starts a client with these settings.
    pub fn client_builder(self) -> reqwest::ClientBuilder {
        reqwest::Client::builder().tls_backend_preconfigured(self.0)
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
fn config(is_https: bool) -> Result<ClientConfig, rustls::Error> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let builder = if is_https {
        builder.with_platform_verifier()?
    } else {
        builder.with_root_certificates(RootCertStore::empty())
    };
    Ok(builder.with_no_client_auth())
}
