//! Names to tools, and the settings under which they are called.

mod approval;
mod batch;
mod dyn_tool;
mod execute;
mod limits;
mod schemas;
mod start;
mod supervise;

use std::fmt;
use std::sync::Arc;

use approval::ApprovalHook;
pub use approval::{Approval, PendingCall};
pub use dyn_tool::{DynTool, IntoDynTool};
pub use limits::Limits;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::wording::{clip, name_listing, nearest};
use crate::{Context, ToolResult};

type ResultHook = Arc<dyn Fn(&mut ToolResult, &Context) + Send + Sync>;

/// A set of tools, and the one way to call them. Clones share the tools.
///
/// A call's arguments are repaired and checked, the approval hooks are asked, the tool runs under
/// its [`Limits`], and the result hooks see the result. The [crate's page](crate) has an example.
#[derive(Clone)]
pub struct Registry {
    table: Arc<Table>,
    limits: Limits,
    repairs: bool,
    trace_content: bool,
    approval_hooks: Vec<ApprovalHook>,
    result_hooks: Vec<ResultHook>,
}

#[derive(Clone, Default)]
struct Table {
    in_order: Vec<DynTool>,
    by_name: FxHashMap<Box<str>, DynTool>,
}

impl Table {
    fn push(&mut self, tool: DynTool) {
        self.by_name.insert(tool.name().into(), tool.clone());
        self.in_order.push(tool);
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
            approval_hooks: Vec::new(),
            result_hooks: Vec::new(),
        }
    }

    /// Adds a tool. It refuses a duplicate or invalid name, and a schema that is not an object,
    /// has a key that providers refuse, or cannot be enforced.
    pub fn register_tool(&mut self, tool: impl IntoDynTool) -> Result<(), RegistryError> {
        self.add(tool.into_dyn_tool())
    }

    /// Adds all of the tools, or none if one is refused.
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
        if let Some(reason) = self.objection_to(&tool) {
            return Err(RegistryError(format!(
                "cannot register the tool `{}`: {reason}",
                tool.name()
            )));
        }
        // An author's code that panics should do so now, and not when a client lists the tools.
        tool.output_schema();
        Arc::make_mut(&mut self.table).push(tool);
        Ok(())
    }

    fn objection_to(&self, tool: &DynTool) -> Option<String> {
        let schema = tool.schema();
        let mut keys = schema
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|it| it.keys());
        if !tool.tool_name().is_portable() {
            Some("a name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`".into())
        } else if self.get(tool.name()).is_some() {
            Some("that name is taken; give one of them another with `DynTool::with_name` or `with_prefix`".into())
        } else if schema.get("type").is_none_or(|kind| kind != "object") {
            Some("its schema is not an object; use a struct with named fields as the input, `struct Input {}` for none".into())
        } else if let Some(key) = keys.find(|key| !is_portable_key(key)) {
            Some(format!(
                "providers refuse the key `{key}`; rename it to 1 to 64 ASCII letters, digits, `_`, `.` or `-`"
            ))
        } else {
            tool.rules().err().map(|reason| format!("its schema is unusable: {reason}"))
        }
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
            self.get(name).map(DynTool::name).ok_or_else(|| RegistryError(self.no_such_tool(name)))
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

    /// Says whether spans record arguments and results, which may hold secrets. They do not by default.
    pub fn set_trace_content(&mut self, trace_content: bool) -> &mut Self {
        self.trace_content = trace_content;
        self
    }

    /// Has `hook` allow or deny each call that has valid arguments. The wait is not the call's time.
    /// Hooks are asked in the order added, and each must allow the call.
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

    fn no_such_tool(&self, name: &str) -> String {
        let names = || self.tools().iter().map(DynTool::name);
        let advice = match nearest(name, names()) {
            _ if self.tools().is_empty() => "there are none".into(),
            near if near.is_empty() => format!("the tools are {}", name_listing(names())),
            near => format!("did you mean {}?", name_listing(near.into_iter().take(3))),
        };
        format!("there is no tool `{}`; {advice}", clip(name))
    }
}

fn is_portable_key(key: &str) -> bool {
    (1..=64).contains(&key.len())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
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

/// Why a tool could not be registered or found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegistryError(String);

impl fmt::Display for RegistryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RegistryError {}
