use crate::support::{Site, publish, receive};
use crate::user::{User, watching};

#[test]
fn narrowing_stops_asking_publishers_for_everything_and_spares_the_agents() {
    let (site, mut user, publisher) = watching(["{}"]);
    assert_eq!(publisher.recv_bytes(0).unwrap(), b"\x01agent_event");
    let agent = site.subscriber("imu");
    assert_eq!(publisher.recv_bytes(0).unwrap(), b"\x01imu");
    user.goes_to("Sources")
        .sees("Watching everything makes publishers send");
    user.enters("Topics to watch on This broker", "lab/+/force");
    assert_eq!(publisher.recv_bytes(0).unwrap(), b"\x01lab/");
    assert_eq!(publisher.recv_bytes(0).unwrap(), b"\x00");
    for topic in ["imu", "lab/1/speed", "lab/1/force"] {
        publish(&publisher, topic, "7");
    }
    assert_eq!(receive(&agent), "7");
    user.goes_to("Topics")
        .sees("Narrowed")
        .sees("Topic lab/1/force")
        .sees_no("speed")
        .sees_no("Topic imu");

    // The window and the agent want one prefix, and the window's leaving must not cancel it.
    user.goes_to("Sources")
        .enters("Topics to watch on This broker", "imu");
    user.enters("Topics to watch on This broker", "other");
    while publisher.recv_bytes(0).unwrap() != b"\x01other" {}
    assert!(crate::support::is_silent(&publisher));
}

#[test]
fn another_broker_is_watched_beside_our_own_and_remembered() {
    let (site, mut user, _publisher) = watching([r#"{"v":1}"#]);
    let (other, _its_window, its_publisher) = watching(["{}"]);
    user.clicks("Plot /v: 1")
        .goes_to("Plots")
        .clicks("Add to the tree")
        .clicks("Add a network…")
        .types("Broker address", &other.uri());
    user.clicks("Watch some topics only")
        .types("Topics to watch", "far")
        .clicks("Connect")
        .sees("Narrowed");
    while its_publisher.recv_bytes(0).unwrap() != b"\x01far" {}
    publish(&its_publisher, "far", r#"{"v":2}"#);
    user.double_clicks("Topic far")
        .sees(&format!("far:/v ({}) is 2", other.uri()))
        .sees("t:/v is 1");
    user.clicks(&format!("Source {}", other.uri()))
        .clicks(&format!("Close {}", other.uri()))
        .sees("is not open");
    drop(user);

    let mut user = User::hosting(&site);
    user.clicks("Menu")
        .clicks("Connect to a network…")
        .clicks(&format!("Connect to {}", other.uri()));
    user.sees("Narrowed").waits("its message", |user| {
        publish(&its_publisher, "far", r#"{"v":3}"#);
        user.can_see(") is 3")
    });
}

#[test]
fn a_full_history_says_how_far_back_it_reaches_and_can_be_cleared() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.goes_to("Sources").enters("History budget", "16");
    let publisher = site.publisher("");
    let bulk = vec![0; 1 << 20];
    (0..30).for_each(|_| publisher.send_multipart([&b"t"[..], &bulk], 0).unwrap());
    user.sees("The busiest topic has its last")
        .sees("15 older messages were removed");
    user.clicks("Clear the history of This broker")
        .clicks("Clear now")
        .sees("0 MiB in use")
        .sees_no("has its last");
}
