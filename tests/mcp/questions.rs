//! Questions to the person, in both revisions.

use serde_json::{Value, json};

use crate::asking::declaring;
use crate::client::{Client, NEW, OLD, call, request, text};

pub fn accept(content: Value) -> Value {
    let mut answer = json!({"action": "accept"});
    answer["content"] = content;
    answer
}

fn all_capabilities() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}})
}

/// A call of 2026-07-28 from a client that can be asked.
pub fn able(params: Value) -> Value {
    let mut request = request(NEW, 1, "tools/call", params);
    request["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = all_capabilities();
    request
}

/// The call again, with `answer` to the one question of `paused`.
pub fn answering(mut params: Value, paused: &Value, answer: Value) -> Value {
    let (key, _) = question_of(paused);
    params["inputResponses"][key] = answer;
    params["requestState"] = paused["requestState"].clone();
    params
}

fn question_of(paused: &Value) -> (&str, &Value) {
    assert_eq!(paused["resultType"], "input_required", "{paused}");
    let requests = paused["inputRequests"].as_object().unwrap();
    assert_eq!(requests.len(), 1);
    requests.iter().map(|(key, request)| (key.as_str(), &request["params"])).next().unwrap()
}

impl Client {
    fn asked(revision: &'static str) -> Self {
        let mut client = Self::start(revision);
        if revision == OLD {
            client.send(&declaring(all_capabilities()));
            client.receive();
        }
        client
    }

    fn round(&mut self, params: Value) -> Value {
        self.send(&able(params));
        self.receive()
    }

    /// Gives the answers in turn, and returns the questions and the text of the result.
    fn converse(&mut self, params: &Value, answers: &[Value]) -> (Vec<Value>, String) {
        let mut questions = Vec::new();
        let mut message = if self.revision == OLD {
            self.begin_call(1, params.clone());
            self.receive()
        } else {
            self.round(params.clone())
        };
        for answer in answers {
            message = if self.revision == OLD {
                questions.push(message["params"].take());
                self.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": answer}));
                self.receive()
            } else {
                questions.push(question_of(&message["result"]).1.clone());
                self.round(answering(params.clone(), &message["result"], answer.clone()))
            };
        }
        (questions, text(&message["result"]).to_owned())
    }
}

fn payment(cents: u32) -> Value {
    call("pay", json!({"cents": cents, "to": "ada"}))
}

#[test]
fn a_tool_gets_typed_answers_and_starts_again_only_for_a_new_client() {
    for (revision, runs) in [(OLD, 1), (NEW, 3)] {
        let answers = [json!({"value": 1}), json!({"value": "2"})].map(accept);
        let (questions, said) =
            Client::asked(revision).converse(&call("add_answers", json!({})), &answers);
        assert_eq!(said, format!("1 and 2, in run {runs}"));
        assert_eq!(questions[1]["message"], "A number?");
        assert_eq!(questions[1]["requestedSchema"]["properties"]["value"]["type"], "integer");
    }
}

#[test]
fn a_wrong_answer_is_asked_for_again_and_a_refusal_is_an_error() {
    for revision in [OLD, NEW] {
        let params = call("test_input_required_result_multi_round", json!({}));
        let answers =
            [accept(json!({})), accept(json!({"name": "Ada"})), json!({"action": "decline"})];
        let (questions, said) = Client::asked(revision).converse(&params, &answers);
        assert!(questions[1]["message"].as_str().unwrap().contains("not valid"));
        assert_eq!(questions[2]["message"], "Which color, Ada?");
        assert!(said.starts_with("declined: "), "{said}");
    }
}

#[test]
fn a_person_can_be_sent_to_a_page() {
    for revision in [OLD, NEW] {
        let (questions, said) = Client::asked(revision)
            .converse(&call("sign_in", json!({})), &[json!({"action": "accept"})]);
        assert_eq!(questions[0]["url"], "https://example.com/in");
        assert_eq!(said, "Accept(Null)");
    }
}

#[test]
fn a_deferred_call_runs_once_and_only_if_the_person_allows_it() {
    for revision in [OLD, NEW] {
        let mut client = Client::asked(revision);
        for refusal in
            [accept(json!({"allow": false})), accept(json!({})), json!({"action": "cancel"})]
        {
            let (_, said) = client.converse(&payment(5), &[refusal]);
            assert_eq!(said, "denied: the user did not allow this call");
        }
        let (questions, said) = client.converse(&payment(250), &[accept(json!({"allow": true}))]);
        let shown = questions[0]["message"].as_str().unwrap();
        assert!(shown.contains("`pay`") && shown.contains("250"), "{shown}");
        assert_eq!(said, "payment 1: 250 to ada");
    }
}

#[test]
fn a_client_that_cannot_be_asked_is_told() {
    let confirm = call("test_input_required_result_request_state", json!({}));
    let [mut old, mut new] = Client::of_each_revision();
    assert!(text(&old.ask("tools/call", confirm.clone())["result"]).starts_with("cannot_ask: "));
    let error = new.ask("tools/call", confirm)["error"].take();
    assert_eq!(error["code"], -32021);
    assert_eq!(error["data"]["requiredCapabilities"], json!({"elicitation": {}}));
    for mut client in [old, new] {
        assert!(text(&client.ask("tools/call", payment(1))["result"]).starts_with("deferred: "));
        assert_eq!(text(&client.result("add_answers", json!({}))), "0 and 0, in run 1");
    }
}

#[test]
fn a_state_is_good_only_for_its_own_call_and_server() {
    let mut client = Client::asked(NEW);
    let paused = client.round(payment(1))["result"].take();
    let allowing = |params| answering(params, &paused, accept(json!({"allow": true})));
    let mut changed = allowing(payment(1));
    changed["requestState"] =
        paused["requestState"].as_str().unwrap().replacen(".A", ".B", 1).into();
    for params in [changed, allowing(payment(9)), allowing(call("waver", json!({})))] {
        assert_eq!(client.round(params)["error"]["code"], -32602);
    }
    assert_eq!(Client::asked(NEW).round(allowing(payment(1)))["error"]["code"], -32602);

    let mut without_state = allowing(payment(1));
    without_state.as_object_mut().unwrap().remove("requestState");
    assert_eq!(client.round(without_state)["result"]["resultType"], "input_required");

    let reordered = allowing(call("pay", json!({"to": "ada", "cents": 1})));
    assert_eq!(text(&client.round(reordered)["result"]), "payment 1: 1 to ada");
}

#[test]
fn an_answer_does_not_count_for_a_question_that_has_changed() {
    let (mut client, params) = (Client::asked(NEW), call("waver", json!({})));
    let paused = client.round(params.clone())["result"].take();
    let next = client.round(answering(params, &paused, accept(json!({"value": true}))));
    assert_eq!(question_of(&next["result"]).1["message"], "Delete 1 files?");
}

#[test]
fn requests_that_are_awaited_together_go_out_together_and_a_missing_answer_is_asked_again() {
    let mut client = Client::asked(NEW);
    let mut params = call("test_input_required_result_multiple_inputs", json!({}));
    let paused = client.round(params.clone())["result"].take();
    assert_eq!(paused["inputRequests"].as_object().unwrap().len(), 3);
    params["requestState"] = paused["requestState"].clone();
    params["inputResponses"] = json!({"roots": {"roots": []}, "hello": {"content": 1}});
    let paused = client.round(params.clone())["result"].take();
    let done = client.round(answering(params, &paused, accept(json!({"name": "Ada"}))));
    assert_eq!(text(&done["result"]), "Ada 1 []");
}
