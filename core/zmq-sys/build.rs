//! Compiles libzmq from the sources in `zeromq-src`, against a static libsodium.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What libzmq's own configure step would detect, and `zeromq-src` leaves out. Without these,
/// the keep-alive options do nothing, `tcp://eth0:9090` cannot be bound, and child processes
/// inherit the listening sockets.
const LINUX: &[&str] = &[
    "HAVE_ACCEPT4",
    "HAVE_CLOCK_GETTIME",
    "HAVE_IF_NAMETOINDEX",
    "ZMQ_HAVE_EVENTFD",
    "ZMQ_HAVE_EVENTFD_CLOEXEC",
    "ZMQ_HAVE_IFADDRS",
    "ZMQ_HAVE_SOCK_CLOEXEC",
    "ZMQ_HAVE_SO_KEEPALIVE",
    "ZMQ_HAVE_TCP_KEEPCNT",
    "ZMQ_HAVE_TCP_KEEPIDLE",
    "ZMQ_HAVE_TCP_KEEPINTVL",
    "ZMQ_IOTHREAD_POLLER_USE_EPOLL_CLOEXEC",
];
const MACOS: &[&str] = &[
    "ZMQ_HAVE_IFADDRS",
    "ZMQ_HAVE_OSX",
    "ZMQ_HAVE_SO_KEEPALIVE",
    "ZMQ_HAVE_TCP_KEEPALIVE",
    "ZMQ_HAVE_TCP_KEEPCNT",
    "ZMQ_HAVE_TCP_KEEPINTVL",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=build.rs");
    let is_mingw: bool = env::var("TARGET")?.ends_with("windows-gnu");
    let features: &[&str] = match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "linux" => LINUX,
        "macos" => MACOS,
        _ => &[],
    };
    let mut flags: String = env::var("CXXFLAGS").unwrap_or_default();
    for name in features.iter().chain(&["SODIUM_STATIC"]) {
        flags += &format!(" -D{name}");
    }
    let out: PathBuf = env::var("OUT_DIR")?.into();
    if is_mingw {
        write_unix_headers(&out)?;
    }
    // SAFETY: a build script has one thread until the compiler jobs start below.
    #[expect(unsafe_code, reason = "zeromq-src takes extra flags only this way")]
    unsafe {
        env::set_var("CXXFLAGS", flags);
        if is_mingw {
            // Otherwise the programs would need libstdc++ as a DLL.
            env::set_var("CXXSTDLIB", "");
        }
    }

    zeromq_src::Build::new()
        .enable_draft(true)
        .with_libsodium(Some(libsodium()?))
        .build();
    if is_mingw {
        link_for_mingw(&out);
    }
    Ok(())
}

/// libzmq takes every compiler but MSVC for a Unix one. `out` is on its include path.
fn write_unix_headers(out: &Path) -> io::Result<()> {
    fs::create_dir_all(out.join("sys"))?;
    fs::write(out.join("sys/socket.h"), "#include <winsock2.h>\n")?;
    fs::write(out.join("sys/un.h"), "#include <afunix.h>\n")
}

/// `zeromq-src` chooses wepoll as the poller, but compiles it for MSVC only.
fn link_for_mingw(out: &Path) {
    cc::Build::new()
        .file(out.join("source/external/wepoll/wepoll.c"))
        .warnings(false)
        .compile("wepoll");
    println!("cargo:rustc-link-lib=static:-bundle=stdc++");
    println!("cargo:rustc-link-lib=advapi32");
}

/// `libsodium-sys-stable` says where it built the library, unless it was pointed at a ready one.
fn libsodium() -> Result<zeromq_src::LibLocation, env::VarError> {
    let lib: PathBuf = env::var("DEP_SODIUM_LIB")
        .or_else(|_| env::var("SODIUM_LIB_DIR"))?
        .into();
    let include: PathBuf =
        env::var("DEP_SODIUM_INCLUDE").map_or_else(|_| lib.join("../include"), PathBuf::from);
    Ok(zeromq_src::LibLocation::new(lib, include))
}
