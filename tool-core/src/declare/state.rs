//! The `#[state]` of a function, and the value of a toolset.

use std::borrow::Borrow;
use std::sync::Arc;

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

/// Each `#[toolset]` without a name implements this, so a second one on a type conflicts. That error
/// has no words of ours but the names in it, so `Advice` is spelt to say what to write.
pub trait UnnamedToolset<Advice: ?Sized> {
    fn tools(self: &Arc<Self>) -> Vec<crate::DynTool>;
}

pub trait WriteOnEachToolset {
    #[expect(non_camel_case_types, reason = "it is spelt as the option is")]
    type name;
}

#[expect(non_camel_case_types, reason = "it is spelt as a method is")]
pub struct its_own_name;
