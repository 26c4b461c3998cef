//! A slow call shows that it is alive.

use std::time::Duration;

use tool_core::{Progress, Registry, tool};

use super::*;

/// Says nothing for 40 s, reports half of its work, and says nothing for 35 s.
#[tool]
async fn slow(#[context] cx: &Context) -> &'static str {
    tokio::time::sleep(Duration::from_secs(40)).await;
    cx.report_progress(Progress::new(1).with_total(2));
    tokio::time::sleep(Duration::from_secs(35)).await;
    "awake"
}

fn service() -> HttpService {
    let mut tools = Registry::new();
    tools.register_tool(Slow).unwrap();
    Server::new(tools).http_service()
}

#[tokio::test(start_paused = true)]
async fn a_client_without_a_session_or_a_progress_token_gets_comments_and_the_result() {
    for (service, revision) in [(service(), NEW), (service().without_sessions(), OLD)] {
        let (client, patience) =
            (Client::connect(service, revision).await, Duration::from_secs(20));
        let response =
            timeout(patience, client.send(client.calling(1, call("slow", json!({}))))).await;
        let (head, mut body) = response.unwrap().into_parts();
        assert_eq!(head.headers["content-type"], "text/event-stream");
        let mut events = String::new();
        while let Some(frame) =
            timeout(patience, poll_fn(|task| Pin::new(&mut body).poll_frame(task))).await.unwrap()
        {
            events += str::from_utf8(&frame.unwrap().into_data().unwrap()).unwrap();
        }
        let answer = events.trim_start_matches(":\n\n").strip_prefix("data: ").unwrap();
        let answer: Value = serde_json::from_str(answer.strip_suffix("\n\n").unwrap()).unwrap();
        assert_eq!(text(&answer["result"]), "awake");
    }
}

#[tokio::test(start_paused = true)]
async fn the_last_report_is_repeated_with_a_number_that_grows() {
    for revision in [OLD, NEW] {
        let client = Client::connect(service(), revision).await;
        let response = client.send(client.calling(1, with_progress(call("slow", json!({}))))).await;
        // rmcp's stream follows the real clock, and would spin if it were read meanwhile.
        tokio::time::sleep(Duration::from_secs(76)).await;
        let mut stream = messages(response).await;
        assert_eq!(text(&stream.pop().unwrap()["result"]), "awake");
        let done = |notice: &Value| notice["params"]["progress"].as_f64().unwrap();
        assert!(stream.is_sorted_by(|earlier, later| done(earlier) < done(later)));
        let shown: Vec<_> = stream.iter().map(|notice| format!("{:.3}", done(notice))).collect();
        assert_eq!(shown, ["0.000", "0.000", "1.000", "1.000", "1.000"]);
        assert_eq!(stream[4]["params"]["total"], 2.0);
    }
}

#[tokio::test(start_paused = true)]
async fn closing_the_stream_of_comments_cancels_the_call() {
    let client = Client::new(NEW).await;
    drop(client.send(client.calling(1, call("wait", json!({})))).await);
    client.assert_wound_up().await;
}
