use std::path::Path;

use super::*;
use crate::plan::{Plan, ProcessState};
use crate::settings::Settings;

fn load(machine: &mut Machine, text: &str) {
    let plan = Plan::of(&Settings::parse(text).unwrap(), Path::new("/p/plan"));
    machine.load(&plan.unwrap().instances);
}

fn started(text: &str) -> Machine {
    let mut machine = Machine::default();
    load(&mut machine, text);
    machine.start_all();
    machine
}

/// Such as `+a -b !c ?d`, for a start, a request to end, a kill, and a start that is declined.
fn step(machine: &mut Machine, now: f64) -> String {
    let actions = machine.step(now).into_iter().map(|action| match action {
        Action::Spawn(instance) => format!("+{}", instance.name),
        Action::Terminate(name) => format!("-{name}"),
        Action::Kill(name) => format!("!{name}"),
        Action::Decline(name) => format!("?{name}"),
    });
    Vec::from_iter(actions).join(" ")
}

fn end(machine: &mut Machine, name: &str, code: i32, now: f64) {
    let end = Crash {
        exit_code: Some(code),
        last_lines: Vec::new(),
    };
    machine.note_exit(name, end.exit_code);
    machine.note_gone(name, end, now);
}

fn states(machine: &Machine) -> Vec<ProcessState> {
    machine.statuses(0.0).iter().map(|it| it.state).collect()
}

#[test]
fn a_process_waits_for_every_instance_of_its_after_and_for_nobody_else() {
    let mut machine = started(
        "broker = { command = 'mads broker', ready = 'broker' }\n\
         db = { command = 'x', after = 'broker', ready = 'log:up', scale = 2 }\n\
         other = { command = 'x', ready = 'delay:3' }\n\
         then = { command = 'x', after = 'other' }\n\
         user = { command = 'x', after = 'db' }",
    );
    assert_eq!(step(&mut machine, 0.0), "+db[1] +db[2] +other");
    machine.note_ready("db[1]");
    assert_eq!(step(&mut machine, 2.9), "");
    assert_eq!(step(&mut machine, 3.0), "+then");
    assert!(machine.statuses(10.0)[1].is_late);
    machine.note_ready("db[2]");
    assert_eq!(step(&mut machine, 11.0), "+user");
}

#[test]
fn waiting_for_a_disabled_process_is_known_and_a_start_by_hand_does_not_wait() {
    let mut machine =
        started("a = { command = 'x', enabled = false }\nb = { command = 'x', after = 'a' }");
    assert_eq!(step(&mut machine, 0.0), "");
    assert!(machine.statuses(0.0)[1].waits_in_vain);
    machine.start("b").unwrap();
    assert_eq!(step(&mut machine, 0.0), "+b");
}

#[test]
fn the_delay_doubles_to_its_limit_and_a_steady_run_resets_it() {
    let mut machine = started("a = { command = 'x', relaunch = true }");
    let mut now = 0.0;
    assert_eq!(step(&mut machine, now), "+a");
    for delay in [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8, 25.6, 30.0, 30.0] {
        end(&mut machine, "a", 1, now);
        assert_eq!(step(&mut machine, now + delay - 0.01), "");
        now += delay + 0.01;
        assert_eq!(step(&mut machine, now), "+a");
        assert!(machine.statuses(now)[0].crash.is_some());
    }
    step(&mut machine, now + 10.0);
    assert_eq!(machine.statuses(now)[0].crash, None);
    end(&mut machine, "a", 1, now + 10.0);
    assert_eq!(step(&mut machine, now + 10.11), "+a");
    end(&mut machine, "a", 0, now + 11.0);
    assert_eq!(step(&mut machine, now + 99.0), "");
    assert_eq!(states(&machine), [ProcessState::Stopped]);
}

#[test]
fn a_failure_ends_its_own_children_and_nobody_else() {
    let mut machine = started("a.command = 'x'\nb = { command = 'x', after = 'a' }");
    step(&mut machine, 0.0);
    machine.note_exit("a", None);
    assert_eq!(step(&mut machine, 1.0), "-a");
    machine.note_gone("a", Crash::default(), 1.0);
    assert_eq!(step(&mut machine, 99.0), "");
    assert_eq!(
        states(&machine),
        [ProcessState::Failed, ProcessState::Running]
    );
}

#[test]
fn stopping_goes_backwards_and_kills_after_the_grace() {
    let mut machine = started(
        "a.command = 'x'\n\
         b = { command = 'x', after = 'a' }\n\
         c = { command = 'x', after = 'b', relaunch = true }\n\
         d.command = 'x'",
    );
    step(&mut machine, 0.0);
    end(&mut machine, "b", 0, 0.0);
    machine.stop_all();
    assert_eq!(step(&mut machine, 1.0), "-d -c");
    end(&mut machine, "d", 143, 1.0);
    assert_eq!(step(&mut machine, 5.9), "");
    assert_eq!(step(&mut machine, 6.0), "!c");
    end(&mut machine, "c", 137, 6.0);
    assert_eq!(step(&mut machine, 7.0), "-a");
    end(&mut machine, "a", 143, 7.0);
    assert!(machine.is_idle());
    assert_eq!(states(&machine), [ProcessState::Stopped; 4]);
}

#[test]
fn a_restart_waits_until_nothing_of_the_last_run_is_left() {
    let mut machine = started("a.command = 'x'");
    step(&mut machine, 0.0);
    machine.restart("a").unwrap();
    assert_eq!(step(&mut machine, 1.0), "-a");
    machine.note_exit("a", None);
    assert_eq!(step(&mut machine, 2.0), "");
    machine.note_gone("a", Crash::default(), 2.0);
    assert_eq!(step(&mut machine, 2.0), "+a");
    let status = &machine.statuses(2.0)[0];
    assert_eq!((status.restarts, &status.crash), (1, &None));
}

#[test]
fn a_changed_plan_starts_and_stops_nothing() {
    let mut machine = started("a.command = 'x'\nb = { command = 'x', relaunch = true }");
    step(&mut machine, 0.0);
    load(&mut machine, "a.command = 'y'\nc.command = 'x'");
    assert_eq!(step(&mut machine, 1.0), "");
    let statuses = machine.statuses(1.0);
    assert!(statuses[0].has_older_command && statuses[2].is_unlisted);
    assert_eq!(machine.restart("b"), Err(Refusal::Unknown("b".into())));
    end(&mut machine, "b", 1, 1.0);
    assert_eq!(step(&mut machine, 9.0), "");
    assert_eq!(machine.statuses(9.0).len(), 2);
}

#[test]
fn no_order_and_no_relaunch_runs_a_command_that_is_not_approved() {
    let mut machine = Machine {
        needs_approval: true,
        ..Machine::default()
    };
    load(&mut machine, "a = { command = 'x', relaunch = true }");
    machine.start_all();
    assert_eq!(machine.start("a"), Err(Refusal::Unapproved("a".into())));
    assert_eq!(step(&mut machine, 0.0), "");
    machine.approve(vec![machine.statuses(0.0)[0].launch.clone()]);
    machine.start_all();
    assert_eq!(step(&mut machine, 0.0), "+a");

    for changed in ["command = 'y'", "command = 'x', workdir = 'other'"] {
        load(&mut machine, "a.command = 'x'");
        machine.start_all();
        step(&mut machine, 0.0);
        load(
            &mut machine,
            &format!("a = {{ {changed}, relaunch = true }}"),
        );
        assert!(machine.restart("a").is_err());
        end(&mut machine, "a", 1, 1.0);
        assert_eq!(step(&mut machine, 9.0), "?a");
        assert_eq!(step(&mut machine, 99.0), "");
    }
}

#[test]
fn the_next_owner_goes_on_where_the_last_one_was() {
    let text = "a.command = 'x'\nb.command = 'x'\nc.command = 'x'\n\
                d = { command = 'x', relaunch = true }";
    let mut first = started(text);
    step(&mut first, 0.0);
    first.stop("b").unwrap();
    for name in ["b", "c", "d"] {
        end(&mut first, name, 3, 1.0);
    }
    let mut second = next_owner(&first, text);
    assert_eq!(second.statuses(0.0), first.statuses(0.0));
    assert_eq!(step(&mut second, 0.0), "+d");
}

fn scaled(scale: u32) -> String {
    format!("w = {{ command = 'x', scale = {scale} }}")
}

fn next_owner(first: &Machine, text: &str) -> Machine {
    let mut second = Machine::default();
    load(&mut second, text);
    for memory in first.memories() {
        let is_alive = memory.running.is_some();
        second.restore(memory, is_alive, 0.0);
    }
    second
}

#[test]
fn an_instance_stays_the_same_across_a_change_of_scale() {
    for has_new_owner in [false, true] {
        let rescale = |machine: &mut Machine, scale| {
            if has_new_owner {
                *machine = next_owner(machine, &scaled(scale))
            } else {
                load(machine, &scaled(scale))
            }
        };
        let mut machine = started(&scaled(1));
        assert_eq!(step(&mut machine, 0.0), "+w");
        rescale(&mut machine, 2);
        machine.start_all();
        assert_eq!(step(&mut machine, 0.0), "+w[2]");

        rescale(&mut machine, 1);
        assert!(machine.statuses(0.0).iter().all(|it| it.table == "w"));
        machine.start("w[2]").unwrap();
        machine.start_all();
        assert_eq!(step(&mut machine, 0.0), "");
        machine.restart("w").unwrap();
        machine.restart("w[2]").unwrap();
        assert_eq!(step(&mut machine, 0.0), "-w[2] -w");
        end(&mut machine, "w[1]", 143, 0.0);
        end(&mut machine, "w[2]", 143, 0.0);
        assert_eq!(step(&mut machine, 0.0), "+w");
        assert_eq!(states(&machine), [ProcessState::Running]);
    }
}

#[test]
fn a_ready_test_goes_on_after_a_good_end() {
    let text = "a = { command = 'x', ready = 'delay:5s' }\n\
                b = { command = 'x', after = 'a' }\n\
                c = { command = 'x', ready = 'port:5556' }\n\
                d = { command = 'x', after = 'c' }";
    let mut machine = started(text);
    assert_eq!(step(&mut machine, 0.0), "+a +c");
    end(&mut machine, "a", 0, 1.0);
    end(&mut machine, "c", 0, 1.0);
    assert_eq!(step(&mut machine, 4.9), "");
    assert_eq!(step(&mut machine, 5.0), "+b");
    let statuses = machine.statuses(10.0);
    assert!(statuses[2].is_late && !statuses[3].waits_in_vain);

    let mut machine = next_owner(&machine, text);
    assert_eq!(Vec::from_iter(machine.awaited_services().keys()), ["c"]);
    machine.note_ready("c");
    assert_eq!(step(&mut machine, 11.0), "+d");
    assert!(machine.awaited_services().is_empty());
}

#[test]
fn a_kill_waits_for_nobody() {
    let mut machine = started("a.command = 'x'\nb = { command = 'x', after = 'a' }");
    step(&mut machine, 0.0);
    machine.stop_all();
    assert_eq!(step(&mut machine, 0.0), "-b");
    machine.kill_all();
    assert_eq!(step(&mut machine, 0.0), "!b !a");
}
