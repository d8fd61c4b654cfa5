//! Fuzzes the parser that `PARSER` names. `scripts/fuzz` runs this.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use mads_core::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name: String = std::env::var("PARSER").expect("PARSER must name a parser");
    let found: Option<&Target> = TARGETS.iter().find(|target| target.name == name);
    found.expect("there is no such parser")
});

fn write_seeds() {
    let corpus = Path::new("fuzz/corpus").join(TARGET.name);
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).expect("cannot write a seed");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.check)(input));
