//! Who sent a request.

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Context;

/// The owner of a session, a `requestState` or a share of the budget. All who are not identified,
/// as on stdio, are the same default caller.
///
/// It is a digest, so that no token is kept.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Caller(Option<[u8; 32]>);

impl Caller {
    /// The context's principal, or else whoever holds this `Authorization` header.
    pub fn new(cx: Option<&Context>, authorization: Option<&[u8]>) -> Self {
        let digest = |kind, id: &[u8]| Sha256::new_with_prefix(kind).chain_update(id).finalize();
        Self(match cx.and_then(Context::principal) {
            Some(principal) => Some(digest("principal", principal.as_str().as_bytes()).into()),
            None => authorization.map(|header| digest("header", header).into()),
        })
    }
}
