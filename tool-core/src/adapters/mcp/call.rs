//! Answers `tools/list` and `tools/call` from a registry, for our server and for an rmcp router.

use std::future;
use std::pin::pin;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, InputRequiredResult, InputResponses, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::attached::extension;
use super::client::Client;
use super::logging::{self, Threshold};
use super::raw_arguments::RawArguments;
use super::reservation::Reservation;
use super::round::Round;
use super::state::{StateKey, binding};
use super::{elicit, progress, translate};
use crate::arguments::Restart;
use crate::{Context, Registry, ToolCall, ToolError, ToolResult};

/// The registry as MCP clients get it. Gemini CLI adds this key to every tool's schema, and passes
/// it on in calls.
pub(super) fn for_clients(mut tools: Registry) -> Arc<Registry> {
    tools.ignore_key("wait_for_previous");
    Arc::new(tools)
}

/// What it takes to answer a request.
pub(super) struct Responder<'a> {
    pub tools: &'a Registry,
    /// The host's values.
    pub values: &'a Context,
    pub session_log_level: &'a Arc<Threshold>,
    pub state_key: &'a StateKey,
    /// Cancels the call, as the client can.
    pub stop: &'a CancellationToken,
}

impl Responder<'_> {
    /// The tools that the request's caller is shown.
    pub fn list(&self, request: &RequestContext<RoleServer>) -> Vec<Tool> {
        let client = Client::new(request, self.session_log_level, None);
        let cx = self.values.overlaid_with(extension(request)).with_value(client);
        self.tools.shown_tools(&cx).iter().map(translate::definition).collect()
    }

    pub async fn call(
        &self,
        params: CallToolRequestParams,
        request: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        logging::check_requested_level(request)?;
        let call = match extension(request) {
            Some(RawArguments(arguments)) => ToolCall::new(params.name, &**arguments),
            None => ToolCall::from_value(
                params.name,
                &Value::Object(params.arguments.unwrap_or_default()),
            ),
        };
        let mut call = call.with_id(request.id.to_string());
        let cx = self.values.overlaid_with(extension(request));
        let is_modern = translate::is_modern(request);
        let responses = params.input_responses.unwrap_or_default();
        let round = match params.request_state {
            _ if !is_modern => None,
            None => Some(Round::first(call.key(), responses)),
            Some(sealed) => {
                Some(match self.state_key.open(&sealed, &binding(&call, &cx, request))? {
                    Some(state) => {
                        call = call.with_key(&state.chain_id);
                        Round::after(state, responses)
                    }
                    None => Round::first(call.key(), InputResponses::new()),
                })
            }
        };
        let round = round.map(Arc::new);
        let cx = with_client(cx, Client::new(request, self.session_log_level, round.clone()));
        let round = round.as_deref();

        // Looked up first, since a call may change what its caller can see.
        let tool = self.tools.get_callable(call.name(), &cx);
        let reservation = extension::<Arc<Reservation>>(request);
        let may_pause = tool.is_some_and(|tool| tool.hints().read_only());
        let respond = |outcome| {
            let result = match outcome {
                Outcome::Done(result) => result,
                Outcome::Paused(round) => {
                    let (requests, state) = round.take_requests();
                    let state = self.state_key.seal(&state, &binding(&call, &cx, request));
                    let answer = InputRequiredResult::new(Some(requests), Some(state));
                    reservation.inspect(|reservation| reservation.charge_response(&answer));
                    return Ok(answer.into());
                }
            };
            let Some(tool) = tool else {
                return Err(ErrorData::invalid_params(result.text().to_owned(), None));
            };
            if let Some(error) = round.and_then(|round| missing_capability(round, &result)) {
                return Err(error);
            }
            let answer = translate::result(tool, &result, !is_modern);
            reservation.inspect(|reservation| reservation.charge_response(&answer));
            Ok(answer.into())
        };
        let execute = async |cx: Context| {
            let running = pin!(self.tools.execute_with(&call, &cx));
            let running = async {
                match reservation {
                    Some(reservation) => reservation.run(running, &cx, may_pause).await,
                    None => running.await,
                }
            };
            respond(self.supervise(running, &cx, round, &request.ct).await)
        };
        // Boxed, since rmcp moves the future of each request several times.
        Box::pin(progress::relay(request, cx.clone(), execute)).await
    }

    /// A cancelled call is only signalled, since the registry decides how long it may go on. One
    /// that is paused at a question is dropped.
    async fn supervise<'r>(
        &self,
        running: impl Future<Output = ToolResult>,
        cx: &Context,
        round: Option<&'r Round>,
        by_client: &CancellationToken,
    ) -> Outcome<'r> {
        let mut running = pin!(running);
        let paused = async {
            let Some(round) = round else { return future::pending().await };
            round.paused().await;
            round
        };
        tokio::select! {
            biased;
            () = by_client.cancelled() => {}
            () = self.stop.cancelled() => {}
            result = &mut running => return Outcome::Done(result),
            round = paused => return Outcome::Paused(round),
        }
        cx.cancel();
        Outcome::Done(running.await)
    }
}

enum Outcome<'r> {
    Done(ToolResult),
    Paused(&'r Round),
}

fn with_client(cx: Context, client: Client) -> Context {
    let restart = client.round().map(|round| Arc::clone(round) as Arc<dyn Restart>);
    let cx = cx.with_value(client.clone());
    cx.with_restarting_asker(move |question| elicit::ask(client.clone(), question), restart)
}

/// The protocol's own error, for a call that failed because the client could not be asked.
fn missing_capability(round: &Round, result: &ToolResult) -> Option<ErrorData> {
    let error = result.error()?;
    if ![ToolError::CANNOT_ASK, Client::UNSUPPORTED].contains(&error.code()) {
        return None;
    }
    let names = round.missing_capability()?.rsplit('.');
    let required = names.fold(json!({}), |inner, name| json!({name: inner}));
    let mut refusal =
        ErrorData::missing_required_client_capability(serde_json::from_value(required).ok()?);
    refusal.message = error.message().to_owned().into();
    Some(refusal)
}
