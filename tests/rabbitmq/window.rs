use egui_kittest::kittest::Queryable as _;

use crate::client::Client;
use crate::server::SHARED;
use crate::user::User;

#[test]
fn the_form_binds_and_the_pages_work_and_no_password_is_stored() {
    let client = Client::new(&SHARED, "form");
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::start(&[], Some(folder.path()));
    user.clicks("RabbitMQ")
        .types("Host on RabbitMQ", &format!("127.0.0.1:{}", SHARED.port))
        .types("User on RabbitMQ", "lab")
        .types("API on RabbitMQ", &SHARED.api());
    user.types("Exchange on RabbitMQ", "form")
        .types("Bindings on RabbitMQ", "*.Temp, Set");
    user.enters("Password on RabbitMQ", "wrong")
        .sees("Refused")
        .sees("or its password")
        .clicks("Disconnect");
    user.clicks(&format!(
        "Connect to amqp://lab@127.0.0.1:{}/%2F?exchange=form{}",
        SHARED.port,
        SHARED.management()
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
    user.goes_to("Publish")
        .types("Topic to publish on", "Set")
        .clicks("Publish")
        .sees("Published on");
    assert_eq!(client.receive("form").1, "{}");
    user.goes_to("Sources")
        .enters("Topics to watch on form", "Hall.#");
    client.publish_when_bound("Hall.Door", "1");
    user.goes_to("Tester")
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
fn an_exchange_is_picked_from_the_servers_list_and_its_real_queues_answer() {
    let client = Client::new(&SHARED, "a-house");
    for (queue, pattern) in [
        ("y", "LivingRoom.#"),
        ("z", "*.Temperature.#"),
        ("w", "Livingroom.#"),
    ] {
        client.bind(queue, pattern);
    }
    let mut user = User::start(&[], None);
    user.clicks("RabbitMQ")
        .types("Host on RabbitMQ", "127.0.0.1")
        .types("Port on RabbitMQ", &SHARED.port.to_string())
        .types("API on RabbitMQ", &SHARED.api());
    user.types("User on RabbitMQ", "lab")
        .clicks("List the exchanges")
        .sees("refused the user");
    let connect = user.window.get_by_label("Connect").rect();
    user.types("Password on RabbitMQ", "s3cret")
        .clicks("List the exchanges")
        .sees("Connect to the exchange a-house");
    assert_eq!(user.window.get_by_label("Connect").rect(), connect);
    user.clicks("Connect to the exchange a-house")
        .sees("Connected");
    client.publish("LivingRoom.Temperature.T1", "1");
    user.goes_to("Tester")
        .types("Topic to test", "LivingRoom.Temperature.T1");
    user.sees("Received by 2 queues")
        .sees("y receives it")
        .sees("z receives it")
        .sees("misses:");
    user.goes_to("Agents")
        .sees("Queue y: 1 waiting, 0 reading")
        .sees("Queue w: 0 waiting");
    user.goes_to("Routing")
        .sees("z queue, 1 waiting, unread")
        .sees("LivingRoom.Temperature.T1 topic");
}

#[test]
fn without_the_api_the_window_says_what_it_cannot_see() {
    let client = Client::new(&SHARED, "blind");
    let address = client
        .address
        .replace(&SHARED.api(), &format!("{}/elsewhere", SHARED.api()));
    let mut user = User::start(&["--attach", &address], None);
    user.waits("a binding", |_| client.publish("k", "1"));
    user.sees("Topic k");
    for page in ["Tester", "Routing", "Agents", "Problems"] {
        user.goes_to(page)
            .sees("queues cannot be seen: cannot use the management API")
            .sees_no("receives it")
            .sees_no("`");
    }
}
