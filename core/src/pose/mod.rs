//! Things in space: points, frames and skeletons, as payloads have them.
//!
//! A [`Format`] says where the numbers of a pose are. Each number is a series of its own, and a
//! [`Track`] puts them together again, message by message.

mod format;
mod recognise;
mod rotation;
mod skeleton;
#[cfg(test)]
mod tests;
mod thinning;
mod track;

pub use format::{Format, Orientation, Pose};
pub use recognise::{Guess, Likelihood};
pub use rotation::{EulerOrder, Flaw, roll_pitch_yaw, rotation_of};
pub use skeleton::Skeleton;
pub use track::{Track, Trail, Waypoint};
