mod tables;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ::mcap::records::MessageHeader;
use ::parquet::data_type::{DataType, DoubleType, Int64Type};
use ::parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use proptest::prelude::*;

use super::*;
use crate::export::{Form, MessageFile, Table};
use crate::file::IfExists;
use crate::{Progress, Value, wire};

/// 2026-03-04T10:00:00Z.
const TEN: f64 = 1_772_618_400.0;

struct Folder(tempfile::TempDir);

#[derive(Debug, Default)]
struct Read {
    messages: Vec<Message>,
    warnings: Vec<String>,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    fn recorded(&self, name: &str, messages: &[Message]) -> PathBuf {
        let mut file =
            MessageFile::create(&self.path(name), IfExists::Replace, &[], false).unwrap();
        file.write(messages).unwrap();
        file.finish().unwrap();
        self.path(name)
    }
}

impl Read {
    fn times(&self) -> Vec<f64> {
        self.messages.iter().map(Message::received_at).collect()
    }

    /// Each as its time, its topic and its payload.
    fn lines(&self) -> Vec<String> {
        let line = |message: &Message| {
            let topic = String::from_utf8_lossy(message.topic());
            let payload = wire::decode(message).payload.unwrap_or("bytes".into());
            format!("{} {topic} {payload}", message.received_at())
        };
        self.messages.iter().map(line).collect()
    }
}

fn read_part(location: impl Into<Location>, part: &Part) -> Result<Read, RecordingError> {
    let mut reader = location.into().open().read(part, &Cancel::default())?;
    let mut read = Read::default();
    while let Some(batch) = reader.next_batch()? {
        read.messages.extend(batch);
        assert!((0.0..=1.0).contains(&reader.progress()));
    }
    read.warnings = reader.take_warnings();
    Ok(read)
}

fn read(location: impl Into<Location>) -> Result<Read, RecordingError> {
    read_part(location, &Part::default())
}

fn read_file(name: &str, contents: impl AsRef<[u8]>) -> Result<Read, RecordingError> {
    read(Folder::new().with(name, contents))
}

#[track_caller]
fn check(name: &str, contents: impl AsRef<[u8]>, lines: &[&str]) {
    assert_eq!(read_file(name, contents).unwrap().lines(), lines);
}

fn local(text: &str) -> f64 {
    let time: jiff::civil::DateTime = text.parse().unwrap();
    let instant = jiff::tz::TimeZone::system().to_timestamp(time).unwrap();
    instant.as_millisecond() as f64 / 1e3
}

fn numbered(topic: &str, times: impl IntoIterator<Item = f64>) -> Vec<Message> {
    let message = |time| Message::new(time, &[topic, &format!("{{\"v\":{time}}}")]);
    times.into_iter().map(message).collect()
}

#[test]
fn a_table_is_the_same_in_any_spelling() {
    let plain = "time,Force (°)\n0,1.5\n0.5,2.25\n1,-3\n";
    let wide =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let mut spellings: Vec<Vec<u8>> = vec![
        encoding_rs::WINDOWS_1252.encode(plain).0.into(),
        wide(
            &format!("\u{feff}{}", plain.replace(',', "\t")),
            u16::to_le_bytes,
        ),
        wide(plain, u16::to_be_bytes),
    ];
    spellings.extend([
        plain,
        "\u{feff}time;Force (°)\r\n0;1,5\r\n0,5;2,25\r\n1;-3",
        "time,Force (°)\r0,1.5\r0.5,2.25\r1,-3\r",
        "Press 2, reference stroke\n\ntime\tForce (°)\n0\t1.5\n0.5\t2.25\n\n1\t-3\n",
        "Press 2;;\nDate;2026-03-04;\nRate;1000;\n;;\ntime;Force (°);\n0;1,5;\n;;\n0,5;2,25;\n1;-3;\n",
        "Operator,Anna\nTime,10:00\ntime,Force (°)\n(s),(N)\n0,1.5\n0.5,2.25\n1,-3\n",
        "sep=|\ntime|Force (°)\n0|1.5\n0.5|2.25\n1|-3\n",
        "\"time\",\"Force (°)\"\n\"0\",\"1,5\"\n\"0,5\",\"2,25\"\n\"1\",\"-3\"\n",
        "# a remark\ntime, Force (°)\n0, 1.5\n# 9, 9\n0.5, +2.25\n1, -3\n",
        "time,Force (°)\n0,1.5\ntime,Force (°)\n0.5,2.25\n1,-3\n",
        "# time,Force (°)\n0,1.5\n0.5,225e-2\n1,-3\n",
    ].map(Vec::from));
    for bytes in spellings {
        let text = String::from_utf8_lossy(&bytes);
        let read = read_file("ref.csv", &bytes).unwrap_or_else(|error| panic!("{text}: {error}"));
        let expected = [
            r#"0 ref {"time":0,"Force (°)":1.5}"#,
            r#"0.5 ref {"time":0.5,"Force (°)":2.25}"#,
            r#"1 ref {"time":1,"Force (°)":-3}"#,
        ];
        assert_eq!(read.lines(), expected, "{text}");
        assert!(read.warnings.is_empty(), "{text}");
    }
}

#[test]
fn a_table_may_lack_a_time_a_header_or_a_second_column() {
    check(
        "a.csv",
        "T,v\n20,on\n21,\n",
        &[r#"0 a {"T":20,"v":"on"}"#, r#"1 a {"T":21}"#],
    );
    check(
        "a.csv",
        "1,2\n3,4\n",
        &[
            r#"0 a {"column1":1,"column2":2}"#,
            r#"1 a {"column1":3,"column2":4}"#,
        ],
    );
    check(
        "a.csv",
        "v\n1,5\n2,5\n",
        &[r#"0 a {"v":1.5}"#, r#"1 a {"v":2.5}"#],
    );
    check("a.csv", "a,b\nx,y\n", &[r#"0 a {"a":"x","b":"y"}"#]);
    check("a.csv", "t   v\n5   1.5\n", &[r#"5 a {"t":5,"v":1.5}"#]);
    check(
        "a.csv",
        "time,400,410\n5,1,2\n",
        &[r#"5 a {"time":5,"400":1,"410":2}"#],
    );
    check("a.csv", "time,v\n", &[]);
}

#[test]
fn headers_give_the_payloads_shape() {
    check(
        "a.tsv",
        "a.b[1]\t/c/0/d\ta.b[0]\tPM2.5\tNo. 1\tv\tv\tv.x\tfar[99999]\n1\t2\t3\t4\t5\t6\t7\t8\t9\n1\t\t\tNaN\tTRUE\t007\t\t\t\n",
        &[
            r#"0 a {"a":{"b":[3,1]},"c":[{"d":2}],"PM2.5":4,"No. 1":5,"v":6,"v (column 7)":7,"v.x":8,"far":{"99999":9}}"#,
            r#"1 a {"a":{"b":[null,1]},"PM2.5":null,"No. 1":true,"v":"007"}"#,
        ],
    );
}

#[test]
fn times_of_every_usual_kind_are_read() {
    let ten = local("2026-03-24T10:00:00");
    let cases = [
        ("Time (ms)", "1500", 1.5),
        ("t_us", "1500000", 1.5),
        ("Time [min]", "1,5", 90.0),
        ("millis", "1500", 1.5),
        ("timestamp", "1772618400500", TEN + 0.5),
        ("%time", "1772618400500000000", TEN + 0.5),
        ("TimeStamp", "2026-03-04T11:00:00.5+01:00", TEN + 0.5),
        ("created_at", "2026-03-04 10:00:00 UTC", TEN),
        ("", "2026-03-24 10:00:00", ten),
        ("Zeit", "24.03.2026 10:00:00,5", ten + 0.5),
        ("date", "24/03/26 10.00.00", ten),
        ("Date Time", "3/24/2026 10:00:00 AM", ten),
        ("time", "2026/03/24 10:00", ten),
        ("time", "24-Mar-2026 10:00:00", ten),
        ("time", "Mar 24, 2026 10:00:00 PM", ten + 43_200.0),
        ("Date", "46105,5", ten + 7200.0),
        ("Date;Time", "24/03/2026;10:00:00", ten),
        ("time", "10:00:01.25", 36_001.25),
        ("elapsed", "01:02.5", 62.5),
        ("cycle_time;time", "9;2", 2.0),
    ];
    for (name, cell, time) in cases {
        let read = read_file("a.csv", format!("v;{name}\n1;{cell}\n"));
        assert_eq!(read.map(|it| it.times()), Ok(vec![time]), "{name} {cell}");
    }
    let times = |text| read_file("a.csv", text).unwrap().times();
    assert_eq!(
        times("time,v\n23:59:59,1\n00:00:01,2\n"),
        [86_399.0, 86_401.0]
    );
    assert_eq!(times("time,v\n30,1\n20,2\n10,3\n"), [10.0, 20.0, 30.0]);
    assert_eq!(times("time,v\nms,N\n500,1\n"), [0.5]);
}

#[test]
fn the_order_of_a_date_is_settled_by_any_row_or_by_the_user() {
    let folder = Folder::new();
    let rows = format!("time,v\n{}", "03/04/2026 10:00:00,1\n".repeat(500));
    let mut location = Location::from(folder.with("a.csv", &rows));
    let error = read(location.clone()).unwrap_err();
    assert!(
        matches!(&error, RecordingError::AmbiguousDates { example, .. } if example.starts_with("03/04/2026"))
    );
    location.options.dates = Some(DateOrder::MonthFirst);
    assert_eq!(
        read(location).unwrap().times()[0],
        local("2026-03-04T10:00")
    );
    let settled = read_file("a.csv", rows + "13/04/2026 10:00:00,1\n").unwrap();
    assert_eq!(settled.times()[0], local("2026-04-03T10:00"));
}

#[test]
fn a_comma_that_could_mean_two_things_is_settled_by_the_user() {
    let folder = Folder::new();
    let mut location = Location::from(folder.with("a.csv", "t,v\n0,\"1,250\"\n"));
    let error = read(location.clone()).unwrap_err().to_string();
    assert!(
        error.contains("1,250") && error.contains("--decimal"),
        "{error}"
    );
    for (mark, value) in [(DecimalMark::Point, "1250"), (DecimalMark::Comma, "1.25")] {
        location.options.decimal = Some(mark);
        let expected = format!(r#"0 a {{"t":0,"v":{value}}}"#);
        assert_eq!(read(location.clone()).unwrap().lines(), [expected]);
    }
}

#[test]
fn damage_is_refused_with_its_line() {
    let start = "Title\r\n\r\ntime,v\r\n0,1\r\n\r\n1,2\r\n";
    let cases = [
        ("2,3,4\r\n".to_owned(), "line 7 has 3 cells"),
        (
            "soon,3\r\n3,4\r\n".to_owned(),
            "line 7: \"soon\" in the column \"time\"",
        ),
        ("2,\"3\r\n3,4\r\n".to_owned(), "line 7 has a quote"),
        ("2,\0\0\0".to_owned(), "line 7: it has a zero byte"),
        ("9".repeat(17 << 20), "line 7 is longer than 16 MiB"),
        (
            format!("2,\"{}", "3,4\n".repeat(5 << 20)),
            "line 7 is longer than 16 MiB",
        ),
    ];
    for (rest, cause) in cases {
        let error = read_file("a.csv", format!("{start}{rest}"))
            .unwrap_err()
            .to_string();
        assert!(error.contains("a.csv") && error.contains(cause), "{error}");
    }
    let warnings = read_file("a.csv", format!("{start},5\r\n3,4\r\n4"))
        .unwrap()
        .warnings;
    assert!(
        warnings[0].contains("line 7") && warnings[1].contains("line 9"),
        "{warnings:?}"
    );
}

#[test]
fn an_export_of_the_loggers_database_is_its_messages() {
    let expected = [
        r#"1772618400 imu.raw {"a":[1,2.5],"id":"007","timestamp":{"$date":"2026-03-04T09:59:59.500Z"}}"#,
    ];
    check(
        "lab.imu.raw.csv",
        "_id,timestamp,message.a,message.a[0],message.a[1],message.id,message.timestamp\n\
         6943c4b6,2026-03-04T10:00:00.000Z,,1,2.5,007,2026-03-04T09:59:59.500Z\n",
        &expected,
    );
    let message = expected[0].splitn(3, ' ').last().unwrap();
    let document = format!(
        r#"{{"_id":1,"timestamp":{{"$date":"2026-03-04T10:00:00Z"}},"message":{message}}}"#
    );
    check("lab.imu.raw.jsonl", document, &expected);
}

#[test]
fn our_own_tables_give_the_same_fields_in_order_of_time() {
    for name in ["out.csv", "out.parquet"] {
        for is_wide in [false, true] {
            let folder = Folder::new();
            let form = Form {
                is_wide,
                ..Form::default()
            };
            let mut table = Table::create(&folder.path(name), IfExists::Refuse, form).unwrap();
            table.row("a/b:/v/*", Some(10.0), &1.5.into()).unwrap();
            table.row("a/b:/v/*", Some(30.0), &2.5.into()).unwrap();
            table.row("-c:/s", Some(20.0), &"=on".into()).unwrap();
            table.row("power", Some(25.0), &0.5.into()).unwrap();
            table.finish().unwrap();
            let expected = [
                r#"10 a/b {"v":[1.5]}"#,
                r#"20 -c {"s":"=on"}"#,
                r#"25 out {"power":0.5}"#,
                r#"30 a/b {"v":[2.5]}"#,
            ];
            assert_eq!(
                read(folder.path(name)).unwrap().lines(),
                expected,
                "{name} {is_wide}"
            );
        }
    }
}

#[test]
fn a_long_table_that_passes_the_memory_is_sorted_and_each_series_keeps_its_order() {
    let mut text = "series,time,value\n".to_owned();
    for topic in ["a", "b", "c"] {
        (0..9000).for_each(|time| writeln!(text, "{topic}:/v,{time},1").unwrap());
    }
    let read = read_file("a.csv", text + "c:/v,5,1\n").unwrap();
    let expected = (0..27_000).map(|row| f64::from(row / 3)).chain([5.0]);
    assert_eq!(read.times(), Vec::from_iter(expected));
    assert!(
        read.messages
            .chunks_exact(3)
            .all(|it| it.is_sorted_by_key(Message::topic))
    );
}

#[test]
fn a_wide_parquet_table_grows_with_its_values_and_not_with_its_empty_cells() {
    let folder = Folder::new();
    let path = folder.path("wide.parquet");
    let form = Form {
        is_wide: true,
        ..Form::default()
    };
    let mut table = Table::create(&path, IfExists::Refuse, form).unwrap();
    for series in 0..3000 {
        table
            .row(&format!("t:/v{series}"), Some(series.into()), &0.5.into())
            .unwrap();
    }
    table.finish().unwrap();
    assert!(path.metadata().unwrap().len() < 3000 * 250);
    let lines = read(&path).unwrap().lines();
    assert_eq!(lines.len(), 3000);
    assert_eq!(lines[2999], r#"2999 t {"v2999":0.5}"#);
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, &mut Vec<u8>>,
    values: &[T::T],
    levels: [Option<&[i16]>; 2],
) {
    let mut column = group.next_column().unwrap().unwrap();
    column
        .typed::<T>()
        .write_batch(values, levels[0], levels[1])
        .unwrap();
    column.close().unwrap();
}

fn others_parquet() -> Vec<u8> {
    let schema = "message m { required int64 when_at (TIMESTAMP(NANOS, true)); optional double v;
        optional group a (LIST) { repeated group list { required double element; } } }";
    let schema = Arc::new(::parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut bytes = Vec::new();
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    write_column::<Int64Type>(&mut group, &[500_000_000, 2_000_000_000], [None, None]);
    write_column::<DoubleType>(&mut group, &[7.5], [Some(&[0, 1]), None]);
    write_column::<DoubleType>(
        &mut group,
        &[1.5, 2.5],
        [Some(&[2, 2, 0]), Some(&[0, 1, 0])],
    );
    group.close().unwrap();
    file.close().unwrap();
    bytes
}

#[test]
fn parquet_of_another_program_has_times_and_lists() {
    let expected = [
        r#"0.5 a {"when_at":"1970-01-01T00:00:00.5Z","a":[1.5,2.5]}"#,
        r#"2 a {"when_at":"1970-01-01T00:00:02Z","v":7.5}"#,
    ];
    check("a.parquet", others_parquet(), &expected);
}

/// One channel follows another.
fn others_mcap(compression: Option<::mcap::Compression>) -> Vec<u8> {
    let options = ::mcap::WriteOptions::new()
        .compression(compression)
        .chunk_size(Some(60));
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = options.create(&mut bytes).unwrap();
    let channels: [(&str, &[u8]); 3] = [
        ("json", b"{\"v\":1}"),
        ("msgpack", b"\x81\xa1v\x02"),
        ("cdr", b"\0\x01\0\0"),
    ];
    for (start, (encoding, data)) in (0..).zip(channels) {
        let channel_id = writer
            .add_channel(0, &format!("/{encoding}"), encoding, &Default::default())
            .unwrap();
        for second in [start, start + 10] {
            let log_time = second * 1_000_000_000;
            let header = MessageHeader {
                channel_id,
                sequence: 0,
                log_time,
                publish_time: 0,
            };
            writer.write_to_known_channel(&header, data).unwrap();
        }
    }
    writer.finish().unwrap();
    drop(writer);
    bytes.into_inner()
}

#[test]
fn mcap_of_another_program_is_read_in_order_of_time() {
    use ::mcap::Compression::{Lz4, Zstd};
    let expected = [
        r#"0 /json {"v":1}"#,
        r#"1 /msgpack {"v":2}"#,
        r#"2 /cdr "bytes""#,
        r#"10 /json {"v":1}"#,
        r#"11 /msgpack {"v":2}"#,
        r#"12 /cdr "bytes""#,
    ];
    for compression in [None, Some(Zstd), Some(Lz4)] {
        check("a.mcap", others_mcap(compression), &expected);
    }
    let whole = others_mcap(None);
    let cut = read_file("a.mcap", &whole[..whole.len() / 3]).unwrap();
    assert!(!cut.messages.is_empty() && cut.warnings[0].contains("cut short"));
    let mut damaged = whole;
    let at = damaged.windows(3).position(|it| it == b":1}").unwrap();
    damaged[at + 1] = b'2';
    assert!(
        read_file("a.mcap", damaged)
            .unwrap_err()
            .to_string()
            .contains("damaged")
    );
}

#[test]
fn mcap_of_another_program_is_sorted_within_a_channel_and_within_a_chunk() {
    const COUNT: u64 = 20_000;
    let options = ::mcap::WriteOptions::new;
    let all_over: fn(u64) -> u64 = |n| n * 7919 % COUNT;
    let nearby: fn(u64) -> u64 = |n| n ^ 15;
    for order in [all_over, nearby] {
        for options in [
            options().use_chunks(false),
            options().chunk_size(None),
            options().chunk_size(Some(20_000)),
        ] {
            let mut bytes = std::io::Cursor::new(Vec::new());
            let mut writer = options.create(&mut bytes).unwrap();
            let channel_id = writer
                .add_channel(0, "t", "json", &Default::default())
                .unwrap();
            for n in 0..COUNT {
                let header = MessageHeader {
                    channel_id,
                    sequence: 0,
                    log_time: order(n) * 125_000_000,
                    publish_time: 0,
                };
                writer.write_to_known_channel(&header, b"1").unwrap();
            }
            writer.finish().unwrap();
            drop(writer);
            let times = read_file("a.mcap", bytes.into_inner()).unwrap().times();
            assert!(times.into_iter().eq((0..COUNT).map(|n| n as f64 / 8.0)));
        }
    }
}

#[test]
fn our_own_mcap_keeps_its_order_and_its_blobs() {
    let mut messages = numbered("t", [50.0, 10.0]);
    messages.insert(1, Message::new(5.0, &["camera", r#"{"id":1}"#, "pixels"]));
    let read = read(Folder::new().recorded("a.mcap", &messages)).unwrap();
    assert_eq!(
        read.lines(),
        [
            r#"50 t {"v":50}"#,
            r#"5 camera {"id":1}"#,
            r#"10 t {"v":10}"#
        ]
    );
    assert_eq!(read.messages[1].blob(), Some(&b"pixels"[..]));
}

#[test]
fn json_lines_are_messages_in_each_form() {
    let echoed = r#"{"topic":"t","time":1.5,"format":"msgpack","compressed":false,"payload":{"v":1}}

{"topic":"u","time":2,"format":"raw","compressed":false,"payload":["00ff"],"error":"no"}
{"topic":"t","ti"#;
    let read = read_file("a.jsonl", echoed).unwrap();
    assert_eq!(read.lines(), [r#"1.5 t {"v":1}"#, r#"2 u "bytes""#]);
    assert_eq!(read.messages[0].format(), wire::Format::MsgPack);
    assert_eq!(read.messages[1].parts().next(), Some(&[0, 255][..]));
    assert!(read.warnings[0].contains("line 4"));
    check(
        "a.jsonl",
        "{\"t_ms\":500,\"v\":1}\n",
        &[r#"0.5 a {"t_ms":500,"v":1}"#],
    );
    check("a.jsonl", "[1]\n[2]", &["0 a [1]", "1 a [2]"]);
    check(
        "a.jsonl",
        r#"{"imu":{"timestamp":7}}"#,
        &[r#"7 imu {"timestamp":7}"#],
    );
    let error = read_file("a.jsonl", "[1]\n[2\n[3]\n")
        .unwrap_err()
        .to_string();
    assert!(error.contains("line 2: not JSON"), "{error}");
}

#[test]
fn the_time_of_json_lines_is_found_on_any_line_and_read_as_a_tables() {
    let times = |lines: &[&str]| read_file("a.jsonl", lines.join("\n")).map(|it| it.times());
    let mut late = vec![r#"{"event":"start"}"#; 500];
    late.extend([r#"{"t":7}"#, r#"{"t":null}"#, r#"{"t":9}"#]);
    assert_eq!(times(&late).unwrap()[499..], [7.0, 7.0, 7.0, 9.0]);
    for (line, time) in [
        (
            r#"{"date":"2026-03-24","time":"10:00:05"}"#,
            local("2026-03-24T10:00:05"),
        ),
        (r#"{"time":"13/04/2026 10:00"}"#, local("2026-04-13T10:00")),
        (r#"{"time":"10:00:05"}"#, 36_005.0),
        (r#"{"stamp":{"sec":5,"nanosec":250000000}}"#, 5.25),
        (
            r#"{"time":{"$date":{"$numberLong":"1772618400500"}}}"#,
            TEN + 0.5,
        ),
        (r#"{"time":[5,6]}"#, 0.0),
    ] {
        assert_eq!(times(&[line]), Ok(vec![time]), "{line}");
    }
    let doubtful = times(&[r#"{"time":"03/04/2026 10:00"}"#]);
    assert!(matches!(
        doubtful,
        Err(RecordingError::AmbiguousDates { .. })
    ));
    let error = times(&[r#"{"time":1}"#, r#"{"time":"soon"}"#]).unwrap_err();
    assert!(error.to_string().contains("line 2: \"soon\""), "{error}");
    check(
        "a.jsonl",
        "{\"imu\":{\"x\":1}}\n{\"gps\":{\"timestamp\":7}}",
        &[r#"7 imu {"x":1}"#, r#"7 gps {"timestamp":7}"#],
    );
}

#[test]
fn canonical_numbers_of_a_databases_export_are_numbers() {
    check(
        "a.jsonl",
        concat!(
            r#"{"_id":1,"timestamp":{"$date":{"$numberLong":"1500"}},"message":{"#,
            r#""x":[{"$numberDouble":"1.5"},{"$numberInt":"3"},{"$numberDouble":"NaN"}],"#,
            r#""n":{"$numberLong":"9007199254740993"},"at":{"$date":{"$numberLong":"100"}}}}"#
        ),
        &[
            r#"1.5 a {"x":[1.5,3,null],"n":9007199254740993,"at":{"$date":"1970-01-01T00:00:00.100Z"}}"#,
        ],
    );
}

#[test]
fn a_file_counts_once_and_an_empty_one_is_left_out() {
    let folder = Folder::new();
    folder.with("n-0001.bag", "");
    let bag = folder.recorded("n-0002.bag", &numbered("a", [1.0, 2.0]));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&bag, folder.path("latest.bag")).unwrap();
    let both = Location::of_paths(vec![folder.0.path().to_owned(), bag.clone()]).unwrap();
    assert_eq!(both.files(), [folder.path("n-0001.bag"), bag]);
    let read = read(both).unwrap();
    assert_eq!(read.times(), [1.0, 2.0]);
    assert!(matches!(&read.warnings[..], [only] if only.contains("n-0001.bag is empty")));
}

#[test]
fn files_are_merged_by_time_but_numbered_parts_keep_their_order() {
    let folder = Folder::new();
    let first = folder.recorded("n-9999.bag", &numbered("a", [100.0, 102.0]));
    folder.recorded("n-10000.bag", &numbered("a", [50.0, 104.0]));
    folder.recorded("other.bag", &numbered("b", [101.0, 103.0]));
    folder.recorded("none.bag", &[]);
    let table = folder.with("export.csv", "time,v\n101.5,1\n");
    assert_eq!(
        read(folder.0.path()).unwrap().times(),
        [100.0, 101.0, 102.0, 50.0, 103.0, 104.0]
    );

    let both = Location::of_paths(vec![first, table]).unwrap();
    assert_eq!(Location::parse(&both.to_string()), Ok(Some(both.clone())));
    assert_eq!(read(both.clone()).unwrap().times(), [100.0, 101.5, 102.0]);
    let version = both.open().version().unwrap();
    folder.with("export.csv", "time,v\n101.5,2\n");
    assert_ne!(both.open().version().unwrap(), version);
}

#[test]
fn a_survey_leads_to_any_span_of_several_files() {
    let folder = Folder::new();
    for part in 0..3 {
        let times = (0..20_000).map(|it| f64::from(part * 20_000 + it));
        folder.recorded(&format!("n-000{part}.bag"), &numbered("a", times));
    }
    folder.recorded("slow.bag", &numbered("b", [0.5, 40_000.5, 59_000.5]));
    let survey = Survey::of(folder.0.path(), &Progress::default()).unwrap();
    let times = survey.span_around(40_000.0, 3 << 20).unwrap();
    assert!(
        times.contains(&39_000.0) && times.contains(&41_000.0) && !times.contains(&15_000.0),
        "{times:?}"
    );
    let span = Span::from(times);
    let part = Part {
        span,
        shortcut: Some(survey.shortcut_to(span)),
        ..Part::default()
    };
    let within =
        |read: Read| Vec::from_iter(read.times().into_iter().filter(|it| span.contains(*it)));
    let loaded = read_part(folder.0.path(), &part).unwrap();
    assert!(loaded.messages.len() < 45_000);
    assert_eq!(within(loaded), within(read(folder.0.path()).unwrap()));
}

#[test]
fn a_name_says_whether_it_is_a_recording() {
    for text in ["a.BAG", "a.csv", "./night", "night/", "/data/night", "."] {
        assert_eq!(
            Location::parse(text),
            Ok(Some(Path::new(text).into())),
            "{text}"
        );
    }
    for text in ["night", "rig:9092/", "tcp://rig/a.csv", "room:a/b"] {
        assert_eq!(Location::parse(text), Ok(None), "{text}");
    }
}

/// Reading may fail, but only with an error that names the file.
fn survives(name: &str, mut bytes: Vec<u8>, changes: &[(prop::sample::Index, u8)]) {
    for (place, byte) in changes {
        *place.get_mut(&mut bytes) = *byte;
    }
    if let Err(error) = read_file(name, bytes) {
        assert!(error.to_string().contains(name), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_text_gives_whole_payloads_or_a_reason(
        header in "((time|a|a\\.b|a\\[[02]\\]|/a/1|/|t:/\\*|t:|_id|timestamp|message\\.a|message|)[,;]){0,5}",
        rows in "([-01.,;:/\"e#é\t\r\n]|03/04/2026|10:00){0,40}",
    ) {
        match read_file("a.csv", format!("{header}\n{rows}")) {
            Ok(read) => prop_assert!(read.messages.iter().all(|it| it.received_at().is_finite() && wire::decode(it).payload.is_ok())),
            Err(error) => prop_assert!(error.to_string().contains("a.csv")),
        }
    }

    #[test]
    fn any_numbers_come_back_in_any_dialect(
        numbers in prop::collection::vec(prop_oneof![-1e6..1e6_f64, (-5000..5000_i32).prop_map(|it| f64::from(it) / 8.0)], 1..20),
        (separator, point) in prop::sample::select(&[(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ".")]),
        end in prop::sample::select(&["\n", "\r\n", "\r"]),
        title in prop::sample::select(&["", "Run 3; press 2, cold", "# a, b"]),
    ) {
        let mut text = format!("{title}{end}time{separator}v{end}");
        for (row, number) in numbers.iter().enumerate() {
            write!(text, "{row}{separator}{}{end}", number.to_string().replace('.', point)).unwrap();
        }
        let value = |it: &Message| wire::decode(it).payload.unwrap().get("v").and_then(Value::as_point).unwrap();
        prop_assert_eq!(Vec::from_iter(read_file("a.csv", text).unwrap().messages.iter().map(value)), numbers);
    }

    #[test]
    fn no_damage_to_a_file_is_fatal(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        survives("a.mcap", others_mcap(None), &changes);
        survives("a.parquet", others_parquet(), &changes);
        let line = "{\"topic\":\"t\",\"time\":1,\"format\":\"raw\",\"payload\":[\"00ff\"]}\n";
        survives("a.jsonl", line.repeat(2).into(), &changes);
    }
}
