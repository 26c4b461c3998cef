//! The shop's own HTTP API. Put your database and payment service in its place.

use reqwest::RequestBuilder;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tool_core::anyhow::{self, ensure};
use tool_core::serde_json::Value;

pub struct Shop {
    pub http: reqwest::Client,
    pub url: String,
}

#[derive(Clone, Copy, Deserialize)]
pub struct User {
    pub id: u64,
    pub is_supervisor: bool,
}

impl Shop {
    pub async fn user(&self, token: &HeaderValue) -> anyhow::Result<User> {
        send(self.http.get(format!("{}/me", self.url)).header(AUTHORIZATION, token)).await
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        send(self.http.get(format!("{}/{path}", self.url))).await
    }

    /// The shop makes a change once for each `key`, however often it is sent.
    pub async fn post(&self, path: &str, key: &str, body: &Value) -> anyhow::Result<String> {
        let request = self.http.post(format!("{}/{path}", self.url));
        send(request.header("idempotency-key", key).json(body)).await
    }
}

pub async fn send<T: DeserializeOwned>(request: RequestBuilder) -> anyhow::Result<T> {
    let response = request.send().await?;
    let status = response.status();
    ensure!(status.is_success(), "{status}: {}", response.text().await?);
    Ok(response.json().await?)
}
