//! The environment variables that a local server gets without being named.

use std::env;
use std::ffi::OsString;

use crate::child_environment;

/// What a program needs to work in this machine's network. A sandboxed command has a proxy and a
/// temporary folder of its own, so these are not in [`child_environment`].
const OF_THE_MACHINE: &[&str] = &[
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "NODE_USE_ENV_PROXY",
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_SYSTEM_CA",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "UV_NATIVE_TLS",
    "TEMP",
    "TMP",
    "TMPDIR",
    "XDG_RUNTIME_DIR",
];

/// Where `npx`, `uvx` and `pipx` find the server itself.
const OF_REGISTRIES: &[&str] = &[
    "NPM_CONFIG_REGISTRY",
    "NPM_CONFIG_USERCONFIG",
    "PIP_CONFIG_FILE",
    "PIP_INDEX_URL",
    "UV_CONFIG_FILE",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
];

pub(super) fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    let needed = env::vars_os().filter(|(name, value)| {
        let name = name.to_string_lossy().to_ascii_uppercase();
        let has_credentials = value.as_encoded_bytes().contains(&b'@');
        OF_THE_MACHINE.contains(&&*name) || (OF_REGISTRIES.contains(&&*name) && !has_credentials)
    });
    child_environment().into_iter().chain(needed)
}
