//! The checks of this computer's limits.

use super::{Findings, Verdict};
use crate::settings::BrokerConfig;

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
    let sides = [
        ("wmem_max", "sndbuf", config.ipc.send_buffer),
        ("rmem_max", "rcvbuf", config.ipc.receive_buffer),
    ];
    for (name, key, for_ipc) in sides {
        let text = std::fs::read_to_string(format!("/proc/sys/net/core/{name}"));
        let Some(cap) = text.ok().and_then(|text| text.trim().parse::<usize>().ok()) else {
            continue;
        };
        let for_tcp = config
            .socket_options
            .iter()
            .find(|(option, ..)| *option == key);
        let wanted: usize = for_tcp
            .map_or(0, |&(.., bytes)| bytes.max(0) as usize)
            .max(if config.ipc.enabled { for_ipc } else { 0 });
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
