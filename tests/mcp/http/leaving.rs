//! However a client leaves, a change that has begun runs to its end.

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::*;

/// A server whose results the test sees even if no client does.
fn server() -> (Server, UnboundedReceiver<String>) {
    let (mut tools, (results, finished)) = (probes::registry(), unbounded_channel());
    tools.add_result_hook(move |result, _| drop(results.send(result.text().to_owned())));
    (Server::new(tools), finished)
}

/// Starts a change that takes far longer than the grace period, and closes its stream.
async fn leave_a_transfer(service: HttpService, revision: &'static str) -> Client {
    let client = Client::connect(service, revision).await;
    let transfer = client.calling(1, with_progress(call("transfer", json!({"seconds": 60}))));
    next_message(&mut client.send(transfer).await.into_body()).await;
    client
}

#[tokio::test(start_paused = true)]
async fn a_stateless_client_disconnects() {
    let (server, mut finished) = server();
    leave_a_transfer(server.http_service(), NEW).await;
    assert_eq!(finished.recv().await.unwrap(), "ok");
}

#[tokio::test(start_paused = true)]
async fn an_old_client_without_a_session_disconnects() {
    let (server, mut finished) = server();
    leave_a_transfer(server.http_service().without_sessions(), OLD).await;
    assert_eq!(finished.recv().await.unwrap(), "ok");
}

#[tokio::test(start_paused = true)]
async fn a_session_cancels() {
    let (server, mut finished) = server();
    let client = leave_a_transfer(server.http_service(), OLD).await;
    client.send(client.post(&cancellation(1))).await;
    assert_eq!(finished.recv().await.unwrap(), "ok");
}

#[tokio::test(start_paused = true)]
async fn a_session_is_deleted() {
    let (server, mut finished) = server();
    let client = leave_a_transfer(server.http_service(), OLD).await;
    client.send(client.without_body(Method::DELETE)).await;
    assert_eq!(finished.recv().await.unwrap(), "ok");
}

#[tokio::test(start_paused = true)]
async fn the_server_shuts_down() {
    let (server, mut finished) = server();
    leave_a_transfer(server.http_service(), OLD).await;
    server.shutdown().await;
    assert_eq!(finished.try_recv().unwrap(), "ok");
}
