//! What the window needs from the desktop that it runs on.

pub mod alert;
pub mod logfile;
#[cfg(target_os = "macos")]
pub mod macos;
pub mod notification;
pub mod panics;
pub mod renderer;
pub mod size;
#[cfg(windows)]
pub mod windows;

pub const ICON_PNG: &[u8] = include_bytes!("../../../../icons/mads-studio-256.png");
