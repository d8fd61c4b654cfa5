//! The checks of this computer's limits.

use super::{Findings, Verdict};
use crate::settings::{BrokerConfig, SocketOptions};

#[cfg(unix)]
pub(super) fn check_open_files(config: &BrokerConfig, findings: &mut Findings) {
    /// What the broker needs for itself.
    const RESERVED: u64 = 34;
    let Ok(limit) = crate::open_files::limit_for(config.max_open_files) else {
        return;
    };
    let agents = limit.saturating_sub(RESERVED) / 2;
    let found = format!("A limit of {limit} open files allows about {agents} agents");
    if limit >= 1024 {
        findings.add("open-files", Verdict::Ok, found);
    } else {
        let message =
            format!("{found}. Raise max_open_files in [broker], or the system's hard limit.");
        findings.add("open-files", Verdict::Warning, message);
    }
}

/// Windows has no such limit.
#[cfg(not(unix))]
pub(super) fn check_open_files(_config: &BrokerConfig, _findings: &mut Findings) {}

/// Linux silently caps socket buffers. Elsewhere these files do not exist.
pub(super) fn check_buffer_caps(config: &BrokerConfig, findings: &mut Findings) {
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
        let wanted = for_tcp
            .max(for_ipc.filter(|_| config.ipc.enabled))
            .unwrap_or(0);
        if cap >= wanted {
            findings.add(
                "buffers",
                Verdict::Ok,
                format!("net.core.{name} allows the buffers that are asked for"),
            );
        } else {
            let message = format!(
                "net.core.{name} cuts buffers of {wanted} bytes to {cap}, which slows large \
                 messages. Run `sudo sysctl -w net.core.{name}={wanted}`."
            );
            findings.add("buffers", Verdict::Warning, message);
        }
    }
}
