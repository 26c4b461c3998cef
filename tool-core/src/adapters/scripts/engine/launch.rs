//! Starts the host's own executable as an engine.
//!
//! A library has no program of its own to start, and a bare fork of a process with threads is not
//! sound. So this module adds a constructor to the executable, which takes over before `main` in a
//! process that [`command`] started. In any other, it reads one environment variable.
#![expect(unsafe_code, reason = "only the loader can run code before `main`, or say where it is")]

use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use super::serve::serve;

const MARKER: &str = "TOOL_CORE_SCRIPT_ENGINE";
const ARGUMENT: &str = "--script-engine";

/// What the loaders of Linux, macOS and Windows need, and `Date`.
const INHERITED: &[&str] = &[
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "DYLD_FRAMEWORK_PATH",
    "DYLD_LIBRARY_PATH",
    "PATH",
    "SYSTEMROOT",
    "TZ",
    "TZDIR",
];

// SAFETY: the loader calls each pointer in these sections as a C function, which may ignore its
// arguments. The number puts it after the standard library's constructor and before the host's.
#[used]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array.00101"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCT"))]
static CONSTRUCTOR: extern "C" fn() = serve_if_marked;

extern "C" fn serve_if_marked() {
    // A variable may be inherited. The arguments alone will not do, as musl has none before `main`.
    let has_argument = || env::args_os().len() == 0 || env::args_os().skip(1).eq([ARGUMENT]);
    if env::var_os(MARKER).is_some() && has_argument() && is_in_executable() {
        serve();
    }
}

/// The command for an engine, which gets none of the host's secrets.
pub(in super::super) fn command() -> io::Result<Command> {
    if !is_in_executable() {
        return Err(io::Error::other(
            "tool-core is in a shared library, and scripts need it linked into the executable",
        ));
    }
    let inherited = INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(executable()?);
    command.arg(ARGUMENT).env_clear().envs(inherited).env(MARKER, "1");
    // Ctrl-C at a terminal is for the host to act on.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok(command)
}

/// On Linux, this holds even after an upgrade has replaced the file.
fn executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() }
}

/// Whether the constructor is the executable's. If not, the host's `main` would run a second time.
#[cfg(target_os = "linux")]
fn is_in_executable() -> bool {
    // SAFETY: it only reads what the kernel gave the process.
    let entry = unsafe { libc::getauxval(libc::AT_ENTRY) };
    // A static executable gives `None` for both.
    let base = |address| file_at(address).map(|file| file.dli_fbase);
    base(entry as _) == base((&raw const CONSTRUCTOR).cast())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn is_in_executable() -> bool {
    use std::ffi::{CStr, OsStr};
    use std::fs::canonicalize;
    use std::os::unix::ffi::OsStrExt;

    file_at((&raw const CONSTRUCTOR).cast()).is_none_or(|file| {
        // SAFETY: the loader keeps this C string for as long as this code is loaded.
        let path = OsStr::from_bytes(unsafe { CStr::from_ptr(file.dli_fname) }.to_bytes());
        canonicalize(path).ok() == executable().and_then(canonicalize).ok()
    })
}

#[cfg(windows)]
fn is_in_executable() -> bool {
    unsafe extern "system" {
        /// The linker puts this at the start of each executable or library.
        static __ImageBase: u8;
        fn GetModuleHandleW(name: *const u16) -> *const u8;
    }
    // SAFETY: a null name asks for the executable.
    unsafe { GetModuleHandleW(std::ptr::null()) == &raw const __ImageBase }
}

/// The loaded file that holds `address`.
#[cfg(unix)]
fn file_at(address: *const libc::c_void) -> Option<libc::Dl_info> {
    let mut file = std::mem::MaybeUninit::uninit();
    // SAFETY: `dladdr` does not read from the address, and fills `file` unless it returns 0.
    unsafe { (libc::dladdr(address, file.as_mut_ptr()) != 0).then(|| file.assume_init()) }
}
