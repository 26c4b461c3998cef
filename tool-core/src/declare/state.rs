//! The `#[state]` of a function, and the value of a toolset.

use std::sync::Arc;

/// State as a tool holds it. This is `Send` and `Sync` whatever `T` is, so only [`State`] complains.
pub type Shared<T> = Arc<dyn AsRef<T> + Send + Sync>;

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
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + ?Sized + 'static> State for T {
    fn share(state: Arc<T>) -> Shared<T> {
        Arc::new(state)
    }

    fn lend(shared: &Shared<T>) -> &T {
        (**shared).as_ref()
    }
}
