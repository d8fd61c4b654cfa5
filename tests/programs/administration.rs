//! A broker that is driven from another program.

use std::process::{Command as Program, Stdio};

use mads_core::admin::{AdminError, Client, Login};
use mads_core::broker::{Broker, Command, Encryption, State};
use mads_core::file::IfExists;
use mads_core::keys::{KeyFolder, NamedKey};
use mads_core::settings::Role;
use mads_core::source::JoinOptions;

use crate::support::agents::PASSWORD;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, publish, receive, until};
use crate::{logged, options, start};

fn client(site: &Site, password: Option<&str>, editor: Option<&KeyFolder>) -> Client {
    let mut options = JoinOptions::default();
    options.credentials = site
        .client_key
        .map(|name| site.keys().credentials(name, "broker").unwrap());
    let editor = editor.map(|folder| folder.credentials("desk", "broker").unwrap());
    Client::new(
        site.uri().parse().unwrap(),
        &options,
        Login {
            password: password.map(|it| it.to_owned().into()),
            editor,
        },
    )
}

fn encrypted(site: &mut Site) -> Broker {
    site.encrypt();
    let mut options = options(site);
    options.encryption = Some(Encryption::new(site.keys(), "broker"));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn refusal<T>(outcome: Result<T, AdminError>) -> String {
    outcome.err().unwrap().to_string()
}

#[test]
fn a_refused_save_is_signed_and_leaves_the_file_and_a_stale_one_gets_the_newer_text() {
    let mut site = Site::new("");
    site.open_to_editors();
    let _broker = start(&site);
    let mut client = client(&site, Some(PASSWORD), None);
    let (etag, text) = client.get().unwrap();
    // With its signature left on, the reply would have a frame too many to be read as an error.
    assert!(refusal(client.put(&etag, "a = = 1")).starts_with("not valid TOML"));
    assert!(refusal(client.put(&etag, &"#".repeat((4 << 20) + 1))).starts_with("file too large"));
    site.write("[new]\n");
    assert!(
        matches!(client.put(&etag, &text), Err(AdminError::Conflict { on_disk }) if on_disk == site.read())
    );
}

#[test]
fn plain_tcp_neither_stops_the_broker_nor_changes_keys_and_ends_with_the_password_file() {
    let mut site = Site::new("");
    site.open_to_editors();
    let broker = start(&site);
    let mut client = client(&site, Some(PASSWORD), None);
    let key = site.keys().generate("pi", IfExists::Refuse).unwrap();
    assert!(refusal(client.command(Command::Stop)).contains("only from its own computer"));
    assert!(refusal(client.command(Command::Revoke(key))).contains("encrypted link"));
    std::fs::remove_file(site.folder.path().join("mads.ini.edit_password")).unwrap();
    logged(&broker, "because there is no password");
    assert!(refusal(self::client(&site, Some(PASSWORD), None).status()).contains("remote_edit"));
    assert_eq!(broker.status().state, State::Running);
}

#[test]
fn the_edit_port_obeys_the_whitelist_and_the_relaunch_that_closes_it_is_still_answered() {
    let mut site = Site::new("");
    let port = site.open_to_editors();
    let broker = start(&site);
    let mut client = client(&site, Some(PASSWORD), None);
    site.write("ip_whitelist = ['192.0.2.1']\n");
    client.command(Command::Relaunch).unwrap();
    let mut peer = crate::support::zmtp::greeted(port, "REQ");
    let _ = std::io::Read::read_to_end(&mut peer, &mut Vec::new());
    logged(&broker, "Address not allowed, at the edit port");
}

#[test]
fn with_an_editors_key_a_clients_key_is_refused_and_a_relaunch_stays_encrypted() {
    let mut site = Site::new("");
    site.open_to_editors();
    let broker = encrypted(&mut site);
    let desk = KeyFolder::new(site.folder.path().join("desk"));
    client(&site, Some(PASSWORD), None).status().unwrap();

    let key = desk.generate("desk", IfExists::Refuse).unwrap();
    desk.authorise("broker", broker.status().own_key.unwrap())
        .unwrap();
    KeyFolder::new(site.keys().path().join("editors"))
        .authorise("desk", key)
        .unwrap();
    broker.command(Command::Reload).unwrap();
    assert!(refusal(client(&site, Some(PASSWORD), None).status()).contains("editor's key"));
    assert!(matches!(
        client(&site, None, Some(&desk)).status(),
        Err(AdminError::NeedsPassword)
    ));

    let mut editor = client(&site, Some(PASSWORD), Some(&desk));
    editor.command(Command::Relaunch).unwrap();
    editor
        .command(Command::Enrol(NamedKey {
            name: "pi".into(),
            key,
        }))
        .unwrap();
    assert!(
        refusal(editor.command(Command::Enrol(NamedKey {
            name: "../pi".into(),
            key
        })))
        .contains("cannot name a key")
    );
    let status = editor.status().unwrap();
    assert!(status.encrypted && status.authorised.iter().any(|it| it.name == "pi"));
}

#[test]
fn an_edit_port_for_other_computers_needs_consent() {
    let site = Site::new("remote_edit = true\nedit_address = 'tcp://*:9094'\n");
    let failure = Broker::start(options(&site))
        .unwrap()
        .wait_until_started()
        .unwrap_err();
    assert!(
        failure
            .message
            .contains("tcp://*:9094, and nobody has agreed")
    );
}

#[test]
fn editors_that_flood_or_never_read_keep_nobody_out_and_delay_no_message() {
    let mut site = Site::new("");
    let port = site.open_to_editors();
    let _broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    let request = crate::support::zmtp::encoded(&["", "v3.0.0", "hello", ""]).repeat(1000);
    let mut crowd = Vec::from_iter((0..100).map(|_| crate::support::zmtp::greeted(port, "DEALER")));
    for peer in crowd.iter_mut().step_by(2) {
        let _cut_off = std::io::Write::write_all(peer, &request);
    }
    publish(&publisher, "t", "1");
    assert_eq!(receive(&subscriber), "1");
    until("the status", || {
        client(&site, Some(PASSWORD), None).status().is_ok()
    });
}

#[cfg(unix)]
#[test]
fn ipc_needs_no_password_names_a_version_that_it_cannot_serve_and_ends_the_broker() {
    let mut site = Site::new("");
    site.open_to_editors();
    site.use_ipc();
    let mut broker = Running::start_quietly(
        crate::support::programs::BROKER,
        &["-d", "--no-discovery", "-s", site.path().to_str().unwrap()],
    );
    until("the status", || {
        run(INSPECT, &["status", &site.uri()])
            .1
            .contains("The broker is running")
    });

    let socket = zmq::Context::new().socket(zmq::REQ).unwrap();
    socket
        .connect(&format!(
            "ipc://{}/run/broker-{}-admin.ipc",
            site.folder.path().display(),
            site.ports[2]
        ))
        .unwrap();
    let ask = |envelope: &str| {
        socket
            .send_multipart(["v2.5.0", "studio", "", envelope], 0)
            .unwrap();
        String::from_utf8(socket.recv_multipart(0).unwrap().join(&b' ')).unwrap()
    };
    assert!(
        ask(r#"{"version": 2, "command": "fly"}"#)
            .starts_with("v2.5.0 error the request has version 2")
    );
    assert!(
        ask(r#"{"version": 1, "command": "pause", "added_later": true}"#).starts_with("v2.5.0 ok")
    );
    assert_eq!(run(INSPECT, &["quit", &site.uri()]).0, 0);
    assert!(broker.0.wait().unwrap().success());
}

#[test]
fn the_password_command_opens_a_file_for_editing_and_takes_the_line_as_it_is_saved() {
    let site = Site::new("");
    let line = site.folder.path().join("line");
    std::fs::write(&line, "\u{feff}short\r\n").unwrap();
    let mut command = Program::new(INSPECT);
    let output = command
        .args(["password", site.path().to_str().unwrap(), "--open"])
        .stdin(std::fs::File::open(line).unwrap())
        .output()
        .unwrap();
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("easy to guess")
    );
    assert!(
        site.read()
            .contains("remote_edit = true\nedit_address = \"tcp://*:9094\"")
            && !site.read().contains("127.0.0.1")
    );
    assert!(
        run(INSPECT, &["password", site.path().to_str().unwrap()])
            .2
            .contains("empty")
    );
}

#[test]
fn a_restart_of_all_agents_is_logged_with_those_that_came_back() {
    let site = Site::new("[oven]\n[door]\n");
    let broker = start(&site);
    let agents = ["oven", "door"].map(|name| site.agent(name, &[]));
    until("both", || broker.status().agent_names().len() == 2);
    publish(
        &site.publisher("control"),
        "control",
        r#"{"cmd":"restart"}"#,
    );
    logged(&broker, "All agents were sent the command restart");
    drop(agents);
    let _back = ["oven", "door"].map(|name| site.agent(name, &[]));
    logged(&broker, "After the restart, 2 of 2 agents came back");
}

#[test]
fn a_status_has_all_that_happened_before_it_was_asked_for() {
    let site = Site::new("");
    site.use_ipc();
    let _broker = start(&site);
    let mut client = client(&site, None, None);
    let (publisher, subscriber) = site.link("t");
    let mut sent = || {
        let status = client.status().unwrap();
        let publishers = status.peers.iter().filter(|it| it.role == Role::Publisher);
        publishers.map(|it| it.traffic.total.messages).sum::<u64>()
    };
    let before = sent();
    for count in 1..=5 {
        publish(&publisher, "t", "{}");
        receive(&subscriber);
        assert_eq!(sent(), before + count);
    }
}

#[test]
fn match_on_a_broker_knows_every_topic_of_a_subscriber_that_follows_an_inspector() {
    let site = Site::new("");
    site.use_ipc();
    let _broker = start(&site);
    site.served_to("inspector").unwrap();
    let _subscriber = site.connect(zmq::SUB, 1, |socket| {
        for number in 0..300 {
            socket
                .set_subscribe(format!("t{number:03}").as_bytes())
                .unwrap();
        }
    });
    until("the subscriber", || {
        let (_, said, _) = run(INSPECT, &["match", "--on", &site.uri(), "t299"]);
        said.starts_with("t299: \"127.0.0.1:")
    });
}

#[test]
fn match_on_a_broker_names_those_who_keep_the_topic() {
    let site = Site::new("[plot]\nsub_topic = ['lab/+/force']\n[idle]\nsub_topic = ['lab']\n");
    site.use_ipc();
    let _broker = start(&site);
    let _plot = site.agent("plot", &["lab/"]);
    let ask = || {
        run(
            INSPECT,
            &[
                "match",
                "--json",
                "--on",
                &site.uri(),
                "lab/a/force",
                "lab/a/heat",
            ],
        )
        .1
    };
    until("the subscriber's name", || {
        ask().trim() == r#"{"lab/a/force":["plot"],"lab/a/heat":[]}"#
    });
}

#[test]
fn sixty_edits_at_once_are_all_made() {
    let mut site = Site::new("");
    site.open_to_editors();
    let _broker = start(&site);
    let mut clients = Vec::from_iter((0..60).map(|_| client(&site, Some(PASSWORD), None)));
    // One at a time, since proving the password first takes much memory.
    clients.iter_mut().for_each(|it| _ = it.get().unwrap());
    std::thread::scope(|threads| {
        for (number, client) in clients.iter_mut().enumerate() {
            threads.spawn(move || {
                loop {
                    let (etag, text) = client.get().unwrap();
                    match client.put(&etag, &format!("{text}# edit {number}\n")) {
                        Err(AdminError::Conflict { .. }) => {}
                        outcome => return outcome.unwrap(),
                    }
                }
            });
        }
    });
    assert_eq!(site.read().matches("# edit").count(), 60);
}

#[test]
fn a_follower_of_the_log_waits_while_anothers_wrong_passwords_lock_the_broker() {
    let mut site = Site::new("");
    site.open_to_editors();
    let broker = start(&site);
    let mut follower = Running::spawn(
        Program::new(INSPECT)
            .args(["log", &site.uri(), "--follow"])
            .env("MADS_EDIT_PASSWORD", PASSWORD)
            .stdout(Stdio::piped()),
    );
    let mut lines = follower.lines();
    lines.next().unwrap();
    let mut guesser = client(&site, Some("a guess"), None);
    while !broker
        .log_from(0)
        .iter()
        .any(|it| it.text.contains("locked"))
    {
        assert!(matches!(guesser.status(), Err(AdminError::WrongPassword)));
    }
    broker.command(Command::Pause).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    broker.command(Command::Resume).unwrap();
    assert!(lines.any(|line| line.contains("Resumed")));
}

#[test]
fn the_first_answer_of_a_starting_broker_has_its_offer() {
    for _ in 0..10 {
        let mut site = Site::new("");
        site.open_to_editors();
        let asking = site.connect(zmq::REQ, 2, |it| it.set_reconnect_ivl(1).unwrap());
        asking.send_multipart(["v3.0.0", "admin"], 0).unwrap();
        let _broker = start(&site);
        let reply = asking.recv_multipart(0).unwrap();
        let offer: serde_json::Value = serde_json::from_slice(&reply[1]).unwrap();
        assert!(offer["port"].is_u64(), "{offer}");
    }
}
