//! Topics, and the subscriptions that match them.

mod index;
mod intersect;
mod miss;
mod name;
mod reserved;
mod subscription;
mod watch;

pub use index::SubscriptionIndex;
pub use miss::{Miss, SlipIndex};
pub use name::Topic;
pub(crate) use name::is_payload;
pub use reserved::{AGENT_EVENT, CLOCKSYNC, CONTROL, INFO, METADATA, is_reserved, reserved};
pub(crate) use reserved::{
    LOGGER_STATUS, Purpose, ReservedTopics, Rule, SETTINGS_KEYS, SUBSCRIPTIONS,
};
pub use subscription::{Matched, Subscription, Syntax};
pub(crate) use watch::Watch;
