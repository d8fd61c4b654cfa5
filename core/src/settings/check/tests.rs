use super::*;

const SOUND: &str = "[agents]\nfrontend_address = 'tcp://localhost:9090'\n[broker]\nbackend_address = \
     'tcp://*:9091'\n[oven]\nperiod = 5\nperiod_max = 9\n[pid]\nsub_topic = [\n  'oven',\n  \
     'agent_event',\n]\npub_topic = 'power'\n[relay]\nsub_topic = 'power'\n";

fn findings(text: &str) -> Vec<Finding> {
    check(Settings::parse(text).as_ref())
}

/// One change to the sound file gives one finding; its fix gives `fixed` in the file, and no
/// finding.
#[track_caller]
fn expect(old: &str, new: &str, code: &str, line: usize, fixed: Option<&str>) {
    let text = format!("\u{feff}{}", SOUND.replace(old, new).replace('\n', "\r\n"));
    let mut found = findings(&text);
    found.retain(|finding| finding.code != "no-subscriber" || code == "no-subscriber");
    let summary: Vec<_> = found
        .iter()
        .map(|finding| (finding.code, finding.line))
        .collect();
    assert_eq!(summary, [(code, line)], "{found:?}");
    let mended = found[0].fix.as_ref().map(|fix| fix.apply(&text).unwrap());
    assert_eq!(mended.is_some(), fixed.is_some(), "{found:?}");
    if let Some((mended, fixed)) = mended.zip(fixed) {
        assert!(
            mended.contains(fixed) && mended.starts_with('\u{feff}'),
            "{mended}"
        );
        let mut left = findings(&mended);
        // A topic that arrived only by accident now has no subscriber.
        left.retain(|it| !(it.code == "no-subscriber" && it.message.contains("door_oven")));
        assert_eq!(left, []);
    }
}

#[test]
fn a_sound_file_has_no_findings() {
    assert_eq!(findings(SOUND), []);
    assert_eq!(findings(" \n")[0].code, "syntax");
}

#[test]
fn values_and_keys() {
    expect(
        "'power'\n[relay]",
        "power\n[relay]",
        "syntax",
        13,
        Some("pub_topic = \"power\"\r\n"),
    );
    expect(
        "[agents]",
        "[agents] ; all",
        "syntax",
        1,
        Some("[agents] # all\r\n"),
    );
    expect("= 5", "= '5'", "type", 6, Some("period = 5\r"));
    expect("= 5", "= 0.5", "type", 6, None);
    expect(
        "period = 5",
        "dont_block = 'yes'",
        "type",
        6,
        Some("dont_block = true"),
    );
    expect(
        "period = 5",
        "transport = 'IPC'",
        "type",
        6,
        Some("transport = 'ipc'"),
    );
    expect(
        "period = 5",
        "shm_slots = 1",
        "type",
        6,
        Some("shm_slots = 2"),
    );
    expect(
        "period = 5",
        "wire_format = 'msgpak'",
        "choice",
        6,
        Some("'msgpack'"),
    );
    expect(
        "period = 5",
        "peroid = 5 # ms",
        "misspelt-key",
        6,
        Some("period = 5 # ms"),
    );
    expect(
        "[oven]",
        "colour = 1\n[oven]",
        "unknown-key",
        5,
        Some("9091'\r\n[oven]"),
    );
    expect(
        "[oven]",
        "ip_whitelist = ['10.0.0.1']\n[oven]",
        "whitelist-ignored",
        5,
        None,
    );
    expect("= 9\n", "= {a = 1,\n b = 2}\n", "newer-toml", 7, None);
    expect(
        "= 9\n",
        "= [{a = [1,\n2], b = \"\\\\e\",}]\n",
        "newer-toml",
        7,
        None,
    );
}

#[test]
fn addresses() {
    expect(
        "[broker]",
        "[Broker]",
        "misspelt-key",
        3,
        Some("\n[broker]\r\n"),
    );
    expect(
        "tcp://*:9091",
        "*:9091",
        "address",
        4,
        Some("'tcp://*:9091'"),
    );
    expect("*:9091", "*:99999", "address", 4, None);
    expect(
        "[oven]",
        "settings_address = 'tcp://*:9091'\n[oven]",
        "address",
        5,
        Some("*:9092"),
    );
    expect(
        "localhost:9090",
        "localhost:9190",
        "port-mismatch",
        2,
        Some("'tcp://localhost:9090'"),
    );
    expect(
        "*:9091",
        "*:7000",
        "port-mismatch",
        1,
        Some("backend_address = \"tcp://localhost:7000\""),
    );
}

#[test]
fn topics() {
    expect(
        "[relay]",
        "[oven_door]\n[relay]",
        "prefix-overlap",
        10,
        Some("  'oven/#',"),
    );
    expect(
        "[relay]",
        "['oven/door']\n[relay]",
        "prefix-overlap",
        10,
        Some("pub_topic = \"door_oven\""),
    );
    expect("'oven',", "'Oven ',", "no-publisher", 10, Some("  'oven',"));
    expect("'oven',", "'kiln',", "no-publisher", 10, None);
    expect("'agent_event',", "'pow',", "self-loop", 11, None);
    expect(
        "power",
        "controller",
        "reserved-topic",
        13,
        Some("sub_topic = 'data/controller'"),
    );
    expect("'oven',", "'ov*',", "wildcard", 10, Some("  'ov',"));
    expect("sub_topic = 'power'", "", "no-subscriber", 13, None);
}

/// The findings that are not notes, for `plot` and the sections in `rest`.
fn warnings(subscription: &str, rest: &str, live: &[&str]) -> Vec<Finding> {
    let text = format!("[plot]\nsub_topic = ['{subscription}']\n{rest}");
    let settings = Settings::parse(text).unwrap();
    let live = Vec::from_iter(live.iter().map(ToString::to_string));
    let mut found = check_routed(&settings, &Routing::of(&settings), &live);
    found.retain(|it| it.severity != Severity::Note);
    found
}

#[test]
fn a_slip_is_one_warning_with_a_suggestion_whether_the_topic_flows_or_not() {
    for (typed, topic, meant) in [
        ("froce", "force", "force"),
        ("Force", "force", "force"),
        ("force ", "force", "force"),
        ("ium", "imu", "imu"),
        ("tmp", "temp", "temp"),
        ("frce", "force", "force"),
        ("lab.force", "lab/force", "lab/force"),
        ("oven-door", "oven_door", "oven_door"),
        ("ovendoor", "oven_door", "oven_door"),
        ("senosr", "sensor/left", "sensor"),
        ("senosr/", "sensor/left", "sensor/"),
        ("Sens", "sensor1", "sens"),
        ("senosr1", "sensor1", "sensor1"),
        ("lab/+/froce", "lab/a/force", "lab/+/force"),
        ("sensro/#", "sensor/a/b", "sensor/#"),
        ("scale", "force", "force"),
    ] {
        let rest = format!("[scale]\npub_topic = '{topic}'\n");
        for (live, code) in [(&[][..], "no-publisher"), (&[topic], "near-miss")] {
            let [found] = &warnings(typed, &rest, live)[..] else {
                panic!("{typed}: {:?}", warnings(typed, &rest, live));
            };
            assert_eq!(found.code, code);
            let advice = format!("scale publishes {topic:?}. Is it {meant:?}?");
            assert!(found.message.starts_with("plot gets nothing"), "{found:?}");
            assert!(found.message.ends_with(&advice), "{found:?}");
            assert_eq!(warnings(meant, &rest, live), []);
        }
    }
    let rest = "[scale]\npub_topic = 'force'\n";
    assert!(
        warnings("scale", rest, &[])[0]
            .message
            .contains("the section [scale]")
    );
    let read = "[door]\n[log]\nsub_topic = 'door'";
    assert!(
        warnings("dor", read, &[])[0]
            .message
            .ends_with("Is it \"door\"?")
    );
    assert_eq!(warnings("for*", rest, &["force"]).len(), 1);
    assert_eq!(
        warnings("Oven", "[oven1]\n[oven2]", &["oven1", "oven2"]).len(),
        1
    );
}

#[test]
fn a_topic_for_commands_is_no_warning() {
    for (typed, rest) in [
        ("setpoint", "[oven]"),
        ("oven_command", "[oven]"),
        ("oven/set", "[oven]"),
        ("motor/", "[motor_state]"),
        ("sensor1", "[sensor2]"),
        ("motor_x", "[motor_y]"),
        ("fan", "[can]"),
        ("pump", "[dump]\n[log]\nsub_topic = 'dump'"),
        ("plot", "pub_topic = 'plot_state'"),
        ("plot", "pub_topic = 'state'\n[log]\nsub_topic = 'plot'"),
        ("targets", "pub_topic = 'target'"),
        ("led", "[led]\npub_topic = ''"),
        ("led", "[led]\npub_topic = 'state'\nsub_topic = 'led'"),
    ] {
        let mut found = warnings(typed, rest, &[]);
        found.retain(|it| it.code != "self-loop");
        assert_eq!(found, [], "{typed}");
    }
}

#[test]
fn a_publisher_s_slip_is_one_finding_for_all_its_readers() {
    let text =
        "[scale]\npub_topic = 'froce'\n[a]\nsub_topic = 'force'\n[b]\nsub_topic = ['force']\n";
    let [found] = &findings(text)[..] else {
        panic!("{:?}", findings(text));
    };
    assert!(found.message.starts_with("a, b get nothing"));
    let fixes = Vec::from_iter(found.fix.as_ref().unwrap().choices());
    assert_eq!(fixes.len(), 2);
    for fix in fixes {
        assert_eq!(findings(&fix.apply(text).unwrap()), []);
    }
}
