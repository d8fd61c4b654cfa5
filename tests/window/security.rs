use crate::support::{Site, until};
use crate::user::User;

#[test]
fn encryption_is_turned_on_a_client_let_in_and_then_revoked() {
    let mut site = Site::new("");
    let mut user = User::hosting(&site);
    user.clicks("Security tab")
        .sees("Only programs on this computer");
    user.clicks("Turn on encryption")
        .sees("Encrypted")
        .sees("the broker's own");
    user.waits("the refusal", |user| {
        site.served_to("a").is_none() && user.can_see("It does not use encryption")
    });

    user.types("Client name", "pi")
        .clicks("Make a key pair")
        .sees("--crypto=pi");
    site.client_key = Some("pi");
    site.wait_until_served("[broker]");
    let _agent = site.link("t");
    user.sees("connected")
        .clicks("Revoke pi")
        .clicks("Revoke now")
        .sees("Unknown client key")
        .sees_no("connected");

    user.clicks("Use its key")
        .types("Client name", "pi")
        .clicks("Add the key")
        .sees_no("Unknown client key");
    let _restarted = site.link("t");
    user.sees("connected");
}

#[test]
fn a_network_never_comes_back_unencrypted_by_itself() {
    let mut site = Site::new("");
    User::hosting(&site)
        .clicks("Security tab")
        .clicks("Turn on encryption")
        .sees("Encrypted");
    let mut user = User::hosting(&site);
    user.sees("Encrypted");
    assert_eq!(site.served_to("a"), None);

    site.client_key = Some("broker");
    until("the settings", || site.served_to("a").is_some());
    let keys = format!("--keys_dir={}", site.keys().path().display());
    User::start(&["--attach", &site.uri(), "--crypto=broker", &keys], None).sees("Attached");
    User::start(&["--attach", &site.uri()], None).sees("encrypt");
}
