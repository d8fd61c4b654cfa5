//! The checks of this computer's limits.

use super::Checks;
use crate::settings::{BrokerConfig, SocketOptions};

#[cfg(unix)]
pub(super) fn check_open_files(config: &BrokerConfig, checks: &mut Checks) {
    /// What the broker needs for itself.
    const RESERVED: u64 = 34;
    let Ok(limit) = crate::open_files::limit_for(config.max_open_files) else {
        return;
    };
    let agents = limit.saturating_sub(RESERVED) / 2;
    let found = format!("A limit of {limit} open files allows about {agents} agents");
    if limit >= 1024 {
        checks.pass("open-files", found);
    } else {
        let message =
            format!("{found}. Raise max_open_files in [broker], or the system's hard limit.");
        checks.warn("open-files", message);
    }
}

/// Windows has no such limit.
#[cfg(not(unix))]
pub(super) fn check_open_files(_config: &BrokerConfig, _checks: &mut Checks) {}

/// Linux silently caps socket buffers. Elsewhere these files do not exist.
pub(super) fn check_buffer_caps(config: &BrokerConfig, checks: &mut Checks) {
    let SocketOptions {
        tcp_buffers: tcp,
        ipc_buffers: ipc,
        ..
    } = config.socket;
    for (name, for_tcp, for_ipc) in [("wmem_max", tcp.0, ipc.0), ("rmem_max", tcp.1, ipc.1)] {
        let text = std::fs::read_to_string(format!("/proc/sys/net/core/{name}"));
        let Some(cap) = text.ok().and_then(|text| text.trim().parse::<usize>().ok()) else {
            continue;
        };
        let for_ipc = if config.ipc.enabled { for_ipc } else { None };
        let wanted = for_tcp.max(for_ipc).unwrap_or(0);
        if cap >= wanted {
            checks.pass(
                "buffers",
                format!("net.core.{name} allows the buffers that are asked for"),
            );
        } else {
            let message = format!(
                "net.core.{name} cuts buffers of {wanted} bytes to {cap}, which slows large \
                 messages. Run `sudo sysctl -w net.core.{name}={wanted}`."
            );
            // Linux's own defaults cause this, and it costs only speed.
            checks.note("buffers", message);
        }
    }
}
