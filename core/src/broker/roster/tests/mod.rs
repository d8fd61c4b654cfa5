mod calls;
mod health;

use super::*;
use crate::Value;
use crate::broker::report::Fetch;
use crate::file::Owner;
use crate::health::{AgentState, ChangeKind};

const INI: &str =
    "[oven]\n[door]\n[plot]\nsub_topic = ['oven', 'rig/+']\n[log]\nsub_topic = ['']\n";

/// A roster, and the connections that an engine would report to it.
struct Rig {
    roster: Roster,
    settings: Settings,
    peers: Vec<Peer>,
    host: Option<IpAddr>,
    now: f64,
    next_id: u64,
}

impl Rig {
    fn new() -> Self {
        Self {
            roster: Roster::default(),
            settings: Settings::parse(INI).unwrap(),
            peers: Vec::new(),
            host: None,
            now: 100.0,
            next_id: 0,
        }
    }

    fn fetch(&mut self, agent: &str) {
        self.next_id += 1;
        let fetch = Fetch {
            peer: self.next_id,
            has_old_protocol: false,
            host: self.host,
            agent: agent.into(),
            version: "v3.0.0".into(),
            at: self.now,
            settings: self.settings.clone(),
        };
        self.roster.note_fetch(&fetch);
        self.now += 0.001;
    }

    fn connect(&mut self, role: Role, topics: &[&str]) -> u64 {
        self.next_id += 1;
        self.now += 0.001;
        self.peers.push(Peer {
            id: self.next_id,
            role,
            address: self.host.map(|ip| (ip, 1).into()),
            since: self.now,
            topics: topics.iter().map(|&name| name.into()).collect(),
            key_name: None,
            process: None,
            has_old_protocol: false,
            falling_behind: false,
            is_unanswering: false,
            traffic: Default::default(),
            agent: None,
        });
        self.next_id
    }

    fn event(&mut self, peer: u64, name: &str, event: &str) {
        self.roster.note_event(
            peer,
            &Value::object([("name", name.into()), ("event", event.into())]),
            self.now,
        );
    }

    /// As an agent that only publishes, and obeys commands.
    fn start(&mut self, name: &str) -> [u64; 2] {
        self.fetch(name);
        let ids = [
            self.connect(Role::Publisher, &["agent_event"]),
            self.connect(Role::Subscriber, &["control"]),
        ];
        self.event(ids[0], name, "startup");
        ids
    }

    fn close(&mut self, ids: &[u64], by_the_broker: bool) {
        for peer in self.peers.extract_if(.., |it| ids.contains(&it.id)) {
            let ending = if by_the_broker {
                Ending::Closed
            } else {
                Ending::Left
            };
            self.roster.note_departure(peer, ending);
        }
        self.wait(0.0);
    }

    fn wait(&mut self, seconds: f64) {
        for step in [0.0, seconds] {
            self.now += step;
            self.roster.set_peers(self.peers.clone(), true, self.now);
            self.roster.update(&self.settings, self.now);
        }
    }

    fn names(&self) -> String {
        Vec::from_iter(
            self.roster
                .peers()
                .map(|it| it.agent.map_or("?".into(), |agent| agent.name)),
        )
        .join(" ")
    }

    fn state(&self, name: &str) -> AgentState {
        self.roster
            .agents()
            .iter()
            .find(|it| it.name == name)
            .unwrap()
            .state
    }
}

#[test]
fn connections_are_named_by_their_topics_their_host_and_their_time() {
    let mut rig = Rig::new();
    _ = ["oven", "plot"].map(|name| rig.fetch(name));
    rig.connect(Role::Subscriber, &["control", "oven", "rig/"]);
    rig.connect(Role::Publisher, &["oven"]);
    rig.connect(Role::Publisher, &["other"]);
    rig.host = Some([10, 0, 0, 2].into());
    rig.connect(Role::Subscriber, &["oven", "rig/"]);
    rig.wait(2.0);
    assert_eq!(rig.names(), "plot oven ? ?");
    assert!(
        rig.roster
            .peers()
            .filter_map(|it| it.agent)
            .all(|it| it.inferred)
    );
}

#[test]
fn a_killed_agent_is_lost_though_the_subscribers_of_all_look_alike() {
    for (killed, swapped) in [(0, 0), (0, 1), (1, 0)] {
        let mut rig = Rig::new();
        let names = ["oven", "door"];
        let ids = ["oven", "door"].map(|name| rig.start(name));
        rig.wait(2.0);
        assert_eq!(rig.names(), "oven oven door door");
        // The order of connecting may have misled it about whose subscriber is whose.
        rig.close(&[ids[killed][0], ids[swapped][1]], false);
        rig.wait(2.9);
        assert_eq!(rig.state(names[killed]), AgentState::Running);
        rig.wait(0.2);
        assert_eq!(
            [rig.state(names[killed]), rig.state(names[1 - killed])],
            [AgentState::Lost, AgentState::Running]
        );
        assert_eq!(rig.names(), format!("{0} {0}", names[1 - killed]));
    }
}

#[test]
fn an_inspector_is_never_taken_for_an_agent_with_the_same_topics() {
    let mut rig = Rig::new();
    rig.fetch("log");
    let ids = [rig.connect(Role::Subscriber, &[""])];
    rig.wait(9.0);
    rig.close(&ids, false);
    rig.wait(9.0);
    rig.fetch("inspector");
    rig.connect(Role::Subscriber, &[""]);
    rig.connect(Role::Publisher, &["oven"]);
    rig.wait(9.0);
    rig.connect(Role::Subscriber, &[""]);
    rig.wait(9.0);
    assert_eq!(rig.names(), "inspector inspector ?");
    assert_eq!(
        [rig.state("log"), rig.state("oven")],
        [AgentState::Lost, AgentState::NotStarted]
    );
}

#[test]
fn a_name_is_a_guess_only_if_another_agent_would_fit_and_an_event_can_tell_its_topics() {
    let mut rig = Rig::new();
    _ = ["inspector", "log", "first", "second"].map(|name| rig.fetch(name));
    rig.connect(Role::Subscriber, &[""]);
    rig.connect(Role::Subscriber, &["b"]);
    rig.connect(Role::Subscriber, &["a"]);
    let guesses = |rig: &Rig| {
        Vec::from_iter(
            rig.roster
                .peers()
                .take(3)
                .map(|it| it.agent.unwrap().is_guess),
        )
    };
    rig.wait(0.2);
    assert_eq!(guesses(&rig), [false, true, true]);
    for (name, topic) in [("first", "a"), ("second", "b")] {
        let publisher = rig.connect(Role::Publisher, &[]);
        let event = format!(
            r#"{{"name":"{name}","event":"startup","settings":{{"sub_topic":["{topic}"]}}}}"#
        );
        let event = crate::wire::parse_json(event.as_bytes()).unwrap();
        rig.roster.note_event(publisher, &event, rig.now);
    }
    rig.wait(0.2);
    assert_eq!(rig.names(), "log second first first second");
    assert_eq!(guesses(&rig), [false; 3]);
}

#[test]
fn a_process_leads_from_a_publisher_to_its_subscriber() {
    let mut rig = Rig::new();
    _ = ["oven", "door"].map(|name| rig.start(name));
    for (peer, process) in rig.peers.iter_mut().zip([1, 2, 2, 1]) {
        peer.process = Some(process);
    }
    rig.wait(0.0);
    assert_eq!(rig.names(), "oven door door oven");
}

#[test]
fn an_agent_whose_cable_is_back_runs_again_with_no_request_and_keeps_its_counts() {
    let mut rig = Rig::new();
    rig.host = Some([10, 0, 0, 2].into());
    let ids = rig.start("door");
    rig.peers[0].traffic.total.messages = 7;
    rig.wait(1.0);
    rig.close(&ids, false);
    rig.wait(500.0);
    assert_eq!(rig.state("door"), AgentState::Lost);
    rig.connect(Role::Publisher, &[]);
    rig.peers[0].traffic.total.messages = 2;
    rig.wait(1.5);
    assert_eq!(
        (rig.state("door"), rig.roster.agents()[1].published),
        (AgentState::Running, 9)
    );
    assert_eq!(rig.roster.agents()[1].lacks, Some(Role::Subscriber));
}

#[test]
fn an_agent_keeps_one_history_when_the_name_of_its_computer_becomes_known() {
    let mut rig = Rig::new();
    rig.host = Some([10, 0, 0, 2].into());
    rig.fetch("door");
    let id = rig.connect(Role::Publisher, &["door"]);
    rig.wait(0.2);
    rig.roster.note_event(
        id,
        &Value::object([("name", "door".into()), ("hostname", "pi".into())]),
        rig.now,
    );
    rig.close(&[id], false);
    rig.wait(4.0);
    assert_eq!(
        Vec::from_iter(rig.roster.history().map(|it| it.host)),
        ["pi", "pi"]
    );
}

#[test]
fn older_settings_count_only_the_agents_own_values_and_outlast_a_relaunch_that_strands_it() {
    let mut rig = Rig::new();
    let ids = rig.start("oven");
    for (edit, is_older) in [
        ("[other]\ngain = 2 # new", false),
        ("[agents]\ntimecode_fps = 50", true),
    ] {
        rig.settings = Settings::parse(format!("{INI}{edit}")).unwrap();
        rig.wait(1.0);
        assert_eq!(rig.roster.agents()[0].has_older_settings, is_older);
    }
    rig.close(&ids[..1], true);
    rig.wait(4.0);
    let oven = &rig.roster.agents()[0];
    assert!(oven.is_stranded && oven.has_older_settings);
}

#[test]
fn a_restart_keeps_the_losses_and_the_names_of_those_that_reconnect() {
    let mut rig = Rig::new();
    let [_, door] = ["oven", "door"].map(|name| rig.start(name));
    rig.fetch("log");
    rig.connect(Role::Subscriber, &[""]);
    rig.wait(1.0);
    rig.close(&door, false);
    rig.wait(4.0);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("agents.json");
    rig.roster.store(&path, Owner::User, rig.now).unwrap();
    rig.roster = Roster::default();
    rig.roster.restore(&path, Owner::User, rig.now).unwrap();
    rig.peers.clear();
    rig.wait(60.0);
    assert_eq!(
        ["oven", "door"].map(|name| rig.state(name)),
        [AgentState::NotStarted, AgentState::Lost]
    );
    rig.roster.expect_agents(rig.now);
    rig.connect(Role::Publisher, &["oven"]);
    rig.connect(Role::Subscriber, &["control"]);
    rig.connect(Role::Subscriber, &[""]);
    rig.wait(0.0);
    assert_eq!(rig.names(), "oven oven log");
    let of_oven = Vec::from_iter(
        rig.roster
            .history()
            .filter(|it| it.agent == "oven")
            .map(|it| it.kind),
    );
    assert_eq!(
        of_oven,
        [
            ChangeKind::Connected,
            ChangeKind::BrokerLost,
            ChangeKind::Connected
        ]
    );
}

#[test]
fn each_version_of_the_history_opens_whole_and_a_newer_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("agents.json");
    let restore = |text: &str| {
        std::fs::write(&path, text).unwrap();
        let mut roster = Roster::default();
        roster.restore(&path, Owner::User, 2e9).map(|()| roster)
    };
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    for stored in [
        include_str!("../../../../../tests/fixtures/agents-v1.json"),
        include_str!("../../../../../tests/fixtures/agents-v2.json"),
        include_str!("../../../../../tests/fixtures/7a617c7/agents.json"),
    ] {
        let roster = restore(&format!("\u{feff}{stored}")).unwrap();
        let saved_at = json(stored)["saved_at"].as_f64().unwrap();
        roster.store(&path, Owner::User, saved_at).unwrap();
        let mut expected = json(stored);
        expected["version"] = 2.into();
        assert_eq!(json(&std::fs::read_to_string(&path).unwrap()), expected);
    }
    for (text, cause) in [
        (r#"{"version": 3}"#, "version 3"),
        (r#"{"version": 1, "theme": "dark"}"#, "missing field"),
    ] {
        assert!(restore(text).unwrap_err().to_string().contains(cause));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn with_no_request_seen_the_only_section_with_those_topics_gives_the_name() {
    let mut rig = Rig::new();
    rig.connect(Role::Publisher, &["door"]);
    rig.connect(Role::Subscriber, &["control", "oven", "rig/"]);
    rig.wait(0.5);
    assert_eq!(rig.names(), "? ?");
    rig.wait(1.0);
    assert_eq!(rig.names(), "door plot");
}

#[test]
fn an_agent_is_lost_while_it_does_not_answer_and_may_return_on_either_connection() {
    for reconnects in [false, true] {
        let mut rig = Rig::new();
        rig.host = Some([10, 0, 0, 2].into());
        let [publisher, _] = rig.start("oven");
        rig.wait(60.0);
        rig.peers.iter_mut().for_each(|it| it.is_unanswering = true);
        rig.wait(4.0);
        assert_eq!(rig.state("oven"), AgentState::Lost);
        rig.wait(700.0);
        for peer in &mut rig.peers {
            peer.is_unanswering = reconnects && peer.id == publisher;
        }
        if reconnects {
            rig.connect(Role::Publisher, &["oven"]);
        }
        rig.wait(2.0);
        assert_eq!(rig.state("oven"), AgentState::Running);
        assert!(rig.names().split(' ').all(|name| name == "oven"));
        assert_eq!(rig.roster.agents()[0].lacks, None);
    }
}

#[test]
fn a_tools_name_goes_to_its_own_connection_once_another_that_had_it_has_left() {
    let mut rig = Rig::new();
    rig.fetch("studio");
    let script = rig.connect(Role::Publisher, &[]);
    rig.connect(Role::Publisher, &[]);
    rig.wait(1.5);
    assert_eq!(rig.names(), "studio ?");
    for peer in rig.peers.extract_if(.., |it| it.id == script) {
        rig.roster.note_departure(peer, Ending::Left);
    }
    rig.roster.update(&rig.settings, rig.now);
    assert_eq!(rig.names(), "studio");
}
