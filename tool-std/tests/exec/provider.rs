//! A provider that gives scripted answers, refuses what the real ones refuse, and records what it was asked.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::contract::{SIGN_HERE, refusal, signature};

#[derive(Clone)]
pub struct Request {
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub at: Instant,
}

pub struct Provider {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Provider {
    /// Gives the answers in order, and the last one from then on. It serves until the tests end.
    pub fn new(answers: impl Into<Vec<String>>) -> Self {
        Self::with_window(answers, usize::MAX)
    }

    /// The model takes `window` bytes of text.
    pub fn with_window(answers: impl Into<Vec<String>>, window: usize) -> Self {
        let (answers, listener) = (answers.into(), TcpListener::bind("127.0.0.1:0").unwrap());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            let mut script = answers.iter().chain(answers.last().into_iter().cycle());
            for mut stream in listener.incoming().flatten() {
                let request = read_request(&stream);
                let reply = match refusal(format_at(&request.target), &request.body, window) {
                    Some((status, words)) => {
                        answer(status, "", &json!({"error": {"message": words}}).to_string())
                    }
                    None => script.next().unwrap().replace(SIGN_HERE, &signature(&request.body)),
                };
                log.lock().unwrap().push(request);
                let _client_left = stream.write_all(reply.as_bytes());
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn format_at(target: &str) -> &'static str {
    let formats =
        [("/messages", "anthropic"), ("/chat/", "openai-chat"), ("/responses", "openai-responses")];
    formats.iter().find(|(path, _)| target.contains(path)).map_or("gemini", |(_, format)| format)
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let headers: HashMap<String, String> = head[1..]
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.into()))
        .collect();
    let body = serde_json::from_reader(reader.take(headers["content-length"].parse().unwrap()));
    let target = head[0].split(' ').nth(1).unwrap().into();
    Request { target, headers, body: body.unwrap(), at: Instant::now() }
}

/// `headers` are whole lines.
pub fn answer(status: u16, headers: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status} \r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
    )
}
