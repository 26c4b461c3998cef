//! What waits and what is refused when the budget is spent. The clock is paused, so waits are free.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::Bytes;
use tokio::runtime::Builder;
use tokio::time::sleep;
use tool_core::mcp::Budget;
use tool_core::toolset;

use super::*;

const ANSWER_BYTES: usize = 10_000;

#[derive(Clone, Default)]
struct Pages(Arc<AtomicUsize>);

#[toolset]
impl Pages {
    /// Makes a page after this many milliseconds.
    #[tool(read_only)]
    async fn read(&self, millis: u64) -> String {
        self.print(millis).await
    }

    /// The same, with effects.
    #[tool]
    async fn print(&self, millis: u64) -> String {
        sleep(Duration::from_millis(millis)).await;
        self.0.fetch_add(1, SeqCst);
        "x".repeat(ANSWER_BYTES)
    }
}

async fn client_with(revision: &'static str, set: impl FnOnce(&mut Budget)) -> (Client, Pages) {
    let (mut budget, mut tools, pages) = (Budget::default(), probes::registry(), Pages::default());
    set(&mut budget);
    tools.register_all(pages.clone().into_tools()).unwrap();
    (Client::connect(Server::new(tools).with_budget(budget).http_service(), revision).await, pages)
}

fn measuring(bytes: usize) -> Value {
    call("length", json!({"text": "x".repeat(bytes)}))
}

#[test]
fn unread_answers_pause_reads_and_let_begun_changes_finish() {
    for revision in [OLD, NEW] {
        for (tool, made_unread) in [("read", 3), ("print", 8)] {
            // rmcp times its keep-alives by the real clock, and spins once the paused one is 15 s
            // ahead. So each case gets a new clock.
            let runtime = Builder::new_current_thread().enable_all().start_paused(true).build();
            runtime.unwrap().block_on(leave_unread(revision, tool, made_unread));
        }
    }
}

async fn leave_unread(revision: &'static str, tool: &str, made_unread: usize) {
    let (client, pages) =
        client_with(revision, |budget| budget.max_response_bytes = ANSWER_BYTES * 5 / 2).await;
    let page = |id| client.begin(id, call(tool, json!({"millis": id})));
    let mut calls: Vec<_> = (1..=8).map(page).collect();
    sleep(Duration::from_secs(1)).await;
    calls.push(page(9));
    sleep(Duration::from_secs(6)).await;
    assert_eq!(pages.0.load(SeqCst), made_unread, "{tool} in {revision}");

    let reading = |call: Call| tokio::spawn(async { messages(call.await.unwrap()).await });
    for answer in calls.into_iter().map(reading).collect::<Vec<_>>() {
        assert_eq!(text(&answer.await.unwrap()[0]["result"]).len(), ANSWER_BYTES);
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_counts_until_its_bytes_are_dropped() {
    let (client, pages) = client_with(NEW, |budget| budget.max_response_bytes = 1).await;
    let page = |id| client.begin(id, call("read", json!({"millis": 0})));
    let mut body = page(1).await.unwrap().into_body();
    let unsent = poll_fn(|task| Pin::new(&mut body).poll_frame(task)).await;
    drop(body);
    let second = page(2);
    sleep(Duration::from_secs(10)).await;
    assert_eq!(pages.0.load(SeqCst), 1);
    drop(unsent);
    assert_eq!(second.await.unwrap().status(), StatusCode::OK);
}

#[tokio::test(start_paused = true)]
async fn a_call_without_room_is_refused_while_pings_and_cancellations_pass() {
    let (client, _) = client_with(OLD, |budget| budget.max_request_bytes = 0).await;
    let waiting = client.begin_waiting().await;
    for bytes in [1, 100_000] {
        let refused = client.send(client.calling(2, measuring(bytes))).await;
        assert_eq!(refused.status(), StatusCode::SERVICE_UNAVAILABLE);
        assert!(refused.headers().contains_key("retry-after"));
        let said = messages(refused).await[0]["error"]["message"].to_string();
        assert!(said.contains("the server is busy"), "{said}");
    }
    let ping = client.send(client.post(&request(OLD, 3, "ping", json!({})))).await;
    assert!(messages(ping).await[0]["result"].is_object());

    let next = client.begin(4, measuring(100_000));
    sleep(Duration::from_secs(10)).await;
    client.send(client.post(&cancellation(1))).await;
    drop(waiting);
    assert_eq!(text(&messages(next.await.unwrap()).await[0]["result"]), "100000");
}

#[tokio::test(start_paused = true)]
async fn a_body_that_stops_coming_times_out() {
    let (client, _) = client_with(NEW, |_| ()).await;
    let stalled = client.calling(1, measuring(1)).map(|_| Stalled);
    let response = client.service.oneshot(stalled).await.unwrap();
    assert_eq!(response.status(), StatusCode::REQUEST_TIMEOUT);
}

struct Stalled;

impl axum::body::HttpBody for Stalled {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<http_body::Frame<Bytes>, Infallible>>> {
        Poll::Pending
    }
}

#[tokio::test(start_paused = true)]
async fn at_the_cap_on_sessions_only_a_long_idle_one_gives_way() {
    let (listening, _) = client_with(OLD, |budget| budget.max_sessions = 3).await;
    let listen =
        Request::get("/").header("host", "localhost").header("accept", "text/event-stream");
    let listen = listen.header("mcp-session-id", listening.session.clone().unwrap());
    let _stream = listening.send(listen.body(Body::empty()).unwrap()).await;
    let connect = || Client::connect(listening.service.clone(), OLD);
    let (active, idle) = (connect().await, connect().await);

    let stranger = Client::stranger(listening.service.clone(), OLD);
    let refused = stranger.send(stranger.post(&opening(OLD))).await;
    assert_eq!(refused.status(), StatusCode::SERVICE_UNAVAILABLE);
    let refusal = messages(refused).await.remove(0);
    assert_eq!(refusal["id"], 0);
    assert!(refusal["error"]["message"].to_string().contains("limit of 3 sessions"));

    let status =
        async |client: &Client| client.send(client.calling(1, measuring(1))).await.status();
    sleep(Duration::from_mins(6)).await;
    assert_eq!(status(&active).await, StatusCode::OK);
    let newcomer = connect().await;
    assert_eq!(status(&idle).await, StatusCode::NOT_FOUND);
    for client in [&listening, &active, &newcomer] {
        assert_eq!(status(client).await, StatusCode::OK);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_handshake_ends_no_session() {
    let (idle, _) = client_with(OLD, |budget| budget.max_sessions = 1).await;
    sleep(Duration::from_mins(6)).await;
    let stranger = Client::stranger(idle.service.clone(), OLD);
    let mut refused = vec![stranger.post(&request(OLD, 0, "initialize", json!({})))];
    for (header, value) in [
        ("host", "other.example"),
        ("origin", "https://other.example"),
        ("accept", "text/html"),
        ("mcp-protocol-version", "2025-03-26"),
        ("mcp-session-id", "made-up"),
    ] {
        let mut request = stranger.post(&opening(OLD));
        request.headers_mut().insert(header, HeaderValue::from_static(value));
        refused.push(request);
    }
    for request in refused {
        assert!(stranger.send(request).await.status().is_client_error());
    }
    assert_eq!(idle.send(idle.calling(1, measuring(1))).await.status(), StatusCode::OK);
}

#[tokio::test]
async fn huge_invalid_arguments_go_to_the_model_and_other_excess_is_an_error() {
    let client = Client::new(NEW).await;
    let huge = client.calling(1, call("length", json!({"text": vec![0; 200_000]})));
    assert!(client.text_of(huge).await.starts_with("invalid_input: text: expected a string"));

    let huge = request(NEW, 2, "tools/list", json!({"_meta": {"trace": vec![0; 60_000]}}));
    for (message, cause) in
        [(huge, "more than 50000 values"), (json!([opening(NEW)]), "no batches")]
    {
        let refused = client.send(client.post(&message)).await;
        assert_eq!(refused.status(), StatusCode::BAD_REQUEST);
        assert!(messages(refused).await[0]["error"]["message"].to_string().contains(cause));
    }
}

#[tokio::test(start_paused = true)]
async fn other_tasks_get_turns_while_a_burst_of_calls_starts() {
    let (started, mut tools) = (Arc::new(AtomicUsize::new(0)), probes::registry());
    let counter = Arc::clone(&started);
    tools.add_middleware(move |_, _| {
        counter.fetch_add(1, SeqCst);
        std::future::pending()
    });
    let client = Client::connect(Server::new(tools).http_service(), NEW).await;
    let _calls: Vec<_> = (0..500).map(|id| client.begin(id, measuring(1))).collect();
    let mut before = 0;
    while before < 500 {
        tokio::spawn(async {}).await.unwrap();
        let now = started.load(SeqCst);
        assert!(now - before < 100, "{} calls started in a row", now - before);
        before = now;
    }
}
