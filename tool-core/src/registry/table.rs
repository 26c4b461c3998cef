//! Names to tools, and the settings under which they are called.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::dyn_tool::Hooks;
use super::{DynTool, IntoDynTool, Limits, RegistryError, RegistryErrorKind};
use crate::tool::wording::{clip, name_listing, nearest};
use crate::tool::{ToolName, ToolResult};

/// A set of tools, and the one way to call them. Clones share the tools.
///
/// A call's arguments are repaired and checked, the approval hooks are asked, the tool runs inside
/// its middleware and [`Limits`], and the result hooks see the result. The [crate's page](crate) has an example.
#[derive(Clone)]
pub struct Registry {
    table: Arc<Table>,
    /// The tools through which a model reaches those that are loaded on demand.
    loaders: Arc<[DynTool]>,
    /// Each tool has these too, so that they go wherever it is taken.
    pub(super) hooks: Hooks,
    pub(super) limits: Limits,
    pub(super) repairs: bool,
    pub(super) trace_content: bool,
    pub(super) error_causes: bool,
    pub(super) ignored_keys: Vec<String>,
    /// Sees each result after the hooks. A script sets one for each run, which a hook would make
    /// costly, since a hook is bound to every tool.
    pub(crate) result_meter: Option<Arc<ResultMeter>>,
}

type ResultMeter = dyn Fn(&mut ToolResult) + Send + Sync;

#[derive(Clone, Default)]
struct Table {
    in_order: Vec<DynTool>,
    by_name: FxHashMap<Box<str>, usize>,
    derived: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Table {
    fn push(&mut self, tool: DynTool) {
        self.by_name.extend(tool.names().map(|name| (name.into(), self.in_order.len())));
        self.in_order.push(tool);
        self.derived.take();
    }
}

impl Registry {
    pub(crate) fn with_loaders(loaders: &[DynTool]) -> Self {
        Self {
            table: Arc::default(),
            loaders: loaders.into(),
            hooks: Hooks::default(),
            limits: Limits::default(),
            repairs: true,
            trace_content: false,
            error_causes: false,
            ignored_keys: Vec::new(),
            result_meter: None,
        }
    }

    /// Adds a tool. It refuses a duplicate or invalid name, and an example that breaks the schema.
    /// It also refuses a schema that is not an object, has a key that providers refuse, or cannot
    /// be enforced.
    pub fn register_tool(&mut self, tool: impl IntoDynTool) -> Result<(), RegistryError> {
        self.add(tool.into_dyn_tool())
    }

    /// Adds all of the tools, or none if one is refused. For tools of different types, use
    /// [`tools!`](crate::tools).
    ///
    /// `register_all(other.tools())` combines two registries. The other's hooks and middleware go on
    /// guarding its tools, inside this one's.
    ///
    /// They see each tool under the name that it had there. The limits are those of the registry
    /// that runs the call.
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
        Arc::make_mut(&mut self.table).push(self.hooks.bind(&tool));
        Ok(())
    }

    fn reason_to_refuse(&self, tool: &DynTool) -> Option<(RegistryErrorKind, String)> {
        if !tool.names().all(|name| ToolName::new(name).is_portable()) {
            let rule = "a name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`";
            Some((RegistryErrorKind::InvalidName, rule.into()))
        } else if let Some((name, owner)) = tool
            .names()
            .find_map(|name| Some((name, self.get(name)?)))
            .filter(|(name, owner)| *name != tool.name() || *name != owner.name())
        {
            let owner = owner.name();
            let advice = format!(
                "`{name}` names the tool `{owner}` already; remove the alias, or rename a tool with `DynTool::with_name`"
            );
            Some((RegistryErrorKind::DuplicateName, advice))
        } else if self.get(tool.name()).is_some() {
            let advice = "that name is taken; give one of them another with `DynTool::with_name` or `with_prefix`";
            Some((RegistryErrorKind::DuplicateName, advice.into()))
        } else if let Some(name) = self.clash_with_loader(tool) {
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

    /// The name of a loader that a tool would have, once `tool` is added.
    fn clash_with_loader(&self, tool: &DynTool) -> Option<&str> {
        let taken = self.loaders.iter().map(DynTool::name).find(|&name| {
            tool.names().any(|own| own == name)
                || (tool.defers_loading() && self.get(name).is_some())
        })?;
        self.tools().iter().chain([tool]).any(DynTool::defers_loading).then_some(taken)
    }

    pub(crate) fn loaders(&self) -> &[DynTool] {
        &self.loaders
    }

    #[cfg(feature = "search")]
    pub(crate) fn set_loaders(&mut self, loaders: &[DynTool]) {
        self.loaders = loaders.iter().map(|loader| self.hooks.bind(loader)).collect();
    }

    /// The one value that is derived from the tools. Clones share it until a tool comes or goes.
    #[cfg(feature = "search")]
    pub(crate) fn derived<T: Any + Send + Sync>(&self, derive: fn(&[DynTool]) -> T) -> &T {
        let derived = self.table.derived.get_or_init(|| Arc::new(derive(self.tools())));
        derived.downcast_ref().expect("only one kind of value is derived")
    }

    /// Changes the hooks of the registry, and so of each of its tools.
    pub(super) fn edit_hooks(&mut self, change: impl FnOnce(&mut Hooks)) -> &mut Self {
        change(&mut self.hooks);
        let tools = &mut Arc::make_mut(&mut self.table).in_order;
        for tool in tools.iter_mut().chain(Arc::make_mut(&mut self.loaders)) {
            *tool = self.hooks.bind(tool);
        }
        self
    }

    /// The tools, in the order of registration.
    pub fn tools(&self) -> &[DynTool] {
        &self.table.in_order
    }

    /// The tool of that name or alias.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&DynTool> {
        self.table.by_name.get(name).map(|&position| &self.table.in_order[position])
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
    ///
    /// Even with repairs off, `5.0` is an integer, and `null` omits an optional key whose type does
    /// not accept `null`. In a flattened enum, the keys of the other variants count as optional.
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
    ///
    /// Each call is a span named `execute_tool`, with `otel.name`, `otel.status_code`,
    /// `gen_ai.operation.name`, `gen_ai.tool.name`, `gen_ai.tool.type`, `gen_ai.tool.call.id` and
    /// `error.type`. This adds `gen_ai.tool.call.arguments`, as the model wrote them but without
    /// their secrets, and `gen_ai.tool.call.result`.
    pub fn set_trace_content(&mut self, trace_content: bool) -> &mut Self {
        self.trace_content = trace_content;
        self
    }

    /// Says whether the model reads the causes of an error and the text of a panic. By default they
    /// go only to the log, since they may hold secrets.
    ///
    /// The log gets them as a `tracing` error with the call's `key`.
    pub fn set_error_causes(&mut self, error_causes: bool) -> &mut Self {
        self.error_causes = error_causes;
        self
    }
}

pub(super) fn no_such_tool<'a>(name: &str, tools: impl IntoIterator<Item = &'a DynTool>) -> String {
    let names: Vec<&str> = tools.into_iter().map(DynTool::name).collect();
    let advice = match nearest(name, names.iter().copied()) {
        _ if names.is_empty() => "there are none".into(),
        near if near.is_empty() => format!("the tools are {}", name_listing(names.into_iter())),
        near => format!("did you mean {}?", name_listing(near.into_iter().take(3))),
    };
    format!("there is no tool `{}`; {advice}", clip(name))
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
