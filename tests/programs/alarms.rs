//! The alarms that a broker runs, its webhook, and what it remembers.

use std::path::PathBuf;

use mads_core::Severity;
use mads_core::admin::{SignalCopies, ask_about_alarms, report_of};
use mads_core::alarm::{Episode, WebhookTest};
use mads_core::broker::{AlarmAnswer, AlarmRequest, Broker, Command, StateFolder};
use mads_core::health::{AgentState, Problem};
use mads_core::journal;
use mads_core::settings::Tag;
use mads_core::signal::Signals;
use mads_core::source::Identity;
use mads_core::wire::Message;

use crate::options;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::webhook::{SECRET, WebhookServer};
use crate::support::{Site, is_silent, publish, receive, until};

const OVEN: &str = "[signals]\nc = 'oven:/c'\n[alarms.hot]\nwhen = 'c > 70'\npublish = 'alarms'\n";

fn signals_path(site: &Site) -> PathBuf {
    site.folder.path().join("state/signals.toml")
}

fn site_with(signals: &str, server: Option<&WebhookServer>) -> Site {
    let site = Site::new("[pump]\nperiod = 5\n");
    let notify = server.map(|it| format!("[notify]\nurl = '{}'\n", it.url()));
    std::fs::create_dir(site.folder.path().join("state")).unwrap();
    let text = format!("{signals}{}", notify.unwrap_or_default());
    std::fs::write(signals_path(&site), text).unwrap();
    site
}

fn start(site: &Site) -> Broker {
    let mut options = options(site);
    options.state = Some(StateFolder::at(site.folder.path().join("state")));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn heat(publisher: &zmq::Socket, values: &[i32]) {
    for value in values {
        publish(publisher, "oven", &format!(r#"{{"c":{value}}}"#));
    }
}

fn episodes(broker: &Broker) -> Vec<Episode> {
    report_of(broker).unwrap().alarms.episodes
}

fn problem(broker: &Broker, code: &str) -> Option<Problem> {
    let status = broker.status();
    status.problems.iter().find(|it| it.code == code).cloned()
}

#[track_caller]
fn awaited_problem(broker: &Broker, code: &str) -> Problem {
    until(code, || problem(broker, code).is_some());
    problem(broker, code).unwrap()
}

fn shown_signals(broker: &Broker) -> String {
    match ask_about_alarms(broker, AlarmRequest::ReadSignals).unwrap() {
        AlarmAnswer::Signals { text, .. } => text.unwrap_or_default(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_raising_is_published_and_is_an_error_until_the_command_acknowledges_it() {
    let site = site_with(OVEN, None);
    site.use_ipc();
    let broker = start(&site);
    let agent = site.subscriber("alarms");
    drop(site.publisher("alarms"));
    heat(&site.publisher("oven"), &[60, 80, 60]);
    assert!(receive(&agent).contains(r#""state":"raised""#));
    assert!(receive(&agent).contains(r#""state":"cleared""#));
    drop(broker);

    let broker = start(&site);
    let raised = awaited_problem(&broker, "alarm-raised");
    assert_eq!(raised.severity, Severity::Error);
    assert_eq!(raised.message, "Alarm hot: c > 70.");
    let uri = site.uri();
    let (_, listed, _) = run(INSPECT, &["alarms", &uri]);
    assert!(listed.contains("hot: c > 70, cleared at") && listed.contains("not acknowledged"));
    let (code, _, said) = run(INSPECT, &["alarms", &uri, "--acknowledge=cold"]);
    assert!(code == 1 && said.contains("cold"), "{said}");

    let (_, json, _) = run(INSPECT, &["alarms", &uri, "--acknowledge=hot", "--json"]);
    let rows: Vec<serde_json::Value> = serde_json::from_str(&json).unwrap();
    assert!(rows.len() == 1 && rows[0]["acknowledged"] == true, "{json}");
    until("no problem", || problem(&broker, "alarm-raised").is_none());
}

#[test]
fn an_alarm_that_stays_raised_across_a_restart_is_one_episode_and_is_posted_once() {
    let server = WebhookServer::start();
    let site = site_with(&format!("{OVEN}until = 'c < 65'\n"), Some(&server));
    let broker = start(&site);
    heat(&site.publisher("oven"), &[80]);
    until("the post", || server.count() == 1);
    drop(broker);

    let broker = start(&site);
    let agent = site.subscriber("alarms");
    drop(site.publisher("alarms"));
    let publisher = site.publisher("oven");
    assert_eq!(episodes(&broker)[0].cleared_at, None);
    heat(&publisher, &[68, 81, 68]);
    assert!(is_silent(&agent));
    assert_eq!(episodes(&broker)[0].cleared_at, None);
    heat(&publisher, &[60]);
    assert!(receive(&agent).contains(r#""state":"cleared""#));
    assert_eq!(episodes(&broker).len(), 1);
    assert_eq!(server.texts("alarm-raised").len(), 1);
}

/// Its journal has a door that opened 100 s ago, and an oven that sent until the broker stopped.
fn stopped_for(seconds: f64, server: Option<&WebhookServer>) -> Site {
    let signals = "[signals]\ndoor = 'door:/open'\nc = 'oven:/c'\n\
                   [alarms.ajar]\nwhen = 'door > 0'\nfor = 78\n\
                   [alarms.hot]\nwhen = 'c > 70'\nfor = 50\n\
                   [alarms.mute]\nsilent = 'door'\nfor = 90\n";
    let site = site_with(signals, server);
    let now = mads_core::now();
    let end = now - seconds;
    let door = Message::new(end.min(now - 100.0), &["door", r#"{"open":1}"#]);
    let oven = (-30..=0).map(|it| oven_at(end + f64::from(it), 80));
    let mut messages = Vec::from_iter(oven.chain([door]));
    messages.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
    leave_behind(&site, messages, &[], end - 40.0);
    site
}

fn leave_behind(site: &Site, messages: Vec<Message>, episodes: &[Episode], watched_until: f64) {
    site.write("journal_mib = 8\n");
    let state = site.folder.path().join("state");
    journal::import(&state.join("journal"), messages).unwrap();
    let history =
        serde_json::json!({"version": 2, "episodes": episodes, "watched_until": watched_until});
    std::fs::write(state.join("alarms.json"), history.to_string()).unwrap();
}

fn episode(alarm: &str, cause: &str, raised_at: f64, cleared_at: Option<f64>) -> Episode {
    Episode {
        number: 1,
        alarm: alarm.into(),
        sender: String::new(),
        cause: cause.into(),
        raised_at,
        arrived_at: raised_at,
        cleared_at,
        raisings: 1,
        is_acknowledged: true,
        is_cut_short: false,
        recording: None,
    }
}

fn oven_at(time: f64, value: i32) -> Message {
    Message::new(time, &["oven", &format!(r#"{{"c":{value}}}"#)])
}

#[test]
fn a_value_is_not_believed_if_a_kill_has_lost_the_message_that_cleared_its_alarm() {
    let site = site_with(OVEN, None);
    let end = mads_core::now() - 10.0;
    let other = Message::new(end, &["pump", "{}"]);
    let cleared = episode("hot", "c > 70", end - 20.0, Some(end + 0.4));
    let messages = vec![oven_at(end - 20.0, 80), other];
    leave_behind(&site, messages, &[cleared], end + 0.5);
    let broker = start(&site);
    awaited_problem(&broker, "alarm-blind");
    assert_eq!(episodes(&broker).len(), 1);
}

#[test]
fn an_alarm_that_a_function_of_time_clears_in_a_break_is_cleared() {
    let signals = "[signals]\nc = 'oven:/c'\n[alarms.hot]\nwhen = 'highest(c, 5) > 70'\n";
    let site = site_with(signals, None);
    let end = mads_core::now() - 10.0;
    let raised = episode("hot", "highest(c, 5) > 70", end - 20.0, None);
    let messages = vec![oven_at(end - 20.0, 80), oven_at(end, 60)];
    leave_behind(&site, messages, &[raised], end);
    let broker = start(&site);
    until("the clearing", || {
        let is_cleared = |it: &Episode| it.cleared_at.is_some() && !it.is_cut_short;
        episodes(&broker).iter().any(is_cleared)
    });
    let cleared_at = episodes(&broker)[0].cleared_at.unwrap();
    assert!((cleared_at - end - 5.0).abs() < 0.1, "{}", cleared_at - end);
}

#[test]
fn after_a_kill_a_held_input_is_known_from_the_journal_and_its_count_goes_on_without_the_break() {
    let server = WebhookServer::start();
    let site = stopped_for(25.0, Some(&server));
    let began_at = mads_core::now();
    let broker = start(&site);
    awaited_problem(&broker, "alarm-raised");
    let alarms = report_of(&broker).unwrap().alarms;
    let [ajar] = &alarms.episodes[..] else {
        panic!("{:?}", alarms.episodes);
    };
    assert!(ajar.alarm == "ajar" && (ajar.raised_at - began_at - 3.0).abs() < 2.0);
    assert_eq!(Vec::from_iter(alarms.blind.keys()), ["hot"]);
    assert!(alarms.blind["hot"].is_initial);
    let absence = alarms.blind_spans.iter().find(|it| it.alarm.is_none());
    assert!((began_at - absence.unwrap().from - 25.0).abs() < 2.0);
    until("the post", || {
        let posts = server.texts("alarm-blind").concat();
        posts.matches("All alarms were blind for ").count() == 1
    });
}

#[test]
fn a_value_from_before_a_long_break_is_not_believed() {
    let site = stopped_for(600.0, None);
    let broker = start(&site);
    awaited_problem(&broker, "alarm-blind");
    let alarms = report_of(&broker).unwrap().alarms;
    assert!(alarms.blind.contains_key("ajar") && alarms.episodes.is_empty());
}

#[test]
fn alarms_go_on_through_a_relaunch_and_a_pause() {
    let site = site_with(OVEN, None);
    let broker = start(&site);
    broker.command(Command::Relaunch).unwrap();
    let publisher = site.publisher("oven");
    broker.command(Command::Pause).unwrap();
    heat(&publisher, &[80]);
    awaited_problem(&broker, "alarm-raised");
}

#[test]
fn an_alarm_with_no_data_is_a_warning_and_is_posted() {
    let server = WebhookServer::start();
    let site = site_with(OVEN, Some(&server));
    let broker = start(&site);
    let blind = awaited_problem(&broker, "alarm-blind");
    assert_eq!(blind.severity, Severity::Warning);
    until("the post", || server.texts("alarm-blind").len() == 1);
    heat(&site.publisher("oven"), &[20]);
    until("sight", || problem(&broker, "alarm-blind").is_none());
}

#[test]
fn what_the_webhook_refuses_waits_through_a_restart_and_its_address_is_never_shown() {
    let server = WebhookServer::start();
    server.set_down(true);
    let site = site_with(OVEN, Some(&server));
    let broker = start(&site);
    heat(&site.publisher("oven"), &[80, 60]);
    assert!(awaited_problem(&broker, "webhook").evidence.contains("503"));
    let log = Vec::from_iter(broker.log_from(0).into_iter().map(|it| it.text));
    let status = serde_json::to_string(&*broker.status()).unwrap();
    let shown = format!("{log:?} {status} {}", shown_signals(&broker));
    assert!(!shown.contains(SECRET), "{shown}");
    drop(broker);

    server.set_down(false);
    let _broker = start(&site);
    until("the post", || server.texts("alarm-raised").len() == 1);
}

#[test]
fn a_flood_of_alarms_is_merged_and_none_is_dropped() {
    let server = WebhookServer::start();
    let rules = (0..60).map(|it| format!("[alarms.a{it}]\nwhen = 'c > {it}'\n"));
    let signals = format!("[signals]\nc = 'oven:/c'\n{}", String::from_iter(rules));
    let site = site_with(&signals, Some(&server));
    let _broker = start(&site);
    heat(&site.publisher("oven"), &[99]);
    until("every alarm", || {
        let all = server.texts("alarm-raised").concat();
        (0..60).all(|it| all.contains(&format!("Alarm a{it}:")))
    });
    assert!(server.count() <= 10);
}

#[test]
fn an_agents_error_is_posted_without_its_words_and_is_remembered_with_its_topic() {
    let server = WebhookServer::start();
    let site = site_with("", Some(&server));
    let broker = start(&site);
    let _reader = site.subscriber("flow");
    let agent = site.agent("pump", &[]);
    until("its topic", || {
        publish(&agent.publisher, "flow", r#"{"v":1}"#);
        let status = broker.status();
        let mut agents = status.agents.iter();
        agents.any(|it| it.state == AgentState::Running && it.last_message.is_some())
    });
    let event = r#"{"name":"pump","event":"message","info":{"error":"valve stuck"}}"#;
    publish(&agent.publisher, "agent_event", event);
    until("the post", || server.texts("agent-error").len() == 1);
    assert!(!server.texts("agent-error")[0].contains("valve"));
    site.write("[pump]\nperiod = 2\n");
    site.wait_until_served("period = 2");
    drop(broker);

    let past = report_of(&start(&site)).unwrap().occurrences;
    for words in ["reported an error: valve stuck", "[pump] period 5 → 2"] {
        let found = past.iter().find(|it| it.text.contains(words));
        assert!(
            found.is_some_and(|it| it.topics == ["flow".into()]),
            "{past:?}"
        );
    }
    assert!(past.iter().any(|it| it.text == "The broker stopped."));
}

#[test]
fn a_save_needs_the_present_version_and_keeps_the_webhook() {
    let server = WebhookServer::start();
    let site = site_with(OVEN, Some(&server));
    let broker = start(&site);
    let shown = shown_signals(&broker);
    let save = |text: String| {
        let base = Tag::of(&shown);
        ask_about_alarms(&broker, AlarmRequest::SaveSignals { base, text })
    };
    let refusal = save(shown.replace("c > 70", "c >")).unwrap_err();
    assert!(refusal.message.contains("hot"), "{refusal}");
    assert_eq!(save(shown.replace("70", "50")).unwrap(), AlarmAnswer::Done);
    assert_eq!(
        save(shown.replace("70", "90")).unwrap(),
        AlarmAnswer::Conflict
    );
    heat(&site.publisher("oven"), &[60]);
    until("the post", || {
        server.texts("alarm-raised") == ["Alarm hot: c > 50."]
    });

    ask_about_alarms(&broker, AlarmRequest::TestWebhook).unwrap();
    until("the test", || {
        broker.status().alarms.as_ref().unwrap().webhook.test == Some(WebhookTest::Taken)
    });
    assert_eq!(server.texts("test").len(), 1);
}

#[test]
fn a_broken_file_is_an_error_that_hides_the_address_and_the_last_good_alarms_run() {
    let site = site_with(OVEN, None);
    let broker = start(&site);
    let text = format!("{OVEN}[notify]\nurl = http://127.0.0.1:1/{SECRET}\n");
    std::fs::write(signals_path(&site), text).unwrap();
    let fault = awaited_problem(&broker, "signals").evidence;
    assert!(
        fault.contains("line 7") && !fault.contains(SECRET),
        "{fault}"
    );
    heat(&site.publisher("oven"), &[80]);
    awaited_problem(&broker, "alarm-raised");
}

#[test]
fn what_a_window_has_kept_reaches_the_broker_only_by_consent_and_then_every_desk() {
    let site = site_with("", None);
    let broker = start(&site);
    let [first, second] = ["first", "second"].map(|desk| SignalCopies {
        network: Identity::of_file(&site.path(), "broker"),
        own: site.folder.path().join(desk).join("signals.toml"),
        chosen: None,
    });
    std::fs::create_dir(site.folder.path().join("first")).unwrap();
    std::fs::write(&first.own, OVEN).unwrap();
    assert_eq!(
        first
            .share(&broker, false)
            .unwrap()
            .offer
            .unwrap()
            .alarms
            .len(),
        1
    );
    assert_eq!(shown_signals(&broker), "");
    assert!(first.share(&broker, true).unwrap().is_in_step);
    assert!(second.share(&broker, false).unwrap().is_in_step);
    assert!(
        Signals::read(&second.own)
            .unwrap()
            .alarms
            .contains_key("hot")
    );

    // A removal is passed on too, and nothing is offered a second time.
    std::fs::write(&second.own, "[signals]\nc = 'oven:/c'\n").unwrap();
    second.share(&broker, false).unwrap();
    assert_eq!(first.share(&broker, false).unwrap().offer, None);
    assert!(Signals::read(&first.own).unwrap().alarms.is_empty());
    assert_eq!(broker.status().alarms.as_ref().unwrap().running, 0);
}

#[test]
fn watch_posts_from_a_live_source_and_never_from_a_recording() {
    let server = WebhookServer::start();
    let site = site_with(OVEN, Some(&server));
    let signals = format!("--signals={}", signals_path(&site).display());
    let bag = site.folder.path().join("a.bag");
    crate::support::write_bag(&bag, [(1.0, "oven", r#"{"c":80}"#.to_owned())]);
    let (_, printed, _) = run(INSPECT, &["watch", bag.to_str().unwrap(), &signals]);
    assert!(printed.contains("hot"), "{printed}");
    assert_eq!(server.count(), 0);

    let _broker = crate::start(&site);
    let _watch = Running::start_quietly(INSPECT, &["watch", &site.uri(), &signals]);
    heat(&site.publisher("oven"), &[80]);
    until("the post", || {
        server.texts("alarm-raised") == ["Alarm hot: c > 70."]
    });
}

#[cfg(unix)]
#[test]
fn the_time_for_which_the_broker_stands_still_counts_toward_no_silence() {
    let signals = "[signals]\nc = 'oven:/c'\n[alarms.mute]\nsilent = 'c'\nfor = 4\n";
    let site = site_with(signals, None);
    site.use_ipc();
    let state = site.folder.path().join("state");
    let broker = site.start_program(&["--state", state.to_str().unwrap()]);
    let publisher = site.publisher("oven");
    heat(&publisher, &[60]);
    // The alarms are at rest by then.
    std::thread::sleep(std::time::Duration::from_millis(500));
    broker.signal("-STOP");
    std::thread::sleep(std::time::Duration::from_secs(5));
    let continued_at = mads_core::now();
    broker.signal("-CONT");

    let raised_at = || {
        let (_, json, _) = run(INSPECT, &["alarms", &site.uri(), "--json"]);
        let rows: Vec<serde_json::Value> = serde_json::from_str(&json).unwrap();
        rows.iter().find(|it| it["cleared"].is_null())?["raised"].as_f64()
    };
    until("the true silence", || raised_at().is_some());
    assert!(raised_at().unwrap() > continued_at);
}
