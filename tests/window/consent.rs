//! A private broker never opens to the network unasked, and no answer goes to another question.

use eframe::egui::{Key, Modifiers};

use crate::support::Site;
use crate::user::User;

/// A file that was picked in the window has no consent, unlike one on the command line.
fn picking(site: &Site) -> User {
    let mut user = User::start(&[], Some(site.folder.path()));
    user.clicks("Type a path")
        .chooses(&site.path())
        .sees("Running");
    user
}

fn open_on_disk(site: &Site) {
    std::fs::write(site.path(), site.read().replace("127.0.0.1", "*")).unwrap();
}

#[test]
fn turning_on_encryption_keeps_the_addresses_whatever_the_file_says() {
    let site = Site::new("");
    let mut user = picking(&site);
    open_on_disk(&site);
    user.goes_to("Settings").sees("Relaunch to apply");
    user.goes_to("Security")
        .clicks("Turn on encryption")
        .sees("Encrypted");
    user.sees("Only the keys below can connect, and only from the broker's computer.");
}

#[test]
fn a_relaunch_is_judged_by_the_file_and_not_by_the_edits() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut user = picking(&site);
    user.goes_to("Settings")
        .clicks("Section oven")
        .types("period", "2");
    open_on_disk(&site);
    user.sees("Something else has changed the file")
        .clicks("Relaunch");
    user.sees("Let other computers connect?")
        .sees("listen on tcp://*")
        .clicks("Cancel");
    user.goes_to("Security")
        .sees("Only programs on the broker's computer");
}

#[test]
fn a_late_question_waits_for_the_open_dialog() {
    let [site, other] = [(); 2].map(|()| Site::new(""));
    open_on_disk(&other);
    let mut user = picking(&site);
    user.presses_with(Modifiers::COMMAND, Key::K)
        .sees("Pause the broker");
    // The files are read in order, so the second one's error comes after the first one's question.
    user.drops(&other.path())
        .drops(&other.folder.path().join("absent.ini"));
    user.sees("absent.ini does not exist");
    assert!(user.can_see("Pause the broker") && !user.can_see("Let other computers connect?"));
    user.presses(Key::Escape)
        .sees("Let other computers connect?")
        .clicks("Cancel");
    user.sees_no("Let other computers connect?")
        .sees(&site.uri());
}

#[test]
fn a_file_that_would_listen_widely_can_be_kept_to_this_computer() {
    let site = Site::new("[oven]\n");
    let private = site.read();
    std::fs::write(site.path(), private.replace("tcp://127.0.0.1", "tcp://*")).unwrap();
    let mut user = User::start(&[], Some(site.folder.path()));
    user.drops(&site.path())
        .clicks("Only this computer")
        .sees("Running");
    assert_eq!(site.served_to("oven"), Some(private.clone()));

    std::fs::write(site.path(), private.replace("tcp://127.0.0.1", "tcp://*")).unwrap();
    user.clicks("Relaunch to apply")
        .clicks("Only this computer")
        .sees_no("Relaunch to apply");
    site.wait_until_served(&private);
    user.goes_to("Security")
        .sees("Only programs on the broker's computer");
}
