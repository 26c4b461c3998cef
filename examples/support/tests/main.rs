//! The assistant as two customers and a supervisor meet it, with no setting changed.

mod backend;
mod chat;
mod embedded;
mod mcp;
#[expect(dead_code, reason = "only the server signs users in")]
#[path = "../shop.rs"]
mod shop;
#[expect(dead_code, reason = "only the server takes decisions")]
#[path = "../tools.rs"]
mod tools;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use tempfile::TempDir;
use tokio::time::timeout;

use crate::backend::{Backend, Books};

const FIRST: u32 = 1;
const SECOND: u32 = 2;
const SUPERVISOR: u32 = 9;

/// The backend, and the folder that the assistant's processes share.
struct Site {
    backend: Backend,
    url: String,
    folder: TempDir,
}

impl Site {
    async fn new() -> Self {
        let (backend, url) = backend::start().await;
        Self { backend, url, folder: TempDir::new().unwrap() }
    }

    fn start(&self) -> Assistant {
        let log = File::options().create(true).append(true).open(self.file("log")).unwrap();
        let mut process = Command::new(env!("CARGO_BIN_EXE_support"))
            .args(["127.0.0.1:0", &self.url, "a-model"])
            .arg(self.folder.path())
            .envs([
                ("ANTHROPIC_BASE_URL", &*self.url),
                ("ANTHROPIC_API_KEY", "k"),
                ("NO_PROXY", "*"),
            ])
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Assistant { process, url, http: http_client() }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn log(&self) -> String {
        fs::read_to_string(self.file("log")).unwrap()
    }

    fn set(&self, change: impl FnOnce(&mut Books)) {
        self.backend.send_modify(change);
    }

    fn count(&self, kind: &str) -> usize {
        self.backend.borrow().count(kind)
    }

    async fn wait_for(&self, count: usize, kind: &str) {
        let mut books = self.backend.subscribe();
        let reached = books.wait_for(|books| books.count(kind) == count);
        timeout(PATIENCE, reached).await.unwrap().unwrap();
    }
}

const PATIENCE: Duration = Duration::from_mins(2);

fn http_client() -> reqwest::Client {
    #[allow(deprecated, reason = "the example's provider")]
    let _already_set = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap()
}

/// One process, which is killed when this is dropped.
struct Assistant {
    process: Child,
    url: String,
    http: reqwest::Client,
}

impl Assistant {
    fn request(&self, user: u32, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(format!("token-{user}"))
    }
}

impl Drop for Assistant {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[tokio::test]
async fn only_a_signed_in_user_is_served() {
    let site = Site::new().await;
    let assistant = site.start();
    for path in ["/chat", "/mcp"] {
        let post = || assistant.http.post(format!("{}{path}", assistant.url));
        for request in [post(), post().bearer_auth("wrong")] {
            assert_eq!(request.send().await.unwrap().status(), 401);
        }
    }
}
