//! What is done with a recording, by us and by DuckDB.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use mads_core::Waker;
use mads_core::index::IndexFolder;
use mads_core::series::{ALL_TIME, Field};
use mads_core::store::{DEFAULT_BUDGET_BYTES, Detail, SeriesKey, Store};

use super::cases::Case;
use super::duckdb::DuckDb;
use super::process;

const INSPECT: &str = env!("CARGO_BIN_EXE_mads-inspect");
const POLL_PERIOD: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
pub enum Job {
    Stats,
    /// To a file with that extension.
    Export(&'static str),
    /// What the window does until a first click's line is whole: it checks the file, and indexes
    /// the field by the messages' own stamps.
    Index,
}

pub struct Trial {
    /// Of all the values.
    pub mean: f64,
    /// There is none for a job in this process.
    pub peak_mib: Option<f64>,
}

impl Job {
    pub fn name(self) -> String {
        match self {
            Self::Stats => "`stats`".to_owned(),
            Self::Export(extension) => format!("`export` to .{extension}"),
            Self::Index => "The window's index".to_owned(),
        }
    }

    /// The same job for DuckDB.
    pub fn query(self, case: &Case, folder: &Path) -> String {
        let values = case.values(folder);
        let figures = "avg(value), min(value), max(value), stddev_pop(value)";
        match self {
            Self::Stats | Self::Index => format!("select {figures} from ({values})"),
            Self::Export(extension) => {
                let columns = "'t' as series, value + 1800000000 as time, value";
                let path = folder.join(format!("theirs.{extension}"));
                format!(
                    "copy (select {columns} from ({values})) to '{}'",
                    path.display()
                )
            }
        }
    }

    pub fn run(self, case: &Case, folder: &Path) {
        if let Self::Index = self {
            index(case, folder);
        } else {
            let status = self.command(case, folder).stdout(Stdio::null()).status();
            assert!(status.unwrap().success());
        }
    }

    pub fn try_out(self, case: &Case, folder: &Path, peer: &mut DuckDb) -> Trial {
        if let Self::Index = self {
            return Trial {
                mean: index(case, folder),
                peak_mib: None,
            };
        }
        let printed = folder.join("printed.json");
        let file = std::fs::File::create(&printed).unwrap();
        let mut program = self.command(case, folder).stdout(file).spawn().unwrap();
        let mut peak_mib = None;
        while program.try_wait().unwrap().is_none() {
            std::thread::sleep(POLL_PERIOD);
            peak_mib = process::peak_mib(program.id()).or(peak_mib);
        }
        assert!(program.wait().unwrap().success());
        let mean = match self {
            Self::Export(extension) => {
                let path = folder.join(format!("ours.{extension}"));
                peer.number(&format!("select avg(value) from '{}'", path.display()))
            }
            _ => mean_of_stats(&std::fs::read(printed).unwrap()),
        };
        Trial { mean, peak_mib }
    }

    /// It starts with no index.
    fn command(self, case: &Case, folder: &Path) -> Command {
        let cache = folder.join("cache");
        let _ = std::fs::remove_dir_all(&cache);
        let mut command = Command::new(INSPECT);
        match self {
            Self::Export(extension) => {
                command.args(["export", "--force", &format!("--output=ours.{extension}")])
            }
            _ => command.args(["stats", "--json"]),
        };
        command
            .arg(case.source(folder))
            .args(case.shape.fields().iter().map(|it| format!("--field={it}")))
            .args(case.shape.time().map(|it| format!("--time={it}")))
            .env("XDG_CACHE_HOME", cache)
            .current_dir(folder)
            .stderr(Stdio::null());
        command
    }
}

fn mean_of_stats(json: &[u8]) -> f64 {
    let stats: serde_json::Map<_, _> = serde_json::from_slice(json).unwrap();
    let figure = |series: &serde_json::Value, name: &str| series[name].as_f64().unwrap();
    let count: f64 = stats.values().map(|it| figure(it, "count")).sum();
    let sum: f64 = stats
        .values()
        .map(|it| figure(it, "count") * figure(it, "mean"))
        .sum();
    sum / count
}

/// Gives the mean.
fn index(case: &Case, folder: &Path) -> f64 {
    let cache = folder.join("cache");
    let _ = std::fs::remove_dir_all(&cache);
    let indexes = IndexFolder::at(cache);
    let source = case.source(folder);
    indexes
        .survey(source.as_path(), &Default::default())
        .unwrap();
    let mut field: Field = case.shape.fields()[0].parse().unwrap();
    field.timing.stamp = "/timestamp".parse().ok();
    field.timing.aligned = true;
    let key = SeriesKey::field("s".into(), field);
    let store = Store::start(DEFAULT_BUDGET_BYTES, Waker::default()).unwrap();
    store.index("s".into(), source.as_path(), indexes);
    let _claim = store.claim(key.clone());
    while !store
        .snapshot()
        .series(&key)
        .is_some_and(|(_, is_complete)| is_complete)
    {
        assert_eq!(store.snapshot().index_failure(&key), None);
        std::thread::sleep(POLL_PERIOD);
    }
    let history = store.snapshot();
    let view = history.query(&key, ALL_TIME, Detail::default());
    view.lines[0].statistics.unwrap().mean
}
