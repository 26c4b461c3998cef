//! One stored conversation for each customer, which pauses for decisions.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Extension, Router};
use tokio::fs;
use tokio::io::AsyncWriteExt;
use tool_core::anyhow::{self, Result};
use tool_core::serde_json::{self, json};
use tool_core::{Approval, Context, Conversation, Format, Registry, Step};

use crate::shop::{User, send};
use crate::tools::CUSTOMERS_HOOK;

type Reply = Result<String, StatusCode>;

pub struct Chat {
    pub tools: Registry,
    pub folder: PathBuf,
    pub http: reqwest::Client,
    pub model: String,
    pub url: String,
    pub key: String,
}

async fn say(State(chat): State<Arc<Chat>>, user: Extension<User>, text: String) -> Reply {
    chat.update(user.id, |conversation| {
        conversation.say(text);
        Ok(())
    })
    .await
}

/// The body is `allow`, or the reason not to.
async fn decide(
    State(chat): State<Arc<Chat>>,
    user: Extension<User>,
    Path((customer, key)): Path<(u64, String)>,
    body: String,
) -> Reply {
    let decision = if body == "allow" { Approval::Allow } else { Approval::Deny(body) };
    chat.update(customer, move |conversation| {
        let is_customers = conversation.deferred_by() == Some(CUSTOMERS_HOOK);
        let may_decide = if is_customers { user.id == customer } else { user.is_supervisor };
        if !may_decide {
            return Err(StatusCode::FORBIDDEN);
        }
        conversation.decide(&*key, decision).map_err(|_| StatusCode::CONFLICT)
    })
    .await
}

impl Chat {
    pub fn routes(self) -> Router {
        Router::new()
            .route("/chat", post(say))
            .route("/decisions/{customer}/{key}", post(decide))
            .with_state(Arc::new(self))
    }

    /// Changes a conversation, and runs it up to its answer or its next pause.
    async fn update(
        self: Arc<Self>,
        customer: u64,
        change: impl FnOnce(&mut Conversation) -> Result<(), StatusCode> + Send + 'static,
    ) -> Reply {
        // axum drops a handler whose client has left, which a refund must outlive.
        let task = tokio::spawn(async move {
            let path = self.folder.join(format!("{customer}.json"));
            let lock = File::create(path.with_extension("lock")).map_err(logged)?;
            lock.try_lock().map_err(|_| StatusCode::LOCKED)?;
            let mut conversation = match fs::read(&path).await {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    Conversation::new(Format::Anthropic, &self.model).with_streaming(false)
                }
                stored => serde_json::from_slice(&stored.map_err(logged)?).map_err(logged)?,
            };
            change(&mut conversation)?;
            // The tools run for the customer, whoever has decided.
            let cx = Context::new().with_principal(customer.to_string());
            self.run(conversation, &cx, path).await.map_err(logged)
        });
        task.await.map_err(logged)?
    }

    async fn run(&self, mut chat: Conversation, cx: &Context, path: PathBuf) -> Result<String> {
        let save = |chat: &Conversation| save(path.clone(), json!(chat).to_string());
        loop {
            let reply = match chat.advance_saving(&self.tools, cx, save).await? {
                Step::Ask(body) => {
                    let request = self.http.post(format!("{}/v1/messages", self.url));
                    let request = request.header("anthropic-version", "2026-10-21");
                    let response = send(request.bearer_auth(&self.key).json(&body)).await?;
                    chat.receive(Format::Anthropic.read_turn(&response)?)?;
                    continue;
                }
                Step::Decide(call) => {
                    json!({"decide": call.key(), "tool": call.name(), "with": call.arguments()})
                }
                Step::Answer(text) => json!({"answer": text}),
            };
            return Ok(reply.to_string());
        }
    }
}

/// Replaces the file in one step, so that a crash leaves the old state or the new.
async fn save(path: PathBuf, json: String) -> Result<()> {
    let draft = path.with_extension("new");
    let mut file = fs::File::create(&draft).await?;
    file.write_all(json.as_bytes()).await?;
    file.flush().await?;
    file.sync_all().await?;
    Ok(fs::rename(draft, path).await?)
}

fn logged(error: impl Into<anyhow::Error>) -> StatusCode {
    tracing::error!("{:#}", error.into());
    StatusCode::INTERNAL_SERVER_ERROR
}
