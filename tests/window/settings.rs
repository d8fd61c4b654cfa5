use eframe::egui::{Key, Modifiers};

use crate::support::Site;
use crate::user::User;

#[test]
fn an_edit_in_a_form_is_served_live_and_changes_nothing_else() {
    let site = Site::new("\n# The oven.\n[oven]\nperiod  = 100   # ms\nsub_topic = ['door']\n");
    let before = format!("\u{feff}{}", site.read().replace('\n', "\r\n"));
    std::fs::write(site.path(), &before).unwrap();
    let mut user = User::hosting(&site);
    user.clicks("Settings tab")
        .clicks("Section oven")
        .types("period", "fast")
        .sees("must be a whole number");
    user.types("period", "250")
        .types("Add to sub_topic", "fan")
        .presses(Key::Enter)
        .sees("Edited, not saved");
    assert_eq!(site.read(), before);
    user.clicks("Save").sees("Saved and being served");

    let after = before
        .replace("= 100 ", "= 250 ")
        .replace("['door']", "['door', \"fan\"]");
    site.wait_until_served(&after);
    assert_eq!(site.read(), after);
}

#[test]
fn text_and_forms_stay_in_step_and_broken_text_is_not_saved() {
    let site = Site::new("[oven]\nperiod = 100\n");
    let before = site.read();
    let mut user = User::hosting(&site);
    user.clicks("Settings tab")
        .clicks("File text")
        .types("Settings text", &before.replace("= 100", "= fast"));
    user.sees("Line 11: ")
        .presses_with(Modifiers::COMMAND, Key::S)
        .sees("were not saved")
        .clicks("Cancel");
    assert_eq!(site.read(), before);

    user.types("Settings text", &before.replace("= 100", "= 7"))
        .clicks("Forms")
        .clicks("Section oven")
        .sees("period");
    assert_eq!(user.text_of("period"), "7");
    user.clicks("Revert")
        .waits("the old value", |user| user.text_of("period") == "100");
    user.clicks("Undo")
        .waits("the new value", |user| user.text_of("period") == "7");
}

#[test]
fn a_change_from_outside_is_loaded_but_never_replaces_an_edit_or_is_replaced_unasked() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut user = User::hosting(&site);
    user.clicks("Settings tab")
        .clicks("Section oven")
        .sees("period");
    site.write("[oven]\nperiod = 2\n");
    user.waits("the reload", |user| user.text_of("period") == "2")
        .types("period", "3");

    site.write("[oven]\nperiod = 4 and broken\n");
    user.sees("last good settings")
        .presses_with(Modifiers::COMMAND, Key::S)
        .sees("Something else has changed the file");
    assert!(site.read().contains("broken"));
    user.clicks("Keep my edits")
        .clicks("Save")
        .sees_no("last good settings");
    site.wait_until_served("period = 3");
}

#[test]
fn a_failed_save_keeps_the_file_and_the_edit() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut permissions = std::fs::metadata(site.path()).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(site.path(), permissions).unwrap();
    let mut user = User::hosting(&site);
    user.clicks("Settings tab")
        .clicks("Section oven")
        .types("period", "2")
        .clicks("Save");
    user.sees("read-only")
        .sees("Save as…")
        .clicks("Cancel")
        .sees("Edited, not saved");
    assert!(site.read().contains("period = 1"));
}

#[test]
fn closing_with_unsaved_edits_asks_first() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut user = User::hosting(&site);
    user.clicks("Settings tab")
        .clicks("Section oven")
        .types("period", "2")
        .closes()
        .sees("edits that are not saved");
    assert!(!user.has_closed());
    user.clicks("Save and quit")
        .waits("the window to close", User::has_closed);
    assert!(site.read().contains("period = 2"));
}

#[test]
fn a_broken_file_opens_at_its_fault_and_the_broker_starts_once_that_is_mended() {
    let site = Site::new("[oven\n");
    let mut user = User::start(&[site.path().to_str().unwrap()], None);
    user.sees("Failed")
        .sees("Line 10: ")
        .types("Settings text", &site.read().replace("[oven", "[oven]"));
    user.clicks("Save").sees("Running");
}
