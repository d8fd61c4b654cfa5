use mads_core::broker::{Broker, Options, StateFolder};
use mads_core::file::IfExists;
use mads_core::settings::DraftStore;

use crate::support::{Site, until};
use crate::user::User;

#[test]
fn encryption_is_turned_on_a_client_let_in_and_then_revoked() {
    let mut site = Site::new("");
    let mut user = User::hosting(&site);
    user.goes_to("Security")
        .sees("Only programs on the broker's computer");
    user.clicks("Turn on encryption")
        .sees("Encrypted")
        .sees("the broker's own");
    user.waits("the refusal", |user| {
        site.served_to("a").is_none() && user.can_see("It does not use encryption")
    });

    user.types("Client name", "pi")
        .clicks("Make a key pair")
        .sees("--crypto --key_client=pi --keys_dir=");
    let bundle = site.folder.path().join("pi.zip");
    user.clicks("Save its files…")
        .chooses(&bundle)
        .sees("Wrote");
    assert!(std::fs::read(&bundle).unwrap().starts_with(b"PK"));
    site.client_key = Some("pi");
    site.wait_until_served("[broker]");
    let _agent = site.link("t");
    user.sees("connected")
        .clicks("Revoke pi")
        .clicks("Revoke now")
        .sees("Revoked key pi")
        .sees_no("connected");
    assert!(!user.can_see("Use its key"));

    site.client_key = Some("broker");
    let stranger = zmq::CurveKeyPair::new().unwrap();
    let with_its_pair = |socket: &zmq::Socket| {
        socket.set_curve_publickey(&stranger.public_key).unwrap();
        socket.set_curve_secretkey(&stranger.secret_key).unwrap();
    };
    let _refused = site.connect(zmq::SUB, 1, with_its_pair);
    user.clicks("Use its key")
        .writes("pi2")
        .presses(eframe::egui::Key::Enter)
        .sees_no("Unknown client key. ");
    let _restarted = site.connect(zmq::SUB, 1, with_its_pair);
    user.sees("connected");
}

#[test]
fn a_key_that_another_program_adds_is_listed_once_it_counts() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.goes_to("Security")
        .clicks("Turn on encryption")
        .sees("the broker's own");
    site.keys().generate("visitor", IfExists::Refuse).unwrap();
    user.sees("Revoke visitor");
}

#[test]
fn a_network_never_comes_back_unencrypted_by_itself() {
    let mut site = Site::new("");
    User::hosting(&site)
        .goes_to("Security")
        .clicks("Turn on encryption")
        .sees("Encrypted");
    let mut user = User::hosting(&site);
    user.sees("Encrypted");
    assert_eq!(site.served_to("a"), None);

    site.client_key = Some("broker");
    until("the settings", || site.served_to("a").is_some());
    let keys = format!("--keys_dir={}", site.keys().path().display());
    User::start(&["--attach", &site.uri(), "--crypto=broker", &keys], None).sees("Connected");
    User::start(&["--attach", &site.uri()], None).sees("encrypt");
}

#[test]
fn encryption_is_remembered_under_another_path_and_despite_another_window() {
    let site = Site::new("");
    let detour = site.folder.path().join("build");
    let preferences = Some(site.folder.path());
    std::fs::create_dir(&detour).unwrap();
    let mut first = User::start(&[detour.join("../mads.ini").to_str().unwrap()], preferences);
    first.sees("Running");
    let mut second = User::start(&[site.path().to_str().unwrap()], preferences);
    second.sees("Failed");
    first
        .goes_to("Security")
        .clicks("Turn on encryption")
        .sees("Encrypted");
    drop(first);
    second
        .goes_to("Broker")
        .types("Room name", "lab")
        .presses(eframe::egui::Key::Enter)
        .sees("Room name");
    drop(second);
    std::fs::remove_dir(detour).unwrap();
    User::hosting(&site).sees("Encrypted").sees(" lab");
}

#[test]
fn with_damaged_preferences_a_file_is_not_served_unencrypted_unasked() {
    let site = Site::new("");
    std::fs::write(
        site.folder.path().join("studio.json"),
        "{\"version\": 1, \"fi",
    )
    .unwrap();
    let mut user = User::start(&[site.path().to_str().unwrap()], Some(site.folder.path()));
    user.sees("Serve it without encryption?");
    assert_eq!(site.served_to("a"), None);
    user.clicks("Continue").sees("Running");
}

/// The folder that a window on the site's computer would use too.
fn state_of(site: &Site) -> StateFolder {
    StateFolder::of_file(&DraftStore::new(site.folder.path(), &site.path()), "broker")
}

fn broker_with_state(site: &Site) -> Broker {
    let mut options = Options::new(site.path());
    options.discovery = false;
    options.state = Some(state_of(site));
    options.encryption_trial_seconds = 8.0;
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn at_the_desk(site: &Site, args: &[&str]) -> User {
    User::start(args, Some(&site.folder.path().join("desk")))
}

fn encrypt_from_the_desk(site: &Site) -> User {
    let mut user = at_the_desk(site, &["--attach", &site.uri()]);
    user.signs_in()
        .goes_to("Security")
        .clicks("Turn on encryption")
        .clicks("Encrypt");
    user
}

#[test]
fn an_administrator_sees_who_is_locked_out_encrypts_and_lets_an_agent_in() {
    let mut site = Site::new("[pump]\n");
    site.open_to_editors();
    let broker = broker_with_state(&site);
    let _pump = site.agent("pump", &[]);
    until("the agent", || {
        broker.status().agent_names().contains("pump")
    });
    let mut user = at_the_desk(&site, &["--attach", &site.uri()]);
    user.signs_in()
        .goes_to("Security")
        .clicks("Turn on encryption")
        .sees("a key that the broker knows: pump on")
        .clicks("Encrypt")
        .sees("Encryption is on, and stays on")
        .sees("in use here")
        .sees("mads-inspect stop-encrypting");
    assert!(!user.can_see("Turn off encryption"));
    assert_eq!(site.served_to("plain"), None);

    let bundle = site.folder.path().join("pi.zip");
    user.types("Client name", "pi")
        .clicks("Make a key pair")
        .sees("Revoke pi")
        .clicks("Save the files that pi needs")
        .chooses(&bundle)
        .sees("Wrote");
    let keys = state_of(&site).keys().folder;
    assert!(keys.path().join("pi.pub").is_file() && !keys.has_secret("pi"));
    drop(user);
    drop(broker);

    let broker = broker_with_state(&site);
    at_the_desk(&site, &[]).signs_in().sees("Encrypted");
    let mut user = at_the_desk(&site, &["--attach", &site.uri()]);
    user.signs_in().sees("Encrypted");
    assert!(state_of(&site).stop_encrypting().unwrap());
    user.clicks("Connect without encryption")
        .sees("Not signed in")
        .sees_no("Encrypted");
    drop(user);

    // A broker that was plain for a while has not cost the window its keys.
    let record = state_of(&site).join("encryption.json");
    drop(broker);
    std::fs::write(record, include_str!("../fixtures/encryption-v1.json")).unwrap();
    let _broker = broker_with_state(&site);
    at_the_desk(&site, &[]).signs_in().sees("Encrypted");
}

#[test]
fn a_window_that_cannot_come_back_follows_the_broker_to_plain_text() {
    let mut site = Site::new("");
    site.open_to_editors();
    let _broker = broker_with_state(&site);
    // With an editor's key there, the window's own does not reach the edit port.
    let editors = mads_core::keys::KeyFolder::new(state_of(&site).join("keys/editors"));
    editors.pair_or_new("somebody").unwrap();
    encrypt_from_the_desk(&site)
        .sees("Reconnecting with the new keys")
        .sees("Encryption is off again")
        .sees("Running")
        .sees("Turn on encryption");
    site.wait_until_served("[broker]");
}

#[test]
fn the_broker_s_own_user_turns_it_off_in_the_window() {
    let mut site = Site::new("");
    site.open_to_editors();
    let broker = broker_with_state(&site);
    encrypt_from_the_desk(&site).sees("Encryption is on, and stays on");
    drop(broker);
    let mut user = User::hosting(&site);
    user.sees("Encrypted")
        .goes_to("Security")
        .sees("Revoke window-");
    assert_eq!(site.served_to("plain"), None);
    user.clicks("Turn off encryption")
        .clicks("Stop encrypting")
        .sees_no("Encrypted");
    drop(user);
    let _user = User::hosting(&site);
    site.wait_until_served("[broker]");
}

#[cfg(unix)]
#[test]
fn its_own_user_also_switches_a_broker_that_runs_beside_the_window() {
    let site = Site::new("");
    site.use_ipc();
    let broker = broker_with_state(&site);
    at_the_desk(&site, &["--attach", &site.uri()])
        .sees("Running")
        .goes_to("Security")
        .clicks("Turn on encryption")
        .clicks("Encrypt")
        .sees("Encryption is on, and stays on")
        .clicks("Turn off encryption")
        .clicks("Stop encrypting")
        .sees("Turn on encryption");
    assert!(!broker.status().encrypted);
}

#[test]
fn a_reopened_window_reconnects_and_says_that_it_is_not_signed_in() {
    let mut site = Site::new("");
    site.open_to_editors();
    let _broker = broker_with_state(&site);
    at_the_desk(&site, &["--attach", &site.uri()]).signs_in();
    let mut user = at_the_desk(&site, &[]);
    user.sees("Not signed in")
        .sees("Problems are not known now")
        .clicks("Sign in…")
        .signs_in()
        .sees_no("not signed in")
        .clicks("Pause")
        .sees("Administration: pause, asked for by 127.0.0.1")
        .clicks("Disconnect")
        .sees("See it at work");
    drop(user);
    at_the_desk(&site, &[]).sees("See it at work");
}
