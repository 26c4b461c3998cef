//! Seccomp filters that keep a command from making sockets that lead out of the sandbox.
//!
//! Landlock alone leaves the network open: Multipath TCP reaches any TCP server past its rules, and
//! it knows nothing of ICMP, SCTP or, before Linux 7.2, UDP. A network namespace confines all of
//! those, but not every other family: a `vsock` reaches the host of a virtual machine.

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch,
};

/// Marks a system call of the x32 interface, which x86-64 kernels may also serve.
const X32: i64 = 0x4000_0000;

/// The filters; none on a processor that `seccompiler` does not know.
pub(super) fn filters(own_network: bool) -> Result<Vec<BpfProgram>, BackendError> {
    let Ok(processor) = TargetArch::try_from(std::env::consts::ARCH) else { return Ok(Vec::new()) };
    let family_is_not = |family: i32| {
        let family = family.cast_unsigned().into();
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family)
    };
    let mut not_local = vec![family_is_not(libc::AF_UNIX)?, family_is_not(libc::AF_NETLINK)?];
    if own_network {
        not_local.extend([family_is_not(libc::AF_INET)?, family_is_not(libc::AF_INET6)?]);
    }
    let refusals = [
        // Not `EACCES`, which would read like a denied write.
        (libc::SYS_socket, vec![SeccompRule::new(not_local)?], libc::ENETUNREACH),
        // io_uring can make a socket without that call. Programs fall back to ordinary calls.
        (libc::SYS_io_uring_setup, Vec::new(), libc::ENOSYS),
    ];
    let filters = refusals.into_iter().map(|(call, conditions, error)| {
        #[allow(clippy::useless_conversion, reason = "the number is narrower on 32-bit systems")]
        let call = i64::from(call);
        let calls = [(call, conditions.clone()), (call | X32, conditions)].into();
        let refuse = SeccompAction::Errno(error.cast_unsigned());
        SeccompFilter::new(calls, SeccompAction::Allow, refuse, processor)?.try_into()
    });
    filters.collect()
}
