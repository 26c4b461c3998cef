//! The TLS settings of `fetch_url`. The command's `exec` compiles this file too.

use std::sync::Arc;

use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

/// With `https` it reads the system's certificates. Plain HTTP works on a system that has none.
///
/// The provider is named here, so the process-wide default stays the host's to choose.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
pub(super) fn config(https: bool) -> Result<ClientConfig, rustls::Error> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let builder = if https {
        builder.with_platform_verifier()?
    } else {
        builder.with_root_certificates(RootCertStore::empty())
    };
    Ok(builder.with_no_client_auth())
}
