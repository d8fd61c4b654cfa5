//! What must hold for any input to each parser. `scripts/fuzz` searches for inputs that break it.

#![allow(
    clippy::unwrap_used,
    reason = "a panic is how the fuzzer learns of a fault"
)]

mod edits;
mod journals;
mod messages;
mod plans;
mod requests;
mod signals;
mod stored;

use crate::broker::engine;

/// A parser, with a few valid inputs to start from.
pub struct Target {
    /// As `scripts/fuzz` takes it.
    pub name: &'static str,
    /// Panics if the parser mishandles this input.
    pub check: fn(&[u8]),
    /// Makes the valid inputs.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every parser of ours that reads bytes from outside.
pub const TARGETS: &[Target] = &[
    Target {
        name: "zmtp",
        check: engine::check_stream,
        seeds: engine::stream_seeds,
    },
    messages::FRAMES,
    messages::BAGS,
    journals::JOURNALS,
    requests::REQUESTS,
    requests::ADVERTS,
    requests::PATTERNS,
    edits::EDITS,
    signals::SIGNALS,
    stored::TABLES,
    stored::PARQUET,
    stored::LINES,
    stored::MCAP,
    plans::PLANS,
    plans::OUTPUT,
];

/// A byte that neither UTF-8 nor MsgPack's markers use, so it can separate an input's parts.
const SEPARATOR: u8 = 0xc1;

fn parts(input: &[u8]) -> Vec<&[u8]> {
    input.split(|&byte| byte == SEPARATOR).collect()
}

fn texts(input: &[u8]) -> Vec<String> {
    let text = |part: &[u8]| String::from_utf8_lossy(part).into_owned();
    parts(input).into_iter().map(text).collect()
}

fn joined(parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    Vec::from_iter(parts.iter().map(AsRef::as_ref)).join(&SEPARATOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_parser_stands_its_seeds_with_a_few_bytes_changed() {
        let mut random = fastrand::Rng::with_seed(11);
        for target in TARGETS {
            for seed in (target.seeds)() {
                for round in 0..100 {
                    let mut input = seed.clone();
                    for _ in 0..round % 4 {
                        input[random.usize(..seed.len())] = seed[random.usize(..seed.len())];
                    }
                    let outcome = std::panic::catch_unwind(|| (target.check)(&input));
                    assert!(outcome.is_ok(), "{}: {}", target.name, input.escape_ascii());
                }
            }
        }
    }
}
