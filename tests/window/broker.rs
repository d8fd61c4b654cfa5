use eframe::egui::{Key, Modifiers};

use crate::support::{Site, is_silent, publish, receive};
use crate::user::{User, with_each_broker};

#[test]
fn pause_holds_and_resume_delivers() {
    with_each_broker("", |site, user| {
        let (publisher, subscriber) = site.link("t");
        user.clicks("Pause").sees("Forwarding is paused");
        publish(&publisher, "t", "1");
        publish(&publisher, "t", "2");
        user.sees("2 messages held");
        assert!(is_silent(&subscriber));
        user.clicks("Resume").sees_no("Forwarding is paused");
        assert_eq!([receive(&subscriber), receive(&subscriber)], ["1", "2"]);
    });
}

#[test]
fn the_function_keys_work_in_a_text_field_too() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.presses(Key::F6).sees("Forwarding is paused");
    user.goes_to("Broker")
        .types("Room name", "lab")
        .presses(Key::F5)
        .sees_no("Forwarding is paused");
    user.presses(Key::Enter).sees(" lab");
}

#[test]
fn a_relaunch_asks_while_agents_are_connected_and_moves_to_the_edited_port() {
    let mut site = Site::new("");
    let mut user = User::hosting(&site);
    let _agent = site.link("t");
    user.goes_to("Agents").sees("2 other connections");
    site.ports[2] = mads_core::settings::free_ports().unwrap()[2];
    user.goes_to("Settings")
        .clicks("Section broker")
        .types("settings_address port", &site.ports[2].to_string())
        .saves();
    user.clicks("Relaunch to apply")
        .sees("1 agent is connected")
        .clicks("Cancel")
        .sees_no("1 agent is connected");
    assert_eq!(site.served_to("a"), None);
    user.clicks("Relaunch")
        .clicks("Relaunch now")
        .sees_no("Relaunch to apply");
    site.wait_until_served(&site.uri());
}

#[test]
fn a_relaunch_says_that_it_has_happened_but_only_if_it_has() {
    with_each_broker("", |site, user| {
        let good = site.read();
        let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = taken.local_addr().unwrap().port();
        let moved = good.replace(&format!(":{}", site.ports[0]), &format!(":{port}"));
        std::fs::write(site.path(), moved).unwrap();
        user.goes_to("Problems")
            .sees("older settings of its own")
            .clicks("Relaunch")
            .sees("The last relaunch failed");
        assert!(!user.can_see("was relaunched"));

        std::fs::write(site.path(), good).unwrap();
        user.clicks("Relaunch").sees("The broker was relaunched at");
    });
}

#[test]
fn the_toolbar_and_the_whole_broker_page_fit_a_small_window() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.window.set_size([1024.0, 700.0].into());
    user.goes_to("Broker");
    let toolbar = ["Record", "in the network", "Copy the settings address"];
    let places = toolbar.map(|label| user.place_of(label));
    assert!(places.windows(2).all(|it| it[0].right() <= it[1].left()));
    for label in [
        "Room name",
        "Filter the log",
        "Turn on encryption",
        "Client name",
    ] {
        let place = user.place_of(label);
        assert!(
            place.right() <= 1024.0 && place.bottom() <= 700.0,
            "{label}"
        );
    }
    user.hovers("Relaunch").sees("Relaunch the broker");

    user.window.set_size([560.0, 700.0].into());
    user.sees_no("Turn on encryption")
        .presses_with(Modifiers::COMMAND, Key::Num6)
        .sees("Turn on encryption")
        .presses_with(Modifiers::COMMAND, Key::Num2)
        .sees("Filter the log");
}

#[test]
fn stop_frees_the_ports_and_start_takes_them_again() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.clicks("Stop").sees("Stopped");
    assert_eq!(site.served_to("a"), None);
    user.clicks("Start").sees("Running");
    site.wait_until_served("[broker]");
}

#[test]
fn an_agent_shows_what_is_inferred_what_it_really_subscribes_to_and_its_older_settings() {
    with_each_broker("[plot]\nsub_topic = ['oven', 'rig/+']\n", |site, user| {
        site.ask(&["v2.3.0", "settings", "plot"]).unwrap();
        let subscriber = site.subscriber("oven");
        subscriber.set_subscribe(b"rig/+").unwrap();
        user.goes_to("Agents")
            .clicks("Agent plot: running, literal wildcard")
            .sees("plot  inferred")
            .sees("oven, rig/+");
        user.goes_to("Problems")
            .sees("plot takes \"rig/+\" literally");
        user.goes_to("Tester")
            .types("Topic to test", "oven")
            .sees("plot (127.0.0.1:")
            .goes_to("Agents");

        publish(
            &site.publisher("agent_event"),
            "agent_event",
            r#"{"name":"oven_7","event":"startup"}"#,
        );
        user.sees("Agent oven_7");
        assert!(!user.can_see("older settings"));
        site.write("[plot]\nsub_topic = ['oven']\n");
        user.sees("older settings");
    });
}

#[test]
fn a_connection_with_no_name_says_what_is_known_of_it() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let subscriber = site.subscriber("control");
    user.goes_to("Agents")
        .clicks("1 other connection")
        .hovers("unnamed")
        .sees("It listens only for commands");
    subscriber.set_subscribe(b"oven").unwrap();
    user.sees("It has not said who it is");
}
#[test]
fn control_commands_are_confirmed_and_the_logger_can_be_paused() {
    with_each_broker("", |site, user| {
        let (publisher, control) = site.link("control");
        let (_, metadata) = site.link("metadata");
        user.goes_to("Agents")
            .clicks("Tell all agents")
            .clicks("Shut down")
            .sees("Every agent that accepts remote control");
        assert!(is_silent(&control));
        user.clicks("Send to all");
        assert!(receive(&control).starts_with(r#"{"cmd":"shutdown""#));

        user.waits("the logger", |user| {
            publish(&publisher, "logger_status", r#"{"logger_paused":false}"#);
            user.can_see("logger is writing")
        });
        user.clicks("Pause the logger");
        assert!(receive(&metadata).starts_with(r#"{"pause":true"#));
        publish(&publisher, "logger_status", r#"{"logger_paused":true}"#);
        user.sees("Resume the logger");
    });
}

#[test]
fn an_overflow_shows_with_its_peer() {
    let site = Site::new("max_queue_mib = 2\n");
    let mut user = User::hosting(&site);
    let _stalled = site.connect(zmq::SUB, 1, |socket| {
        socket.set_rcvhwm(1).unwrap();
        socket.set_subscribe(b"t").unwrap();
    });
    let publisher = site.publisher("t");
    (0..40).for_each(|_| {
        publisher
            .send_multipart([vec![b't'], vec![0; 1 << 20]], 0)
            .unwrap()
    });
    user.goes_to("Plots")
        .clicks("Show the log")
        .sees("Overflow: disconnected the subscriber at 127.0.0.1:");
}

#[test]
fn closing_with_agents_asks_and_a_failed_hand_over_takes_the_network_back() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let _agent = site.link("t");
    user.goes_to("Agents")
        .sees("2 other connections")
        .closes()
        .sees("1 agent is connected");
    // There is no mads-broker beside a test program.
    user.clicks("Hand over and quit")
        .sees("mads-broker did not take over")
        .goes_to("Agents")
        .sees("2 other connections");
    assert!(!user.has_closed());
    site.write("[broken");
    user.sees("last good settings")
        .closes()
        .sees("mads-broker cannot take over")
        .clicks("Quit now")
        .waits("the window to close", User::has_closed);
}

#[test]
fn the_doctor_names_what_is_wrong() {
    let site = Site::new("[filter]\nattachment = 'gone.plugin'\n");
    let mut user = User::hosting(&site);
    user.goes_to("Problems")
        .clicks("Test the connection")
        .sees("gone.plugin is not a readable file")
        .sees("serves its settings")
        .sees("1 failed");
}

#[test]
fn each_connection_shows_its_exact_count_and_a_message_names_its_publisher() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    for n in 0..1234 {
        publish(&publisher, if n < 1200 { "t" } else { "u" }, "1");
    }
    user.goes_to("Plots")
        .clicks("Topic t")
        .sees("From 127.0.0.1:");
    user.goes_to("Agents")
        .clicks("1 other connection")
        .hovers("1,234")
        .sees("1,200 messages")
        .sees("34 messages");
    drop(publisher);
    user.goes_to("Plots")
        .sees("From a connection that has closed");
}
