use eframe::egui::PointerButton;

use crate::support::{Site, publish, read_bag, receive, until, write_bag};
use crate::user::{User, watching};

const START: f64 = 1_750_000_000.0;

/// `v` counts the seconds from 0 to 100.
fn counting(path: &std::path::Path, padding: usize) {
    write_bag(
        path,
        (0..=100).map(|n| {
            (
                START + f64::from(n),
                "t",
                format!(r#"{{"v":{n},"pad":"{}"}}"#, "x".repeat(padding)),
            )
        }),
    );
}

fn scrub(user: &mut User, share: f32) {
    let rail = user
        .place_of("Position in the recording")
        .shrink2([6.4, 0.0].into());
    user.drags_with(
        PointerButton::Primary,
        rail.center(),
        rail.lerp_inside([share, 0.5]),
    );
}

#[test]
fn recording_and_plotting_go_on_while_the_window_draws_nothing() {
    let (site, mut user, publisher) = watching([r#"{"v":-1}"#]);
    let path = site.folder.path().join("run.bag");
    user.clicks("Plot /v: -1")
        .clicks("Statistics")
        .clicks("Time span")
        .clicks("1 h");
    user.clicks("Record")
        .chooses(&site.folder.path().join("run"))
        .sees("Stop recording");
    (0..20_000).for_each(|n| {
        publisher
            .send_multipart(["t", &format!(r#"{{"v":{n:5}}}"#)], 0)
            .unwrap()
    });
    until("the file", || {
        path.metadata().unwrap().len() == 12 + 20_000 * 40
    });
    user.sees("Mean of t:/v is 9999")
        .closes()
        .sees("This ends the recording run.bag")
        .clicks("Cancel");
    user.clicks("Stop recording")
        .sees("Recorded 20,000 messages");
    let numbers = read_bag(&path).into_iter().map(|message| {
        mads_core::wire::decode(&message)
            .payload
            .unwrap()
            .get("v")
            .unwrap()
            .as_i64()
            .unwrap()
    });
    assert!(numbers.eq(0..20_000));
    user.clicks("Record").chooses(&path).sees("already exists");
}

#[test]
fn a_recording_that_was_cut_short_opens_plays_and_scrubs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a run é.bag");
    counting(&path, 0);
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - (16 + 28 + 8 * 101) - 5]).unwrap();
    let mut user = User::start(&[path.to_str().unwrap()], None);
    user.sees("is cut short")
        .clicks("Topic t")
        .clicks("Plot /v: 99")
        .sees("t:/v is 99");
    scrub(&mut user, 40.5 / 99.0);
    user.sees("Plot /v: 40").sees("t:/v is 40");
    user.clicks("Speed")
        .clicks("100×")
        .clicks("Play the recording")
        .sees("At 99 s of 99 s")
        .sees("Play the recording");
}

#[test]
fn a_recording_larger_than_the_history_is_scrubbed_and_exported_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [path, table] = ["big.bag", "big.csv"].map(|name| folder.path().join(name));
    counting(&path, 400_000);
    std::fs::write(
        folder.path().join("studio.json"),
        r#"{"version":1,"history_mib":16}"#,
    )
    .unwrap();
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    user.clicks("Topic t")
        .clicks("Plot /v: 100")
        .clicks("Statistics")
        .sees("Mean of t:/v is 50.000");
    scrub(&mut user, 0.205);
    user.sees("t:/v is 20")
        .sees("Plot /v: 20")
        .sees("Messages of ")
        .clicks("Layout")
        .clicks("Whole file as CSV")
        .chooses(&table)
        .sees("Wrote 101 rows");
}

#[test]
fn a_recording_is_replayed_after_a_question_and_can_be_cancelled() {
    let site = Site::new("");
    let path = site.folder.path().join("a.bag");
    write_bag(
        &path,
        [
            (1.0, "control", "0"),
            (1.0, "t", "1"),
            (1.1, "t", "2"),
            (900.0, "t", "3"),
        ]
        .map(|(at, topic, json)| (at, topic, json.to_owned())),
    );
    let mut user = User::hosting(&site);
    let (publisher, agent) = site.link("");
    until("the agent", || {
        publish(&publisher, "hello", "9");
        agent.poll(zmq::POLLIN, 100).unwrap() > 0
    });
    user.goes_to("Plots")
        .clicks("Add to the tree")
        .clicks("Add a recording…")
        .chooses(&path);
    user.clicks("Replay")
        .clicks("To This broker, from the start")
        .clicks("Publish now")
        .sees("Publishing a.bag");
    let heard = std::iter::repeat_with(|| receive(&agent)).filter(|json| json != "9");
    assert_eq!(Vec::from_iter(heard.take(2)), ["1", "2"]);
    user.clicks("Cancel").sees("Published 2 messages of a.bag");
}

#[test]
fn a_file_that_is_no_recording_is_refused() {
    let file = tempfile::Builder::new().suffix(".bag").tempfile().unwrap();
    User::start(&[file.path().to_str().unwrap()], None)
        .sees("is not a MADS recording")
        .sees("Try the demo");
}

#[test]
fn a_recording_that_a_release_wrote_opens_whole() {
    let bag = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/fixtures/7b03d88/recording.bag"
    );
    assert_eq!(read_bag(bag.as_ref()).len(), 1598);
    let mut user = User::start(&[bag], None);
    user.clicks("Topic clock").sees("Plot /millis: 63910");
    user.goes_to("Sources").sees("1,598 messages over");
}

#[test]
fn a_recording_keeps_metadata_and_its_notice_counts_what_it_has_left_out() {
    let (site, mut user, publisher) = watching([r#"{"v":1}"#]);
    let path = site.folder.path().join("run.bag");
    user.clicks("Record").chooses(&path).sees("Stop recording");
    for topic in ["control", "control", "metadata"] {
        publish(&publisher, topic, "{}");
    }
    until("the file", || path.metadata().unwrap().len() > 12);
    user.clicks("Stop recording")
        .sees("Reserved topics were not recorded: 2 messages on \"control\".");
    assert_eq!(read_bag(&path)[0].topic(), b"metadata");
}
