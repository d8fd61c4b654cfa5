//! Probes tcp connections without closing them, as far as each system can.

use std::io;
#[cfg(target_os = "linux")]
use std::time::Duration;

use socket2::{Socket, TcpKeepalive};

use crate::settings::KeepAlive;
#[cfg(any(target_os = "linux", windows))]
use crate::sockets::raw;

/// Only Linux can probe without end, and tell of probes that have no answer.
pub(super) const TELLS_OF_ANSWERS: bool = cfg!(target_os = "linux");

pub(super) fn set(socket: &Socket, wanted: Option<KeepAlive>) -> io::Result<()> {
    let probes = wanted.and_then(|it| it.probes);
    if probes.is_none() {
        keep_through_outages(socket)?;
    }
    let Some(wanted) = wanted.filter(|it| it.probes.is_some() || TELLS_OF_ANSWERS) else {
        return socket.set_keepalive(false);
    };
    let mut probing = TcpKeepalive::new()
        .with_time(wanted.idle)
        .with_interval(wanted.interval);
    if let Some(probes) = probes {
        probing = probing.with_retries(probes);
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(None)?;
    }
    socket.set_tcp_keepalive(&probing)
}

/// With this time set, it takes the place of the counts of probes and of retransmissions. The
/// longest is 24 days.
#[cfg(target_os = "linux")]
fn keep_through_outages(socket: &Socket) -> io::Result<()> {
    socket.set_tcp_user_timeout(Some(Duration::from_millis(i32::MAX as u64)))
}

#[cfg(not(target_os = "linux"))]
fn keep_through_outages(_socket: &Socket) -> io::Result<()> {
    #[cfg(windows)]
    raw::retransmit_without_limit(_socket);
    Ok(())
}

/// The system's counts of probes wrap around, so a lost peer stays lost until something comes.
#[cfg(target_os = "linux")]
pub(super) fn is_unanswering(socket: &Socket, was_unanswering: bool) -> bool {
    const SILENCE: Duration = Duration::from_secs(20);
    let answers = raw::answers(socket);
    answers.silence >= SILENCE && (answers.is_overdue || was_unanswering)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn is_unanswering(_socket: &Socket, _was_unanswering: bool) -> bool {
    false
}
