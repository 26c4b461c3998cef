//! One call of a server's tool, with its progress and questions passed on to the caller.

use std::pin::Pin;
use std::sync::Arc;

use rmcp::model::CallToolRequestParams;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;

use super::paused::{Key, PausedCalls};
use super::routing::{Elicitation, Mailbox, Update};
use super::status::Server;
use super::{elicit, rounds};
use crate::__private::mcp_result::{self, Reader};
use crate::{Context, Question, ToolError, ToolOutput};

/// Reports of progress that wait beyond this number are dropped.
const QUEUED_UPDATES: usize = 256;

/// A tool on a server.
pub(super) struct RemoteTool {
    pub server: Server,
    /// As the server spells it.
    pub name: String,
    pub paused: PausedCalls,
    pub _keep_running: Arc<DropGuard>,
}

impl RemoteTool {
    pub async fn call(
        self: Arc<Self>,
        arguments: Value,
        cx: Context,
    ) -> Result<ToolOutput, ToolError> {
        let mut params = CallToolRequestParams::new(self.name.clone());
        params.arguments = serde_json::from_value(arguments).ok();
        let key = cx.restart().map(|restart| Key::new(restart.chain_id(), &params));
        let resumed = key.as_ref().and_then(|key| self.paused.take(key));
        let call = resumed.unwrap_or_else(|| OpenCall::new(&self.server, params));

        let mut guard = PauseOnDrop { call: None, key, tool: &self, cx: &cx };
        let finishing = guard.call.insert(call).finish(&self.server.name, &cx);
        let result = cx.unless_cancelled(finishing).await;
        guard.call = None;
        mcp_result::outcome(result.ok_or_else(ToolError::cancelled)??, reader(&cx))
    }
}

/// A call that has no result yet. Dropping it cancels it on the server.
pub(super) struct OpenCall {
    result: Pin<Box<dyn Future<Output = Result<Value, ToolError>> + Send>>,
    updates: mpsc::Receiver<Update>,
    answered: Vec<Question>,
    unanswered: Option<Elicitation>,
}

impl OpenCall {
    fn new(server: &Server, params: CallToolRequestParams) -> Self {
        let (sender, updates) = mpsc::channel(QUEUED_UPDATES);
        let result = Box::pin(rounds::call(server.clone(), params, Mailbox(sender)));
        Self { result, updates, answered: Vec::new(), unanswered: None }
    }

    /// Can be dropped and called again, with the context of a later round.
    async fn finish(&mut self, server: &str, cx: &Context) -> Result<Value, ToolError> {
        // A round tells equal questions apart by their order, so it has to see the earlier ones.
        for question in &self.answered {
            cx.ask_question(question.clone()).await?;
        }
        let result = loop {
            if let Some(Elicitation { params, answer }) = &mut self.unanswered {
                let question = elicit::question(server, params)?;
                let given = tokio::select! {
                    biased;
                    given = cx.ask_question(question.clone()) => Some(given?),
                    () = answer.closed() => None,
                    result = &mut self.result => break result,
                };
                if let Some((open, given)) = self.unanswered.take().zip(given) {
                    let _withdrawn = open.answer.send(elicit::result(&question, given));
                    self.answered.push(question);
                }
            }
            tokio::select! {
                biased;
                Some(update) = self.updates.recv() => match update {
                    Update::Progress(progress) => cx.report_progress(progress),
                    Update::Elicitation(asked) => self.unanswered = Some(asked),
                },
                result = &mut self.result => break result,
            }
        };
        while let Ok(Update::Progress(progress)) = self.updates.try_recv() {
            cx.report_progress(progress);
        }
        result
    }
}

/// Keeps a call open when its caller [starts again](Context::restarts_on_question) to get an
/// answer. The server would otherwise get the call twice.
struct PauseOnDrop<'a> {
    call: Option<OpenCall>,
    key: Option<Key>,
    tool: &'a RemoteTool,
    cx: &'a Context,
}

impl Drop for PauseOnDrop<'_> {
    fn drop(&mut self) {
        if let Some((key, call)) = self.key.take().zip(self.call.take())
            && self.cx.restart().is_some_and(|restart| restart.is_pausing())
        {
            self.tool.paused.keep(key, call);
        }
    }
}

#[cfg_attr(not(feature = "mcp-stdio"), expect(unused_variables))]
fn reader(cx: &Context) -> Reader {
    #[cfg(feature = "mcp-stdio")]
    if cx.value::<crate::adapters::mcp::Client>().is_some() {
        return Reader::McpClient;
    }
    Reader::Model
}
