use eframe::egui::Key;

use crate::support::{Site, publish, receive};
use crate::user::{User, other_broker};

#[test]
fn a_file_opened_on_the_start_screen_gives_a_broker_that_agents_can_join() {
    let site = Site::new("[oven]\n");
    let mut user = User::start(&[], Some(site.folder.path()));
    user.clicks("Type a path")
        .types("Path", "absent.ini")
        .presses(Key::Enter)
        .sees("absent.ini does not exist");
    user.clicks("Type a path")
        .types("Path", site.path().to_str().unwrap())
        .clicks("Open");
    user.sees("Running").sees(&site.uri()).sees_no("absent.ini");

    assert_eq!(site.served_to("oven"), Some(site.read()));
    let (publisher, subscriber) = site.link("oven");
    publish(&publisher, "oven", "181");
    assert_eq!(receive(&subscriber), "181");
    user.goes_to("Agents")
        .sees("Agent oven: running")
        .goes_to("Broker")
        .sees("Sending settings to agent oven (v2.5.2)")
        .goes_to("Topics")
        .sees("Topic oven");

    drop(user);
    User::start(&[], Some(site.folder.path()))
        .clicks("Menu")
        .clicks("Back to the start screen")
        .clicks(site.path().to_str().unwrap())
        .sees("Running");
}

#[test]
fn a_picked_file_that_would_listen_widely_is_asked_about_first() {
    let site = Site::new("[filter]\nattachment = 'secret.plugin'\n");
    std::fs::write(site.path(), site.read().replace("127.0.0.1", "*")).unwrap();
    let mut user = User::start(&[], None);
    user.clicks("Type a path")
        .types("Path", site.path().to_str().unwrap())
        .clicks("Open");
    user.sees("Let other computers connect?")
        .sees("secret.plugin")
        .clicks("Cancel")
        .sees("Try the demo");
    assert_eq!(site.served_to("filter"), None);
}

#[test]
fn creating_never_replaces_a_file() {
    let site = Site::new("# precious\n");
    let mut user = User::start(&[], None);
    user.clicks("Type a path")
        .types("Path", site.path().to_str().unwrap())
        .clicks("Create")
        .sees("Cannot create");
    assert!(site.read().contains("precious"));
}

#[test]
fn ports_taken_by_a_broker_lead_to_attaching_to_it() {
    let site = Site::new("[oven]\ngain = 3\n");
    let broker = other_broker(&site);
    let mut user = User::start(&[site.path().to_str().unwrap()], None);
    user.sees("Failed")
        .sees(&format!("{} (frontend_address)", site.ports[0]))
        .clicks("Connect to it")
        .sees("Connected");
    publish(&site.publisher(""), "oven", "1");
    user.goes_to("Settings")
        .sees("Read-only")
        .clicks("Section oven")
        .sees("gain");
    assert_eq!(user.text_of("gain"), "3");

    drop(broker);
    user.sees("still trying");
    let _broker = other_broker(&site);
    user.sees_no("still trying");
    let publisher = site.publisher("");
    publish(&publisher, "back", "1");
    user.goes_to("Topics").sees("Topic back");
}

#[test]
fn the_start_screen_connects_by_address() {
    let site = Site::new("");
    let _broker = other_broker(&site);
    let mut user = User::start(&[], None);
    user.types("Broker address", "rig:port")
        .sees("is not an address");
    user.types("Broker address", &format!("127.0.0.1:{}", site.ports[2]))
        .clicks("Connect")
        .sees("Connected");
    user.clicks("Disconnect").sees("Try the demo");
}

#[test]
fn the_demo_plots_with_no_click_and_has_an_overlap_to_find() {
    let mut user = User::start(&["--demo"], None);
    user.sees("horizontal is ").sees("sensor:/temperature is 2");
    user.sees("Spectrogram · dark")
        .waits("the vibration", |user| !user.can_see("is no value"));
    user.goes_to("Tester")
        .sees("sensor_backup reaches thermostat");
    user.closes().waits("the window to close", User::has_closed);
}

#[test]
fn the_theme_is_remembered() {
    let site = Site::new("");
    User::hosting(&site).clicks("Menu").clicks("Light theme");
    assert_eq!(
        User::hosting(&site).window.ctx.theme(),
        eframe::egui::Theme::Light
    );
}

#[test]
fn the_last_file_reopens_unless_it_was_left() {
    let site = Site::new("");
    drop(User::hosting(&site));
    let mut user = User::start(&[], Some(site.folder.path()));
    user.sees("Running")
        .sees(&site.uri())
        .clicks("Menu")
        .clicks("Back to the start screen")
        .sees("See it at work");
    drop(user);
    User::start(&[], Some(site.folder.path())).sees("See it at work");
}

#[test]
fn a_dropped_file_is_opened_with_the_installation_that_it_is_part_of() {
    let site = Site::new("[filter]\nattachment = 'f.plugin'\n");
    let prefix = site.folder.path().join("mon équipe");
    let program = format!("bin/mads{}", std::env::consts::EXE_SUFFIX);
    for (file, contents) in [
        ("etc/mads.ini", &*site.read()),
        (&program, ""),
        ("bin/f.plugin", "code"),
    ] {
        std::fs::create_dir_all(prefix.join(file).parent().unwrap()).unwrap();
        std::fs::write(prefix.join(file), contents).unwrap();
    }
    let mut user = User::start(&[], None);
    user.drops(&prefix.join("etc/mads.ini"));
    user.sees("Running").waits("the attachment", |_| {
        site.ask(&["v3.0.0", "settings", "filter"])
            .is_some_and(|reply| reply.last().unwrap() == b"code")
    });
}

#[test]
fn the_palette_reaches_topics_sections_and_the_broker_from_the_keyboard() {
    use eframe::egui::{Event, Key, Modifiers};

    let (site, mut user, _publisher) = crate::user::watching([r#"{"v":4}"#]);
    let ask = |user: &mut User, text: &str| {
        user.presses_with(Modifiers::COMMAND, Key::K)
            .sees("freeze the plots");
        user.does([Event::Text(text.into())]);
    };
    ask(&mut user, "plot topic");
    user.sees("Plot the topic t")
        .presses(Key::Enter)
        .sees("t:/v is 4");
    site.write("[oven]\nperiod = 5\n");
    user.presses_with(Modifiers::COMMAND, Key::Num3)
        .sees("Section oven");
    ask(&mut user, "edit oven");
    user.presses(Key::Enter).sees("period");
    ask(&mut user, "the broker");
    user.presses(Key::ArrowDown)
        .presses(Key::ArrowUp)
        .presses(Key::Enter)
        .sees("Paused");
}

#[test]
fn a_draft_from_a_newer_release_is_named_and_left_alone() {
    let site = Site::new("");
    let preferences = site.folder.path().join("preferences");
    let store = mads_core::settings::DraftStore::new(&preferences, &site.path());
    let draft = store.folder().join("draft.json");
    std::fs::create_dir_all(store.folder()).unwrap();
    std::fs::write(&draft, r#"{"version":2}"#).unwrap();
    let mut user = User::start(&["-s", site.path().to_str().unwrap()], Some(&preferences));
    user.sees("draft.json is left as it is, because it is from a newer MADS Studio");
    drop(user);
    assert_eq!(std::fs::read_to_string(draft).unwrap(), r#"{"version":2}"#);
}
