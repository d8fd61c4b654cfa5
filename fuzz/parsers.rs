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

/// Parquet's library panics on some damaged files, and its caller turns that into an error. The
/// fuzzer's own hook would end the program first.
fn allow_panics_in_parquet() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file: &str = panic.location().map_or("", |it| it.file());
        if TARGET.name != "parquet" || file.contains("core/src/recording") {
            abort(panic);
        }
    }));
}

fn prepare() {
    write_seeds();
    allow_panics_in_parquet();
}

libfuzzer_sys::fuzz_target!(init: prepare(), |input: &[u8]| (TARGET.check)(input));
