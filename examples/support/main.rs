//! A shop's support assistant for signed-in users: `support ADDRESS SHOP_URL MODEL FOLDER`.
//!
//! Customers chat at `/chat`, or bring an MCP client to `/mcp`. Conversations are stored in
//! `FOLDER`, so any process that shares it can take the next message or decision.

mod chat;
mod shop;
mod tools;

use std::sync::Arc;
use std::{env, io};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::map_request_with_state;
use tokio::net::TcpListener;
use tool_core::anyhow::{self, Context as _, bail};
use tool_core::{Context, mcp};

use crate::chat::Chat;
use crate::shop::Shop;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [address, shop_url, model, folder] = arguments.as_slice() else {
        bail!("usage: support ADDRESS SHOP_URL MODEL FOLDER")
    };
    #[allow(deprecated, reason = "ring builds quickly; reqwest's defaults need no such line")]
    let _already_set = rustls::crypto::ring::default_provider().install_default();
    let http = reqwest::Client::builder().build()?;

    let shop = Arc::new(Shop { http: http.clone(), url: shop_url.clone() });
    let tools = tools::registry(&shop)?;
    let chat = Chat {
        tools: tools.clone(),
        folder: folder.into(),
        http,
        model: model.clone(),
        url: env::var("ANTHROPIC_BASE_URL").unwrap_or("https://api.anthropic.com".into()),
        key: env::var("ANTHROPIC_API_KEY").context("set ANTHROPIC_API_KEY")?,
    };
    let app = Router::new()
        .merge(chat.routes())
        .route_service("/mcp", mcp::Server::new(tools).http_service())
        .layer(map_request_with_state(shop, sign_in));

    let listener = TcpListener::bind(address).await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}

/// Tells the handlers, tools and hooks who is asking.
async fn sign_in(shop: State<Arc<Shop>>, mut request: Request) -> Result<Request, StatusCode> {
    let token = request.headers().get(AUTHORIZATION).ok_or(StatusCode::UNAUTHORIZED)?;
    let user = shop.user(token).await.map_err(|_| StatusCode::UNAUTHORIZED)?;
    let cx = Context::new().with_principal(user.id.to_string()).with_value(user);
    request.extensions_mut().insert(cx);
    request.extensions_mut().insert(user);
    Ok(request)
}
