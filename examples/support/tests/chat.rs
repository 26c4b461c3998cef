//! Conversations that are stored, and resumed in other processes.

use std::fs;

use reqwest::{Method, RequestBuilder, StatusCode};
use tool_core::serde_json::{self, Value, json};

use crate::backend::PASSWORD;
use crate::{Assistant, FIRST, SECOND, SUPERVISOR, Site};

impl Assistant {
    fn saying(&self, user: u32, calls: &Value) -> RequestBuilder {
        self.request(user, Method::POST, "/chat").body(calls.to_string())
    }

    fn allowing(&self, user: u32, customer: u32, pause: &Value) -> RequestBuilder {
        let path = format!("/decisions/{customer}/{}", pause["decide"].as_str().unwrap());
        self.request(user, Method::POST, &path).body("allow")
    }
}

async fn reply(request: RequestBuilder) -> Value {
    request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

/// What the model read of each call.
async fn results(request: RequestBuilder) -> Vec<String> {
    let reply = reply(request).await;
    serde_json::from_str(reply["answer"].as_str().unwrap_or_else(|| panic!("{reply}"))).unwrap()
}

async fn status(request: RequestBuilder) -> StatusCode {
    request.send().await.unwrap().status()
}

fn refund(cents: u32) -> Value {
    json!(["refund", {"order": 7, "cents": cents}])
}

fn notify() -> Value {
    json!(["notify", {"text": "Your refund is on its way."}])
}

#[tokio::test]
async fn each_customer_reads_their_own_orders() {
    let site = Site::new().await;
    site.set(|books| books.orders = 1);
    let assistant = site.start();
    for (user, orders) in
        [(FIRST, r#"[{"id":0,"cents":100}]"#), (SECOND, r#"[{"id":0,"cents":200}]"#)]
    {
        assert_eq!(results(assistant.saying(user, &json!([["orders", {}]]))).await, [orders]);
    }
}

#[tokio::test]
async fn a_large_refund_waits_for_a_supervisor_and_the_customer_in_other_processes() {
    let site = Site::new().await;
    let first = reply(site.start().saying(FIRST, &json!([refund(9000), notify()]))).await;

    let assistant = site.start();
    for user in [FIRST, SECOND] {
        assert_eq!(status(assistant.allowing(user, FIRST, &first)).await, 403);
    }
    let second = reply(assistant.allowing(SUPERVISOR, FIRST, &first)).await;
    assert_eq!(site.count("payments"), 0);

    let assistant = site.start();
    for user in [SECOND, SUPERVISOR] {
        assert_eq!(status(assistant.allowing(user, FIRST, &second)).await, 403);
    }
    assert_eq!(status(assistant.allowing(FIRST, FIRST, &first)).await, 409);
    let results = results(assistant.allowing(FIRST, FIRST, &second)).await;
    assert_eq!(results, ["Refunded 9000 cents to *5556", "done"]);
    assert!(site.backend.borrow().requests.iter().all(|request| request.1 == FIRST));
}

#[tokio::test]
async fn a_decision_that_is_sent_twice_allows_one_of_two_equal_refunds() {
    let site = Site::new().await;
    let assistant = site.start();
    let first = reply(assistant.saying(FIRST, &json!([refund(500), refund(500)]))).await;
    let second = reply(assistant.allowing(FIRST, FIRST, &first)).await;
    assert_eq!(status(assistant.allowing(FIRST, FIRST, &first)).await, 409);
    assert_eq!(site.count("payments"), 1);
    results(assistant.allowing(FIRST, FIRST, &second)).await;
    assert_eq!(site.count("payments"), 2);
}

#[tokio::test]
async fn the_cause_of_an_error_goes_to_the_log_and_no_notice_follows_a_failed_refund() {
    let site = Site::new().await;
    site.set(|books| books.is_down = true);
    let assistant = site.start();
    let pause = reply(assistant.saying(FIRST, &json!([refund(500), notify()]))).await;
    let read = results(assistant.allowing(FIRST, FIRST, &pause)).await;
    assert_eq!(read[0], "tool_error: could not pay the refund");
    assert!(read[1].starts_with("skipped: "), "{read:?}");
    assert!(!fs::read_to_string(site.file("1.json")).unwrap().contains(PASSWORD));
    let log = site.log();
    assert!(log.contains("@db/shop") && log.contains(pause["decide"].as_str().unwrap()), "{log}");

    let invalid = json!([["refund", {"order": "the last one"}], notify()]);
    assert!(results(assistant.saying(SECOND, &invalid)).await[1].starts_with("skipped: "));
    assert_eq!(site.count("emails"), 0);
    let after_a_read = results(assistant.saying(SECOND, &json!([["orders", {}], notify()]))).await;
    assert_eq!(after_a_read, ["tool_error: could not load the orders", "done"]);
}

#[tokio::test]
async fn a_conversation_that_is_resumed_twice_pays_under_one_key() {
    let site = Site::new().await;
    let pause = reply(site.start().saying(FIRST, &json!([refund(500)]))).await;
    let backup = fs::read(site.file("1.json")).unwrap();
    for _ in 0..2 {
        fs::write(site.file("1.json"), &backup).unwrap();
        results(site.start().allowing(FIRST, FIRST, &pause)).await;
    }
    assert_eq!((site.backend.borrow().requests.len(), site.count("payments")), (4, 1));
}

#[tokio::test]
async fn a_process_that_is_killed_during_a_payment_does_not_pay_again() {
    let site = Site::new().await;
    site.set(|books| books.holds_payments = true);
    let assistant = site.start();
    let pause = reply(assistant.saying(FIRST, &json!([refund(500), notify()]))).await;
    tokio::spawn(assistant.allowing(FIRST, FIRST, &pause).send());
    site.wait_for(1, "payments").await;
    drop(assistant);

    let read = results(site.start().saying(FIRST, &json!("Did it work?"))).await;
    assert!(
        read[0].starts_with("unknown_outcome: ") && read[1].starts_with("skipped: "),
        "{read:?}"
    );
    assert_eq!(site.backend.borrow().requests.len(), 1);
}

#[tokio::test]
async fn a_conversation_is_refused_under_another_customer() {
    let site = Site::new().await;
    let assistant = site.start();
    let pause = reply(assistant.saying(FIRST, &json!([refund(500)]))).await;
    fs::copy(site.file("1.json"), site.file("2.json")).unwrap();
    assert_eq!(status(assistant.allowing(SECOND, SECOND, &pause)).await, 500);
    assert!(site.log().contains("principal"), "{}", site.log());
    assert_eq!(site.count("payments"), 0);
}

#[tokio::test]
async fn many_orders_are_cut_between_items_for_the_model_and_the_store() {
    let site = Site::new().await;
    site.set(|books| books.orders = 50_000);
    let read = results(site.start().saying(FIRST, &json!([["orders", {}]]))).await.remove(0);
    let orders = serde_json::Deserializer::from_str(&read).into_iter::<Value>().next();
    assert!(orders.unwrap().is_ok() && read.len() <= 100 << 10 && read.contains("50000"));
    assert!(site.backend.borrow().largest_model_request < 200 << 10);
    // It has the result, and the answer that repeats it. The whole list would be 1.2 MB.
    assert!(fs::metadata(site.file("1.json")).unwrap().len() < 600 << 10);
}
