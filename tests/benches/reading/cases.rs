//! The recordings, and how DuckDB finds the same values.

use std::fs::File;
use std::io::{BufWriter, Write as _};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use mads_core::Value;
use mads_core::export::MessageFile;
use mads_core::file::IfExists;
use mads_core::wire::{self, Encoding, Message};

use super::duckdb::DuckDb;
use super::jobs::Job;

const START: f64 = 1_800_000_000.0;
const TOPICS: usize = 100;
const FIELDS: usize = 20;
const BATCH_ROWS: usize = 500;
/// How many files a folder has.
const FILES: usize = 4;

const ALL_JOBS: &[Job] = &[Job::Stats, Job::Export("csv"), Job::Export("parquet")];
const STATS: &[Job] = &[Job::Stats];
const SNAPPY: Storage = Storage::Bag(Encoding::Json);

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    Case::new("Small", Shape::Small, SNAPPY, &[Job::Stats, Job::Export("csv"), Job::Export("parquet"), Job::Index]),
    Case::new("Batches", Shape::Batches, SNAPPY, ALL_JOBS),
    Case::new("Wide", Shape::Wide, SNAPPY, ALL_JOBS),
    Case::new("MsgPack", Shape::Small, Storage::Bag(Encoding::MsgPack), STATS),
    Case::new("Uncompressed JSON", Shape::Small, Storage::Bag(Encoding::PlainJson), STATS),
    Case::new("100 topics", Shape::Topics, SNAPPY, STATS),
    Case::new("20 fields", Shape::Fields, SNAPPY, STATS),
    Case::new("Folder of bags", Shape::Small, Storage::Folder, STATS),
    Case::new("MCAP", Shape::Small, Storage::Mcap, STATS),
    Case::new("JSON lines", Shape::Small, Storage::Lines, STATS),
    Case::new("CSV", Shape::Small, Storage::Table("csv"), STATS),
    Case::new("Parquet", Shape::Small, Storage::Table("parquet"), STATS),
];

pub struct Case {
    pub name: &'static str,
    pub shape: Shape,
    storage: Storage,
    pub jobs: &'static [Job],
}

/// What the messages hold, and which of it is read.
#[derive(Clone, Copy)]
pub enum Shape {
    /// Three numbers and MADS's envelope.
    Small,
    /// Rows of a time and three numbers.
    Batches,
    /// Fifty joints, of which one number is read.
    Wide,
    /// Small messages on many topics, all of which are read.
    Topics,
    /// Many numbers, all of which are read.
    Fields,
}

#[derive(Clone, Copy)]
enum Storage {
    Bag(Encoding),
    Folder,
    Mcap,
    Lines,
    /// With that extension. DuckDB writes it, and reads it too.
    Table(&'static str),
}

impl Case {
    const fn new(name: &'static str, shape: Shape, storage: Storage, jobs: &'static [Job]) -> Self {
        Self {
            name,
            shape,
            storage,
            jobs,
        }
    }

    /// What we read. A table's topic is its file's stem.
    pub fn source(&self, folder: &Path) -> PathBuf {
        folder.join(match self.storage {
            Storage::Bag(_) => "t.bag".to_owned(),
            Storage::Folder => "bags".to_owned(),
            Storage::Mcap => "t.mcap".to_owned(),
            Storage::Lines => "t.jsonl".to_owned(),
            Storage::Table(extension) => format!("t.{extension}"),
        })
    }

    /// DuckDB's query for the values that we read.
    pub fn values(&self, folder: &Path) -> String {
        if let Storage::Table(_) = self.storage {
            let source = self.source(folder);
            return format!(r#"select "accel.y" as value from '{}'"#, source.display());
        }
        let each_field =
            |text: fn(usize) -> String| Vec::from_iter((0..FIELDS).map(text)).join(", ");
        let all_fields = format!("unnest([{}])", each_field(|n| format!("ch{n}")));
        let all_types = each_field(|n| format!("ch{n}: 'DOUBLE'"));
        let (value, columns) = match self.shape {
            Shape::Small | Shape::Topics => ("accel.y", "accel: 'STRUCT(y DOUBLE)'"),
            Shape::Batches => (
                "unnest(list_transform(data, lambda row: row[3]))",
                "data: 'DOUBLE[][]'",
            ),
            Shape::Wide => (
                "joints.J25.crd[2]",
                "joints: 'STRUCT(J25 STRUCT(crd DOUBLE[]))'",
            ),
            Shape::Fields => (&*all_fields, &*all_types),
        };
        format!("select {value} as value from {}", lines_in(folder, columns))
    }

    /// Writes the recording, and its payloads as JSON lines. At a scale of 1 those take 200 MB.
    pub fn write(&self, folder: &Path, scale: f64, peer: &mut DuckDb) {
        let count = (self.shape.messages() * scale) as usize;
        let mut random = Rng::with_seed(1);
        let mut lines = BufWriter::new(File::create(folder.join("t.jsonl")).unwrap());
        let mut payloads = (0..count).map(|number| {
            let payload = self.shape.payload(number, &mut random);
            writeln!(lines, "{payload}").unwrap();
            (number, payload)
        });
        let source = self.source(folder);
        match self.storage {
            Storage::Bag(encoding) => self.record(&source, encoding, payloads),
            Storage::Mcap => self.record(&source, Encoding::Json, payloads),
            Storage::Folder => {
                std::fs::create_dir(&source).unwrap();
                for file in 0..FILES {
                    let part = payloads.by_ref().take(count.div_ceil(FILES));
                    self.record(&source.join(format!("{file}.bag")), Encoding::Json, part);
                }
            }
            Storage::Lines | Storage::Table(_) => payloads.for_each(drop),
        }
        // The disk must not be busy with it while a job is timed.
        lines.into_inner().unwrap().sync_all().unwrap();
        if let Storage::Table(_) = self.storage {
            let columns = r#"timecode + 1800000000 as time, accel.x as "accel.x", accel.y as "accel.y", accel.z as "accel.z", state, hostname"#;
            let types = "accel: 'STRUCT(x DOUBLE, y DOUBLE, z DOUBLE)', timecode: 'DOUBLE', state: 'VARCHAR', hostname: 'VARCHAR'";
            let rows = format!("select {columns} from {}", lines_in(folder, types));
            peer.number(&format!("copy ({rows}) to '{}'", source.display()));
        }
    }

    fn record(
        &self,
        path: &Path,
        encoding: Encoding,
        payloads: impl Iterator<Item = (usize, Value)>,
    ) {
        let mut file = MessageFile::create(path, IfExists::Refuse, &[], false).unwrap();
        let mut messages = payloads.map(|(number, payload)| {
            let topic = match self.shape {
                Shape::Topics => format!("t{}", number % TOPICS),
                _ => "t".to_owned(),
            };
            let frames = wire::encode(topic.as_bytes(), &payload, encoding).unwrap();
            Message::new(START + self.shape.seconds_at(number), &frames)
        });
        loop {
            let batch = Vec::from_iter(messages.by_ref().take(1000));
            if batch.is_empty() {
                break;
            }
            file.write(&batch).unwrap();
        }
        file.finish().unwrap();
    }
}

impl Shape {
    pub fn fields(self) -> Vec<String> {
        match self {
            Self::Small => vec!["t:/accel/y".to_owned()],
            Self::Batches => vec!["t:/data/*/2".to_owned()],
            Self::Wide => vec!["t:/joints/J25/crd/1".to_owned()],
            Self::Topics => Vec::from_iter((0..TOPICS).map(|n| format!("t{n}:/accel/y"))),
            Self::Fields => Vec::from_iter((0..FIELDS).map(|n| format!("t:/ch{n}"))),
        }
    }

    /// Where the samples' times are, unless those are the arrivals.
    pub fn time(self) -> Option<&'static str> {
        matches!(self, Self::Batches).then_some("/data/*/0")
    }

    fn messages(self) -> f64 {
        match self {
            Self::Small | Self::Topics => 1e6,
            Self::Batches => 1e4,
            Self::Wide => 5e4,
            Self::Fields => 3e5,
        }
    }

    fn seconds_at(self, number: usize) -> f64 {
        let rate = match self {
            Self::Batches => 10.0,
            Self::Wide => 30.0,
            _ => 1000.0,
        };
        number as f64 / rate
    }

    fn payload(self, number: usize, random: &mut Rng) -> Value {
        let mut noise = || Value::Float(random.f64() * 2.0);
        let mut entries: Vec<(String, Value)> = match self {
            Self::Small | Self::Topics => vec![
                (
                    "accel".into(),
                    Value::object(["x", "y", "z"].map(|axis| (axis, noise()))),
                ),
                ("state".into(), "run".into()),
            ],
            Self::Batches => {
                let row = |row: usize| {
                    let ticks = START * 5000.0 + (number * BATCH_ROWS + row) as f64;
                    let [x, y, z] = [(); 3].map(|()| f64::from(random.u32(60_000..140_000)) / 1e3);
                    Value::Array([ticks / 5000.0, x, y, z].map(Value::Float).into())
                };
                vec![(
                    "data".into(),
                    Value::Array((0..BATCH_ROWS).map(row).collect()),
                )]
            }
            Self::Wide => {
                let joint = |joint: usize| {
                    let place = Value::Array(vec![noise(), noise(), noise()]);
                    let entries = [("crd", place), ("n", Value::Integer(2))];
                    (format!("J{joint}"), Value::object(entries))
                };
                vec![("joints".into(), Value::Object((0..50).map(joint).collect()))]
            }
            Self::Fields => Vec::from_iter((0..FIELDS).map(|n| (format!("ch{n}"), noise()))),
        };
        let seconds = self.seconds_at(number);
        let sent = jiff::Timestamp::from_millisecond(((START + seconds) * 1e3).round() as i64);
        let date = sent
            .unwrap()
            .strftime("%Y-%m-%dT%H:%M:%S%.3f+0000")
            .to_string();
        let envelope = [
            ("agent_id", "".into()),
            ("hostname", "rig".into()),
            ("timecode", Value::Float((seconds * 25.0).floor() / 25.0)),
            ("timestamp", Value::object([("$date", Value::Text(date))])),
        ];
        entries.extend(envelope.map(|(key, value)| (key.to_owned(), value)));
        Value::Object(entries)
    }
}

/// DuckDB is given the columns' types, so that it need not guess them.
fn lines_in(folder: &Path, columns: &str) -> String {
    let path = folder.join("t.jsonl");
    format!(
        "read_json('{}', format='newline_delimited', columns={{{columns}}})",
        path.display()
    )
}
