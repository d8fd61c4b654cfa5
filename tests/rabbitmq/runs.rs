//! Simulation runs in the window.

use std::path::{Path, PathBuf};

use eframe::egui::{Event, pos2};
use egui_kittest::kittest::Queryable as _;

use crate::client::Client;
use crate::server::SHARED;
use crate::support::programs::{INSPECT, Running};
use crate::support::read_bag;
use crate::support::simulation::{Said, epoch, power, ready, said, start, state, whole_epoch};
use crate::user::User;

/// The window has to draw meanwhile, since that is when it binds.
fn say(user: &mut User, client: &Client, messages: impl IntoIterator<Item = Said>) {
    for (topic, json) in messages {
        user.waits("a binding", |_| client.publish(&topic, &json));
    }
}

/// Announces a run, and plays its first epochs.
fn begin(
    user: &mut User,
    platform: &Client,
    name: &str,
    exchange: &str,
    epochs: i64,
    base: i64,
) -> Client {
    let run = Client::new(&SHARED, exchange);
    say(user, platform, [start(name, exchange, 6)]);
    say(user, &run, [state("running")]);
    say(
        user,
        &run,
        (1..=epochs).flat_map(|number| whole_epoch(number, base)),
    );
    run
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()));
    files.sort();
    files
}

#[test]
fn two_runs_are_followed_compared_kept_and_opened_again_after_a_restart() {
    let platform = Client::new(&SHARED, "platform");
    let home = tempfile::tempdir().unwrap();
    let kept = home.path().join("runs");
    let mut user = User::start(&["--attach", &platform.address], Some(home.path()));
    let base = begin(&mut user, &platform, "Base", "base", 4, 10);
    user.goes_to("Agents")
        .sees("Base. Running: epoch 4 of 6")
        .sees_no("Broker page")
        .sees_no("mads.ini page");
    user.clicks("Record each run")
        .chooses(&kept)
        .sees("Stop recording Base");
    let big = begin(&mut user, &platform, "../=Big", "big", 2, 20);

    say(&mut user, &big, [epoch(3), ready("Roof", 3), epoch(3)]);
    user.goes_to("Agents")
        .clicks("Show ../=Big")
        .sees("Component Load: holds it up")
        .sees("Component Roof: ready");
    user.goes_to("Problems").sees("Load holds up ../=Big");
    say(
        &mut user,
        &big,
        [
            said(
                "Status.Error",
                "Load",
                r#""EpochNumber":3,"Description":"No such file""#,
            ),
            said("Epoch", "x", r#""a":1"#),
            state("stopped"),
        ],
    );
    user.sees("../=Big failed in epoch 3: Load. No such file")
        .sees("cannot be used")
        .sees_no("holds up ../=Big");
    user.goes_to("Events")
        .sees("Events of ../=Big")
        .sees("Load: error No such file")
        .sees("Manager: epoch sent again 3");

    user.goes_to("Topics")
        .types("Filter topics", "result")
        .double_clicks("Topic Result");
    user.sees("Result:/P/Value [Load] is 22 kW")
        .sees("over 2 h of simulated time")
        .clicks("Compare runs");
    user.sees("Result:/P/Value [Roof] (Base) is -14 kW")
        .sees_no("Compare runs");
    let plot = user.place_of("over 4 h of simulated time");
    user.does([Event::PointerMoved(pos2(
        plot.left() + plot.width() * 0.9,
        plot.center().y,
    ))]);
    user.sees("[Load] (../=Big) is no value")
        .sees("[Load] (Base) is 14 kW")
        .does([Event::PointerGone]);

    say(
        &mut user,
        &base,
        (5..=6)
            .flat_map(|number| whole_epoch(number, 10))
            .chain([state("stopped")]),
    );
    user.goes_to("Agents")
        .sees("Base. Finished with epoch 6 of 6")
        .sees("Recorded 33 messages")
        .sees_no("Stop recording ../=Big");
    drop(user);
    let bags = files_in(&kept);
    assert_eq!(
        Vec::from_iter(
            bags.iter()
                .map(|it| &it.file_name().unwrap().to_str().unwrap()[..4])
        ),
        ["Base", "Big-"]
    );
    let sent = [start("Base", "base", 6), state("running")]
        .into_iter()
        .chain((1..=6).flat_map(|it| whole_epoch(it, 10)))
        .chain([state("stopped")]);
    let recorded = read_bag(&bags[0]);
    assert!(
        recorded
            .iter()
            .map(|it| it.frames().last().unwrap().to_vec())
            .eq(sent.map(|(_, json)| json.into_bytes()))
    );

    let mut user = User::start(&[bags[1].to_str().unwrap()], Some(home.path()));
    user.goes_to("Agents")
        .sees("../=Big. Failed in epoch 3: Load")
        .sees("Component Load: failed")
        .drops(&bags[0])
        .goes_to("Agents")
        .sees("Show Base");
    user.clicks("Export the results…")
        .chooses(&home.path().join("big.csv"))
        .sees("Wrote 4 rows");
    user.goes_to("Plots")
        .sees("Result:/P/Value [Load] is 22 kW")
        .sees("Result:/P/Value [Load] (Base) is 16 kW");
    drop(user);

    let mut user = User::start(&["--attach", &platform.address], Some(home.path()));
    let _third = begin(&mut user, &platform, "Third", "third", 1, 30);
    user.sees("Stop recording each run")
        .goes_to("Plots")
        .sees("Result:/P/Value [Load] is 31 kW")
        .sees_no("is not open");
    user.waits("its bag", |_| files_in(&kept).len() == 3);

    user.clicks("Stop recording each run")
        .goes_to("Agents")
        .sees("Open the recording Third-")
        .clicks("Close Third")
        .sees_no("Show Third");
    drop(user);
    let mut user = User::start(&["--attach", &platform.address], Some(home.path()));
    // The server's runs, above it, are listed whenever its answer comes. So it is not clicked by place.
    let label = "Open the recording Base-";
    user.goes_to("Agents").sees(label);
    user.window.get_by_label_contains(label).click_accesskit();
    user.waits("the recording", |user| {
        user.can_see("Source Base") || user.can_see("Show Base")
    })
    .goes_to("Agents")
    .sees("Base. Finished with epoch 6 of 6");
}

#[test]
fn a_run_that_has_ended_is_still_recorded_and_exported_whole() {
    let run = Client::new(&SHARED, "late");
    let home = tempfile::tempdir().unwrap();
    let mut user = User::start(&["--attach", &format!("{}&run", run.address)], None);
    say(
        &mut user,
        &run,
        whole_epoch(1, 0)
            .into_iter()
            .chain([power("Load", 1, 7), state("stopped")]),
    );
    user.sees("Ended")
        .clicks("Record")
        .chooses(&home.path().join("late.bag"))
        .sees("Recorded 7 messages");
    assert!(
        !run.publish("A", "1"),
        "our binding would keep the exchange alive"
    );
    user.goes_to("Agents")
        .clicks("Export the results…")
        .chooses(&home.path().join("late.csv"))
        .sees("Wrote 2 rows");
    let table = std::fs::read_to_string(home.path().join("late.csv")).unwrap();
    assert_eq!(
        table.lines().nth(1),
        Some("id,1,2025-01-15T00:00:00Z,Load,Result:/P,kW,7")
    );
}

#[test]
fn the_demo_has_a_warning_and_an_earlier_run_is_one_click_away() {
    let vhost = SHARED.vhost("demo");
    let platform = Client::at(&SHARED, &vhost, "procem-management");
    let earlier = Client::at(&SHARED, &vhost, "procem.earlier");
    let mut user = User::start(&["--attach", &platform.address], None);
    user.goes_to("Agents").clicks("Open the run procem.earlier");
    say(&mut user, &earlier, [epoch(5)]);
    user.sees("Running: epoch 5");
    earlier.delete_exchange();
    user.sees("Ended: the exchange was deleted")
        .sees_no("Not connected");

    let _demo = Running::start(INSPECT, &["demo", &platform.address, "--seconds=60"]);
    user.sees("A sunny day. Running")
        .goes_to("Routing")
        .clicks("Routing of A sunny day")
        .sees("Grid component");
    user.goes_to("Problems")
        .sees("Battery has warned in A sunny day")
        .sees("Grid holds up A sunny day");
    user.goes_to("Topics").types("Filter topics", "voltage");
    user.double_clicks("Topic NetworkState.Street.Voltage.House")
        .sees("/Magnitude/Value [Grid 3]");
}

#[test]
fn after_a_restart_every_live_run_is_recorded_and_a_part_is_called_so() {
    let vhost = SHARED.vhost("restart");
    let home = tempfile::tempdir().unwrap();
    let kept = home.path().join("runs");
    let [platform, old, gone] =
        ["own-platform", "old", "gone"].map(|name| Client::at(&SHARED, &vhost, name));
    let mut user = User::start(&["--attach", &platform.address], Some(home.path()));
    say(
        &mut user,
        &platform,
        [start("Old", "old", 9), start("Gone", "gone", 9)],
    );
    say(&mut user, &old, [state("running")]);
    user.clicks("Record each run").chooses(&kept);
    user.goes_to("Agents")
        .sees("Stop recording Old")
        .sees("Stop recording Gone");
    drop(user);
    gone.delete_exchange();
    let before = files_in(&kept);

    let [new, _dead] = ["procem.new", "procem.dead"].map(|name| Client::at(&SHARED, &vhost, name));
    let mut user = User::start(&["--attach", &platform.address], Some(home.path()));
    for (run, number) in [(&old, 4), (&new, 7)] {
        say(&mut user, run, whole_epoch(number, 0));
        user.sees(&format!("it begins in epoch {number}."));
        say(&mut user, run, [state("stopped")]);
    }
    user.sees("The recording has only a part of")
        .goes_to("Agents")
        .sees("Show procem.dead")
        .sees_no("Show gone");
    user.sees("Finished with epoch 4")
        .sees("Finished with epoch 7");
    drop(user);
    let mut added = files_in(&kept);
    added.retain(|it| !before.contains(it));
    assert_eq!(
        Vec::from_iter(added.iter().map(|it| read_bag(it).len())),
        [6, 6]
    );
}

#[test]
fn a_first_run_is_found_though_its_start_was_missed_and_takes_one_that_comes_late() {
    let vhost = SHARED.vhost("first");
    let address = format!("{vhost}?exchange=procem-management{}", SHARED.management());
    let mut user = User::start(&["--attach", &address], None);
    user.sees("there is no exchange");
    let [run, platform] =
        ["procem.first", "procem-management"].map(|name| Client::at(&SHARED, &vhost, name));
    say(&mut user, &run, [state("running"), epoch(1)]);
    user.goes_to("Agents").sees("id. Running: epoch 1");

    let second = Client::at(&SHARED, &vhost, "procem.second");
    user.sees("Show procem.second");
    say(&mut user, &platform, [start("Second", "procem.second", 6)]);
    user.sees("Show Second");
    say(&mut user, &second, [state("running"), epoch(1)]);
    user.sees("Second. Running: epoch 1 of 6");
}

#[test]
fn a_frozen_component_a_killed_one_and_a_dead_manager_are_told_apart() {
    let exchange = "procem.queues";
    let observer = Client::new(&SHARED, exchange);
    let process = |pattern: &str| {
        let client = Client::new(&SHARED, exchange);
        (client.listen(pattern), client)
    };
    let manager = process("Status.Ready");
    let _roof = process("Epoch");
    let load = process("Epoch");
    let mut user = User::start(&["--attach", &observer.address], None);
    user.sees("Connected");
    let first = [state("running"), ready("Roof", 0), ready("Load", 0)];
    say(&mut user, &observer, first);
    say(&mut user, &observer, [epoch(1), ready("Roof", 1), epoch(1)]);
    user.goes_to("Problems").sees("it is still connected");
    user.waits("the consumer's host", |_| {
        let queues = mads_core::amqp::Topology::fetch(
            &observer.address.parse().unwrap(),
            crate::support::TIMEOUT,
        )
        .unwrap();
        let bound = queues.queues_of(exchange).unwrap();
        let mut readers = bound.iter().flat_map(|(queue, _)| &queue.readers);
        readers.any(|it| it.contains(" at 127.0.0.1:"))
    });
    drop(load);
    user.sees("Load has gone from").sees_no("holds up");
    drop(manager);
    user.sees("The manager of").sees_no("Load has gone from");
}
