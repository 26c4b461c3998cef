//! The namespaces that the commands of one toolbox share.
//!
//! A short-lived child creates them and open descriptors keep them alive, so an idle toolbox has no
//! process.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut, Seek};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::io::retry_on_intr;
use rustix::mount::{MountPropagationFlags, mount_change};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, capabilities};

use super::mounts::{Mounts, Overlay};
use super::{supervisor, sys};
use crate::lock::lock;
use crate::shell::denials::ConnectionCounts;
use crate::shell::sandbox::view::{Mount, View};
use crate::shell::settings::Settings;

pub(crate) struct Namespaces {
    /// In the order in which they must be joined.
    pub(super) handles: Arc<[OwnedFd]>,
    pub(crate) proxy_listener: Option<TcpListener>,
    /// The statistics of the network, unless it is the host's.
    statistics: Option<File>,
    /// Its tables of TCP sockets.
    sockets: Mutex<Vec<File>>,
}

impl Namespaces {
    /// Fails if the system forbids namespaces, or the mounts that each command makes in them.
    #[expect(unsafe_code, reason = "a process with threads cannot make a user namespace")]
    pub(crate) fn new(settings: &Settings, overlays: &[Overlay]) -> io::Result<Self> {
        let own_network = !settings.network;
        // In a user namespace, the superuser would lose the low ports of the host's network.
        let own_users =
            own_network || !capabilities(None)?.effective.contains(CapabilitySet::SYS_ADMIN);
        let kinds = [
            (own_users, "user", libc::CLONE_NEWUSER),
            (own_network, "net", libc::CLONE_NEWNET),
            (true, "ipc", libc::CLONE_NEWIPC),
            (true, "mnt", libc::CLONE_NEWNS),
        ];
        let kinds = kinds.iter().filter(|(wanted, ..)| *wanted);
        let flags = kinds.clone().fold(supervisor::OWN_NAMESPACES, |all, (.., flag)| all | flag);
        // A container may hide parts of `/proc`, and the kernel then refuses a new one.
        let mut trial = View::default();
        trial.mount("/", Mount::Empty);
        trial.mount("/proc", Mount::Processes);
        let trial = Mounts::new(&trial, Path::new("/"))?;

        let (host_end, child_end) = UnixStream::pair()?;
        // SAFETY: the child runs only `prepare`, which neither allocates nor locks, and exits.
        let Some(child) = (unsafe { sys::fork_into(flags) })? else {
            sys::block_signals();
            // SAFETY: the child uses no other descriptor, and drops nothing of the host's.
            let closed = unsafe { sys::close_all_but(&[child_end.as_fd()]) };
            if rustix::io::read(&child_end, &mut [0]) == Ok(1) {
                report(&child_end, &closed.and_then(|()| prepare(settings, overlays, &trial)));
            }
            sys::exit();
        };
        let child = Helper(child);
        drop(child_end);

        let folder = PathBuf::from(format!("/proc/{}", child.0.as_raw_pid()));
        if own_users {
            map_ids(&folder, "uid_map", process::geteuid().as_raw())?;
            map_ids(&folder, "gid_map", process::getegid().as_raw())?;
        }
        let open = |name: &str| File::open(folder.join("ns").join(name)).map(OwnedFd::from);
        let handles = kinds.map(|(_, name, _)| open(name)).collect::<Result<_, _>>()?;
        let table = |name| File::open(folder.join("net").join(name)).ok().filter(|_| own_network);
        let (statistics, sockets) = (table("snmp"), ["tcp", "tcp6"].into_iter().filter_map(table));
        let sockets = Mutex::new(sockets.collect());
        net::send(&host_end, &[0], SendFlags::NOSIGNAL)?;
        let proxy_listener = receive_report(&host_end)?.map(TcpListener::from);
        Ok(Self { handles, proxy_listener, statistics, sockets })
    }

    pub(crate) fn listens_on(&self, port: u16) -> bool {
        const LISTENING: &str = "0A";
        let port = format!(":{port:04X}");
        let is_listener = |line: &str| {
            let fields: Vec<_> = line.split_ascii_whitespace().collect();
            matches!(fields[..], [_, local, _, LISTENING, ..] if local.ends_with(&port))
        };
        lock(&self.sockets).iter_mut().any(|table| {
            let text = table.rewind().and_then(|()| io::read_to_string(table));
            text.is_ok_and(|text| text.lines().any(is_listener))
        })
    }

    pub(crate) fn connection_counts(&self) -> Option<ConnectionCounts> {
        let mut buffer = [0; 4096];
        let length = self.statistics.as_ref()?.read_at(&mut buffer, 0).ok()?;
        let table = str::from_utf8(&buffer[..length]).ok()?;
        // Each protocol has a line of names, and then a line of numbers.
        let count = |protocol: &str, name: &str| {
            let mut lines = table.lines().filter(|line| line.starts_with(protocol));
            let column = lines.next()?.split(' ').position(|word| word == name)?;
            lines.next()?.split(' ').nth(column)?.parse::<u64>().ok()
        };
        Some(ConnectionCounts {
            // A datagram that finds no port is mostly meant for the host's local name server.
            outside: count("Ip:", "OutNoRoutes")? + count("Udp:", "NoPorts")?,
            refused: count("Tcp:", "AttemptFails")?,
            accepted: count("Tcp:", "PassiveOpens")?,
        })
    }
}

/// The child that makes the namespaces. It is ended when dropped.
struct Helper(Pid);

impl Drop for Helper {
    fn drop(&mut self) {
        let _already_gone = process::kill_process(self.0, Signal::KILL);
        let _reaped = retry_on_intr(|| process::waitpid(Some(self.0), WaitOptions::empty()));
    }
}

/// The child's work inside the new namespaces. Returns the proxy's listener, if one is wanted.
fn prepare(
    settings: &Settings,
    overlays: &[Overlay],
    trial: &Mounts,
) -> io::Result<Option<OwnedFd>> {
    mount_change(c"/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    overlays.iter().try_for_each(Overlay::mount)?;
    sys::copy_mounts()?;
    trial.enter()?;
    if settings.network {
        return Ok(None);
    }
    let socket =
        net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    sys::start_loopback(socket.as_fd())?;
    if settings.domains.is_empty() {
        return Ok(None);
    }
    net::bind(&socket, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0))?;
    net::listen(&socket, 1024)?;
    Ok(Some(socket))
}

/// Sends the number of the error or 0, and the listener.
fn report(host: &UnixStream, outcome: &io::Result<Option<OwnedFd>>) {
    let error = outcome.as_ref().err().map_or(0, sys::error_number);
    let listener = outcome.iter().flatten().next().map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(listener.as_slice()));
    let _host_is_gone =
        net::sendmsg(host, &[IoSlice::new(&error.to_ne_bytes())], &mut rights, SendFlags::NOSIGNAL);
}

fn receive_report(child: &UnixStream) -> io::Result<Option<OwnedFd>> {
    // This error remains if the child dies before it reports.
    let mut error = libc::EPIPE.to_ne_bytes();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut rights = RecvAncillaryBuffer::new(&mut space);
    retry_on_intr(|| {
        net::recvmsg(
            child,
            &mut [IoSliceMut::new(&mut error)],
            &mut rights,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    match (i32::from_ne_bytes(error), rights.drain().next()) {
        (0, Some(RecvAncillaryMessage::ScmRights(mut listeners))) => Ok(listeners.next()),
        (0, _) => Ok(None),
        (error, _) => Err(io::Error::from_raw_os_error(error)),
    }
}

/// Maps ids to themselves, so that files keep their owners: all ids if the host may, and otherwise
/// its own.
fn map_ids(child: &Path, map: &str, own: u32) -> io::Result<()> {
    let to_itself = |range: &str| {
        let mut fields = range.split_ascii_whitespace();
        let (first, count) = (fields.next()?, fields.nth(1)?);
        Some(format!("{first} {first} {count}\n"))
    };
    let known = fs::read_to_string(Path::new("/proc/self").join(map))?;
    let all: String = known.lines().filter_map(to_itself).collect();
    fs::write(child.join(map), all).or_else(|_not_privileged| {
        fs::write(child.join("setgroups"), "deny")?;
        fs::write(child.join(map), format!("{own} {own} 1"))
    })
}
