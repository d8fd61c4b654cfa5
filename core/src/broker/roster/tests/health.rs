//! Simulated labs, from what the engine would report to the problems.

use super::*;
use crate::broker::engine::Beat;
use crate::health::{Count, Facts, Problem, problems_of_agents};

const LAB: &str = "[oven]\n[door]\n[press]\n[board]\n[cron]\n[replay]\n\
    [filter]\nsub_topic = ['oven']\n[idle]\nsub_topic = ['nothing']\n\
    [gate]\nsub_topic = ['press']\n[plant]\nsub_topic = ['pid']\n[pid]\nsub_topic = ['plant']\n\
    [valve]\nsub_topic = ['order']\n[log]\nsub_topic = ['']\n";

/// Its time goes in ticks of 0.1 s.
struct Lab {
    rig: Rig,
    beats: Beats,
    tick: u64,
    /// Each problem that has been seen at any time.
    seen: Vec<String>,
}

impl Lab {
    fn new() -> Self {
        let mut rig = Rig::new();
        rig.settings = Settings::parse(LAB).unwrap();
        let mut lab = Self {
            rig,
            beats: Beats::default(),
            tick: 0,
            seen: Vec::new(),
        };
        lab.start("log");
        lab
    }

    fn start(&mut self, name: &str) -> [u64; 2] {
        let ids = self.rig.start(name);
        let section = self.rig.settings.get(&[name, "sub_topic"]);
        let mut topics = section.and_then(Value::as_strings).unwrap_or_default();
        topics.push("control");
        topics.sort_unstable();
        self.rig.peers.last_mut().unwrap().topics = topics.into_iter().map(Topic::from).collect();
        self.rig.wait(0.0);
        ids
    }

    fn report(&mut self, peer: u64, json: &str) {
        let event = crate::wire::parse_json(json.as_bytes()).unwrap();
        self.rig.roster.note_event(peer, &event, self.rig.now);
    }

    fn send(&mut self, publisher: u64, topic: &str) {
        self.rig.now += 1e-5;
        let at = self.rig.now;
        for peer in &mut self.rig.peers {
            let is_counted = peer.id == publisher || peer.receives(topic.as_bytes());
            if is_counted && peer.traffic.by_topic.iter().all(|it| it.0 != topic.into()) {
                peer.traffic.by_topic.push((topic.into(), Count::one(1)));
            }
            if peer.id == publisher {
                peer.traffic.last_at = Some(at);
                peer.topics = [topic.into()].into();
            }
        }
        self.beats.beats.push(Beat {
            peer: Some(publisher),
            topic: topic.into(),
            at,
        });
    }

    fn run(&mut self, seconds: u64, mut each_tick: impl FnMut(&mut Self, u64)) {
        for _ in 0..10 * seconds {
            self.rig.now += 0.1;
            self.tick += 1;
            each_tick(self, self.tick);
            if self.tick.is_multiple_of(10) {
                let mut beats = std::mem::take(&mut self.beats);
                beats.until = self.rig.now;
                self.beats.from = self.rig.now;
                self.rig.roster.note_beats(beats);
                self.rig.wait(0.0);
                self.seen.extend(self.named());
            }
        }
    }

    fn idle(&mut self, seconds: u64) {
        self.run(seconds, |_, _| {});
    }

    fn problems(&self) -> Vec<Problem> {
        let roster = &self.rig.roster;
        problems_of_agents(Facts {
            settings: &self.rig.settings,
            agents: &roster.agents(),
            peers: &Vec::from_iter(roster.peers()),
            requests: &roster.unanswered_requests(self.rig.now),
        })
    }

    /// Such as `agent-lost oven door`.
    fn named(&self) -> Vec<String> {
        let name = |problem: Problem| {
            let names = problem.concerned.into_iter().map(|it| it.name);
            format!("{} {}", problem.code, Vec::from_iter(names).join(" "))
        };
        self.problems().into_iter().map(name).collect()
    }

    fn agent(&self, name: &str) -> crate::health::AgentStatus {
        let agents = self.rig.roster.agents();
        agents.into_iter().find(|it| it.name == name).unwrap()
    }

    fn restart_broker(&mut self, was_clean: bool, seconds_down: f64) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("agents.json");
        let rig = &mut self.rig;
        if was_clean {
            rig.roster.disconnect_all(rig.now, true);
        }
        rig.roster.store(&path, Owner::User, rig.now).unwrap();
        rig.now += seconds_down;
        rig.peers.clear();
        rig.roster = Roster::default();
        rig.roster.restore(&path, Owner::User, rig.now).unwrap();
        rig.roster.expect_agents(rig.now);
    }
}

#[test]
fn an_hour_of_a_healthy_lab_shows_no_problem() {
    let mut lab = Lab::new();
    let mut random = fastrand::Rng::with_seed(27);
    let names = ["oven", "door", "press", "filter", "gate", "idle", "valve"];
    let [oven, door, press, filter, gate, _, valve] = names.map(|name| lab.start(name)[0]);
    let is_pressing = |tick: u64| tick % 600 < 250;
    // A machine's first two pauses cannot be told from a fault.
    lab.run(130, |lab, tick| {
        if is_pressing(tick) {
            lab.send(press, "press");
        }
    });
    lab.seen.clear();
    lab.rig.host = Some([10, 0, 0, 9].into());
    lab.rig.fetch("board");
    lab.rig
        .roster
        .instances
        .last_entry()
        .unwrap()
        .get_mut()
        .is_board = true;
    let mut board = lab.rig.connect(Role::Publisher, &["board"]);
    lab.run(3600, |lab, tick| {
        let is_paused = (9000..9600).contains(&tick);
        lab.rig.roster.is_paused = is_paused;
        if tick % 5 == 0 {
            lab.send(oven, "oven");
            lab.send(valve, "valve");
        }
        if tick % 10 == 0 && !is_paused {
            lab.send(filter, "filter");
        }
        if is_pressing(tick) {
            lab.send(press, "press");
            if !is_paused {
                lab.send(gate, "gate");
            }
        }
        if random.u32(..300) == 0 {
            lab.send(door, "door");
        }
        match tick % 600 {
            0 => lab.rig.close(&[board], false),
            1..15 => {}
            15 => {
                lab.rig.host = Some([10, 0, 0, 9].into());
                board = lab.rig.connect(Role::Publisher, &["board"]);
            }
            _ => lab.send(board, "board"),
        }
        if tick % 450 == 0 {
            lab.rig.host = None;
            lab.rig.fetch("cron");
            let cron = lab.rig.connect(Role::Publisher, &["cron"]);
            lab.send(cron, "cron");
            lab.rig.close(&[cron], false);
        }
    });
    // This file has no addresses for a board.
    lab.seen.retain(|it| !it.starts_with("board-limit"));
    lab.seen.dedup();
    assert_eq!(lab.seen, [""; 0]);
    assert_eq!(lab.agent("cron").state, AgentState::Stopped);
}

#[test]
fn only_the_first_of_a_chain_is_named_whichever_stops() {
    for stopped in ["oven", "filter"] {
        let mut lab = Lab::new();
        let [oven, filter] = ["oven", "filter"].map(|name| lab.start(name)[0]);
        let work = |stopped: &'static str| {
            move |lab: &mut Lab, tick: u64| {
                if stopped != "oven" && tick.is_multiple_of(5) {
                    lab.send(oven, "oven");
                    if stopped != "filter" {
                        lab.send(filter, "filter");
                    }
                }
            }
        };
        lab.run(20, work(""));
        lab.run(60, work(stopped));
        assert_eq!(lab.named(), [format!("agent-silent {stopped}")]);
        assert!((54..=56).contains(&lab.seen.len()), "it takes ten periods");
        lab.seen.clear();
        lab.run(20, work(""));
        assert_eq!(lab.seen, [""; 0]);
    }
}

#[test]
fn in_a_control_loop_the_one_that_stopped_first_is_named() {
    for order in [["plant", "pid"], ["pid", "plant"]] {
        let mut lab = Lab::new();
        let ids = order.map(|name| lab.start(name)[0]);
        lab.run(20, |lab, _| {
            lab.send(ids[0], order[0]);
            lab.send(ids[1], order[1]);
        });
        lab.idle(20);
        assert_eq!(lab.named(), [format!("agent-silent {}", order[0])]);
    }
}

#[test]
fn a_sender_is_not_silent_while_nobody_subscribes_or_after_a_command() {
    let mut lab = Lab::new();
    let [oven, valve] = ["oven", "valve"].map(|name| lab.start(name)[0]);
    let orders = lab.rig.connect(Role::Publisher, &["order"]);
    lab.run(20, |lab, _| {
        lab.send(oven, "oven");
        lab.send(valve, "valve");
    });
    lab.send(orders, "order");
    lab.run(20, |lab, _| lab.send(oven, "oven"));
    lab.rig.peers[1].topics = ["control".into()].into();
    lab.idle(30);
    assert_eq!(lab.seen, [""; 0]);
    lab.rig.peers[1].topics = ["".into(), "control".into()].into();
    lab.idle(1);
    assert_eq!(lab.seen, [""; 0]);
    lab.idle(4);
    assert_eq!(lab.named(), ["agent-silent oven"]);
}

#[test]
fn one_of_several_instances_is_missed_whichever_subscriber_was_taken_for_its_own() {
    for swapped in [0, 1] {
        let mut lab = Lab::new();
        let ids = [lab.start("filter"), lab.start("filter")];
        lab.idle(5);
        assert_eq!(lab.agent("filter").instances, 2);
        lab.rig.close(&[ids[0][0], ids[swapped][1]], false);
        lab.idle(20);
        assert_eq!(lab.named(), ["agent-lost filter"]);
        assert_eq!(lab.agent("filter").instances, 1);
        assert!(
            lab.rig
                .roster
                .history()
                .any(|it| it.kind == ChangeKind::InstanceLost)
        );

        let third = lab.start("filter");
        lab.idle(5);
        assert_eq!(lab.named(), [""; 0]);
        assert_eq!(lab.agent("filter").restarts, 1);
        lab.rig.event(third[0], "filter", "shutdown");
        lab.rig.close(&third, false);
        lab.idle(20);
        assert_eq!(lab.named(), [""; 0]);
    }
}

#[test]
fn three_crashes_are_a_loop_but_not_three_shutdowns_or_three_instances_after_one_power_cut() {
    for says_goodbye in [false, true] {
        let mut lab = Lab::new();
        for _ in 0..3 {
            let ids = lab.start("oven");
            lab.idle(2);
            assert_eq!(lab.named(), [""; 0]);
            if says_goodbye {
                lab.rig.event(ids[0], "oven", "shutdown");
            }
            lab.rig.close(&ids, false);
        }
        lab.start("oven");
        assert_eq!(lab.agent("oven").restarts, 3);
        assert_eq!(
            lab.named().contains(&"crash-loop oven".into()),
            !says_goodbye
        );
        lab.idle(61);
        assert_eq!(lab.named(), [""; 0]);
    }
    let mut lab = Lab::new();
    let ids = [(); 3].map(|()| lab.start("oven"));
    lab.rig.close(ids.as_flattened(), false);
    lab.idle(10);
    _ = [(); 3].map(|()| lab.start("oven"));
    lab.idle(10);
    assert_eq!(lab.named(), [""; 0]);
}

#[test]
fn an_error_lasts_until_the_next_start_and_a_flood_of_them_does_not_fill_the_history() {
    let mut lab = Lab::new();
    let oven = lab.start("oven");
    lab.run(600, |lab, tick| {
        let error = format!(r#"["get_output", "no reply {tick}"]"#);
        lab.report(
            oven[0],
            &format!(r#"{{"name": "oven", "info": {{"error": {error}}}}}"#),
        );
    });
    assert_eq!(lab.problems()[0].evidence, "get_output: no reply 6000");
    let told = lab
        .rig
        .roster
        .history()
        .filter(|it| it.kind == ChangeKind::Error);
    assert!((3..10).contains(&told.count()));
    lab.rig.close(&oven, false);
    lab.idle(5);
    assert_eq!(lab.named(), ["agent-error oven"]);
    assert!(lab.problems()[0].message.ends_with("and is lost."));
    lab.start("oven");
    assert_eq!(lab.named(), [""; 0]);
}

#[test]
fn a_start_has_failed_only_if_no_connection_could_be_its_own() {
    let mut lab = Lab::new();
    lab.rig.fetch("oven");
    lab.start("door");
    lab.run(12, |lab, tick| {
        if tick % 10 == 0 {
            lab.rig.fetch("oven");
        }
    });
    assert_eq!(lab.named(), ["failed-start oven"]);
    lab.idle(601);
    assert_eq!(lab.named(), [""; 0]);

    lab.seen.clear();
    lab.rig.fetch("press");
    let nameless = lab.rig.connect(Role::Publisher, &[]);
    lab.idle(15);
    lab.rig.close(&[nameless], false);
    lab.idle(15);
    assert_eq!(lab.seen, [""; 0]);
}

#[test]
fn the_losses_of_one_computer_are_one_problem_and_outlast_a_namesake_elsewhere() {
    let mut lab = Lab::new();
    for host in [1, 2] {
        lab.rig.host = Some([10, 0, 0, host].into());
        let ids = [lab.start("oven"), lab.start("door")];
        lab.rig.close(ids.as_flattened(), false);
    }
    lab.idle(5);
    lab.rig.host = Some([10, 0, 0, 3].into());
    lab.start("oven");
    assert_eq!(lab.named(), ["agent-lost oven door"; 2]);
    lab.rig.roster.forget("@10.0.0.1");
    lab.rig.roster.forget("door@10.0.0.2");
    assert_eq!(lab.named(), ["agent-lost oven"]);
}

#[test]
fn a_lost_agent_that_returns_with_a_new_address_on_its_own_computer_is_the_same_one() {
    let mut lab = Lab::new();
    for host in [1, 2] {
        lab.rig.host = Some([10, 0, 0, host].into());
        let ids = lab.start("oven");
        lab.report(ids[0], r#"{"name": "oven", "hostname": "pi"}"#);
        lab.idle(1);
        assert_eq!(lab.named(), [""; 0]);
        lab.rig.close(&ids, false);
        lab.idle(5);
    }
}

#[test]
fn an_agent_is_missed_after_a_restart_of_the_broker_that_was_unclean_or_short() {
    for (was_clean, seconds, is_missed) in
        [(false, 9e4, true), (true, 60.0, true), (true, 700.0, false)]
    {
        let mut lab = Lab::new();
        lab.start("oven");
        lab.restart_broker(was_clean, seconds);
        lab.rig.connect(Role::Subscriber, &["", "control"]);
        lab.idle(29);
        assert_eq!(lab.seen, [""; 0]);
        lab.idle(2);
        assert_eq!(lab.named() == ["agent-lost oven"], is_missed);
    }
}

#[test]
fn a_loss_is_seen_and_dated_rightly_when_the_clock_is_set_back() {
    let mut lab = Lab::new();
    let oven = lab.start("oven");
    lab.rig.close(&oven, false);
    let gone_at = lab.rig.now;
    lab.rig.now = lab.rig.roster.time_at(gone_at - 3600.0, gone_at);
    lab.idle(4);
    assert_eq!(lab.problems()[0].since, Some(gone_at - 3600.0));
}

#[test]
fn a_wrong_clock_is_one_problem_for_its_computer_and_the_brokers_if_all_agree() {
    let mut lab = Lab::new();
    let mut start = |host: u8, name: &str, seconds: f64| {
        lab.rig.host = Some([10, 0, 0, host].into());
        let [publisher, _] = lab.start(name);
        let millis = ((lab.rig.now + seconds) * 1e3) as i64;
        lab.report(
            publisher,
            &format!(r#"{{"name": "{name}", "timestamp": {{"$date": {millis}}}}}"#),
        );
        lab.idle(1);
        Vec::from_iter(
            lab.problems()
                .into_iter()
                .map(|it| format!("{} {}", it.message, it.evidence)),
        )
    };
    start(1, "oven", -40.0);
    let [problem] = &start(1, "door", -40.0)[..] else {
        panic!("not one")
    };
    assert!(problem.starts_with("The clock of 10.0.0.1 is behind") && problem.contains("By 40 s"));
    let [problem] = &start(2, "press", -40.0)[..] else {
        panic!("not one")
    };
    assert!(problem.starts_with("The broker's clock is ahead"));
    assert_eq!(start(3, "cron", 0.0).len(), 2);
}

#[test]
fn a_change_of_settings_is_spelt_out_once_for_all_whom_it_concerns() {
    let mut lab = Lab::new();
    _ = ["oven", "door"].map(|name| lab.start(name));
    let edited = LAB.replace("[oven]", "[agents]\nfps = 50\n[oven]\nperiod = 250");
    lab.rig.settings = Settings::parse(edited).unwrap();
    lab.idle(1);
    assert_eq!(
        lab.named(),
        ["older-settings door log", "older-settings oven"]
    );
    assert!(lab.problems()[1].evidence.contains("period unset → 250"));
}
