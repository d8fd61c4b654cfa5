//! The four jobs with no mouse.

use eframe::egui::{Event, Key, Modifiers};
use egui_kittest::kittest::{NodeT as _, Queryable as _};

use crate::support::{Site, publish};
use crate::user::User;

impl User {
    pub fn writes(&mut self, text: &str) -> &mut Self {
        self.waits("a field to take the focus", |user| {
            user.window.ctx.text_edit_focused()
        })
        .does([Event::Text(text.into())])
    }

    fn commands(&mut self, words: &str) -> &mut Self {
        self.presses_with(Modifiers::COMMAND, Key::K).sees("Esc");
        self.writes(words)
            .presses(Key::Enter)
            .sees_no("Esc")
            .does([Event::PointerGone, Event::PointerGone])
    }

    pub fn has_focus_on(&self, label: &str) -> bool {
        let mut controls = self.window.query_all_by_label_contains(label);
        controls.any(|control| control.accesskit_node().is_focused())
    }

    #[track_caller]
    pub fn tabs_to(&mut self, label: &str, most: usize) -> &mut Self {
        self.sees(label);
        let is_reached = (0..most).any(|_| self.presses(Key::Tab).has_focus_on(label));
        assert!(is_reached, "{most} tabs do not reach {label}");
        self
    }
}

#[test]
fn an_agent_is_added_given_a_setting_and_saved() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.commands("new agent").sees("Name of the agent");
    user.writes("oven").presses(Key::Enter).sees("Section oven");
    user.presses(Key::Enter).sees_no("Name of the agent");
    user.tabs_to("Add a setting", 20).presses(Key::Enter);
    user.writes("note").presses(Key::ArrowDown);
    user.presses(Key::Enter).sees("Remove note").writes("hot");
    user.presses_with(Modifiers::COMMAND, Key::S)
        .sees("Save these changes?");
    user.waits("the focus", |user| user.has_focus_on("Save and serve"));
    user.presses(Key::Enter);
    site.wait_until_served("[oven]\npub_topic = \"oven\"\nperiod = 100\nnote = \"hot\"");
}

#[test]
fn a_topic_is_read_plotted_zoomed_and_frozen() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    publish(&site.publisher(""), "oven", r#"{"celsius":181}"#);
    user.commands("show topics").sees("Topic oven");
    user.tabs_to("Topic oven", 10).presses(Key::Enter);
    user.tabs_to("Plot /celsius", 20);
    user.presses_with(Modifiers::SHIFT, Key::F10);
    user.tabs_to("Copy the pointer", 3);
    user.presses(Key::Escape)
        .sees_no("Copy the pointer")
        .commands("show topics");
    user.tabs_to("Topic oven", 10)
        .presses(Key::Enter)
        .sees("is 181");
    let span = |user: &User| user.text_of("Time span");
    user.presses(Key::Plus)
        .waits("half the span", |user| span(user) == "5 s");
    user.presses_with(Modifiers::SHIFT, Key::ArrowLeft)
        .sees("Follow");
    user.commands("freeze").sees("Freeze");
    user.commands("show problems").commands("read oven");
    user.tabs_to("Plot /celsius", 10);
}

#[test]
fn typing_in_the_tester_tests_a_topic_and_leaves_the_broker_running() {
    let site = Site::new("[log]\nsub_topic = ['te']\n");
    let mut user = User::hosting(&site);
    user.goes_to("Tester")
        .writes("tem")
        .presses(Key::P)
        .writes("p");
    user.presses(Key::Tab).writes("te").sees("They match");
    assert_eq!(user.text_of("Topic to test"), "temp");
    assert!(!user.can_see("Paused"));
}

#[test]
fn a_form_that_a_click_opens_takes_what_is_typed_and_the_broker_does_not() {
    let site = Site::new("[log]\n");
    let mut user = User::hosting(&site);
    user.goes_to("Settings").clicks("Section log");
    user.clicks("Add a setting")
        .writes("pin")
        .sees("Add pin as text");
    user.presses(Key::ArrowDown).presses(Key::P).presses(Key::I);
    assert!(user.can_see("Add pin as text") && !user.can_see("Paused"));
    user.presses(Key::Escape).sees_no("Add pin as text");
    user.clicks("New agent").writes("oven");
    user.presses(Key::Enter).sees("Section oven");
}
