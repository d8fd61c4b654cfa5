//! The code of the three programs. It is a library only so that they and the tests can share it:
//! programs of your own should use `mads-core`.

#![doc(hidden)]
#![allow(missing_docs, reason = "not a public interface")]

mod allocator;
mod awake;
mod cli;
mod demo;
mod folders;
#[cfg(feature = "gui")]
pub mod gui;
pub mod headless;
pub mod inspect;
mod preferences;
mod rotating_log;
mod units;
