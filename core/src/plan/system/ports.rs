//! Which process has which TCP connection. Only Linux says, and elsewhere there are none.

use std::collections::HashMap;
use std::fs;

const ESTABLISHED: &str = "01";

/// The local port of each connected socket, by its inode.
pub(in crate::plan) struct TcpSockets(HashMap<u64, u16>);

impl TcpSockets {
    pub(in crate::plan) fn read() -> Self {
        let mut ports = HashMap::new();
        for path in ["/proc/net/tcp", "/proc/net/tcp6"] {
            let table = fs::read_to_string(path).unwrap_or_default();
            ports.extend(table.lines().filter_map(inode_and_port));
        }
        Self(ports)
    }

    pub(in crate::plan) fn ports_of(&self, pid: u32) -> Vec<u16> {
        let port_of = |descriptor: fs::DirEntry| {
            let target = fs::read_link(descriptor.path()).ok()?;
            let inode = target
                .to_str()?
                .strip_prefix("socket:[")?
                .strip_suffix(']')?;
            self.0.get(&inode.parse().ok()?).copied()
        };
        match fs::read_dir(format!("/proc/{pid}/fd")) {
            Ok(descriptors) => descriptors.flatten().filter_map(port_of).collect(),
            Err(_) => Vec::new(),
        }
    }
}

fn inode_and_port(row: &str) -> Option<(u64, u16)> {
    let columns = Vec::from_iter(row.split_whitespace());
    let [_, local, _, ESTABLISHED, _, _, _, _, _, inode, ..] = columns[..] else {
        return None;
    };
    let port = u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?;
    Some((inode.parse().ok()?, port))
}
