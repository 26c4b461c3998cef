//! Two users of one server with the default settings. Neither can read or stop the other.

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::sleep;
use tool_core::{Approval, DynTool, Image, Registry, ToolOutput, tool};

use super::*;

const USERS: [[User; 2]; 2] = [
    [User::Principal("ada"), User::Principal("bob")],
    [User::Token("Bearer a"), User::Token("Bearer b")],
];
const ADA: User = USERS[0][0];
const BOB: User = USERS[0][1];

async fn sign_in(service: &HttpService, revision: &'static str, user: User) -> Client {
    let opening =
        if revision == OLD { declaring(json!({"elicitation": {}})) } else { opening(NEW) };
    Client { user, ..Client::stranger(service.clone(), revision) }.opened_with(&opening).await
}

fn quick() -> Value {
    call("length", json!({"text": "x"}))
}

#[tokio::test]
async fn for_anyone_else_a_session_does_not_exist() {
    for [ada, bob] in USERS {
        let server = Server::new(probes::registry()).with_session_value(|| Caller("the cart"));
        let owner = sign_in(&server.http_service(), OLD, ada).await;
        let whoami = call("whoami", json!({}));
        assert_eq!(owner.text_of(owner.calling(1, whoami.clone())).await, "the cart in 1");

        for user in [bob, User::Anonymous] {
            let mut answers = Vec::new();
            for session in [owner.session.clone(), Some(HeaderValue::from_static("made-up"))] {
                let other =
                    Client { session, user, ..Client::stranger(owner.service.clone(), OLD) };
                let mut replay = other.without_body(Method::GET);
                replay.headers_mut().insert("last-event-id", HeaderValue::from_static("0/0"));
                let answer = other.post(&json!({"jsonrpc": "2.0", "id": 0, "result": {}}));
                let delete = other.without_body(Method::DELETE);
                for request in [other.calling(2, whoami.clone()), replay, answer, delete] {
                    let response = other.send(request).await;
                    assert_eq!(response.status(), StatusCode::NOT_FOUND);
                    answers.push(to_bytes(Body::new(response.into_body()), 999).await.unwrap());
                }
            }
            assert_eq!(answers[..4], answers[4..]);
        }
        assert_eq!(owner.text_of(owner.calling(3, whoami)).await, "the cart in 3");
    }
}

#[tokio::test]
async fn a_principal_keeps_a_session_when_the_token_is_renewed() {
    let ada = sign_in(&Server::new(probes::registry()).http_service(), OLD, ADA).await;
    let mut renewed = ada.calling(1, quick());
    renewed.headers_mut().insert("authorization", HeaderValue::from_static("Bearer new"));
    assert_eq!(ada.text_of(renewed).await, "1");
}

#[tokio::test]
async fn a_stateless_request_gets_no_session_value_by_naming_a_session() {
    let server = Server::new(probes::registry()).with_session_value(|| Caller("the cart"));
    let ada = sign_in(&server.http_service(), OLD, ADA).await;
    let bob = Client { session: ada.session, ..sign_in(&ada.service, NEW, BOB).await };
    assert_eq!(bob.text_of(bob.calling(1, call("whoami", json!({})))).await, "nobody in 1");
}

#[tokio::test]
async fn a_missing_header_does_not_reveal_a_hidden_tool() {
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    let schema = json!({"type": "object", "properties": {"region": region}});
    let purge = |_: Value, _| async { Ok(ToolOutput::new("purged")) };
    let mut tools = Registry::new();
    tools.register_tool(DynTool::from_fn("purge", "Purges.", schema, purge)).unwrap();
    tools.add_visibility_hook(|_, cx| cx.value() == Some(&Principal::new("ada")));
    let service = Server::new(tools).http_service();
    for (user, code) in [(ADA, -32020), (BOB, -32602)] {
        let client = sign_in(&service, NEW, user).await;
        let purge = client.calling(1, call("purge", json!({"region": "eu"})));
        assert_eq!(messages(client.send(purge).await).await[0]["error"]["code"], code);
    }
}

fn with_approval_of_echo() -> (HttpService, UnboundedReceiver<String>) {
    let (mut tools, (results, finished)) = (probes::registry(), unbounded_channel());
    tools.add_approval_hook(|call| async move {
        if call.name() == "echo" { Approval::Confirm } else { Approval::Allow }
    });
    tools.add_result_hook(move |result, _| drop(results.send(result.text().to_owned())));
    (Server::new(tools).http_service(), finished)
}

async fn leave_unanswered(client: &Client, id: u32) {
    let echo = client.calling(id, call("echo", json!({"text": "hi"})));
    let mut stream = client.send(echo).await.into_body();
    assert_eq!(next_message(&mut stream).await["method"], "elicitation/create");
}

#[tokio::test]
async fn unanswered_approvals_hold_up_nobody() {
    let (service, _finished) = with_approval_of_echo();
    let ada = sign_in(&service, OLD, ADA).await;
    for id in 1..=1030 {
        leave_unanswered(&ada, id).await;
    }
    for client in [ada, sign_in(&service, OLD, BOB).await] {
        assert_eq!(client.text_of(client.calling(2000, quick())).await, "1");
    }
}

#[tokio::test(start_paused = true)]
async fn an_unanswered_approval_expires() {
    let (service, mut finished) = with_approval_of_echo();
    leave_unanswered(&sign_in(&service, OLD, ADA).await, 1).await;
    let result = finished.recv().await.unwrap();
    assert!(result.contains("did not answer `elicitation/create` within 15 minutes"), "{result}");
}

/// The clock is paused, so a sleep ends when the server has done all that it can.
async fn flood(client: &Client, calls: u32, params: &Value) -> Vec<Call> {
    let calls = (1..=calls).map(|id| client.begin(id, params.clone())).collect();
    sleep(Duration::from_secs(1)).await;
    calls
}

async fn assert_served_at_once(client: &Client) {
    for id in 1..=3 {
        let answer = timeout(Duration::from_secs(1), client.text_of(client.calling(id, quick())));
        assert_eq!(answer.await.unwrap(), "1");
    }
}

#[tokio::test(start_paused = true)]
async fn more_slow_calls_than_the_server_holds_leave_room_for_another_user() {
    let service = Server::new(probes::registry()).http_service();
    let _calls = flood(&sign_in(&service, NEW, ADA).await, 2100, &call("wait", json!({}))).await;
    assert_served_at_once(&sign_in(&service, NEW, BOB).await).await;
}

/// Takes a large picture.
#[tool]
async fn photograph() -> ToolOutput {
    sleep(Duration::from_millis(1)).await;
    ToolOutput::default().with_image(Image::new("image/png", vec![0; 30_000]))
}

#[tokio::test(start_paused = true)]
async fn unread_responses_hold_up_only_their_own_user() {
    let (mut tools, mut budget) = (probes::registry(), tool_core::mcp::Budget::default());
    tools.register_tool(Photograph).unwrap();
    // The default would take a debug build many seconds to fill.
    budget.max_response_bytes = 100_000;
    let service = Server::new(tools).with_budget(budget).http_service();
    let ada = sign_in(&service, NEW, ADA).await;
    let _unread = flood(&ada, 20, &call("photograph", json!({}))).await;
    assert!(!flood(&ada, 1, &quick()).await[0].is_finished());
    assert_served_at_once(&sign_in(&service, OLD, BOB).await).await;
}

#[tokio::test]
async fn a_user_with_every_session_gives_way_to_another() {
    let service = Server::new(probes::registry()).http_service();
    let early = sign_in(&service, OLD, BOB).await;
    let oldest = sign_in(&service, OLD, ADA).await;
    for _ in 2..2048 {
        sign_in(&service, OLD, ADA).await;
    }
    let ada = Client { user: ADA, ..Client::stranger(service.clone(), OLD) };
    let one_more = ada.send(ada.post(&opening(OLD))).await;
    assert_eq!(one_more.status(), StatusCode::SERVICE_UNAVAILABLE);

    let late = sign_in(&service, OLD, BOB).await;
    for (client, status) in [(oldest, 404), (early, 200), (late, 200)] {
        assert_eq!(client.send(client.calling(1, quick())).await.status(), status);
    }
}
