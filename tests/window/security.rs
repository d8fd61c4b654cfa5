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
    let (detour, preferences) = (site.folder.path().join("build"), Some(site.folder.path()));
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
