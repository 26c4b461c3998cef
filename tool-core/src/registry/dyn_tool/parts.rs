//! What a tool is made of. It holds its hooks, and a hook is shown the tool.

use std::any::Any;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use schemars::Schema;
use serde_json::Value;

use crate::registry::handler::{Handler, Input};
use crate::registry::schemas::InputSchema;
use crate::schema::Origin;
use crate::tool::{Context, Running, ToolDefinition, ToolResult};

/// Any tool, with its type erased. It is cheap to clone.
///
/// A tool that is taken from a registry keeps that registry's hooks and middleware.
///
/// ```
/// use tool_core::{DynTool, tool};
///
/// /// Runs a query.
/// #[tool]
/// async fn query(sql: &str) {}
///
/// let tool = DynTool::new(Query).with_prefix("staging_").with_description("Queries staging.");
/// assert_eq!(tool.name(), "staging_query");
/// ```
#[derive(Clone)]
pub struct DynTool(pub(in crate::registry) Arc<Parts>);

#[derive(Clone)]
pub(in crate::registry) struct Parts {
    pub definition: Arc<ToolDefinition>,
    pub origin: Origin,
    /// Schemas are most of what a tool costs to set up, and a host may use only a few of its tools.
    pub input: Arc<OnceLock<InputSchema>>,
    pub output: Arc<OnceLock<Option<Schema>>>,
    pub hooks: Hooks,
    /// The `MetaTool` of a tool that works on its registry.
    pub meta_tool: Option<Arc<dyn Any + Send + Sync>>,
    pub handler: Arc<dyn Handler>,
}

type Visibility = dyn Fn(&DynTool, &Context) -> bool + Send + Sync;
type Approver = dyn Fn(PendingCall) -> Pin<Box<dyn Future<Output = Approval> + Send>> + Send + Sync;
pub(super) type Middleware = dyn Fn(PendingCall, Next) -> Running<'static> + Send + Sync;
type Rewriter = dyn Fn(&mut ToolResult, &Context) + Send + Sync;

/// Each list is in the order in which its hooks run.
#[derive(Clone, Default)]
pub(in crate::registry) struct Hooks {
    pub visibility: Vec<Hook<Visibility>>,
    pub approval: Vec<Hook<Approver>>,
    pub middleware: Vec<Hook<Middleware>>,
    pub result: Vec<Hook<Rewriter>>,
}

pub(in crate::registry) struct Hook<F: ?Sized> {
    pub run: Arc<F>,
    /// The tool as the hook's registry knows it. Another registry may have it under another name,
    /// and a rule that goes by the name must still hold there.
    known_as: Option<DynTool>,
}

impl<F: ?Sized> Hook<F> {
    pub fn new(run: Arc<F>) -> Self {
        Self { run, known_as: None }
    }

    /// `tool` as this hook is to see it.
    pub fn sees<'a>(&'a self, tool: &'a DynTool) -> &'a DynTool {
        self.known_as.as_ref().unwrap_or(tool)
    }
}

impl<F: ?Sized> Clone for Hook<F> {
    fn clone(&self) -> Self {
        Self { run: Arc::clone(&self.run), known_as: self.known_as.clone() }
    }
}

impl Hooks {
    /// `tool` with these hooks ahead of its own.
    pub fn bind(&self, tool: &DynTool) -> DynTool {
        fn join<F: ?Sized>(outer: &[Hook<F>], own: &[Hook<F>], tool: &DynTool) -> Vec<Hook<F>> {
            let bound =
                outer.iter().map(|hook| Hook { known_as: Some(tool.clone()), ..hook.clone() });
            // A tool may come back to the registry that it was taken from.
            let is_new =
                |own: &&Hook<F>| !outer.iter().any(|hook| Arc::ptr_eq(&hook.run, &own.run));
            bound.chain(own.iter().filter(is_new).cloned()).collect()
        }

        let own = &tool.0.hooks;
        let hooks = Self {
            visibility: join(&self.visibility, &own.visibility, tool),
            approval: join(&self.approval, &own.approval, tool),
            middleware: join(&self.middleware, &own.middleware, tool),
            result: join(&self.result, &own.result, tool),
        };
        DynTool(Arc::new(Parts { hooks, ..Parts::clone(&tool.0) }))
    }
}

/// A call that has valid arguments and has not run, as approval hooks and middleware see it.
#[derive(Clone)]
pub struct PendingCall {
    pub(super) tool: DynTool,
    pub(super) json: Arc<str>,
    /// Many hooks decide by the name or the hints alone.
    pub(super) arguments: OnceLock<Arc<Value>>,
    /// Set when a hook reads the arguments, if the registry has to know.
    pub(in crate::registry) was_read: Option<Arc<AtomicBool>>,
    pub(super) context: Context,
}

/// The rest of a call, which middleware runs: the inner middleware, and then the tool.
///
/// It carries the checked arguments and the context, so neither can be lost on the way. To try a
/// call again, run a clone.
pub struct Next {
    pub(super) call: PendingCall,
    /// How many layers of the tool's middleware the call has entered.
    pub(super) depth: usize,
    /// A clone has none, and decodes the arguments again.
    pub(super) input: Option<Input>,
}

/// The answer of an approval hook.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// Run the call.
    Allow,
    /// Do not run it. The model reads this reason, under the code `denied`.
    Deny(String),
    /// Run it if the caller confirms it: the person behind the context's
    /// [asker](Context::with_asker), who over MCP is the client's user. Where they cannot be asked,
    /// this is [`Defer`](Self::Defer).
    Confirm,
    /// Wait for the host's decision, such as a supervisor's. The caller is never asked. A
    /// [`Batch`](crate::Batch) pauses before the call. Where nothing can pause, the call does not
    /// run, and fails with the code `deferred`.
    Defer,
}
