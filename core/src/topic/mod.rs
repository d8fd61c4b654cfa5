//! Topics, the subscriptions that match them, and who receives what in a settings file.

mod miss;
mod name;
mod routing;
mod subscription;
mod watch;

pub use miss::Miss;
pub use name::Topic;
pub use routing::{Agent, Overlap, Routing};
pub use subscription::{Matched, Subscription, Syntax};
pub(crate) use watch::Watch;

/// Remote-control commands. Agents subscribe to it by themselves.
pub const CONTROL: &str = "control";
/// Where every agent reports its start-up and shutdown.
pub const AGENT_EVENT: &str = "agent_event";
/// The logger's report, each second, of whether it is paused.
pub(crate) const LOGGER_STATUS: &str = "logger_status";
/// Free-form notes, and the logger's pause switch.
pub const METADATA: &str = "metadata";
/// Clock synchronisation. Subscribing agents subscribe to it by themselves.
pub const CLOCKSYNC: &str = "clocksync";
/// The broker's table of subscriptions, if `subscription_table` is on.
pub(crate) const SUBSCRIPTIONS: &str = "subscriptions";

/// The topics that MADS itself publishes on.
pub const RESERVED: &[&str] = &[
    CONTROL,
    AGENT_EVENT,
    LOGGER_STATUS,
    METADATA,
    CLOCKSYNC,
    SUBSCRIPTIONS,
    "info",
];

/// What comes before a `/` or a `.`. An agent's subscription to `control` catches `control/x` too.
pub(crate) fn first_level(topic: &[u8]) -> &[u8] {
    (topic.split(|byte| b"/.".contains(byte)).next()).unwrap_or_default()
}
