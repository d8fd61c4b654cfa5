//! The keys that tune connections. They come from the broker's section, else from `[agents]`.

use std::time::Duration;

use super::broker_config::{Expected, INTEGER, Keys};

/// Three probes then go within 20 s, so a peer that answers none is shown as lost within 30 s.
const IDLE_SECONDS: u32 = 10;
const INTERVAL_SECONDS: u32 = 4;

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
    /// After this many unanswered ones the connection is closed. With none, it stays.
    pub probes: Option<u32>,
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
        let mut given = |key, kind| u32::try_from(keys.shared(key, kind)?).ok();
        let idle = given("tcp_keepalive_idle", KEEPALIVE_SECONDS);
        let interval = given("tcp_keepalive_intvl", KEEPALIVE_SECONDS);
        let keep_alive = KeepAlive {
            idle: Duration::from_secs(idle.unwrap_or(IDLE_SECONDS).into()),
            interval: Duration::from_secs(interval.unwrap_or(INTERVAL_SECONDS).into()),
            probes: given("tcp_keepalive_cnt", KEEPALIVE_PROBES),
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
