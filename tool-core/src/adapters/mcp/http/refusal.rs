//! The answer to a request that does not get as far as rmcp.

use http::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use http::{Response, StatusCode};
use http_body_util::Full;
use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};

use super::body::HttpBody;

pub(super) struct Refusal {
    status: StatusCode,
    json: String,
}

impl Refusal {
    pub fn new(status: StatusCode, error: ErrorData, id: Option<RequestId>) -> Self {
        Self { status, json: serde_json::json!(ServerJsonRpcMessage::error(error, id)).to_string() }
    }

    pub fn into_response(self) -> Response<HttpBody> {
        let mut response = Response::new(HttpBody::new(Full::from(self.json), None, None));
        *response.status_mut() = self.status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("30"));
        }
        response
    }
}
