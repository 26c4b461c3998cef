//! Seccomp filters for what namespaces and Landlock miss.
//!
//! Landlock alone leaves the network open: Multipath TCP reaches any TCP server past its rules, and
//! it knows nothing of ICMP, SCTP or, before Linux 7.2, UDP. A network namespace confines all of
//! those, but not every other family: a `vsock` reaches the host of a virtual machine.

use std::collections::BTreeMap;

use libc::{c_int, c_long};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch,
};

use super::landlock::Landlock;

/// Marks a system call of the x32 interface, which x86-64 kernels may also serve.
const X32: i64 = 0x4000_0000;

/// A test of the argument at an index.
type Condition = (u8, SeccompCmpOp, c_int);

/// The filters; none on a processor that `seccompiler` does not know.
pub(super) fn filters(
    has_namespaces: bool,
    landlock: Landlock,
    allows_network: bool,
) -> Result<Vec<BpfProgram>, BackendError> {
    let Ok(processor) = TargetArch::try_from(std::env::consts::ARCH) else { return Ok(Vec::new()) };
    let mut refusals = Refusals::default();
    // io_uring does the work of other calls past these filters, and programs can do without it.
    // The keyrings hold the user's credentials.
    for call in [libc::SYS_io_uring_setup, libc::SYS_add_key, libc::SYS_keyctl] {
        refusals.add(libc::ENOSYS, call, [])?;
    }
    if !allows_network {
        let internet = [libc::AF_INET, libc::AF_INET6].into_iter().filter(|_| has_namespaces);
        let allowed = [libc::AF_UNIX, libc::AF_NETLINK].into_iter().chain(internet);
        // Not `EACCES`, which would read like a denied write.
        refusals.add(libc::ENETUNREACH, libc::SYS_socket, allowed.map(|family| (0, Ne, family)))?;
    }
    if has_namespaces && !landlock.allows_moves {
        // Landlock is not used, so a command could mount in a user namespace of its own.
        for call in [libc::SYS_mount, libc::SYS_fsopen] {
            refusals.add(libc::ENOSYS, call, [])?;
        }
    }
    if !has_namespaces && !landlock.stops_unix_sockets {
        // A filter cannot see the path, so all are refused. A pair of datagram sockets could also
        // send to any path.
        refusals.add(libc::EAFNOSUPPORT, libc::SYS_socket, [(0, Eq, libc::AF_UNIX)])?;
        for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
            refusals.add(libc::EAFNOSUPPORT, libc::SYS_socketpair, [(1, MaskedEq(0xf), kind)])?;
        }
    }
    if !has_namespaces && !landlock.stops_truncation {
        // These truncate a file that Landlock would not let the command open for writing.
        refusals.add(libc::EACCES, libc::SYS_truncate, [])?;
        refusals.add(libc::ENOSYS, libc::SYS_openat2, [])?;
        let mask = (libc::O_ACCMODE | libc::O_TRUNC).cast_unsigned().into();
        for mode in [libc::O_RDONLY, libc::O_ACCMODE] {
            let flags = mode | libc::O_TRUNC;
            refusals.add(libc::EACCES, libc::SYS_openat, [(2, MaskedEq(mask), flags)])?;
            #[cfg(target_arch = "x86_64")]
            refusals.add(libc::EACCES, libc::SYS_open, [(1, MaskedEq(mask), flags)])?;
        }
    }
    let filters = refusals.0.into_iter().map(|(error, calls)| {
        let refuse = SeccompAction::Errno(error.cast_unsigned());
        SeccompFilter::new(calls, SeccompAction::Allow, refuse, processor)?.try_into()
    });
    filters.collect()
}

/// The refused calls, by their error.
#[derive(Default)]
struct Refusals(BTreeMap<c_int, BTreeMap<i64, Vec<SeccompRule>>>);

impl Refusals {
    /// Makes `call` fail with `error` when all of `conditions` hold.
    fn add(
        &mut self,
        error: c_int,
        call: c_long,
        conditions: impl IntoIterator<Item = Condition>,
    ) -> Result<(), BackendError> {
        let conditions = conditions.into_iter().map(|(index, test, value)| {
            let value = value.cast_unsigned().into();
            SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value)
        });
        let conditions: Vec<_> = conditions.collect::<Result<_, _>>()?;
        let rule = (!conditions.is_empty()).then(|| SeccompRule::new(conditions)).transpose()?;
        #[allow(clippy::useless_conversion, reason = "the number is narrower on 32-bit systems")]
        let call = i64::from(call);
        for number in [call, call | X32] {
            self.0.entry(error).or_default().entry(number).or_default().extend(rule.clone());
        }
        Ok(())
    }
}
