//! A stand-in for the shop's API, and a model that makes the calls that the user spells out.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tool_core::serde_json::{self, Value, json};

pub const PASSWORD: &str = "hunter2";
pub const CARD: &str = "4000056655665556";

#[derive(Default)]
pub struct Books {
    /// Each request for a change, as its kind, customer and key.
    pub requests: Vec<(String, u32, String)>,
    pub orders: u32,
    pub is_down: bool,
    /// While this is set, a payment is made but not answered.
    pub holds_payments: bool,
    pub largest_model_request: usize,
}

impl Books {
    /// A change counts once for each key.
    pub fn count(&self, kind: &str) -> usize {
        self.requests.iter().filter(|request| request.0 == kind).collect::<BTreeSet<_>>().len()
    }
}

pub type Backend = Arc<watch::Sender<Books>>;
type Reply = Result<String, (StatusCode, String)>;

pub async fn start() -> (Backend, String) {
    let backend = Backend::default();
    let app = Router::new()
        .route("/me", get(me))
        .route("/today", get("[0, 0]"))
        .route("/customers/{customer}/{kind}", get(orders).post(change))
        .route("/v1/messages", post(model))
        .layer(DefaultBodyLimit::disable())
        .with_state(Arc::clone(&backend));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    (backend, url)
}

async fn me(headers: HeaderMap) -> Result<String, StatusCode> {
    let id = headers["authorization"].to_str().unwrap().strip_prefix("Bearer token-");
    let id: u32 = id.ok_or(StatusCode::UNAUTHORIZED)?.parse().unwrap();
    Ok(json!({"id": id, "is_supervisor": id == crate::SUPERVISOR}).to_string())
}

fn database(backend: &Backend) -> Result<(), (StatusCode, String)> {
    let cause = format!("cannot reach postgres://app:{PASSWORD}@db/shop");
    if backend.borrow().is_down { Err((StatusCode::INTERNAL_SERVER_ERROR, cause)) } else { Ok(()) }
}

async fn orders(backend: State<Backend>, Path((customer, _)): Path<(u32, String)>) -> Reply {
    database(&backend)?;
    let order = |id| json!({"id": id, "cents": customer * 100});
    Ok((0..backend.borrow().orders).map(order).collect::<Value>().to_string())
}

async fn change(
    backend: State<Backend>,
    Path((customer, kind)): Path<(u32, String)>,
    headers: HeaderMap,
) -> Reply {
    if kind != "emails" {
        database(&backend)?;
    }
    let key = headers["idempotency-key"].to_str().unwrap().to_owned();
    backend.send_modify(|books| books.requests.push((kind.clone(), customer, key)));
    if kind != "payments" {
        return Ok(json!("done").to_string());
    }
    backend.subscribe().wait_for(|books| !books.holds_payments).await.unwrap();
    Ok(json!(CARD).to_string())
}

/// A message that lists names and arguments gets those calls. The answer lists the last results.
async fn model(backend: State<Backend>, body: String) -> String {
    backend.send_modify(|it| it.largest_model_request = it.largest_model_request.max(body.len()));
    let request: Value = serde_json::from_str(&body).unwrap();
    let messages = request["messages"].as_array().unwrap();
    let text =
        |content: &Value| content.as_str().or(content[0]["text"].as_str()).map(str::to_owned);
    let last = text(&messages.last().unwrap()["content"]);
    let calls = last.and_then(|it| serde_json::from_str::<Vec<(String, Value)>>(&it).ok());
    let (content, stop) = if let Some(calls) = calls {
        let block = |(index, (name, input))| {
            let id = format!("toolu_{}_{index}", messages.len());
            json!({"type": "tool_use", "id": id, "name": name, "input": input})
        };
        (calls.into_iter().enumerate().map(block).collect(), "tool_use")
    } else {
        let last = messages.iter().rfind(|it| it["content"][0]["type"] == "tool_result").unwrap();
        let results =
            last["content"].as_array().unwrap().iter().filter_map(|block| text(&block["content"]));
        (json!([{"type": "text", "text": results.collect::<Value>().to_string()}]), "end_turn")
    };
    json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop})
        .to_string()
}
