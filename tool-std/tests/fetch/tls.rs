//! HTTPS.

use std::io::Write;
use std::sync::Arc;
use std::{env, fs};

use rcgen::{CertifiedKey, KeyPair};
use rustls::crypto::{CryptoProvider, ring};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;
use tool_std::Toolbox;

use crate::alone::is_alone;
use crate::server::{listen, ok, read_request};
use crate::{Fetcher, assert_says, fetch_body};

#[allow(deprecated, reason = "ring is the provider that is built")]
fn serve(identity: CertifiedKey<KeyPair>) -> u16 {
    let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.into()], identity.signing_key.into());
    let config = Arc::new(config.unwrap());
    listen(move |socket| {
        let mut stream =
            StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), socket);
        read_request(&mut stream);
        let _client_left = stream.write_all(&ok("text/plain", "secure"));
    })
}

#[tokio::test]
async fn certificates_are_checked_against_the_systems_own() {
    let store = TempDir::new().unwrap();
    let file = store.path().join("roots.pem");
    if !is_alone(&[("SSL_CERT_FILE", file.as_ref()), ("SSL_CERT_DIR", store.path().as_ref())]) {
        return;
    }
    assert_eq!(fetch_body("text/plain", "needs no roots").await.text(), "needs no roots");

    let identity = || rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let trusted = identity();
    fs::write(env::var("SSL_CERT_FILE").unwrap(), trusted.cert.pem()).unwrap();
    let (trusted, unknown) = (serve(trusted), serve(identity()));

    let fetcher = Fetcher::new(Toolbox::builder(".").allow_host("127.0.0.1"));
    assert_eq!(fetcher.get(&format!("https://localhost:{trusted}/")).await.text(), "secure");
    for url in [format!("https://localhost:{unknown}/"), format!("https://127.0.0.1:{trusted}/")] {
        assert_says(&fetcher.get(&url).await, Some("http_error"), &["certificate"]);
    }
    assert!(CryptoProvider::get_default().is_none());
}
