//! A program that is killed while it writes leaves a file that opens.

use mads_core::Progress;
use mads_core::recording::Survey;

use crate::start;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, publish, until};

#[test]
fn a_kill_during_a_save_leaves_the_old_file_or_the_new() {
    let text = |n: u32| format!("[a]\nn = {n}\n{}", format!("#{:999}\n", "").repeat(3000));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mads.ini");
    let files = || std::fs::read_dir(&folder).unwrap().count();
    // The new text goes to a second file first, so a kill in mid-save leaves that behind.
    until("a kill to come in mid-save", || {
        std::fs::write(&path, text(1)).unwrap();
        let mut saving = Running::start(INSPECT, &["set", path.to_str().unwrap(), "a.n", "2"]);
        while files() == 1 && saving.0.try_wait().unwrap().is_none() {}
        drop(saving);
        assert!([text(1), text(2)].contains(&std::fs::read_to_string(&path).unwrap()));
        files() > 1
    });
    assert_eq!(
        run(INSPECT, &["set", path.to_str().unwrap(), "a.n", "3"]).0,
        0
    );
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text(3));
    assert_eq!(files(), 1, "the next save removes what the kill has left");
}

#[test]
fn a_kill_during_a_recording_leaves_its_messages_in_order() {
    let site = Site::new("");
    let _broker = start(&site);
    let path = site.folder.path().join("cut.bag");
    let recorder = Running::start(INSPECT, &["record", &site.uri(), path.to_str().unwrap()]);
    let publisher = site.publisher("");
    let mut numbers = 0..;
    until("the recording to grow", || {
        numbers
            .by_ref()
            .take(500)
            .for_each(|n| publish(&publisher, "t", &n.to_string()));
        path.metadata().is_ok_and(|file| file.len() > 200_000)
    });
    drop(recorder);

    let held = Survey::of(&path, &Progress::default()).unwrap().messages();
    let (code, printed, _) = run(INSPECT, &["echo", "--json", path.to_str().unwrap()]);
    let payload =
        |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["payload"].as_u64();
    assert!(code == 0 && held > 1000);
    assert!(printed.lines().map(payload).eq((0..held).map(Some)));
}
