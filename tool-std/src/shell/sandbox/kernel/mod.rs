//! What the kernel enforces: namespaces with a view made of mounts, Landlock as a second layer and
//! as the fall-back, and seccomp filters for what those miss.

mod confine;
mod landlock;
mod light_process;
mod mounts;
mod namespaces;
mod program;
mod restrictions;
mod seccomp;
mod supervisor;
mod sys;

pub(super) use self::confine::Kernel;
pub(super) use self::landlock::Landlock;
pub(super) use self::mounts::Overlay;
pub(super) use self::namespaces::Namespaces;
