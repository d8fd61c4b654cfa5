//! What this crate's unit tests share.

use std::time::{Duration, Instant};

use proptest::test_runner::{Config, RngSeed};

/// Property tests are quick, and try the same cases on every run.
pub(crate) fn seeded() -> Config {
    Config {
        cases: 512,
        rng_seed: RngSeed::Fixed(0x4d41_4453),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Only a failing test waits for long.
#[track_caller]
pub(crate) fn until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(30), "timed out");
        std::thread::sleep(Duration::from_millis(5));
    }
}
