//! The keys that tune connections. They come from the broker's section, else from `[agents]`.

use std::time::Duration;

use super::broker_config::{Expected, INTEGER, Keys};

/// A peer that has lost its power is then gone after 22 s, and its agent is shown as lost within 30
/// s.
const KEEP_ALIVE: (i32, i32, i32) = (10, 4, 3);

/// Linux refuses any other number for these two.
const KEEPALIVE_SECONDS: Expected<i32> = ("1 to 32767 seconds, or -1", |value| {
    INTEGER.1(value).filter(|seconds| matches!(seconds, -1 | 1..=32_767))
});
const KEEPALIVE_PROBES: Expected<i32> = ("1 to 127, or -1", |value| {
    INTEGER.1(value).filter(|probes| matches!(probes, -1 | 1..=127))
});

/// What is set on each connection.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SocketOptions {
    pub keep_alive: Option<KeepAlive>,
    /// The sizes for sending and for receiving, unless the system's stay.
    pub tcp_buffers: (Option<usize>, Option<usize>),
    pub ipc_buffers: (Option<usize>, Option<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KeepAlive {
    pub idle: Duration,
    pub interval: Duration,
    pub probes: u32,
}

/// ZMTP's PING.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Heartbeat {
    pub interval: Duration,
    pub timeout: Duration,
    /// How long the peer is asked to wait for the next; zero for no limit.
    pub time_to_live: Duration,
}

impl SocketOptions {
    pub(super) fn read(keys: &mut Keys<'_>) -> Self {
        let mut given = |key, kind, default: i32| {
            keys.shared(key, kind)
                .filter(|&it| it > 0)
                .unwrap_or(default)
                .unsigned_abs()
        };
        let keep_alive = KeepAlive {
            idle: Duration::from_secs(
                given("tcp_keepalive_idle", KEEPALIVE_SECONDS, KEEP_ALIVE.0).into(),
            ),
            interval: Duration::from_secs(
                given("tcp_keepalive_intvl", KEEPALIVE_SECONDS, KEEP_ALIVE.1).into(),
            ),
            probes: given("tcp_keepalive_cnt", KEEPALIVE_PROBES, KEEP_ALIVE.2),
        };
        let is_on = keys.shared("tcp_keepalive", INTEGER) != Some(0);
        let mut size = |key, default| {
            usize::try_from(keys.shared(key, INTEGER).unwrap_or(default))
                .ok()
                .filter(|&it| it > 0)
        };
        Self {
            keep_alive: is_on.then_some(keep_alive),
            tcp_buffers: (size("sndbuf", 0), size("rcvbuf", 0)),
            ipc_buffers: (size("ipc_sndbuf", 1 << 20), size("ipc_rcvbuf", 1 << 20)),
        }
    }
}

impl KeepAlive {
    /// For how long a peer may answer nothing.
    pub(crate) fn limit(self) -> Duration {
        self.idle + self.interval * self.probes
    }
}

impl Heartbeat {
    /// As in libzmq, a timeout that is not given is the interval, and one of 0 never ends.
    pub(super) fn read(keys: &mut Keys<'_>) -> Option<Self> {
        let mut time = |key| {
            keys.shared(key, INTEGER)
                .and_then(|ms| ms.try_into().ok())
                .map(Duration::from_millis)
        };
        let [interval, timeout, time_to_live] =
            ["heartbeat_ivl", "heartbeat_timeout", "heartbeat_ttl"].map(&mut time);
        let interval = interval.filter(|it| !it.is_zero())?;
        let timeout = timeout.map_or(interval, |it| if it.is_zero() { Duration::MAX } else { it });
        Some(Self {
            interval,
            timeout,
            time_to_live: time_to_live.unwrap_or_default(),
        })
    }
}
