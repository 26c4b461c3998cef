//! Names to tools, and the settings under which they are called.

mod approval;
mod batch;
mod built_in;
mod consent;
mod dyn_tool;
mod error;
mod handler;
mod indirect;
mod into_dyn_tool;
mod limits;
mod middleware;
mod prepare;
mod report;
mod run;
mod schemas;
mod supervise;
mod visibility;

use std::fmt;
use std::sync::{Arc, OnceLock};

use approval::ApprovalHook;
pub use approval::{Approval, PendingCall};
pub use batch::{Batch, NotDeferred, Skip};
pub(crate) use batch::{BatchOwner, OnDefer, Version};
pub(crate) use built_in::BuiltIn;
pub use dyn_tool::DynTool;
pub use error::{RegistryError, RegistryErrorKind};
pub use into_dyn_tool::IntoDynTool;
pub use limits::Limits;
use middleware::Middleware;
pub use middleware::Next;
pub use prepare::PreparedCall;
use rustc_hash::FxHashMap;
use visibility::VisibilityHook;

use crate::adapters::search::{CALL_TOOL, Index, SEARCH_TOOLS, SearchSettings};
use crate::tool::wording::{clip, name_listing, nearest};
use crate::{Context, ToolError, ToolOutput, ToolResult};

type ResultHook = Arc<dyn Fn(&mut ToolResult, &Context) + Send + Sync>;

/// A set of tools, and the one way to call them. Clones share the tools.
///
/// A call's arguments are repaired and checked, the approval hooks are asked, the tool runs inside
/// its middleware and [`Limits`], and the result hooks see the result. The [crate's page](crate) has an example.
#[derive(Clone)]
pub struct Registry {
    table: Arc<Table>,
    limits: Limits,
    repairs: bool,
    trace_content: bool,
    ignored_keys: Vec<String>,
    visibility_hooks: Vec<VisibilityHook>,
    approval_hooks: Vec<ApprovalHook>,
    middleware: Vec<Middleware>,
    result_hooks: Vec<ResultHook>,
    pub(crate) search: SearchSettings,
}

#[derive(Clone, Default)]
struct Table {
    in_order: Vec<DynTool>,
    by_name: FxHashMap<Box<str>, DynTool>,
    index: OnceLock<Arc<Index>>,
}

impl Table {
    fn push(&mut self, tool: DynTool) {
        self.by_name.insert(tool.name().into(), tool.clone());
        self.in_order.push(tool);
        self.index.take();
    }
}

impl Registry {
    /// A registry without tools, with repairs on and the default [`Limits`].
    pub fn new() -> Self {
        Self {
            table: Arc::default(),
            limits: Limits::default(),
            repairs: true,
            trace_content: false,
            ignored_keys: Vec::new(),
            visibility_hooks: Vec::new(),
            approval_hooks: Vec::new(),
            middleware: Vec::new(),
            result_hooks: Vec::new(),
            search: SearchSettings::default(),
        }
    }

    /// Adds a tool. It refuses a duplicate or invalid name, and an example that breaks the schema.
    /// It also refuses a schema that is not an object, has a key that providers refuse, or cannot
    /// be enforced.
    pub fn register_tool(&mut self, tool: impl IntoDynTool) -> Result<(), RegistryError> {
        self.add(tool.into_dyn_tool())
    }

    /// Adds all of the tools, or none if one is refused. For tools of different types, use [`tools!`](crate::tools).
    pub fn register_all(
        &mut self,
        tools: impl IntoIterator<Item = impl IntoDynTool>,
    ) -> Result<(), RegistryError> {
        let before = Arc::clone(&self.table);
        tools
            .into_iter()
            .try_for_each(|tool| self.register_tool(tool))
            .inspect_err(|_| self.table = before)
    }

    fn add(&mut self, tool: DynTool) -> Result<(), RegistryError> {
        let name = tool.tool_name().clone();
        let refuse = |kind, reason| {
            RegistryError::new(kind, format!("cannot register the tool `{name}`: {reason}"))
        };
        if let Some((kind, reason)) = self.reason_to_refuse(&tool) {
            return Err(refuse(kind, reason));
        }
        let tool = tool
            .with_checked_examples()
            .map_err(|reason| refuse(RegistryErrorKind::InvalidExample, reason))?;
        // An author's code that panics should do so now, and not when a client lists the tools.
        tool.output_schema();
        Arc::make_mut(&mut self.table).push(tool);
        Ok(())
    }

    fn reason_to_refuse(&self, tool: &DynTool) -> Option<(RegistryErrorKind, String)> {
        if !tool.tool_name().is_portable() {
            let rule = "a name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`";
            Some((RegistryErrorKind::InvalidName, rule.into()))
        } else if self.get(tool.name()).is_some() {
            let advice = "that name is taken; give one of them another with `DynTool::with_name` or `with_prefix`";
            Some((RegistryErrorKind::DuplicateName, advice.into()))
        } else if let Some(name) = self.clash_with_pair(tool) {
            let advice = format!(
                "tools that are loaded on demand need the name `{name}`; give the tool that has it another with `DynTool::with_name`"
            );
            Some((RegistryErrorKind::DuplicateName, advice))
        } else {
            tool.input_schema()
                .decoder
                .as_ref()
                .err()
                .map(|reason| (RegistryErrorKind::InvalidSchema, reason.into()))
        }
    }

    /// The name of the search pair that a tool would have, once `tool` is added.
    fn clash_with_pair(&self, tool: &DynTool) -> Option<&'static str> {
        let mut names = [SEARCH_TOOLS, CALL_TOOL].into_iter();
        let taken = names.find(|&name| {
            tool.name() == name || (tool.defers_loading() && self.get(name).is_some())
        })?;
        self.tools().iter().chain([tool]).any(DynTool::defers_loading).then_some(taken)
    }

    pub(crate) fn index(&self) -> &Index {
        self.table.index.get_or_init(|| Arc::new(Index::new(self.tools())))
    }

    /// The tools, in the order of registration.
    pub fn tools(&self) -> &[DynTool] {
        &self.table.in_order
    }

    /// The tool of that name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&DynTool> {
        self.table.by_name.get(name)
    }

    /// Keeps only the tools that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&DynTool) -> bool) {
        let mut table = Table::default();
        self.tools().iter().filter(|tool| keep(tool)).for_each(|tool| table.push(tool.clone()));
        self.table = Arc::new(table);
    }

    /// A registry with the same settings and hooks, and only the named tools.
    pub fn subset(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, RegistryError> {
        let find = |name: &str| {
            self.get(name).map(DynTool::name).ok_or_else(|| {
                RegistryError::new(RegistryErrorKind::UnknownTool, no_such_tool(name, self.tools()))
            })
        };
        let names =
            names.into_iter().map(|name| find(name.as_ref())).collect::<Result<Vec<_>, _>>()?;
        let mut subset = self.clone();
        subset.retain(|tool| names.contains(&tool.name()));
        Ok(subset)
    }

    /// The limits of time and size.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The limits, to change: `tools.limits_mut().timeout = Duration::from_secs(10)`.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// Turns the repair of arguments on or off.
    pub fn set_repairs(&mut self, repairs: bool) -> &mut Self {
        self.repairs = repairs;
        self
    }

    /// Drops `key` from the arguments of every call, unless the tool has a parameter of that name.
    /// This is for a client that adds a key of its own to each call.
    pub fn ignore_key(&mut self, key: impl Into<String>) -> &mut Self {
        let key = key.into();
        if !self.ignored_keys.contains(&key) {
            self.ignored_keys.push(key);
        }
        self
    }

    /// Says whether spans record arguments and results, which may hold secrets. They do not by default.
    pub fn set_trace_content(&mut self, trace_content: bool) -> &mut Self {
        self.trace_content = trace_content;
        self
    }

    /// Has `hook` allow, deny or defer each call that has valid arguments. The wait is not the call's
    /// time. Hooks are asked in the order added, and each must allow the call.
    ///
    /// ```
    /// use tool_core::{Approval, Registry};
    ///
    /// Registry::new().add_approval_hook(|call| async move {
    ///     if call.hints().read_only() { Approval::Allow } else { Approval::Deny("only look".into()) }
    /// });
    /// ```
    pub fn add_approval_hook<F, R>(&mut self, hook: F) -> &mut Self
    where
        F: Fn(PendingCall) -> R + Send + Sync + 'static,
        R: Future<Output = Approval> + Send + 'static,
    {
        self.approval_hooks.push(Arc::new(move |call| Box::pin(hook(call))));
        self
    }

    /// Wraps every call that the approval hooks allow. `middleware` gets the call and `next`, which
    /// runs the tool. It may also return a result without running the tool.
    ///
    /// The first one added is the outermost, and all are outside a [tool's own](DynTool::with_middleware).
    /// Their time counts as the call's.
    ///
    /// ```
    /// tool_core::Registry::new().add_middleware(|call, next| async move {
    ///     let start = std::time::Instant::now();
    ///     let outcome = next.run().await;
    ///     eprintln!("{} took {:?}", call.name(), start.elapsed());
    ///     outcome
    /// });
    /// ```
    pub fn add_middleware<F, R>(&mut self, middleware: F) -> &mut Self
    where
        F: Fn(PendingCall, Next) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        self.middleware.push(middleware::erase(middleware));
        self
    }

    /// Shows `hook` each result, failures too, before its text is cut or traced. Hooks run in the
    /// order added.
    ///
    /// ```
    /// tool_core::Registry::new().add_result_hook(|result, _cx| {
    ///     result.rewrite(|text| text.replace("hunter2", "[redacted]"));
    /// });
    /// ```
    pub fn add_result_hook(
        &mut self,
        hook: impl Fn(&mut ToolResult, &Context) + Send + Sync + 'static,
    ) -> &mut Self {
        self.result_hooks.push(Arc::new(hook));
        self
    }
}

fn no_such_tool<'a>(name: &str, tools: impl IntoIterator<Item = &'a DynTool>) -> String {
    let names: Vec<&str> = tools.into_iter().map(DynTool::name).collect();
    let advice = match nearest(name, names.iter().copied()) {
        _ if names.is_empty() => "there are none".into(),
        near if near.is_empty() => format!("the tools are {}", name_listing(names.into_iter())),
        near => format!("did you mean {}?", name_listing(near.into_iter().take(3))),
    };
    format!("there is no tool `{}`; {advice}", clip(name))
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.tools().iter().map(DynTool::name).collect();
        f.debug_struct("Registry")
            .field("tools", &names)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
