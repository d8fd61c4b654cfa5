//! Finding brokers on the local network by the datagrams that they broadcast.

mod advertise;
mod listen;
mod room;

pub use advertise::Advertising;
pub(crate) use advertise::{Campaign, advertise};
pub use listen::Listener;
pub use room::Room;

/// The UDP port that adverts are sent to.
pub(crate) const PORT: u16 = 39092;
/// The room of a broker that is given none.
pub const DEFAULT_ROOM: &str = "mads";
