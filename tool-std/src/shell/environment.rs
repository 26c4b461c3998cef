//! The environment variables that a command gets.

use std::env;
use std::ffi::OsString;

use super::credentials::without_credentials;
use crate::{BuildError, BuildErrorKind};

/// Where package managers find their registries, and whom they trust. Without these they would
/// turn to the public registry.
const OF_REGISTRIES: &[&str] = &[
    "CARGO_REGISTRY_DEFAULT",
    "COREPACK_NPM_REGISTRY",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GOENV",
    "GONOPROXY",
    "GONOSUMDB",
    "GOPRIVATE",
    "GOPROXY",
    "GOSUMDB",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_REGISTRY",
    "NPM_CONFIG_USERCONFIG",
    "PIP_CERT",
    "PIP_CONFIG_FILE",
    "PIP_EXTRA_INDEX_URL",
    "PIP_INDEX_URL",
    "PIP_NO_INDEX",
    "REQUESTS_CA_BUNDLE",
    "UV_CONFIG_FILE",
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX_URL",
    "UV_INDEX",
    "UV_INDEX_URL",
    "YARN_NPM_REGISTRY_SERVER",
    "YARN_REGISTRY",
];

/// The variables that need no setting.
pub(super) fn inherited() -> Vec<(OsString, OsString)> {
    let of_registries = env::vars_os().filter_map(|(name, value)| {
        let upper = name.to_str()?.to_ascii_uppercase();
        let is_index = upper.starts_with("CARGO_REGISTRIES_") && upper.ends_with("_INDEX");
        let value = value.to_str().filter(|_| is_index || OF_REGISTRIES.contains(&&*upper))?;
        Some((name, without_credentials(value).into()))
    });
    tool_core::child_environment().into_iter().chain(of_registries).collect()
}

/// The variables that the host passes on by name.
pub(super) fn passed(names: &[String]) -> Result<Vec<(OsString, OsString)>, BuildError> {
    if let Some(wrong) = names.iter().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        // Whatever follows the `=` may be a secret.
        let name = wrong.split(['=', '\0']).next().unwrap_or_default();
        return Err(BuildError::new(
            BuildErrorKind::InvalidSetting,
            format!(
                "cannot pass on the variable `{name}`: give its name alone, and set its value in the \
             host's environment."
            ),
        ));
    }
    Ok(names.iter().filter_map(|name| Some((name.into(), env::var_os(name)?))).collect())
}
