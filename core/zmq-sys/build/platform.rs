//! What libzmq's own configure step would detect on each system.

use std::env;
use std::error::Error;

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Linux,
    MacOs,
    /// With MinGW.
    Windows,
}

pub const WINDOWS_RECIPE: &str = "In MSYS2's UCRT64 shell, install mingw-w64-ucrt-x86_64-gcc and \
    mingw-w64-ucrt-x86_64-libsodium, set SODIUM_LIB_DIR=$(cygpath --mixed /ucrt64/lib), and use \
    the Rust toolchain stable-x86_64-pc-windows-gnu.";

const EVERYWHERE: &[&str] = &[
    "SODIUM_STATIC",
    "ZMQ_HAVE_CURVE",
    "ZMQ_HAVE_IPC",
    "ZMQ_HAVE_STRUCT_SOCKADDR_UN",
    "ZMQ_POLL_BASED_ON_POLL",
    "ZMQ_STATIC",
    "ZMQ_USE_CV_IMPL_STL11",
    "ZMQ_USE_LIBSODIUM",
    "HAVE_STRNLEN",
];
/// Without some of these, the keep-alive options do nothing, `tcp://eth0:9090` cannot be bound, and
/// child processes inherit the listening sockets.
const UNIX: &[&str] = &[
    "ZMQ_HAVE_IFADDRS",
    "ZMQ_HAVE_SO_KEEPALIVE",
    "ZMQ_HAVE_TCP_KEEPCNT",
    "ZMQ_HAVE_TCP_KEEPINTVL",
    "ZMQ_HAVE_UIO",
];
const LINUX: &[&str] = &[
    "HAVE_ACCEPT4",
    "HAVE_CLOCK_GETTIME",
    "HAVE_IF_NAMETOINDEX",
    "ZMQ_HAVE_EVENTFD",
    "ZMQ_HAVE_EVENTFD_CLOEXEC",
    "ZMQ_HAVE_LINUX",
    "ZMQ_HAVE_SOCK_CLOEXEC",
    "ZMQ_HAVE_TCP_KEEPIDLE",
    "ZMQ_IOTHREAD_POLLER_USE_EPOLL",
    "ZMQ_IOTHREAD_POLLER_USE_EPOLL_CLOEXEC",
];
const MACOS: &[&str] = &[
    "ZMQ_HAVE_OSX",
    "ZMQ_HAVE_TCP_KEEPALIVE",
    "ZMQ_IOTHREAD_POLLER_USE_KQUEUE",
];
const WINDOWS: &[&str] = &["ZMQ_HAVE_WINDOWS", "ZMQ_IOTHREAD_POLLER_USE_EPOLL"];

impl System {
    pub fn of_target() -> Result<Self, Box<dyn Error>> {
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV")? == "msvc";
        match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
            "linux" => Ok(Self::Linux),
            "macos" => Ok(Self::MacOs),
            "windows" if is_msvc => Err(format!("MSVC is not supported. {WINDOWS_RECIPE}").into()),
            "windows" => Ok(Self::Windows),
            other => {
                Err(format!("libzmq is set up for Linux, macOS and Windows, not {other}").into())
            }
        }
    }

    /// The text of `platform.hpp`.
    pub fn header(self) -> String {
        let (names, rest): ([&[&str]; 3], &str) = match self {
            Self::Linux => ([EVERYWHERE, UNIX, LINUX], OWN_STRLCPY),
            Self::MacOs => ([EVERYWHERE, UNIX, MACOS], "#define ZMQ_HAVE_STRLCPY 1\n"),
            Self::Windows => ([EVERYWHERE, WINDOWS, &[]], VISTA),
        };
        let lines = names
            .concat()
            .into_iter()
            .map(|name| format!("#define {name} 1\n"));
        format!("#pragma once\n{}{rest}", String::from_iter(lines))
    }
}

/// Only some C libraries have this function, so libzmq's stand-in gets a name that none has.
const OWN_STRLCPY: &str = "#include <string.h>\n#define strlcpy zmq_strlcpy\n";
const VISTA: &str = "#define _WIN32_WINNT 0x0600\n";
