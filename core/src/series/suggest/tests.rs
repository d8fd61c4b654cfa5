use super::*;

fn parsed(json: &str) -> Value {
    crate::wire::parse_json(json.as_bytes()).unwrap()
}

fn described(timing: &Timing) -> String {
    let parts = [
        timing.stamp.as_ref().map(|at| format!("@{at}")),
        timing.unit.map(|unit| format!("({unit})")),
        timing.rate.map(|rate| format!("@{rate}Hz")),
        timing.aligned.then(|| "~".to_owned()),
    ];
    parts.into_iter().flatten().collect()
}

fn suggested(previous: Option<&str>, json: &str, place: &str) -> String {
    let topic = "t".into();
    let payload = parsed(json);
    let previous = previous.map(parsed);
    let line = |field: &Field| format!("{}{}", field.pointer, described(&field.timing));
    match Example::new(&topic, &payload, previous.as_ref()).suggest(&place.parse().unwrap()) {
        Suggestion::Lines(lines) => lines.iter().map(line).collect::<Vec<_>>().join(" "),
        Suggestion::Grid(field) => format!("grid {}", field.pointer),
        Suggestion::TooWide => "too wide".to_owned(),
    }
}

#[track_caller]
fn check(json: &str, place: &str, expected: &str) {
    assert_eq!(suggested(None, json, place), expected);
}

#[test]
fn readings_give_a_line_each_and_clocks_and_the_envelope_none() {
    let json = r#"{"oven":{"air":180.5,"fan":2},"sample_rate":10,"millis":7000,"timecode":5.2}"#;
    check(json, "", "/oven/air@/millis(ms)~ /oven/fan@/millis(ms)~");
    check(json, "/millis", "/millis");
    check(r#"{"t":1,"T":21}"#, "", "/T");
    check(
        r#"{"mode":"idle","door":true,"/dev/a":{"4":0}}"#,
        "",
        "/door /~1dev~1a/4",
    );
    check(r#"{"mode":"idle"}"#, "/mode", "/mode");
    check(
        r#"{"level":"12.5","lot":"007","lost":null}"#,
        "",
        "/level /lost",
    );
}

#[test]
fn a_value_goes_by_its_messages_own_stamp() {
    let mads = r#""timecode":5.2,"timestamp":{"$date":"2026-01-01T00:00:00.005+0200"}"#;
    check(&format!(r#"{{"v":1,{mads}}}"#), "/v", "/v@/timestamp~");
    check(
        &format!(r#"{{"w":[0,1,2,3,4,5,6,7,8],"fs":50,{mads}}}"#),
        "/w",
        "/w/*@/timestamp@50Hz~",
    );
    check(
        &format!(r#"{{{mads},"board":{{"millis":9,"v":1}},"u":2}}"#),
        "",
        "/board/v@/board/millis(ms)~ /u@/timestamp~",
    );
    check(r#"{"time":1777000000.5,"v":1}"#, "/v", "/v@/time~");
    check(
        r#"{"header":{"stamp":{"sec":1777000000,"nanosec":5}},"v":1}"#,
        "/v",
        "/v@/header/stamp~",
    );
}

#[test]
fn what_may_be_no_running_clock_times_nothing() {
    let after = |earlier: &str, later: &str| {
        let [earlier, later] = [earlier, later].map(|it| format!(r#"{{{it},"v":1}}"#));
        suggested(Some(&earlier), &later, "/v")
    };
    assert_eq!(after(r#""t":60000"#, r#""t":60020"#), "/v@/t~");
    for (earlier, later) in [
        (r#""t":181.5"#, r#""t":181.6"#),
        (r#""time_ms":12"#, r#""time_ms":14"#),
        (r#""ts":1777000000"#, r#""ts":1777000000"#),
        (r#""other":1"#, r#""ts":1777000000"#),
        (r#""timecode":5.2"#, r#""timecode":5.24"#),
    ] {
        assert_eq!(after(earlier, later), "/v", "{later}");
    }
}

#[test]
fn short_vectors_and_rankings_give_a_line_for_each_position() {
    check(
        r#"{"at":[1,2,3],"sample_rate":50}"#,
        "/at",
        "/at/0 /at/1 /at/2",
    );
    check(
        r#"{"best":[{"name":"a","p":0.7},{"name":"b","p":0.2}]}"#,
        "",
        "/best/0/p /best/1/p",
    );
    check(r#"{"x":[1,2],"y":[5,6]}"#, "/y", "/y/0 /y/1");
}

#[test]
fn batches_unroll_with_their_own_times() {
    let rows = r#"{"d":[[50000.1,4,9],[50000.2,5,8]]}"#;
    check(rows, "/d", "/d/*/1@/d/*/0~ /d/*/2@/d/*/0~");
    check(rows, "/d/1/2", "/d/*/2@/d/*/0~");
    check(
        r#"{"d":[{"t":3.5,"f":1},{"t":3.6,"f":2}]}"#,
        "",
        "/d/*/f@/d/*/t~",
    );
    check(
        r#"{"d":[{"ts":1777000000123000111,"f":1}]}"#,
        "/d/0/f",
        "/d/*/f@/d/*/ts",
    );
    let columns = r#"{"t_us":[700,900],"in":{"15":[1.5,1.6]},"qos":{"n":2},"time_ref":{"t_us":1}}"#;
    check(columns, "", "/in/15/*@/t_us/*(us)~ /qos/n");
}

#[test]
fn a_long_array_is_a_batch_but_one_item_of_it_may_be_a_channel() {
    let items = "[0,1,2,3,4,5,6,7,8]";
    check(&format!(r#"{{"w":{items}}}"#), "/w", "/w/*");
    check(&format!(r#"{{"w":{items}}}"#), "/w/3", "/w/3");
    check(
        &format!(r#"{{"fs":250,"a":{{"w":{items}}}}}"#),
        "/a/w/3",
        "/a/w/*@250Hz",
    );
}

#[test]
fn a_matrix_is_told_from_rows_by_whether_its_first_column_goes_on() {
    let json = r#"{"m":[[0.3,7],[0.4,8]]}"#;
    check(json, "/m", "grid /m");
    assert_eq!(suggested(Some(json), json, "/m"), "grid /m");
    assert_eq!(
        suggested(Some(r#"{"m":[[0.1,7],[0.2,8]]}"#), json, "/m"),
        "/m/*/1@/m/*/0~"
    );
    let tensor = r#"{"out":{"shape":[1,2],"data":[4,5]},"loss":1}"#;
    check(tensor, "/out", "grid /out/data");
    check(tensor, "", "/loss");
}

#[test]
fn a_wide_record_is_never_plotted_whole() {
    let joints: Vec<String> = (0..100).map(|n| format!(r#""j{n}":[1,2,3]"#)).collect();
    let json = format!("{{{}}}", joints.join(","));
    check(&json, "", "too wide");
    check(&json, "/j7", "/j7/0 /j7/1 /j7/2");
}

#[test]
fn clocks_and_senders_are_offered() {
    let payload =
        parsed(r#"{"millis":7000,"timestamp":{"$date":"2026-01-01T00:00:00Z"},"hostname":"a"}"#);
    let topic = "t".into();
    let example = Example::new(&topic, &payload, None);
    let clocks: Vec<String> = example.clocks().iter().map(described).collect();
    assert_eq!(clocks, ["@/millis(ms)~", "@/timestamp"]);
    assert_eq!(
        example.field(Pointer::default()).split,
        ["/hostname".parse().unwrap()]
    );
}

#[test]
fn a_simulations_results_go_by_epoch_and_each_forecast_by_its_own_index() {
    let block = |day: u8| {
        format!(r#"{{"TimeIndex":["2027-01-0{day}T00:00:00Z"],"Series":{{"P":{{"Values":[1]}}}}}}"#)
    };
    let json = format!(
        r#"{{"SimulationId":"x","EpochNumber":2,"Node":1,"U":{{"Value":3,"UnitOfMeasure":"kV"}},"A":{},"B":{}}}"#,
        block(1),
        block(2)
    );
    check(
        &json,
        "",
        "/U/Value@/EpochNumber(epoch) /A/Series/P/Values/*@/A/TimeIndex/* \
         /B/Series/P/Values/*@/B/TimeIndex/*",
    );
}
