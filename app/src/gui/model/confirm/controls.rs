//! The questions about a dashboard's controls.

use mads_core::text::{excerpt, printable};
use mads_core::topic::CONTROL;

use super::with_one_answer;
use crate::gui::model::intent::{Intent, Question};
use crate::gui::model::layout::Control;
use crate::gui::model::sources::OWN_BROKER;

pub const REMOTE_CONTROL: &str =
    "Every agent that accepts remote control gets this topic, and may restart or end.";

pub fn about_allowing(control: &Control, intent: &Intent) -> Option<Question> {
    let title = format!("Allow the {} {:?}?", control.input.name(), name_of(control));
    with_one_answer(&title, review(control), "Allow it", vec![intent.clone()])
}

pub fn about_using(control: &Control, intent: &Intent) -> Option<Question> {
    if control.topic != CONTROL {
        return None;
    }
    let title = format!("Send {:?} to every agent?", name_of(control));
    let paragraphs = vec![REMOTE_CONTROL.to_owned()];
    with_one_answer(&title, paragraphs, "Send to all", vec![intent.clone()])
}

fn name_of(control: &Control) -> String {
    excerpt(control.name(), 40)
}

fn review(control: &Control) -> Vec<String> {
    let network = match control.source.to_string() {
        own if own == OWN_BROKER => "this broker".to_owned(),
        address => printable(&address),
    };
    let mut paragraphs = vec![
        format!(
            "It has come with a layout file. Each use sends this on the topic {:?} of {network}:",
            control.topic
        ),
        printable(&control.message.to_string()),
    ];
    if let Some(values) = control.input.values_in_words() {
        let place = match control.pointer.to_string() {
            whole if whole.is_empty() => "In its place".to_owned(),
            pointer => format!("At {}", printable(&pointer)),
        };
        paragraphs.push(format!("{place} it puts {}.", printable(&values)));
    }
    if control.topic == CONTROL {
        paragraphs.push(REMOTE_CONTROL.to_owned());
    }
    paragraphs.push("Allowing it sends nothing yet.".to_owned());
    paragraphs
}
