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
    user.goes_to("Settings")
        .saves()
        .sees("Saved and being served");
    assert_eq!(
        site.read(),
        before.replace("['oven']", "['oven', \"door\"]")
    );
}
