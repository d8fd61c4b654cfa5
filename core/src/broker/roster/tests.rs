use super::*;
use crate::broker::versions::version_warnings;

const INI: &str = "[oven]\n[door]\n[plot]\nsub_topic = ['oven', 'rig/+']\n";

fn settings(extra: &str) -> Settings {
    Settings::parse(format!("{INI}{extra}")).unwrap()
}

fn roster(fetches: &[(&str, &str, f64)]) -> Roster {
    let mut roster = Roster::default();
    for &(agent, version, at) in fetches {
        roster.note_fetch(Fetch {
            peer: None,
            host: Some([127, 0, 0, 1].into()),
            agent: agent.into(),
            version: version.into(),
            at,
            settings: settings(""),
        });
    }
    roster
}

fn peer(role: Role, since: f64, topics: &[&str]) -> Peer {
    Peer {
        id: role as u64,
        role,
        address: None,
        since,
        topics: topics.iter().map(|&name| name.into()).collect(),
        key_name: None,
        falling_behind: false,
        traffic: Default::default(),
        agent: None,
    }
}

#[test]
fn a_name_is_inferred_only_where_one_agent_fits() {
    let roster = roster(&[
        ("oven", "v3.0.0", 10.0),
        ("plot", "v3.0.0", 10.1),
        ("door", "v3.0.0", 50.0),
    ]);
    let elsewhere = Peer {
        address: Some(([10, 0, 0, 2], 1).into()),
        ..peer(Role::Publisher, 11.0, &["oven"])
    };
    let cases = [
        (peer(Role::Publisher, 11.0, &["oven"]), Some("oven")),
        (
            peer(Role::Subscriber, 11.0, &["control", "oven", "rig/"]),
            Some("plot"),
        ),
        (peer(Role::Publisher, 11.0, &[]), None),
        (peer(Role::Publisher, 51.0, &[]), Some("door")),
        (peer(Role::Publisher, 51.0, &["other"]), None),
        (peer(Role::Publisher, 900.0, &["oven"]), Some("oven")),
        (peer(Role::Publisher, 9.0, &["oven"]), None),
        (elsewhere, None),
    ];
    for (peer, name) in cases {
        let identity = roster.identify(&peer, &settings(""));
        assert_eq!(
            identity.as_ref().map(|found| &*found.name),
            name,
            "{peer:?}"
        );
        assert!(identity.is_none_or(|found| found.inferred));
    }
}

#[test]
fn an_event_names_its_connection_for_certain() {
    let (mut roster, peer) = (roster(&[]), peer(Role::Publisher, 1.0, &[]));
    roster.note_event(peer.id, &Value::object([("name", "door".into())]), 1.0);
    let identity = roster.identify(&peer, &settings("")).unwrap();
    assert_eq!((&*identity.name, identity.inferred), ("door", false));
}

#[test]
fn settings_are_older_only_if_the_agents_own_values_changed() {
    let roster = roster(&[("plot", "v3.0.0", 1.0)]);
    let peer = peer(Role::Subscriber, 2.0, &["oven", "rig/"]);
    let is_older = |extra: &str| {
        roster
            .identify(&peer, &settings(extra))
            .unwrap()
            .has_older_settings
    };
    assert!(!is_older("# a comment\n[other]\ngain = 2"));
    assert!(is_older("gain = 2") && is_older("[agents]\ntimecode_fps = 50"));
}

#[test]
fn versions_that_do_not_work_together_are_named() {
    let warnings = |writer: &str, reader: &str, extra: &str| {
        let mut roster = roster(&[("oven", writer, 1.0), ("plot", reader, 1.0)]);
        roster.set_peers(
            vec![
                peer(Role::Publisher, 2.0, &["oven"]),
                peer(Role::Subscriber, 2.0, &["oven", "rig/"]),
            ],
            2.0,
        );
        version_warnings(&roster.peers(&settings(extra)), &settings(extra)).join("\n")
    };
    assert_eq!(warnings("v3.0.0", "v2.4.1", ""), "");
    assert!(
        warnings("v2.0.0", "v2.4.0", "").ends_with("\"rig/+\" literally: + and # need MADS 2.4.1")
    );
    assert!(warnings("v2.2.0", "v2.0.0", "").contains("plot (v2.0.0) cannot read all that oven"));
    assert!(
        !warnings("v2.2.0", "v2.0.0", "[agents]\ncompression = 'snappy'").contains("cannot read")
    );
    assert!(warnings("v1.4.0", "v3.0.0", "").ends_with("set compress = true in [agents]"));
    assert_eq!(
        warnings("v1.4.0", "v3.0.0", "[agents]\ncompress = true"),
        ""
    );
}
