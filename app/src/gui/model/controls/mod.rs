//! What the controls have sent, and what became of it. Only a user's intent sends anything.

mod absent;
mod route;
mod sender;
mod verdict;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use absent::Absence;
use mads_core::bag::Marker;
use mads_core::store::SourceId;
use mads_core::text::excerpt;
use mads_core::wire::{self, Encoding};
pub use route::Reach;
pub use sender::Receipt;
use sender::{Request, Sender};
use serde_json::Value;
pub use verdict::Verdict;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::ControlsIntent;
use crate::gui::model::layout::{Control, Input, Sent, sent_renamed};
use crate::gui::model::network::home_in_layout;
use crate::gui::model::sources::{AGENT_NAME, Sources};

const MAX_MARKS: usize = 5000;

/// Of this many controls, the latest use is known.
const MAX_KNOWN: usize = 256;

#[derive(Default)]
pub struct ControlsModel {
    /// The key of the session's network and the source that reaches it now, if what was sent is
    /// remembered.
    network: Option<(String, SourceId)>,
    senders: BTreeMap<SourceId, Sender>,
    requests_made: u64,
    /// By their numbers, which rise.
    pending: BTreeMap<u64, Pending>,
    sent: Sent,
    /// Each control with what became of its last use.
    verdicts: VecDeque<(Control, Verdict)>,
    /// From the earliest.
    pub marks: VecDeque<SendMark>,
}

/// A message that has left, for the plots.
pub struct SendMark {
    pub source: SourceId,
    pub time: f64,
    pub text: String,
}

struct Pending {
    /// In seconds of uptime.
    asked_at: f64,
    source: SourceId,
    topic: String,
    /// A sentence on who gets it late, or then drops it.
    loss: Option<String>,
    /// The control and its message. A trial's marker has none.
    used: Option<(Control, Value)>,
}

/// A message that is about to be sent.
struct Order {
    source: SourceId,
    topic: String,
    payload: mads_core::Value,
    form: Option<Encoding>,
    used: Option<(Control, Value)>,
}

impl ControlsModel {
    /// Controls that share a message would otherwise set each other back to the example's values.
    pub fn restore(&mut self, key: &str, home: &SourceId, effects: &Effects) {
        let stored = effects.preferences().sent.get(key);
        let sent = stored.and_then(|it| serde_json::from_value(it.clone()).ok());
        self.sent = sent_renamed(sent.unwrap_or_default(), &home_in_layout(key), home);
        self.sent.truncate(MAX_KNOWN);
        self.network = Some((key.to_owned(), home.clone()));
    }

    pub fn store(&self, effects: &mut Effects) {
        let Some((key, home)) = self.network.clone() else {
            return;
        };
        let sent = sent_renamed(self.sent.clone(), &home, &home_in_layout(&key));
        if !sent.is_empty()
            && let Ok(stored) = serde_json::to_value(&sent)
        {
            effects.remember(move |preferences| {
                preferences.sent.insert(key.clone(), stored.clone());
            });
        }
    }

    /// Its message as it, or a control that shares it, has last sent it.
    pub fn last_message(&self, control: &Control) -> Option<&Value> {
        let on_their_way = self.pending.values().filter_map(|it| it.used.as_ref());
        let mut uses = self.sent.iter().chain(on_their_way);
        let (_, message) = uses.rfind(|(it, _)| it.shares_message_with(control))?;
        Some(message)
    }

    /// The uptime since which a message of it has been on its way, if one is.
    pub fn waits_since(&self, control: &Control) -> Option<f64> {
        let is_own = |it: &&Pending| it.used.iter().any(|(it, _)| it.sends_the_same_as(control));
        Some(self.pending.values().find(is_own)?.asked_at)
    }

    pub fn verdict_on(&self, control: &Control) -> Option<&Verdict> {
        let (_, verdict) = self
            .verdicts
            .iter()
            .find(|(it, _)| it.sends_the_same_as(control))?;
        Some(verdict)
    }

    pub fn update(&mut self, intent: ControlsIntent, reach: Reach<'_>, effects: &mut Effects) {
        match intent {
            ControlsIntent::Use(control, value) => {
                let order = self.order_of(&control, value);
                if let Err(cause) = order.and_then(|order| self.send(order, reach, effects)) {
                    self.note_verdict(*control, Verdict::refusal(format!("Not sent. {cause}")));
                }
            }
            ControlsIntent::Mark(source, marker) => {
                if let Err(cause) = self.send(Order::of_marker(source, &marker), reach, effects) {
                    effects.notify(Tone::Error, format!("The trial is not marked. {cause}"));
                }
            }
        }
    }

    pub fn take_in(&mut self, receipt: Receipt, reach: Reach<'_>, effects: &mut Effects) {
        let Some(pending) = self.pending.remove(&receipt.number) else {
            return;
        };
        let time = receipt.at;
        let Some(verdict) = Verdict::of(receipt, &pending, reach) else {
            return;
        };
        let Some((control, message)) = pending.used else {
            if verdict.tone == Tone::Error {
                let text = format!("The trial's marker has failed. {}", verdict.text);
                effects.notify(Tone::Error, text);
            }
            return;
        };
        if verdict.has_left {
            let text = mark_text(&control, &message, &verdict);
            let source = pending.source;
            push_bounded(&mut self.marks, SendMark { source, time, text }, MAX_MARKS);
        }
        if verdict.may_have_arrived && control.input != Input::Button {
            self.sent
                .retain(|(it, _)| !it.shares_message_with(&control));
            push_bounded(&mut self.sent, (control.clone(), message), MAX_KNOWN);
        }
        self.note_verdict(control, verdict);
    }

    /// Lets go of the connections to sources that have been closed.
    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        let is_closed = |id: &SourceId, _: &mut Sender| sources.get(id).is_none();
        for (_, sender) in self.senders.extract_if(.., is_closed) {
            effects.dispose(sender);
        }
        self.pending
            .retain(|_, it| self.senders.contains_key(&it.source));
    }

    fn order_of(&self, control: &Control, value: Option<Value>) -> Result<Order, String> {
        if control.needs_review {
            return Err("Review it first.".to_owned());
        }
        if let Some(fault) = control.fault() {
            return Err(fault);
        }
        let mut message = self
            .last_message(control)
            .unwrap_or(&control.message)
            .clone();
        match value {
            Some(value) if control.input.takes(&value) => control.put(value, &mut message),
            None if control.input == Input::Button => {}
            _ => {
                let values = control.input.values_in_words().unwrap_or_default();
                return Err(format!("It takes {values}."));
            }
        }
        let payload = wire::parse_json(message.to_string().as_bytes());
        Ok(Order {
            source: control.source.clone(),
            topic: control.topic.clone(),
            payload: payload.map_err(|error| format!("Its message is faulty: {error}."))?,
            form: control.form,
            used: Some((control.clone(), message)),
        })
    }

    /// An error is a sentence on why nothing is sent.
    fn send(&mut self, order: Order, reach: Reach<'_>, effects: &Effects) -> Result<(), String> {
        let Order {
            source,
            topic,
            mut payload,
            form,
            used,
        } = order;
        let network = reach.network(&source)?;
        let encoding = form.unwrap_or_else(|| reach.encoding_for(network, &topic));
        let mut loss = reach.loss(network, &topic, &payload, encoding);
        match reach.absence(network, &topic) {
            // A trial's marker says when it was made, so it does no harm late.
            _ if used.is_none() => {}
            Some(Absence::OfAll(sentence)) => return Err(sentence),
            Some(Absence::OfSome(sentence)) => loss = Some(sentence),
            None => {}
        }
        let route = reach.route(network, &topic, &mut payload, encoding);
        let slider = match &used {
            Some((it, _)) if matches!(it.input, Input::Slider { .. }) => Some(it.clone()),
            _ => None,
        };
        let sender = match self.senders.entry(source.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Sender::start(effects.outbox()).map_err(|it| format!("{it}."))?)
            }
        };
        self.requests_made += 1;
        let request = Request {
            number: self.requests_made,
            slider,
            topic: topic.clone(),
            payload,
            encoding,
            route,
            asked_at: mads_core::uptime(),
        };
        if !sender.push(request) {
            return Err("Too many messages are waiting.".to_owned());
        }
        let pending = Pending {
            asked_at: effects.uptime,
            source,
            topic,
            loss,
            used,
        };
        self.pending.insert(self.requests_made, pending);
        Ok(())
    }

    fn note_verdict(&mut self, control: Control, verdict: Verdict) {
        self.verdicts
            .retain(|(it, _)| !it.sends_the_same_as(&control));
        push_bounded(&mut self.verdicts, (control, verdict), MAX_KNOWN);
    }
}

impl Order {
    fn of_marker(source: SourceId, marker: &Marker) -> Self {
        Self {
            source,
            topic: marker.dialect.topic().to_owned(),
            payload: marker.event(AGENT_NAME),
            form: None,
            used: None,
        }
    }
}

/// Such as `Set-point = 25`.
fn mark_text(control: &Control, message: &Value, verdict: &Verdict) -> String {
    let mut text = excerpt(control.name(), 60);
    if control.input != Input::Button
        && let Some(value) = control.value_in(message)
    {
        text += &format!(" = {}", excerpt(&value.to_string(), 60));
    }
    if !verdict.may_have_arrived {
        text += ", to nobody";
    }
    text
}

fn push_bounded<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    if list.len() == most {
        list.pop_front();
    }
    list.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_last_sent_opens_whole() {
        let text = include_str!("../../../../../tests/fixtures/studio-v1-sent.json");
        let preferences: Value = serde_json::from_str(text).unwrap();
        let stored = &preferences["sent"]["/lab/mads.ini"];
        let sent: Sent = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::to_value(sent).unwrap(), *stored);
    }
}
