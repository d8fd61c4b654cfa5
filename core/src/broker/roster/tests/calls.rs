//! Commands to some agents, and to no other.

use super::*;
use crate::health::Instruction::{self, Info, Restart, Shutdown};

impl Rig {
    fn tell(&mut self, instruction: Instruction, targets: &[&str]) {
        let targets = Vec::from_iter(targets.iter().map(ToString::to_string));
        self.roster.tell(instruction, &targets, self.now).unwrap();
        self.wait(0.0);
    }

    fn answer(&mut self, publisher: u64, name: &str) {
        let answer = Value::object([("agent", name.into())]);
        self.roster.note_info(publisher, &answer, self.now);
        self.wait(0.1);
    }

    fn sent(&mut self) -> Vec<(Instruction, Vec<u64>)> {
        let sendings = self.roster.take_sendings().into_iter();
        sendings
            .map(|it| (it.instruction, it.subscribers))
            .collect()
    }

    fn outcome(&self) -> String {
        self.roster.roll_calls().last().unwrap().summary()
    }

    /// Two agents that only await commands.
    fn with_twins() -> (Self, [u64; 2], [u64; 2]) {
        let mut rig = Self::new();
        let [oven, door] = ["oven", "door"].map(|name| rig.start(name));
        rig.wait(20.0);
        (rig, oven, door)
    }
}

#[test]
fn subscriptions_that_fit_one_agent_are_enough_and_its_return_with_new_values_is_told() {
    let (mut rig, _, _) = Rig::with_twins();
    let start = |rig: &mut Rig| {
        let ids = rig.start("log");
        rig.peers.last_mut().unwrap().topics = ["".into(), "control".into()].into();
        rig.wait(2.0);
        ids
    };
    let log = start(&mut rig);
    rig.settings = Settings::parse(format!("{INI}gain = 2\n")).unwrap();
    rig.wait(0.0);
    rig.tell(Restart, &["log"]);
    assert_eq!(rig.sent(), [(Restart, vec![log[1]])]);
    rig.close(&log, false);
    rig.wait(9.0);
    assert_eq!(rig.state("log"), AgentState::Stopped);
    assert_eq!(rig.outcome(), "Waiting for log to restart.");
    start(&mut rig);
    assert_eq!(rig.outcome(), "Back with the new values: log.");
}

#[test]
fn a_wrong_guess_is_found_out_by_asking() {
    let (mut rig, oven, door) = Rig::with_twins();
    rig.tell(Shutdown, &["oven"]);
    assert_eq!(rig.sent(), [(Info, vec![oven[1]])]);
    rig.answer(door[0], "door");
    assert_eq!(rig.sent(), [(Shutdown, vec![door[1]])]);
    rig.close(&[oven[0], door[1]], false);
    assert_eq!(rig.outcome(), "Stopped: oven.");
    assert_eq!(rig.state("door"), AgentState::Running);
}

#[test]
fn with_no_answer_nothing_is_sent_and_a_late_answer_proves_nothing() {
    let (mut rig, oven, door) = Rig::with_twins();
    rig.tell(Restart, &["oven"]);
    rig.wait(2.5);
    rig.answer(oven[0], "oven");
    rig.wait(2.5);
    let asked = [oven[1], door[1], door[1]].map(|id| (Info, vec![id]));
    assert_eq!(rig.sent(), asked);
    assert!(rig.outcome().starts_with("Not sent to: oven."));
}

#[test]
fn twins_that_are_both_meant_need_no_question_unless_a_stranger_looks_like_them() {
    let (mut rig, oven, door) = Rig::with_twins();
    rig.tell(Restart, &["oven", "door"]);
    assert_eq!(rig.sent(), [(Restart, vec![oven[1], door[1]])]);
    rig.close(&oven, false);
    rig.wait(31.0);
    let outcome = rig.outcome();
    assert!(
        outcome.ends_with("Ended, and not back: oven. Did not restart: door."),
        "{outcome}"
    );
    assert_eq!(rig.state("oven"), AgentState::Lost);

    rig.connect(Role::Subscriber, &["control"]);
    rig.wait(20.0);
    rig.tell(Restart, &["door"]);
    assert_eq!(rig.sent()[0].0, Info);
}

#[test]
fn a_host_picks_one_namesake_and_a_wrong_name_gets_a_hint() {
    let mut rig = Rig::new();
    let here = rig.start("oven");
    rig.host = Some([10, 0, 0, 2].into());
    let there = rig.start("oven");
    rig.wait(20.0);
    rig.tell(Restart, &["oven@10.0.0.2"]);
    rig.tell(Restart, &["oven@localhost"]);
    assert_eq!(rig.sent(), [there, here].map(|ids| (Restart, vec![ids[1]])));
    for (target, cause) in [
        ("Oven", "but there is oven"),
        ("door", "door is not started"),
    ] {
        let error = rig
            .roster
            .tell(Restart, &[target.into()], rig.now)
            .unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_question_to_all_says_who_answered() {
    let (mut rig, oven, _) = Rig::with_twins();
    rig.roster.hears_answers = true;
    rig.roster.note_broadcast(Info, rig.now);
    rig.answer(oven[0], "oven");
    rig.wait(5.0);
    assert!(
        rig.outcome()
            .ends_with("Did not answer: door. Answered: oven.")
    );
}

#[test]
fn a_command_excuses_no_later_crash_and_no_instance_that_stays_away() {
    for (returning, crashes) in [(2, true), (1, false)] {
        let mut rig = Rig::new();
        let old = [rig.start("oven"), rig.start("oven")];
        rig.wait(20.0);
        rig.tell(Restart, &["oven"]);
        rig.close(old.as_flattened(), false);
        let new = Vec::from_iter((0..returning).map(|_| rig.start("oven")));
        rig.wait(2.0);
        if crashes {
            rig.close(&new[0], false);
        }
        for _ in 0..40 {
            rig.wait(1.0);
        }
        let oven = &rig.roster.agents()[0];
        assert_eq!([oven.instances, oven.lost_instances], [1, 1]);
    }
}
