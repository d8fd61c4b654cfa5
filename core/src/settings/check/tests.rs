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
