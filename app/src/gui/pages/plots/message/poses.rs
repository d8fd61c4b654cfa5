//! What is offered for a value that may be a pose.

use eframe::egui::{RichText, Ui};
use mads_core::Pointer;
use mads_core::pose::{Format, Guess, Likelihood, Pose};
use mads_core::series::Example;

use super::Shown;
use crate::gui::kit::format;
use crate::gui::model::intent::{Answer, Dialog, Intent, PlotsIntent, Question, ShellIntent};
use crate::gui::model::layout::{Change, Choice, Target};

pub struct PoseOffer<'a> {
    shown: Shown<'a>,
    payload: &'a mads_core::Value,
    /// Of the value that was pointed at.
    place: &'a Pointer,
    guess: Guess,
}

impl<'a> PoseOffer<'a> {
    pub fn at(shown: Shown<'a>, place: &'a Pointer) -> Option<Self> {
        let payload = shown.inspected.decoded.payload.as_ref().ok()?;
        Some(Self {
            shown,
            payload,
            place,
            guess: Guess::of(payload, place)?,
        })
    }

    /// What a click on the value does, if it is surely a pose.
    pub fn click(&self) -> Option<Intent> {
        (self.guess.likelihood == Likelihood::Sure).then(|| self.show(Target::Fitting))
    }

    /// What a drag of it carries, unless a question would have to come first.
    pub fn dragged(&self) -> Option<Choice> {
        match &self.guess.formats[..] {
            [only] if self.guess.likelihood == Likelihood::Sure => Some(self.choice(only)),
            _ => None,
        }
    }

    /// Beside a value that is likely to be a pose.
    pub fn link_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        if self.guess.likelihood == Likelihood::Possible {
            return;
        }
        let link = ui.link(RichText::new("3D").small());
        let link = link.accessible_name(format!("Show {} in 3D", self.place));
        if link.on_hover_text("Show it in 3D").clicked() {
            intents.push(self.show(Target::Fitting));
        }
    }

    pub fn menu_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        if ui.button("In 3D").clicked() {
            intents.push(self.show(Target::Fitting));
        }
        if self.guess.formats.iter().all(Format::is_frame)
            && ui.button("As roll, pitch and yaw").clicked()
        {
            intents.push(self.once_the_order_is_known(|mut choice| {
                PlotsIntent::PlotAngles(Box::new(choice.traces.remove(0))).into()
            }));
        }
    }

    fn show(&self, target: Target) -> Intent {
        self.once_the_order_is_known(|choice| Change::Add(choice, target).into())
    }

    fn once_the_order_is_known(&self, then: impl Fn(Choice) -> Intent) -> Intent {
        let [w_first, w_last] = &self.guess.formats[..] else {
            return then(self.choice(&self.guess.formats[0]));
        };
        let answer = |label, intent| Answer {
            label,
            intents: vec![intent],
        };
        let mut answers = Vec::new();
        let source = &self.shown.selected.source;
        if let Ok(lines) = Choice::suggested(source, self.shown.inspected, self.place) {
            let intent = Change::Add(lines, Target::Fitting).into();
            answers.push(answer("Plot the numbers", intent));
        }
        answers.push(answer("w is last", then(self.choice(w_last))));
        answers.push(answer("w is first", then(self.choice(w_first))));
        let question = Question {
            title: "In which order is the quaternion?".to_owned(),
            paragraphs: vec![
                "The message does not say, and the two orders give different rotations.".to_owned(),
                format!(
                    "w, x, y, z, as in MADS's dashboard: {}.",
                    self.angles(w_first)
                ),
                format!("x, y, z, w, as in ROS and scipy: {}.", self.angles(w_last)),
            ],
            diff: Vec::new(),
            answers,
        };
        ShellIntent::Open(Dialog::Question(Box::new(question))).into()
    }

    /// Those of the message on show.
    fn angles(&self, format: &Format) -> String {
        let value = self.guess.place.find(self.payload);
        match value.map(|it| format.read_value(it)) {
            Some(Ok(Pose::Frame(_, Ok(rotation)))) => format::angles(rotation),
            Some(Ok(Pose::Frame(_, Err(flaw))) | Err(flaw)) => flaw.to_string(),
            _ => String::new(),
        }
    }

    fn choice(&self, format: &Format) -> Choice {
        let Shown {
            selected,
            inspected,
            ..
        } = self.shown;
        let example = Example::new(&selected.topic, self.payload, inspected.previous.as_ref())
            .arrived_at(inspected.message.received_at());
        Choice::of_pose(
            &selected.source,
            &example,
            &self.guess.place,
            format.clone(),
        )
    }
}
