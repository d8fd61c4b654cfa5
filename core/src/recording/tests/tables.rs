//! Tables that could be misread with no word.

use ::parquet::basic::Compression;
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::properties::WriterProperties;

use super::*;

/// Checks the start of the first payload, and how many rows there are. Returns the warnings.
#[track_caller]
fn begins(text: &str, payload: &str, rows: usize) -> String {
    let read = read_file("a.csv", text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let lines = read.lines();
    assert!(
        lines[0].contains(&format!(" a {payload}")),
        "{text}: {lines:?}"
    );
    assert_eq!(lines.len(), rows, "{text}");
    read.warnings.join("\n")
}

#[track_caller]
fn times(text: &str) -> Vec<f64> {
    read_file("a.csv", text).unwrap().times()
}

#[test]
fn the_header_is_told_from_rows_of_words_and_of_units() {
    let sample = r#"{"Sample":"A","#;
    let cases = [
        (
            "Sample,Result,Force\nA,fail,\nB,pass,12\nC,pass,13",
            sample,
            3,
        ),
        ("Sample,Result,Force\nA,fail,n/a\nB,pass,12", sample, 2),
        ("Sample,Result,Force\nA,fail,broken\nB,pass,12", sample, 2),
        ("Sample,Force\nA,NA\nA,NA\nA,NA\nB,1", sample, 4),
        ("Title\n\nSample,Na\nA,NA\nB,1", sample, 2),
        ("F,G\nNA,NA\n1,2", r#"{"F":null,"G":null}"#, 2),
        ("Way,Force\nmm,N\n0.1,2.5", r#"{"Way":0.1,"Force":2.5}"#, 1),
        ("No,M,n\n-,Nm,1/min\n1,2,3", r#"{"No":1,"M":2,"n":3}"#, 1),
        ("Way,Force\n[mm],[N]\n1,2", r#"{"Way":1,"Force":2}"#, 1),
        (
            "TOA5,CR1000,1234,Std\nTIMESTAMP,RECORD,V\nTS,RN,Volts\n,,Smp\n2026-03-24 10:00:00,0,12.1\n2026-03-24 10:00:01,1,12.2",
            r#"{"TIMESTAMP":"2026-03-24 10:00:00","RECORD":0,"V":12.1}"#,
            2,
        ),
        ("# t F\n0.5 10.5\n1.5 20.5", r#"{"t":0.5,"F":10.5}"#, 2),
        (
            "# a run\n# x y\n0.5 10.5\n1.5 20.5",
            r#"{"x":0.5,"y":10.5}"#,
            2,
        ),
        (
            "t (s) F (N)\n0.5 10.5\n1.5 20.5",
            r#"{"t (s)":0.5,"F (N)":10.5}"#,
            2,
        ),
        ("id,t,F\n#1,0,1\n#2,1,2\nA3,2,3", r##"{"id":"#1","##, 3),
    ];
    for (text, payload, rows) in cases {
        assert_eq!(begins(text, payload, rows), "", "{text}");
    }
}

#[test]
fn a_first_row_like_the_others_is_no_header() {
    let cases = [
        (
            "2026-03-24 10:00:00,1.5,2\n2026-03-24 10:00:01,1.6,3",
            r#""2026-03-24 10:00:00","column2":1.5"#,
        ),
        (
            "24.03.2026 10:00:00;1,5;2\n24.03.2026 10:00:01;1,6;3",
            r#""24.03.2026 10:00:00","column2":1.5"#,
        ),
        ("0.5,OK,1.5\n0.6,OK,1.6", r#"0.5,"column2":"OK""#),
        ("OK,1.5\nOK,1.6", r#""OK","column2":1.5"#),
    ];
    for (text, cells) in cases {
        assert_eq!(begins(text, &format!(r#"{{"column1":{cells}"#), 2), "");
    }
}

#[test]
fn no_row_is_left_out_with_no_word() {
    let cases = [
        ("t,state,F\n,idle,\n1,run,2", "line 2"),
        ("t,F\nNaN,1\n1,2", "line 2"),
        (
            "t,F\n1,2\nMean,1.5\nMax,2",
            "2 rows with no time. The first is line 3",
        ),
        ("t,F\n1,2\n#2,3", "line 3"),
        ("Operator,Anna\nt0,F\n1,2", "line 2 is taken as the header"),
        ("t0,400\nA,2", "line 1 is taken as the header"),
    ];
    for (text, warning) in cases {
        assert!(begins(text, r#"{"t"#, 1).contains(warning), "{text}");
    }
}

#[test]
fn one_table_has_one_decimal_mark() {
    begins("t;n;T\n1;1.002;21,6", r#"{"t":1,"n":1002,"T":21.6}"#, 1);
    for (early, late) in [
        ("1.250", "1.250,5"),
        ("1,250", "1,250.5"),
        ("2,5", "1.25;\n0;1.250"),
    ] {
        let text = format!("t;F\n{}0;{late}\n", format!("0;{early}\n").repeat(1000));
        let error = read_file("a.csv", text).unwrap_err().to_string();
        assert!(
            error.contains("line 100") && error.contains("--decimal"),
            "{error}"
        );
    }
}

#[test]
fn a_zone_in_the_name_counts_unless_the_cell_has_its_own() {
    let cases = [
        ("Time (UTC)", "2026-03-04 10:00:00"),
        ("timestamp_utc", "20260304100000"),
        ("Date Time, GMT-05:00", "04.03.2026 05:00:00 AM"),
        ("Time (UTC+5:30)", "2026-03-04 15:30"),
        ("Time [Asia/Tokyo]", "2026-03-04 19:00"),
        ("Time (UTC+1)", "2026-03-04T10:00:00Z"),
        ("Time (UTC)", "2026-03-04T12:00:00+02:00"),
        ("Date;Time (UTC-1)", "2026-03-04;09:00"),
        ("Time (CET)", "2026-03-04 11:00:00"),
        ("timestamp_EST", "2026-03-04 05:00:00"),
    ];
    for (name, cell) in cases {
        assert_eq!(times(&format!("v;{name}\n1;{cell}\n")), [TEN], "{name}");
    }
}

#[test]
fn the_hour_that_comes_twice_is_passed_twice() {
    let cases: [(&str, &[f64]); 6] = [
        ("01:00 02:00 02:00 03:00", &[60.0, 60.0, 60.0]),
        ("03:00 02:00 02:00 01:00", &[60.0, 60.0, 60.0]),
        ("01:30 02:00 02:30 02:00 02:30 03:00", &[30.0; 5]),
        ("01:59 02:30 02:00 02:30 03:00", &[31.0, 30.0, 30.0, 30.0]),
        (
            "01:00 01:00 02:00 02:00 02:00 02:00",
            &[0.0, 60.0, 0.0, 60.0, 0.0],
        ),
        ("00:00 02:10 02:11 02:11", &[130.0, 1.0, 0.0]),
    ];
    for (clock, minutes) in cases {
        let rows = String::from_iter(clock.split(' ').map(|it| format!("2026-10-25 {it},1\n")));
        let times = times(&format!("Time (Europe/Rome),v\n{rows}"));
        let steps = Vec::from_iter(times.windows(2).map(|it| (it[1] - it[0]) / 60.0));
        assert_eq!(steps, minutes, "{clock}");
    }
}

#[test]
fn dates_and_times_may_be_numbers_and_clocks_may_begin_again() {
    for row in [
        "20260324,12:00:00",
        "20260324,120000",
        "46105,0.5",
        "46105,12:00",
    ] {
        assert_eq!(
            times(&format!("Date,Time\n{row}")),
            [local("2026-03-24T12:00")],
            "{row}"
        );
    }
    assert_eq!(times("Time,F\n59:59.5,1\n00:00.5,2"), [3599.5, 3600.5]);
    assert_eq!(
        times("Time,F\n00:00:01,3\n23:59:59,2\n23:59:58,1"),
        [86_398.0, 86_399.0, 86_401.0]
    );
    assert_eq!(
        times("Date,Time\n2026-03-25,00:01\n2026-03-24,23:59\n2026-03-24,23:58"),
        ["2026-03-24T23:58", "2026-03-24T23:59", "2026-03-25T00:01"].map(local)
    );
}

#[test]
fn a_short_year_that_could_come_first_is_settled_by_the_user() {
    let folder = Folder::new();
    let mut location = Location::from(folder.with("a.csv", "Date,F\n26-03-24 10:00:00,1\n"));
    let error = read(location.clone()).unwrap_err().to_string();
    assert!(error.contains("--dates year-first"), "{error}");
    for (order, day) in [
        (DateOrder::YearFirst, "2026-03-24"),
        (DateOrder::DayFirst, "2024-03-26"),
    ] {
        location.options.dates = Some(order);
        assert_eq!(
            read(location.clone()).unwrap().times(),
            [local(&format!("{day}T10:00"))]
        );
    }
}

#[test]
fn parquet_of_pandas_has_durations_and_an_index() {
    // Arrow's schemas of a duration in nanoseconds and in milliseconds, each before a number.
    let nanoseconds = "/////7AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABMAAAABAAAAMz///8AAAECEAAAABwAAAAEAAAAAAAAAAEAAABGAAAACAAMAAgABwAIAAAAAAAAAUAAAAAQABQACAAGAAcADAAAABAAEAAAAAAAARIQAAAAHAAAAAQAAAAAAAAABAAAAHRpbWUAAAYACAAGAAYAAAAAAAMAAAAAAA==";
    let milliseconds = "/////6gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABMAAAABAAAAMz///8AAAECEAAAABwAAAAEAAAAAAAAAAEAAABGAAAACAAMAAgABwAIAAAAAAAAAUAAAAAQABQACAAGAAcADAAAABAAEAAAAAAAARIQAAAAHAAAAAQAAAAAAAAABwAAAGVsYXBzZWQABAAEAAQAAAA=";
    let cases = [
        ("time", nanoseconds, 1_500_000_000),
        ("time", milliseconds, 1500),
        ("__index_level_0__", milliseconds, 1500),
        ("__index_level_0__ (TIMESTAMP(MILLIS, true))", "", 1500),
    ];
    for (column, arrow, count) in cases {
        let schema = format!("message m {{ required int64 {column}; required int64 F; }}");
        let schema = Arc::new(::parquet::schema::parser::parse_message_type(&schema).unwrap());
        let mut bytes = Vec::new();
        let mut file = SerializedFileWriter::new(&mut bytes, schema, Arc::default()).unwrap();
        file.append_key_value_metadata(KeyValue::new("ARROW:schema".into(), arrow.to_owned()));
        let mut group = file.next_row_group().unwrap();
        write_column::<Int64Type>(&mut group, &[0, count], [None, None]);
        write_column::<Int64Type>(&mut group, &[1, 2], [None, None]);
        group.close().unwrap();
        file.close().unwrap();
        assert_eq!(
            read_file("a.parquet", bytes).unwrap().times(),
            [0.0, 1.5],
            "{column}"
        );
    }
}

fn parquet_of_times(times: &[i64], properties: WriterProperties) -> Vec<u8> {
    let schema = "message m { required int64 time; required int64 F; }";
    let schema = Arc::new(::parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut bytes = Vec::new();
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Arc::new(properties)).unwrap();
    let mut group = file.next_row_group().unwrap();
    write_column::<Int64Type>(&mut group, times, [None, None]);
    write_column::<Int64Type>(&mut group, &vec![0; times.len()], [None, None]);
    group.close().unwrap();
    file.close().unwrap();
    bytes
}

#[test]
fn a_parquet_page_that_claims_gigabytes_is_refused_before_it_is_unpacked() {
    let snappy = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let sound = parquet_of_times(&[1, 2], snappy.build());
    // The first page is a dictionary of 16 bytes, with two values.
    assert_eq!((sound[7], sound[12]), (2 * 16, 2 * 2));
    for (place, cause) in [(7, "a page's size"), (12, "a dictionary has fewer")] {
        let mut damaged = sound.clone();
        damaged.splice(place..=place, [0xfe, 0xff, 0xff, 0xff, 0x0f]);
        let error = read_file("a.parquet", damaged).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn parquet_pages_that_shrink_as_far_as_they_can_are_read() {
    let times = Vec::from_iter(0..20_000);
    for compression in [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::LZ4,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
    ] {
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_dictionary_enabled(false);
        let read = read_file("a.parquet", parquet_of_times(&times, properties.build()));
        assert_eq!(read.unwrap().messages.len(), times.len(), "{compression}");
    }
}

#[test]
fn only_the_columns_that_the_fields_need_are_read() {
    let folder = Folder::new();
    let text = "time,p.x,p.y,v[0],v[1],id\n1.5,2,3,4,5,a\n2.5,,6,,7,b\n";
    let csv = folder.with("a.csv", text);
    let lines = |path: &Path, fields: &[&str]| {
        let part = Part {
            fields: fields.iter().map(|it| it.parse().unwrap()).collect(),
            ..Part::default()
        };
        read_part(path, &part).unwrap().lines()
    };
    assert_eq!(lines(&csv, &["a:/p/x"]), [r#"1.5 a {"p":{"x":2}}"#]);
    assert_eq!(lines(&csv, &["a:/v/1"])[1], r#"2.5 a {"v":[null,7]}"#);
    assert_eq!(
        lines(&csv, &["a:/v/*", "a:/p"])[0],
        r#"1.5 a {"p":{"x":2,"y":3},"v":[4,5]}"#
    );
    assert_eq!(lines(&csv, &["a:/absent"]), lines(&csv, &[]));

    let parquet = folder.path("a.parquet");
    let form = Form {
        is_wide: true,
        ..Form::default()
    };
    let mut table = Table::create(&parquet, IfExists::Refuse, form).unwrap();
    for row in 0..3000 {
        for (name, offset) in [("t:/x", 0.25), ("t:/y", 0.5)] {
            let time = f64::from(row);
            table
                .row(name, Some(time), &(time + offset).into())
                .unwrap();
        }
    }
    table.finish().unwrap();
    let read = lines(&parquet, &["t:/y"]);
    assert_eq!(read.len(), 3000);
    assert_eq!(read[2999], r#"2999 t {"y":2999.5}"#);
}
