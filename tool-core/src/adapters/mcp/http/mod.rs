//! The transport over Streamable HTTP, as a tower service.

mod body;
mod heartbeat;
mod intake;
mod refusal;
mod service;
mod sessions;

pub use self::body::HttpBody;
pub use self::service::HttpService;
