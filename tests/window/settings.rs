use eframe::egui::{Key, Modifiers};

use crate::support::Site;
use crate::user::{User, with_each_broker};

#[test]
fn an_edit_in_a_form_is_served_live_and_changes_nothing_else() {
    with_each_broker(
        "\n# The oven.\n[oven]\nperiod  = 100   # ms\nsub_topic = ['door']\n",
        |site, user| {
            let before = format!(
                "\u{feff}{}",
                site.read()
                    .replace('\n', "\r\n")
                    .replace("The oven", "The kiln")
            );
            std::fs::write(site.path(), &before).unwrap();
            user.goes_to("Settings")
                .clicks("Section oven")
                .sees("The kiln")
                .types("period", "fast")
                .sees("must be a whole number");
            user.types("period", "250")
                .types("Add to sub_topic", "fan")
                .presses(Key::Enter)
                .sees("Edited, not saved");
            assert_eq!(site.read(), before);
            user.saves().sees("Saved, in use");

            let after = before
                .replace("= 100 ", "= 250 ")
                .replace("['door']", "['door', \"fan\"]");
            site.wait_until_served(&after);
            assert_eq!(site.read(), after);
        },
    );
}

#[test]
fn text_and_forms_stay_in_step_and_broken_text_is_not_saved() {
    with_each_broker("[oven]\nperiod = 100\n", |site, user| {
        let before = site.read();
        user.goes_to("Settings")
            .clicks("File text")
            .types("Settings text", &before.replace("= 100", "= fast"));
        user.sees(&format!("Line {}", before.lines().count()))
            .presses_with(Modifiers::COMMAND, Key::S)
            .sees("were not saved")
            .clicks("Cancel");
        assert_eq!(site.read(), before);

        user.types("Settings text", &before.replace("= 100", "= 7"))
            .clicks("Graph")
            .clicks("Section oven")
            .sees("period");
        assert_eq!(user.text_of("period"), "7");
        user.clicks("Revert")
            .waits("the old value", |user| user.text_of("period") == "100");
        user.clicks("Undo")
            .waits("the new value", |user| user.text_of("period") == "7");
    });
}

#[test]
fn a_change_from_outside_is_loaded_but_never_replaces_an_edit_or_is_replaced_unasked() {
    with_each_broker("[oven]\nperiod = 1\n", |site, user| {
        user.goes_to("Settings")
            .clicks("Section oven")
            .sees("period");
        site.write("[oven]\nperiod = 2\n");
        user.waits("the reload", |user| user.text_of("period") == "2")
            .types("period", "3");

        site.write("[oven]\nperiod = 4 and broken\n");
        user.sees("last good settings")
            .sees("Something else has changed the file");
        assert!(site.read().contains("broken"));
        user.clicks("Keep my edits")
            .saves()
            .sees_no("last good settings");
        site.wait_until_served("period = 3");
    });
}

#[test]
fn a_failed_save_keeps_the_file_and_the_edit() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut permissions = std::fs::metadata(site.path()).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(site.path(), permissions).unwrap();
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
        .clicks("Section oven")
        .types("period", "2")
        .saves();
    user.sees("read-only")
        .sees("Save a copy…")
        .clicks("Cancel")
        .sees("Edited, not saved");
    assert!(site.read().contains("period = 1"));

    let copy = site.folder.path().join("copy.ini");
    user.saves()
        .clicks("Save a copy…")
        .chooses(&copy)
        .sees("Wrote");
    assert!(
        std::fs::read_to_string(&copy)
            .unwrap()
            .contains("period = 2")
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&copy.metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn closing_with_unsaved_edits_asks_first() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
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
        .sees("Line 10")
        .types("Settings text", &site.read().replace("[oven", "[oven]"));
    user.saves().sees("Running");
}

#[test]
fn a_three_agent_network_is_built_with_the_forms_alone() {
    with_each_broker("", |site, user| {
        let before = site.read();
        user.goes_to("Settings").clicks("New agent");
        for (name, template) in [
            ("oven", "Publisher"),
            ("pid", "Filter"),
            ("relay", "Subscriber"),
        ] {
            user.types("Name of the agent", name)
                .clicks(template)
                .clicks("Add the agent");
        }
        user.clicks("Done")
            .types("Add to sub_topic", "pi")
            .clicks("Subscribe it to pid");
        user.clicks("Add a setting")
            .types("Name of the setting", "pins")
            .clicks("Add pins as a list of numbers");
        user.clicks("Add an item to pins").writes("17");
        user.clicks("Section pid").clicks("Subscribe it to oven");
        user.clicks("Add a setting")
            .types("Name of the setting", "wire")
            .clicks("Add wire_format")
            .clicks("wire_format")
            .clicks("msgpack");
        user.sees("No problems")
            .clicks("Save")
            .sees("New routes: oven → pid, pid → relay.")
            .sees("+ [relay]")
            .clicks("Save and serve");
        let added = "\n[oven]\npub_topic = \"oven\"\nperiod = 100\n\n[pid]\nsub_topic = [\"oven\"]\npub_topic = \"pid\"\nwire_format = \"msgpack\"\n\n[relay]\nsub_topic = [\"pid\"]\npins = [0, 17]\n";
        user.sees("Saved, in use");
        assert_eq!(site.read(), before + added);
    });
}

#[test]
fn a_rename_keeps_the_routes_and_says_how_to_start_the_agent() {
    with_each_broker(
        "[imu] # left\nrate = 5\n[log]\nsub_topic = ['imu']\n",
        |site, user| {
            user.goes_to("Settings")
                .types("Search the settings", "RATE")
                .sees_no("Section log")
                .clicks("Section imu");
            user.clicks("Rename this agent")
                .types("Name of the agent", "log")
                .sees("That name is taken");
            user.types("Name of the agent", "left")
                .clicks("Rename")
                .sees("-n left");
            user.clicks("Save")
                .sees("No running agent and no route is affected")
                .clicks("Save and serve");
            site.wait_until_served("[left] # left\nrate = 5\npub_topic = \"imu\"\n");
            user.clicks("Duplicate this agent")
                .types("Name of the agent", "right")
                .clicks("Make the copy");
            user.clicks("Section left")
                .clicks("Delete this agent")
                .saves()
                .sees("Saved, in use");
            assert!(
                site.read()
                    .ends_with("['imu']\n\n[right] # left\nrate = 5\npub_topic = \"imu\"\n")
                    && !site.read().contains("[left]")
            );
        },
    );
}

#[test]
fn problems_show_as_they_are_typed_and_a_click_mends_them() {
    with_each_broker("[oven]\n[plot]\nsub_topic = ['oven']\n", |site, user| {
        user.goes_to("Settings")
            .sees("No problems")
            .clicks("File text");
        user.types(
            "Settings text",
            &(site.read() + "sub_topics = 1\nlabel = hot ; why\n"),
        )
        .sees("not classic INI")
        .clicks("Correct the line");
        user.sees("Is it sub_topic?")
            .clicks("Graph")
            .clicks(&format!("Line {}", site.read().lines().count() + 1))
            .clicks("Remove sub_topics")
            .sees("No problems");
        user.types("Add to sub_topic", "Oven")
            .presses(Key::Enter)
            .clicks("Remove oven from sub_topic")
            .clicks("Change to \"oven\"")
            .sees("No problems")
            .saves();
        site.wait_until_served("sub_topic = [\"oven\"]\nlabel = \"hot\" # why\n");
    });
}

#[test]
fn tables_and_lists_of_plugins_have_fields_and_secrets_are_masked() {
    let site = Site::new("[p]\ntoken = 'hunter2'\nsize = {x = 1.5}\n[[p.axis]]\non = true\n");
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
        .clicks("Section p")
        .sees("Reveal token");
    assert!(!user.text_of("token").contains("hunter2"));
    user.clicks("Reveal token")
        .waits("the secret", |user| user.text_of("token") == "hunter2");
    user.types("size.x", "2.5")
        .clicks("Add an item to axis")
        .clicks("axis.1.on")
        .saves();
    site.wait_until_served("size = {x = 2.5}\n[[p.axis]]\non = true\n[[p.axis]]\non = false\n");
}

#[test]
fn an_earlier_version_can_be_restored() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let first = site.read();
    let mut user = User::hosting(&site);
    user.goes_to("Settings").clicks("Section oven");
    for period in ["2", "3"] {
        user.types("period", period).saves().sees("Saved, in use");
    }
    drop(user);
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
        .clicks("Earlier versions")
        .clicks("Restore the version of 2 saves ago");
    user.clicks("Save")
        .sees("- period = 3")
        .presses_with(Modifiers::COMMAND, Key::S)
        .sees("Saved, in use");
    assert_eq!(site.read(), first);
}

#[test]
fn a_draft_survives_a_crash_but_not_a_choice_to_drop_it() {
    let site = Site::new("[oven]\nperiod = 1\n");
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
        .clicks("Section oven")
        .types("period", "2");
    // A crash leaves only what is on disk while the window is still open.
    let after_crash = tempfile::tempdir().unwrap();
    user.waits("the draft", |_| {
        let Some(Ok(folder)) = site
            .folder
            .path()
            .join("files")
            .read_dir()
            .ok()
            .and_then(|mut entries| entries.next())
        else {
            return false;
        };
        let copy = after_crash.path().join("files").join(folder.file_name());
        std::fs::create_dir_all(&copy).unwrap();
        std::fs::copy(folder.path().join("draft.json"), copy.join("draft.json")).is_ok()
    });
    drop(user);

    let start = || User::start(&[site.path().to_str().unwrap()], Some(after_crash.path()));
    let mut user = start();
    user.sees("not saved last time")
        .clicks("Section oven")
        .sees("period");
    assert_eq!(user.text_of("period"), "2");
    user.closes()
        .clicks("Quit now")
        .waits("the window to close", User::has_closed);
    drop(user);
    start()
        .sees("Running")
        .goes_to("Settings")
        .sees("Saved, in use");
}

#[test]
fn a_topic_that_is_typed_but_not_entered_is_in_the_review_and_the_save() {
    with_each_broker("[a]\n", |site, user| {
        user.goes_to("Settings")
            .clicks("Section a")
            .types("Add to sub_topic", "cmd");
        user.clicks("Save")
            .sees("+ sub_topic = [\"cmd\"]")
            .clicks("Save and serve");
        site.wait_until_served("sub_topic = [\"cmd\"]");
    });
}

#[test]
fn a_file_that_another_editor_breaks_is_shown_at_its_fault_until_it_is_mended() {
    with_each_broker("[oven]\nname = \"a\"\n", |site, user| {
        let good = site.read();
        let line = format!("Line {}", good.lines().count());
        std::fs::write(site.path(), good.replace("\"a\"", "\"a")).unwrap();
        user.goes_to("Plots")
            .clicks("Show the line")
            .sees(&line)
            .sees("A closing \" is missing");
        user.sees("The file cannot be used");
        assert!(user.text_of("Settings text").ends_with("name = \"a\n"));

        // The same fault in another text is followed too.
        std::fs::write(site.path(), good.replace("\"a\"", "\"b")).unwrap();
        user.waits("the new text", |user| {
            user.text_of("Settings text").ends_with("\"b\n")
        });
        user.clicks("Relaunch").sees("last good settings");
        std::fs::write(site.path(), &good).unwrap();
        user.sees("Saved, in use").sees_no("closing \" is missing");
        assert_eq!(user.text_of("Settings text"), good);

        std::fs::write(site.path(), good.replace("\"a\"", "\"c")).unwrap();
        user.sees(&line)
            .types("Settings text", &good.replace("\"a\"", "\"c\""));
        user.sees_no("closing \" is missing")
            .saves()
            .sees_no("last good settings");
        site.wait_until_served("name = \"c\"");
    });
}

#[test]
fn a_broker_that_a_broken_file_has_stopped_starts_once_another_editor_mends_it() {
    let site = Site::new("[oven\n");
    let mut user = User::start(&[site.path().to_str().unwrap()], None);
    user.sees("did not start");
    site.write("[oven]\n");
    user.sees("Saved, in use").sees_no("did not start");
}

#[test]
fn a_fix_whose_review_is_dismissed_leaves_no_edit() {
    let site = Site::new("[t]\n[t_spare]\n[plot]\nsub_topic = ['t']\n");
    let mut user = User::hosting(&site);
    user.goes_to("Plots")
        .goes_to("Problems")
        .clicks("Rename t_spare to spare_t");
    user.sees("Routes that end: t_spare → plot.")
        .clicks("Cancel");
    user.sees_no("Save these changes?").sees("Saved, in use");
    user.goes_to("Plots")
        .clicks("Rename t_spare to spare_t")
        .clicks("Save and serve");
    site.wait_until_served("[t_spare]\npub_topic = \"spare_t\"\n[plot]\nsub_topic = ['t']\n");
}

#[test]
fn a_section_offers_its_python_agent() {
    let site = Site::new("[oven]\n");
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
        .clicks("Section oven")
        .clicks("Python agent…")
        .sees("pyzmq");
}
