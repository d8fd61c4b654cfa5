use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::Queryable as _;

use crate::support::{Site, publish};
use crate::user::User;

const AGENTS: &str = "[oven]\n#@ type=source pos=0,0\n[door]\n#@ pos=0,100\n[plot]\n#@ pos=300,50\nsub_topic = ['oven']\n";

#[test]
fn the_graph_shows_what_is_declared_beside_what_is_observed() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    user.goes_to("Routing")
        .sees("oven topic, silent")
        .sees("door topic, silent, unread");
    let publisher = site.publisher("");
    publish(&publisher, "oven", r#"{"celsius":181}"#);
    publish(&publisher, "stray", "1");
    user.sees_no("oven topic, silent")
        .sees("/s, undeclared, unread");
    user.clicks("door topic, silent, unread")
        .sees("Waiting for a message");
    user.clicks("plot agent, not started")
        .sees("Remove oven from sub_topic");
}

#[test]
fn dragging_a_topic_onto_an_agent_subscribes_it_and_positions_are_kept() {
    let site = Site::new(AGENTS);
    let before = site.read();
    let mut user = User::hosting(&site);
    user.goes_to("Routing")
        .sees("Saved positions")
        .drags("door topic", "plot agent")
        .sees_no("unread");
    user.goes_to("Settings").saves().sees("Saved, in use");
    assert_eq!(
        site.read(),
        before.replace("['oven']", "['oven', \"door\"]")
    );
}

fn at_the_graph(site: &Site) -> User {
    let mut user = User::hosting(site);
    user.goes_to("Routing").rests();
    user
}

fn press(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    }
}

impl User {
    /// Long enough for the graph to be tidied, if it may be.
    fn rests(&mut self) -> &mut Self {
        let mut frames = 0..40;
        self.waits("a rest", |_| frames.next().is_none())
    }

    /// Drags, and does not let go.
    fn pulls(&mut self, from: &str, to: &str) -> Pos2 {
        let [from, to] = [from, to].map(|it| self.place_of(it).center());
        let moves = [from.lerp(to, 0.5), to, to].map(Event::PointerMoved);
        self.does([Event::PointerMoved(from), press(from, true)])
            .does(moves);
        to
    }
}

/// Counts each press of the pointer, so a drag counts as a click.
struct Counted {
    user: User,
    presses: usize,
}

impl Counted {
    #[track_caller]
    fn clicks(&mut self, label: &str) -> &mut User {
        self.presses += 1;
        self.user.clicks(label)
    }

    #[track_caller]
    fn drags(&mut self, from: &str, to: &str) -> &mut User {
        self.presses += 1;
        self.user.rests().drags(from, to)
    }
}

#[test]
fn ten_clicks_lead_from_an_empty_start_to_four_saved_agents_a_mended_overlap_and_a_tested_topic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mads.ini");
    let mut user = User::start(&[], None);
    user.window.set_size([1024.0, 700.0].into());
    let mut student = Counted { user, presses: 0 };

    student.clicks("Create…").writes(path.to_str().unwrap());
    student.clicks("Create");
    student.clicks("Add the first agent");
    for name in ["sensor", "sensor_backup", "thermostat", "heater"] {
        student
            .user
            .writes(name)
            .presses(Key::Enter)
            .sees(&format!("{name} agent"));
    }
    student.user.presses(Key::Enter);
    student
        .drags("sensor agent", "thermostat agent")
        .sees("by accident");
    student.drags("thermostat agent", "heater agent");
    student
        .clicks("Rename sensor_backup to backup_sensor")
        .sees_no("by accident");
    student
        .clicks("Test a topic")
        .writes("sensor")
        .sees("In this file, sensor goes to thermostat.");
    student
        .clicks("Save")
        .sees("New routes: sensor → thermostat, thermostat → heater.");
    student.clicks("Save and serve").sees("Saved, ");

    assert!(student.presses <= 10, "{} presses", student.presses);
    let expected = "\n[sensor]\npub_topic = \"sensor\"\nperiod = 100\n\
        \n[sensor_backup]\npub_topic = \"backup_sensor\"\nperiod = 100\n\
        \n[thermostat]\npub_topic = \"thermostat\"\nperiod = 100\nsub_topic = [\"sensor\"]\n\
        \n[heater]\npub_topic = \"heater\"\nperiod = 100\nsub_topic = [\"thermostat\"]\n";
    let starter = include_str!("../../assets/starter.ini");
    assert_eq!(
        std::fs::read_to_string(&path).unwrap(),
        format!("{starter}{expected}")
    );
}

#[test]
fn an_overlap_is_told_before_the_drop_and_nothing_moves_until_the_pointer_has_left() {
    let site = Site::new("[imu]\n[imu2]\n[plot]\n");
    let mut user = at_the_graph(&site);
    let places = |user: &mut User| ["imu2 agent", "plot agent"].map(|it| user.place_of(it));
    let before = places(&mut user);
    let end = user.pulls("imu topic", "plot agent");
    user.sees("plot will receive imu, and also imu2");
    user.presses(Key::Escape)
        .does([press(end, false)])
        .rests()
        .sees("Saved, in use");

    let end = user.pulls("imu2 agent", "plot agent");
    user.sees("plot will receive imu2.")
        .does([press(end, false)])
        .sees("Line from topic imu2 to plot");
    assert_eq!(places(user.rests()), before);
    user.hovers("Revert").rests();
    let [sender, receiver] = places(&mut user);
    assert!(sender.right() < receiver.left());
}

#[test]
fn a_line_is_deleted_with_a_key_and_only_its_bytes_go() {
    let site = Site::new("");
    let rest = "[oven] # hot\n[door]\n[plot]\nsub_topic = [ 'oven', 'door' ] # both\n";
    let before = format!("\u{feff}{}", (site.read() + rest).replace('\n', "\r\n"));
    std::fs::write(site.path(), &before).unwrap();
    let mut user = at_the_graph(&site);
    user.clicks("Line from topic oven to plot")
        .sees("plot subscribes to \"oven\".");
    user.presses(Key::Delete)
        .sees_no("Line from topic oven to plot");
    user.presses_with(Modifiers::COMMAND, Key::Z)
        .sees("Saved, in use");
    user.clicks("Line from topic door to plot")
        .clicks("Delete the line")
        .saves();
    site.wait_until_served("[ 'oven' ]");
    assert_eq!(site.read(), before.replace(", 'door'", ""));
}

#[test]
fn a_line_of_a_prefix_or_a_catch_all_says_why_it_cannot_go_alone_and_offers_a_way() {
    let site = Site::new("[u1]\n[u2]\n[plot]\nsub_topic = ['u']\n[log]\nsub_topic = ['']\n");
    let mut user = at_the_graph(&site);
    user.clicks("Line from topic u1 to plot")
        .presses(Key::Delete);
    user.sees("the same subscription also brings u2")
        .sees("Saved, in use");
    user.clicks("Subscribe only to u2")
        .sees("u1 topic, silent, only log receives it");
    user.clicks("Section log")
        .rests()
        .clicks("Line from topic u2 to log, with all others");
    user.sees("also brings every other topic")
        .clicks("Subscribe only to u1")
        .saves();
    site.wait_until_served("[plot]\nsub_topic = [\"u2\"]\n[log]\nsub_topic = [\"u1\"]\n");
}

#[test]
fn a_topic_with_no_publisher_is_drawn_and_an_agent_can_be_dragged_onto_it() {
    let site = Site::new("[board]\n[imu]\n[fusion]\nsub_topic = ['imu', 'htc']\n");
    let mut user = at_the_graph(&site);
    user.sees("fusion agent, not started, no publisher for \"htc\"")
        .sees("No problems in the network")
        .clicks("1 note")
        .sees("fusion has no publisher for \"htc\"");
    user.drags("board agent", "htc topic, no publisher")
        .sees_no("no publisher")
        .saves();
    site.wait_until_served("[board]\npub_topic = \"htc\"\n");
}

#[test]
fn the_graph_is_edited_from_the_keyboard() {
    let site = Site::new("[oven]\n[fan]\n[spare]\n");
    let mut user = User::hosting(&site);
    user.presses_with(Modifiers::COMMAND, Key::Num5)
        .tabs_to("oven agent", 10)
        .presses(Key::J);
    user.tabs_to("fan agent", 1)
        .sees("fan will receive oven.")
        .presses(Key::Enter);
    user.sees("Line from topic oven to fan")
        .presses(Key::F2)
        .writes("oven")
        .sees("New name of the agent");
    user.presses(Key::Enter)
        .sees("New name of the agent")
        .writes(" \"2\"")
        .presses(Key::Enter);
    user.waits("the focus", |user| user.has_focus_on("oven \"2\" agent"));
    user.tabs_to("spare agent", 1)
        .presses(Key::Delete)
        .sees_no("spare agent")
        .saves();
    site.wait_until_served("[oven]\n['oven \"2\"']\nsub_topic = [\"oven\"]\npub_topic = \"fan\"\n");
}

#[test]
fn a_typed_topic_lights_its_receivers_and_a_double_click_renames_in_place() {
    let site =
        Site::new("[oven]\n[plot]\nsub_topic = ['oven']\n[other]\nsub_topic = ['control']\n");
    let mut user = at_the_graph(&site);
    user.types("Test a topic", "oven/1")
        .sees("plot agent, not started, gets the tested topic");
    assert!(!user.can_see("other agent, not started, gets"));
    user.types("Test a topic", "kiln")
        .sees("no agent receives kiln");
    user.double_clicks("oven topic")
        .writes("kiln")
        .presses(Key::Enter);
    user.sees("In this file, kiln goes to plot.").saves();
    site.wait_until_served("[oven]\npub_topic = \"kiln\"\n[plot]\nsub_topic = ['kiln']\n");
}

#[test]
fn an_overlap_has_its_fixes_in_one_place_at_every_size() {
    let site = Site::new("[imu]\n[imu_b]\n[plot]\nsub_topic = ['imu']\n");
    let mut user = at_the_graph(&site);
    user.clicks("Section plot");
    for size in [[1024.0, 700.0], [1024.0, 480.0], [560.0, 700.0]] {
        user.window.set_size(size.into());
        user.rests();
        let fixes = user.window.query_all_by_label("Rename imu_b to b_imu");
        assert_eq!(fixes.count(), 1, "at {size:?}");
    }
}

#[test]
fn a_line_flows_only_while_the_running_agent_gets_its_topic() {
    let site = Site::new(AGENTS);
    let mut user = at_the_graph(&site);
    let _plot = site.agent("plot", &["oven"]);
    let publisher = site.publisher("");
    user.drags("door topic", "plot agent");
    user.waits("both topics", |user| {
        publish(&publisher, "door", "1");
        publish(&publisher, "oven", "1");
        user.can_see("Line from topic oven to plot, flowing")
            && user.can_see("Line from topic door to plot")
            && !user.can_see("door topic, silent")
    });
    assert!(!user.can_see("door to plot, flowing"));

    // On a narrow page the click on the line opens its form below the graph.
    user.window.set_size([1024.0, 700.0].into());
    user.clicks("Split").clicks("Tester at the right");
    user.clicks("Line from topic oven to plot, flowing")
        .sees("Delete the line")
        .presses(Key::Delete)
        .sees("still read");
}
