//! What the doc comment and the options of `#[tool(..)]` say about a tool.

use std::time::Duration;

use schemars::Schema;
use serde_json::Value;

use super::docs;
use crate::schema::plain_links;
use crate::{Hints, Icon, Nullable, ToolDefinition};

pub struct About {
    pub docs: &'static [&'static str],
    pub aliases: &'static [&'static str],
    pub description: Option<fn() -> String>,
    /// The note of `#[deprecated]`, which may be empty.
    pub deprecated: Option<&'static str>,
    pub title: Option<&'static str>,
    pub hints: Hints,
    pub timeout_secs: Option<u64>,
    pub examples: &'static [fn() -> Value],
    pub tags: &'static [&'static str],
    pub icons: &'static [fn() -> Icon],
    pub meta: Option<fn() -> Value>,
    pub defers_loading: bool,
}

impl About {
    pub const PLAIN: Self = Self {
        docs: &[],
        aliases: &[],
        description: None,
        deprecated: None,
        title: None,
        hints: Hints::new(),
        timeout_secs: None,
        examples: &[],
        tags: &[],
        icons: &[],
        meta: None,
        defers_loading: false,
    };

    /// The definition of a tool written by hand, whose `# Arguments` describe no parameters.
    pub fn definition(&self, input_schema: Schema) -> ToolDefinition {
        self.with_bullets(true, input_schema)
    }

    pub(super) fn with_bullets(&self, keeps_bullets: bool, input_schema: Schema) -> ToolDefinition {
        let from_docs = || plain_links(&docs::description(self.docs, keeps_bullets));
        let text = self.description.map_or_else(from_docs, |describe| describe());
        let description = match self.deprecated {
            None => text,
            Some("") => format!("Deprecated.\n\n{text}"),
            Some(note) => format!("Deprecated: {note}\n\n{text}"),
        };
        ToolDefinition {
            title: self.title.map(str::to_owned),
            aliases: self.aliases.iter().map(|&alias| alias.into()).collect(),
            hints: self.hints,
            timeout: self.timeout_secs.map(Duration::from_secs),
            examples: self.examples.iter().map(|example| example()).collect(),
            tags: self.tags.iter().map(|&tag| tag.into()).collect(),
            icons: self.icons.iter().map(|icon| icon()).collect(),
            meta: self.meta.and_then(|meta| meta().as_object().cloned()).unwrap_or_default(),
            defers_loading: self.defers_loading,
            ..ToolDefinition::new(description, input_schema)
        }
    }
}

/// `Key` is a type that has the name of the parameter, for the message to show.
#[diagnostic::on_unimplemented(
    message = "this example leaves out `{Key}`, which is required",
    label = "give it a value here, or make the parameter optional"
)]
pub trait MayBeOmitted<Key> {}

#[diagnostic::do_not_recommend]
impl<T, Key> MayBeOmitted<Key> for Option<T> {}

#[diagnostic::do_not_recommend]
impl<T, Key> MayBeOmitted<Key> for Nullable<T> {}

#[diagnostic::do_not_recommend]
impl<T: MayBeOmitted<Key>, Key> MayBeOmitted<Key> for Box<T> {}

/// Compiles only if an example can leave out a parameter of the type `T`.
pub fn omitted<T: MayBeOmitted<Key> + ?Sized, Key>() {}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` is not an icon",
    label = "write the icon's URL as a string, or an `Icon`"
)]
pub trait IntoIcon {
    fn into_icon(self) -> Icon;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Icon>> IntoIcon for T {
    fn into_icon(self) -> Icon {
        self.into()
    }
}

pub fn icon(icon: impl IntoIcon) -> Icon {
    icon.into_icon()
}
