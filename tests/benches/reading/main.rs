//! Reading recordings, beside DuckDB reading the same values.
//!
//! A number as an argument scales the recordings, and any other words choose cases by their names.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod cases;
mod duckdb;
mod jobs;
#[path = "../process.rs"]
mod process;

use std::path::Path;
use std::time::Instant;

use cases::{CASES, Case};
use duckdb::DuckDb;
use jobs::Job;
use process::median;

const ROUNDS: usize = 3;

/// What one run took.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    processor_seconds: f64,
}

/// The medians of a job at one size.
struct Figures {
    seconds: f64,
    ratio: f64,
    processor_ratio: f64,
    peak_mib: Option<f64>,
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let scale = arguments
        .iter()
        .find_map(|it| it.parse().ok())
        .unwrap_or(1.0);
    let words = Vec::from_iter(arguments.iter().filter(|it| it.parse::<f64>().is_err()));
    let is_chosen =
        |case: &&Case| words.is_empty() || words.iter().any(|it| case.name.contains(*it));
    let mut peer = DuckDb::start();
    println!(
        "| Recording | Job | Ratio, a tenth | Ratio | Processor ratio | Seconds | MiB, a tenth | MiB |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for case in CASES.iter().filter(is_chosen) {
        let [tenth, whole] = [scale / 10.0, scale].map(|scale| {
            let folder = tempfile::tempdir().unwrap();
            case.write(folder.path(), scale, &mut peer);
            Vec::from_iter(
                case.jobs
                    .iter()
                    .map(|&job| measure(case, job, folder.path(), &mut peer)),
            )
        });
        for ((job, tenth), whole) in case.jobs.iter().zip(tenth).zip(whole) {
            let mib = |it: &Figures| it.peak_mib.map_or(String::new(), |mib| format!("{mib:.0}"));
            println!(
                "| {} | {} | {:.2} | {:.2} | {:.2} | {:.2} | {} | {} |",
                case.name,
                job.name(),
                tenth.ratio,
                whole.ratio,
                whole.processor_ratio,
                whole.seconds,
                mib(&tenth),
                mib(&whole),
            );
        }
    }
}

/// A first run, which is not timed, gives the memory and the answer. Then the two take turns.
fn measure(case: &Case, job: Job, folder: &Path, peer: &mut DuckDb) -> Figures {
    let trial = job.try_out(case, folder, peer);
    let values = case.values(folder);
    let expected = peer.number(&format!("select avg(value) from ({values})"));
    assert!(
        (trial.mean / expected - 1.0).abs() < 1e-9,
        "{}, {}: the mean is {}, and DuckDB's {expected}",
        case.name,
        job.name(),
        trial.mean,
    );
    let query = job.query(case, folder);
    let round = |_| (cost_of(|| job.run(case, folder)), peer.cost_of(&query));
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    let ratio = |figure: fn(&Cost) -> f64| {
        median(
            rounds
                .iter()
                .map(|(ours, theirs)| figure(theirs) / figure(ours)),
        )
    };
    Figures {
        seconds: median(rounds.iter().map(|(ours, _)| ours.seconds)),
        ratio: ratio(|it| it.seconds),
        processor_ratio: ratio(|it| it.processor_seconds),
        peak_mib: trial.peak_mib,
    }
}

fn cost_of(work: impl FnOnce()) -> Cost {
    let spent = process::cpu_seconds_with_children();
    let start = Instant::now();
    work();
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        processor_seconds: process::cpu_seconds_with_children() - spent,
    }
}
