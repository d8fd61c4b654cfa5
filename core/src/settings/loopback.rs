//! Settings for a network that stays on this computer, beside any other.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

/// Three loopback ports that are free now.
///
/// They lie below the range that systems give to outgoing connections, one of which could
/// otherwise take a port before the broker binds it.
pub fn free_ports() -> io::Result<[u16; 3]> {
    let mut failure = io::Error::from(io::ErrorKind::AddrInUse);
    for _ in 0..100 {
        let first = fastrand::u16(1_100..3_200) * 10 + fastrand::u16(0..3) * 3;
        let ports = [first, first + 1, first + 2];
        let is_free = |port: u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map(drop);
        match ports.into_iter().try_for_each(is_free) {
            Ok(()) => return Ok(ports),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// `[agents]` and `[broker]` for a broker on these loopback ports that makes no socket files.
pub fn loopback_sections([frontend, backend, settings]: [u16; 3]) -> String {
    format!(
        "[agents]\n\
         frontend_address = \"tcp://localhost:{frontend}\"\n\
         backend_address = \"tcp://localhost:{backend}\"\n\
         \n\
         [broker]\n\
         frontend_address = \"tcp://127.0.0.1:{frontend}\"\n\
         backend_address = \"tcp://127.0.0.1:{backend}\"\n\
         settings_address = \"tcp://127.0.0.1:{settings}\"\n\
         ipc = false\n"
    )
}
