//! The `#[state]` of a function, and the value of a toolset.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use super::of::Of;
use crate::{Context, DynTool};

/// State as a tool holds it. This is `Send` and `Sync` whatever `T` is, so only [`State`] complains.
pub type Shared<T> = Arc<dyn Borrow<Arc<T>> + Send + Sync>;

/// All bounds on state go through this trait, so that a bad type gives one error.
#[diagnostic::on_unimplemented(
    message = "calls on several threads cannot share a `{Self}`",
    label = "needs `Send` and `Sync`",
    note = "in a type, write `Mutex` for `RefCell` or `Cell`, and `Arc` for `Rc`",
    note = "for `dyn Trait`, write `trait Trait: Send + Sync`"
)]
pub trait State {
    fn share(state: Arc<Self>) -> Shared<Self>;
    fn lend(shared: &Shared<Self>) -> &Self;
    fn lend_arc(shared: &Shared<Self>) -> &Arc<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + ?Sized + 'static> State for T {
    fn share(state: Arc<T>) -> Shared<T> {
        Arc::new(state)
    }

    fn lend(shared: &Shared<T>) -> &T {
        T::lend_arc(shared)
    }

    fn lend_arc(shared: &Shared<T>) -> &Arc<T> {
        (**shared).borrow()
    }
}

#[diagnostic::on_unimplemented(
    message = "the tool keeps its state, so it needs a `{T}` or an `Arc<{T}>`, and not a `{Self}`",
    label = "pass the value itself, or `Arc::clone(&..)` of an `Arc` to go on using it"
)]
pub trait IntoState<T: ?Sized> {
    fn into_state(self) -> Arc<T>;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized, V: Into<Arc<T>>> IntoState<T> for V {
    fn into_state(self) -> Arc<T> {
        self.into()
    }
}

/// Refuses our `Context` as state, and by `Deref` passes any other type of that name.
pub struct StateOf<T: ?Sized>(Of<Box<T>>);

pub struct OwnType;

pub trait IsContext {}

impl IsContext for Context {}

#[diagnostic::on_unimplemented(
    message = "each call has a `Context` of its own, so that is no state",
    label = "write `#[context]` in place of `#[state]`"
)]
pub trait SharedBetweenCalls {}

impl<T: ?Sized> StateOf<T> {
    pub const TYPE: Self = Self(PhantomData);
}

impl<T: IsContext> StateOf<T> {
    pub fn check(&self)
    where
        T: SharedBetweenCalls,
    {
    }
}

impl<T: ?Sized> Deref for StateOf<T> {
    type Target = OwnType;

    fn deref(&self) -> &OwnType {
        &OwnType
    }
}

impl OwnType {
    pub fn check(&self) {}
}

/// A value with a [`#[toolset]`](macro@crate::toolset), or an `Arc` of one.
///
/// ```
/// use std::sync::Arc;
/// use tool_core::{Toolset, toolset};
///
/// struct Clock;
///
/// #[toolset]
/// impl Clock {
///     /// Tells the hour.
///     #[tool]
///     async fn hour(&self) -> u8 {
///         12
///     }
/// }
///
/// assert_eq!(Clock.into_tools().len(), Arc::new(Clock).into_tools().len());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a toolset",
    label = "needs a `#[toolset]` without a `name` on one of its `impl` blocks"
)]
pub trait Toolset {
    /// The tools, which share the value.
    fn into_tools(self) -> Vec<DynTool>;
}

type Advice = dyn WriteOnEachToolset<name = its_own_name>;

#[diagnostic::do_not_recommend]
impl<T: UnnamedToolset<Advice>> Toolset for T {
    fn into_tools(self) -> Vec<DynTool> {
        Arc::new(self).tools()
    }
}

#[diagnostic::do_not_recommend]
impl<T: UnnamedToolset<Advice> + ?Sized> Toolset for Arc<T> {
    fn into_tools(self) -> Vec<DynTool> {
        T::tools(&self)
    }
}

/// Each `#[toolset]` without a name implements this, so a second one on a type conflicts. That error
/// has no words of ours but the names in it, so `Advice` is spelt to say what to write.
pub trait UnnamedToolset<Advice: ?Sized> {
    fn tools(self: &Arc<Self>) -> Vec<DynTool>;
}

pub trait WriteOnEachToolset {
    #[expect(non_camel_case_types, reason = "it is spelt as the option is")]
    type name;
}

#[expect(non_camel_case_types, reason = "it is spelt as a method is")]
pub struct its_own_name;
