//! The environment variables that a command gets.

use std::env;
use std::ffi::OsString;

use crate::{BuildError, BuildErrorKind};

/// The variables in order of rising precedence, so that what the host passes wins.
pub(super) fn variables(passed: &[String]) -> Result<Vec<(OsString, OsString)>, BuildError> {
    if let Some(wrong) = passed.iter().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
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
    let mut variables = tool_core::child_environment();
    variables.extend(passed.iter().filter_map(|name| Some((name.into(), env::var_os(name)?))));
    Ok(variables)
}
