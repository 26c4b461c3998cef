//! A seccomp filter that keeps a command from making network sockets.
//!
//! Landlock alone leaves the network open: Multipath TCP reaches any TCP server past its rules,
//! and it knows nothing of ICMP, SCTP or, before Linux 7.2, UDP.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch,
};

/// Marks a system call of the x32 interface, which x86-64 kernels may also serve.
const X32: i64 = 0x4000_0000;

/// The filter, or `None` on a processor that `seccompiler` does not know.
pub(super) fn filter() -> Result<Option<BpfProgram>, BackendError> {
    let Ok(processor) = TargetArch::try_from(std::env::consts::ARCH) else { return Ok(None) };
    let family_is_not = |family: i32| {
        let family = family.cast_unsigned().into();
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family)
    };
    let not_local = vec![family_is_not(libc::AF_UNIX)?, family_is_not(libc::AF_NETLINK)?];
    // io_uring can make a socket without the system call.
    let calls = [
        (libc::SYS_socket, vec![SeccompRule::new(not_local)?]),
        (libc::SYS_io_uring_setup, Vec::new()),
    ];

    let mut denied = BTreeMap::new();
    for (call, conditions) in calls {
        #[allow(clippy::useless_conversion, reason = "the number is narrower on 32-bit systems")]
        let call = i64::from(call);
        denied.extend([(call, conditions.clone()), (call | X32, conditions)]);
    }
    let refuse = SeccompAction::Errno(libc::EACCES.cast_unsigned());
    SeccompFilter::new(denied, SeccompAction::Allow, refuse, processor)?.try_into().map(Some)
}
