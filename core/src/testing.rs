//! What this crate's unit tests share.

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
