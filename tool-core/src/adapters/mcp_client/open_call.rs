//! A call that has no result yet, with its progress and questions passed on to the caller.

use std::pin::Pin;

use rmcp::model::CallToolRequestParams;
use serde_json::{Map, Value};
use tokio::sync::mpsc;

use super::routing::{Elicitation, Mailbox, Update};
use super::status::Server;
use super::{elicit, rounds};
use crate::{Context, Question, ToolError};

/// Reports of progress that wait beyond this number are dropped.
const QUEUED_UPDATES: usize = 256;

/// Dropping it cancels the call on the server.
pub(super) struct OpenCall {
    result: Pin<Box<dyn Future<Output = Result<Value, ToolError>> + Send>>,
    updates: mpsc::Receiver<Update>,
    answered: Vec<Question>,
    unanswered: Option<Elicitation>,
}

impl OpenCall {
    pub fn new(server: &Server, params: CallToolRequestParams, meta: Map<String, Value>) -> Self {
        let (sender, updates) = mpsc::channel(QUEUED_UPDATES);
        let result = Box::pin(rounds::call(server.clone(), params, meta, Mailbox(sender)));
        Self { result, updates, answered: Vec::new(), unanswered: None }
    }

    /// Can be dropped and called again, with the context of a later round.
    pub async fn finish(&mut self, server: &str, cx: &Context) -> Result<Value, ToolError> {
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
                    Update::Progress(progress) => {
                        cx.restart_timer();
                        cx.report_progress(progress);
                    }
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
