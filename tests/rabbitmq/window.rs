use crate::client::Client;
use crate::server::SHARED;
use crate::support::programs::{INSPECT, Running};
use crate::user::User;

#[test]
fn the_form_binds_and_the_panes_work_and_no_password_is_stored() {
    let (client, folder) = (Client::new(&SHARED, "form"), tempfile::tempdir().unwrap());
    let mut user = User::start(&[], Some(folder.path()));
    user.clicks("RabbitMQ")
        .types("Host on RabbitMQ", &format!("127.0.0.1:{}", SHARED.port))
        .types("User on RabbitMQ", "lab");
    user.types("Exchange on RabbitMQ", "form")
        .types("Bindings on RabbitMQ", "*.Temp, Set");
    user.enters("Password on RabbitMQ", "wrong")
        .sees("Refused")
        .sees("or its password")
        .clicks("Disconnect");
    user.clicks(&format!(
        "Connect to amqp://lab@127.0.0.1:{}/%2F?exchange=form",
        SHARED.port
    ));
    user.enters("Password on RabbitMQ", "s3cret")
        .sees("Connected");
    assert!(
        !client.publish("Hall.Door", "1")
            && client.publish("Hall.Temp", r#"{"T":{"Value":21,"UnitOfMeasure":"Cel"}}"#)
    );
    user.double_clicks("Topic Hall.Temp")
        .sees("Hall.Temp:/T/Value is 21 °C");

    client.bind("form", "Set");
    user.clicks("Publish tab")
        .types("Topic to publish on", "Set")
        .clicks("Publish")
        .sees("Published on");
    assert_eq!(client.receive("form").1, "{}");
    user.clicks("Sources tab")
        .enters("Topics to watch on form", "Hall.#");
    client.publish_when_bound("Hall.Door", "1");
    user.clicks("Tester tab")
        .types("Subscription to test", "Hall.*")
        .clicks("What the subscription catches")
        .sees("Catches 2 of 3 topics");
    drop(user);
    let stored = std::fs::read_to_string(folder.path().join("studio.json")).unwrap();
    assert!(
        stored.contains("exchange=form") && !stored.contains("s3cret") && !stored.contains("wrong")
    );
}

#[test]
fn runs_open_side_by_side_on_simulated_time_and_end_cleanly() {
    let manager = Client::new(&SHARED, "procem-management");
    let mut user = User::start(&["--attach", &manager.address], None);
    user.sees("Connected");
    let runs = ["one", "two"].map(|name| Client::new(&SHARED, name));
    let announce = |name: &str| {
        manager.publish(
            "Start",
            format!(r#"{{"SimulationName":"Run {name}","SimulationSpecificExchange":"{name}"}}"#),
        )
    };
    announce("one");
    user.clicks("Open the run Run one")
        .clicks("Open each new run");
    announce("two");
    user.sees("Close two").clicks("Topics tab");
    for (run, key, power) in [(&runs[0], "A", 10), (&runs[1], "B", 20)] {
        run.publish_when_bound("Epoch", r#"{"EpochNumber":1,"StartTime":"2025-01-15T00:00:00Z","EndTime":"2025-01-15T01:00:00Z"}"#);
        for (epoch, value) in [(1, 0), (2, 999), (2, power)] {
            run.publish(key, format!(r#"{{"SimulationId":"x","EpochNumber":{epoch},"P":{{"Value":{value},"UnitOfMeasure":"kW"}}}}"#));
        }
        user.sees(&format!("Topic {key}"))
            .double_clicks(&format!("Topic {key}"));
    }
    user.sees("A:/P/Value (one) is 10 kW")
        .sees("B:/P/Value (two) over 24 h, from -1.6000 to 21.600");
    user.clicks("Tester tab")
        .clicks("Test on two")
        .types("Subscription to test", "#")
        .clicks("What the subscription catches")
        .sees("Catches 2 of 2 topics");

    runs[0].publish("SimState", r#"{"SimulationState":"stopped"}"#);
    user.clicks("Sources tab")
        .sees("Ended: the run has stopped");
    runs[1].delete_exchange();
    user.sees("Ended: the exchange was deleted")
        .sees_no("Not connected");
    assert!(
        !runs[0].publish("A", "1"),
        "our binding would keep the exchange alive"
    );

    let _demo = Running::start(INSPECT, &["demo", &manager.address, "--seconds=20"]);
    user.sees("Open the run A sunny day")
        .clicks("Topics tab")
        .types("Filter topics", "voltage");
    user.double_clicks("Topic NetworkState.Street.Voltage.House")
        .sees("/Magnitude/Value [3]");
}
