use crate::support::programs::{INSPECT, run};

#[test]
fn a_windows_file_is_checked_read_and_edited_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my rig.ini");
    let file = path.to_str().unwrap();
    std::fs::write(
        &path,
        "\u{feff}[imu] # left\r\nperiod = 'fast'\r\n[log]\r\nsub_topic = 'Imu'",
    )
    .unwrap();

    let (exit, said, _) = run(INSPECT, &["check", file]);
    assert!(
        exit == 1
            && said.contains(":2: error (type)")
            && said.contains(":4: warning (no-publisher)"),
        "{said}"
    );
    assert_eq!(
        run(INSPECT, &["match", "-s", file, "imu"]).1,
        "imu: nobody\n  not \"Imu\": they differ in upper and lower case\n"
    );
    for args in [
        ["set", file, "imu.period", "-1"],
        ["set", file, "log.sub_topic", "['imu']"],
        ["rename", file, "imu", "left"],
    ] {
        assert_eq!(run(INSPECT, &args).0, 0);
    }
    let expected = "\u{feff}[left] # left\r\nperiod = -1\r\npub_topic = \"imu\"\r\n[log]\r\nsub_topic = ['imu']";
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
    assert_eq!(run(INSPECT, &["check", "--json", file]).1, "[]\n");
    assert_eq!(run(INSPECT, &["get", file, "log.sub_topic.0"]).1, "imu\n");

    let (exit, _, errors) = run(INSPECT, &["unset", file, "log.absent"]);
    assert!(exit == 1 && errors.contains("there is no log.absent"));
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
}
