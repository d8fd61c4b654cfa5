//! Encryption that an administrator turns on from another program.

use std::path::PathBuf;

use mads_core::admin::{AdminError, Client, Login};
use mads_core::broker::{Broker, Command, Options, Reply, StateFolder};
use mads_core::file::IfExists;
use mads_core::keys::NamedKey;
use mads_core::source::JoinOptions;

use crate::support::agents::PASSWORD;
use crate::support::programs::{BROKER, INSPECT, Running, run};
use crate::support::{Site, until};
use crate::{logged, options};

fn open_site() -> Site {
    let mut site = Site::new("");
    site.open_to_editors();
    site
}

fn state(site: &Site) -> PathBuf {
    site.folder.path().join("state")
}

fn with_state(site: &Site) -> Options {
    let mut options = options(site);
    options.state = Some(StateFolder::at(state(site)));
    options
}

fn start(options: Options) -> Broker {
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

/// Returns once it answers with the site's keys, or without if it has none.
fn start_program(site: &Site) -> Running {
    site.start_program(&["--state", state(site).to_str().unwrap()])
}

fn client(site: &Site, password: &str) -> Client {
    let mut options = JoinOptions::default();
    options.credentials = site
        .client_key
        .map(|name| site.keys().credentials(name, "broker").unwrap());
    let login = Login {
        password: Some(password.to_owned().into()),
        editor: None,
    };
    Client::new(site.uri().parse().unwrap(), &options, login)
}

fn try_encryption(site: &Site, password: &str) -> Result<Reply, AdminError> {
    client(site, password).command(Command::TryEncryption(NamedKey {
        name: "desk".into(),
        key: site.keys().pair_or_new("desk").unwrap(),
    }))
}

/// The site's clients encrypt from then on.
fn begin_trial(site: &mut Site) {
    let Reply::Encrypting(key) = try_encryption(site, PASSWORD).unwrap() else {
        panic!("the reply has no key");
    };
    site.keys().store_broker_key("broker", key).unwrap();
    assert_eq!(site.served_to("plain"), None);
    site.client_key = Some("desk");
    site.wait_until_served("[broker]");
}

fn encrypt_for_good(site: &mut Site) {
    begin_trial(site);
    let mut client = client(site, PASSWORD);
    client.command(Command::KeepEncryption).unwrap();
}

fn expect_plain_text(site: &mut Site) {
    site.client_key = None;
    site.wait_until_served("[broker]");
}

#[test]
fn it_outlives_a_kill_until_the_broker_s_own_user_turns_it_off() {
    let mut site = open_site();
    let broker = start_program(&site);
    encrypt_for_good(&mut site);
    drop(broker);
    let broker = start_program(&site);
    let refusal = client(&site, PASSWORD).command(Command::SetEncryption(None));
    assert!(refusal.unwrap_err().to_string().contains("own user"));
    assert!(!state(&site).join("keys/desk.key").exists());
    assert!(!site.keys().has_secret("broker"));

    let folder = state(&site);
    let stop = ["stop-encrypting", folder.to_str().unwrap()];
    assert_eq!(run(INSPECT, &stop).0, 0);
    expect_plain_text(&mut site);
    drop(broker);
    let _broker = start_program(&site);
    let (code, _, errors) = run(INSPECT, &stop);
    assert!(code == 1 && errors.contains("no encryption is kept"));
}

#[test]
fn a_kill_during_the_trial_brings_back_plain_text() {
    let mut site = open_site();
    let broker = start_program(&site);
    begin_trial(&mut site);
    drop(broker);
    site.client_key = None;
    let _broker = start_program(&site);
    encrypt_for_good(&mut site);
}

#[test]
fn it_goes_back_unless_the_administrator_returns_with_the_password() {
    let mut site = open_site();
    let mut options = with_state(&site);
    options.encryption_trial_seconds = 5.0;
    let broker = start(options);
    begin_trial(&mut site);
    let outcome = client(&site, "a guess").command(Command::KeepEncryption);
    assert!(matches!(outcome, Err(AdminError::WrongPassword)));
    logged(&broker, "Encryption is off: the administrator has not come");
    expect_plain_text(&mut site);
    assert!(
        client(&site, PASSWORD)
            .command(Command::KeepEncryption)
            .is_err()
    );
    assert!(!state(&site).join("encryption.json").exists());
}

#[test]
fn a_request_that_cannot_be_met_leaves_the_broker_as_it_was() {
    let site = open_site();
    let broker = start(options(&site));
    let refusal = try_encryption(&site, PASSWORD).unwrap_err().to_string();
    assert!(refusal.contains("no state folder"), "{refusal}");
    drop(broker);

    let broker = start(with_state(&site));
    assert!(try_encryption(&site, "a guess").is_err());
    std::fs::create_dir(state(&site).join("keys")).unwrap();
    std::fs::write(state(&site).join("keys/bad.pub"), "x").unwrap();
    let refusal = try_encryption(&site, PASSWORD).unwrap_err().to_string();
    assert!(refusal.contains("bad.pub"), "{refusal}");
    assert!(!broker.status().encrypted);
    site.wait_until_served("[broker]");
}

#[test]
fn a_running_broker_does_not_take_a_lost_record_for_an_order() {
    let mut site = open_site();
    let broker = start(with_state(&site));
    encrypt_for_good(&mut site);
    let record = state(&site).join("encryption.json");
    std::fs::remove_file(&record).unwrap();
    until("the record", || record.exists());
    assert!(broker.status().encrypted);
}

#[test]
fn the_stored_record_is_obeyed_and_one_that_cannot_be_read_stops_the_start() {
    let site = open_site();
    let folder = StateFolder::at(state(&site));
    let keys = folder.keys().folder;
    keys.generate("broker", IfExists::Refuse).unwrap();
    let record = folder.join("encryption.json");
    std::fs::write(&record, include_str!("../fixtures/encryption-v1.json")).unwrap();
    assert!(start(with_state(&site)).status().encrypted);

    let settings = site.path();
    let state = format!("--state={}", folder.path().display());
    let args = ["--no-discovery", "-s", settings.to_str().unwrap(), &state];
    for damaged in ["", "{\"version\": 1}", "{\"version\": 2, \"is_on\": false}"] {
        std::fs::write(&record, damaged).unwrap();
        for _also_the_next_time in 0..2 {
            let (code, _, errors) = run(BROKER, &args);
            assert_eq!(code, 1);
            assert!(errors.contains("not known whether to encrypt"), "{errors}");
        }
    }
    assert!(folder.stop_encrypting().unwrap());
    assert!(!start(with_state(&site)).status().encrypted);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_the_window_encrypts_is_encrypted_with_no_window_too() {
    let mut site = Site::new("");
    site.keys().generate("broker", IfExists::Refuse).unwrap();
    let stored = include_str!("../fixtures/studio-v1.json");
    let mut preferences: serde_json::Value = serde_json::from_str(stored).unwrap();
    let file = &mut preferences["files"][0];
    file["real_path"] = site.path().canonicalize().unwrap().to_str().into();
    file["encrypted"] = true.into();
    file["key_folder"] = site.keys().path().to_str().into();
    file["key_name"] = "broker".into();
    let record = site.folder.path().join("madsstudio/studio.json");
    std::fs::create_dir(record.parent().unwrap()).unwrap();
    let mut command = std::process::Command::new(BROKER);
    command.args(["--no-discovery", "-s"]).arg(site.path());
    command.env("HOME", site.folder.path());
    command.env("XDG_CONFIG_HOME", site.folder.path());

    std::fs::write(&record, "{\"files\": [").unwrap();
    let errors = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(errors.contains("not known whether to encrypt"), "{errors}");

    std::fs::write(&record, preferences.to_string()).unwrap();
    let _broker = Running::spawn(command.stdout(std::process::Stdio::null()));
    site.client_key = Some("broker");
    site.wait_until_served("[broker]");
    site.client_key = None;
    assert_eq!(site.served_to("a"), None);
}
