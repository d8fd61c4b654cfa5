//! The one way from messages to numbers: columns and the time go in, and final points come out.
//!
//! It has no thread, file or clock. Each field says up to which time it has been heard or waited
//! for, which is its watermark, and a formula works out its points behind those of its inputs. So
//! it makes no difference when formulas are worked out, except to a sample that comes behind its
//! own watermark. Before such a one, they are always brought up to date.

mod band_pass;
mod butterworth;
mod delay;
mod field;
mod filter;
mod formula;
mod lane;
mod median;
mod onsets;
mod output;
#[cfg(test)]
pub(super) mod tests;
mod window;

use std::collections::HashMap;

use field::FieldNode;
pub(super) use filter::Filter;
use filter::FilterNode;
use formula::FormulaNode;
pub(crate) use output::{Latest, Output, Outputs, Stream};
pub(super) use window::Figure;

use super::key::Recipe;
use super::{Columns, SeriesKey, SourceId};
use crate::series::{Arrival, Entry, Intake};

/// The points go through the formulas after this many, while they are in the processor's cache.
const ROUND_SAMPLES: usize = 8192;

/// It is given each round's points, which are gone afterwards.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Outputs<'_>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Evaluator {
    /// Each after its inputs.
    nodes: Vec<Node>,
    outputs: Vec<Output>,
    places: HashMap<SeriesKey, usize>,
    /// How far each source has come.
    moments: HashMap<SourceId, Arrival>,
    /// No field holds a message whose time is up before this.
    deadline: Option<f64>,
    /// The fields that the present message or deadline has changed.
    touched: Vec<usize>,
    samples_in_round: usize,
    has_ended: bool,
}

#[derive(Debug)]
pub(crate) struct Clocks(Box<FieldNode>);

#[derive(Clone, Debug)]
struct Node {
    key: SeriesKey,
    inputs: Vec<usize>,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Field(Box<FieldNode>),
    Formula(FormulaNode),
    Filter(FilterNode),
}

/// Consecutive entries of an intake, and the field that they are for.
struct Part<'a> {
    place: usize,
    intake: &'a Intake,
    entries: &'a [Entry],
}

impl Evaluator {
    pub(crate) fn new<'a>(keys: impl IntoIterator<Item = &'a SeriesKey>) -> Self {
        let mut evaluator = Self::default();
        evaluator.keep(keys);
        evaluator
    }

    /// Works out these series from now on, and no others. Those that it had before go on.
    pub(crate) fn keep<'a>(&mut self, keys: impl IntoIterator<Item = &'a SeriesKey>) {
        let nodes = self.nodes.drain(..).zip(self.outputs.drain(..));
        let mut earlier: HashMap<SeriesKey, (Node, Output)> =
            nodes.map(|it| (it.0.key.clone(), it)).collect();
        self.places.clear();
        for key in SeriesKey::parts(keys) {
            let inputs = Vec::from_iter(key.inputs().map(|input| self.places[input]));
            let (kind, output) = match earlier.remove(key) {
                Some((node, output)) => (node.kind, output),
                None => (self.new_kind(key, &inputs), Output::default()),
            };
            self.places.insert(key.clone(), self.nodes.len());
            let key = key.clone();
            self.nodes.push(Node { key, inputs, kind });
            self.outputs.push(output);
        }
    }

    /// What a field knows of its senders' clocks. There is none while it holds a message.
    pub(crate) fn clocks_of(&self, key: &SeriesKey) -> Option<Clocks> {
        match &self.nodes[*self.places.get(key)?].kind {
            Kind::Field(field) if field.deadline().is_none() => Some(Clocks(field.clone())),
            _ => None,
        }
    }

    /// Has a field go on from another's clocks, so that both get exactly the same times.
    pub(crate) fn set_clocks(&mut self, key: &SeriesKey, clocks: &Clocks) {
        if let Some(&place) = self.places.get(key) {
            self.nodes[place].kind = Kind::Field(clocks.0.clone());
        }
    }

    /// Whether time alone can give it more points.
    pub(crate) fn is_waiting(&self) -> bool {
        self.oldest_waiting().is_some()
    }

    /// The arrival of the oldest message whose points are not all out.
    pub(crate) fn oldest_waiting(&self) -> Option<f64> {
        let of_node = |node: &Node| match &node.kind {
            Kind::Field(field) => field.oldest_waiting(),
            Kind::Formula(formula) => formula.oldest_waiting(),
            Kind::Filter(_) => None,
        };
        self.nodes.iter().filter_map(of_node).reduce(f64::min)
    }

    /// How far a source has come.
    pub(crate) fn moment(&self, source: &SourceId) -> Option<Arrival> {
        self.moments.get(source).copied()
    }

    /// As the last round has left them, with no points.
    pub(crate) fn outputs(&self) -> Outputs<'_> {
        Outputs {
            outputs: &self.outputs,
            places: &self.places,
            moments: &self.moments,
            has_ended: self.has_ended,
        }
    }

    /// Takes a source's next columns. Those of fields that it does not have are passed over.
    pub(crate) fn add(&mut self, source: &SourceId, columns: &Columns, sink: Sink<'_>) {
        let numbers = columns.first..=columns.until.map_or(u64::MAX, |it| it.number);
        let mut parts = Vec::new();
        for (key, intake) in &columns.parts {
            if let Some(&place) = self.places.get(key) {
                self.outputs[place].notes.add(intake);
                parts.push(Part {
                    place,
                    intake,
                    entries: intake.entries_of(&numbers),
                });
            }
        }
        let mut moment = self.moments.get(source).copied();
        if self.is_order_free(&parts, moment, columns.until) {
            self.take_in_by_field(&parts);
        } else {
            self.take_in_by_message(source, &parts, &mut moment, sink);
        }
        if let Some(until) = columns.until {
            self.advance(source, &mut moment, until, sink);
        }
        self.run_round(source, moment, sink);
    }

    /// There are no more messages, so nothing is waited for.
    pub(crate) fn finish(&mut self, sink: Sink<'_>) {
        self.has_ended = true;
        self.flush(sink);
    }

    /// Passes on the messages that it holds in doubt.
    pub(crate) fn flush(&mut self, sink: Sink<'_>) {
        for (source, moment) in self.moments.clone() {
            self.release(&source, f64::INFINITY, moment.elapsed());
        }
        self.commit_touched();
        self.run_nodes(sink);
    }

    /// Its filters and integrals begin anew with their next samples.
    pub(crate) fn restart_filters(&mut self) {
        for node in &mut self.nodes {
            if let Kind::Filter(filter) = &mut node.kind {
                *filter = FilterNode::default();
            }
        }
    }

    fn new_kind(&self, key: &SeriesKey, inputs: &[usize]) -> Kind {
        match key.recipe() {
            Recipe::Field(_, field) => Kind::Field(FieldNode::new(field).into()),
            Recipe::Program(..) => {
                let inputs = Vec::from_iter(inputs.iter().map(|&at| &self.outputs[at]));
                Kind::Formula(FormulaNode::new(key, &inputs))
            }
            Recipe::Filter(..) => Kind::Filter(FilterNode::default()),
        }
    }

    /// Moves a source's `moment` on to that arrival, by way of each deadline before it.
    fn advance(
        &mut self,
        source: &SourceId,
        moment: &mut Option<Arrival>,
        to: Arrival,
        sink: Sink<'_>,
    ) {
        while let Some(deadline) = self.deadline_until(source, to.elapsed()) {
            let now = moment.get_or_insert(to);
            now.at = now.at.max(deadline - now.correction);
            self.release(source, deadline, now.elapsed());
            self.commit(source, *moment, sink);
        }
        // A point's time of day must not depend on whether the clock was set before it was out.
        if moment.is_some_and(|it| it.correction != to.correction) {
            self.run_round(source, *moment, sink);
        }
        let elapsed = moment.map_or(f64::NEG_INFINITY, Arrival::elapsed);
        *moment = Some(to);
        if let Some(moment) = moment
            && elapsed > to.elapsed()
        {
            moment.at = elapsed - to.correction;
        }
    }

    /// The source's earliest deadline, if that has come by then.
    fn deadline_until(&mut self, source: &SourceId, elapsed: f64) -> Option<f64> {
        if self.deadline.is_none_or(|deadline| deadline > elapsed) {
            return None;
        }
        let mut own = None;
        self.deadline = None;
        for node in &self.nodes {
            if let Kind::Field(field) = &node.kind
                && let Some(deadline) = field.deadline()
            {
                lower(&mut self.deadline, deadline);
                if node.key.first_field().0 == source && deadline <= elapsed {
                    lower(&mut own, deadline);
                }
            }
        }
        own
    }

    fn release(&mut self, source: &SourceId, deadline: f64, now: f64) {
        for (place, node) in self.nodes.iter_mut().enumerate() {
            if let Kind::Field(field) = &mut node.kind
                && node.key.first_field().0 == source
                && field.release(deadline, now)
            {
                self.touched.push(place);
            }
        }
    }

    /// Whether nothing in these parts can be held, late or new, so that their order does not matter.
    fn is_order_free(
        &self,
        parts: &[Part<'_>],
        moment: Option<Arrival>,
        until: Option<Arrival>,
    ) -> bool {
        let Some((moment, until)) = moment.zip(until) else {
            return false;
        };
        let is_plain = |part: &Part<'_>| match &self.nodes[part.place].kind {
            Kind::Field(field) => field.expects(part.intake, part.entries, moment),
            _ => false,
        };
        self.deadline.is_none()
            && until.correction == moment.correction
            && parts.iter().all(is_plain)
    }

    /// This keeps each field's state in the processor's cache.
    fn take_in_by_field(&mut self, parts: &[Part<'_>]) {
        for part in parts {
            for entries in part.entries.chunk_by(Entry::shares_sender) {
                self.take_in(part, entries, part.intake.arrival(&entries[0]).elapsed());
            }
            self.commit_touched();
        }
    }

    fn take_in_by_message(
        &mut self,
        source: &SourceId,
        parts: &[Part<'_>],
        moment: &mut Option<Arrival>,
        sink: Sink<'_>,
    ) {
        let mut entries = Vec::with_capacity(parts.iter().map(|it| it.entries.len()).sum());
        for part in parts {
            entries.extend(part.entries.iter().map(|entry| (part, entry)));
        }
        let arrival_of = |(part, entry): &(&Part<'_>, &Entry)| part.intake.arrival(entry);
        entries.sort_by_key(|it| arrival_of(it).number);
        for message in entries.chunk_by(|a, b| arrival_of(a).number == arrival_of(b).number) {
            let arrival = arrival_of(&message[0]);
            self.advance(source, moment, arrival, sink);
            let now = moment.unwrap_or(arrival).elapsed();
            for (part, entry) in message {
                self.take_in(part, std::slice::from_ref(entry), now);
            }
            self.commit(source, *moment, sink);
        }
    }

    /// The entries are of one sender.
    fn take_in(&mut self, part: &Part<'_>, entries: &[Entry], now: f64) {
        let Kind::Field(field) = &mut self.nodes[part.place].kind else {
            return;
        };
        self.samples_in_round += entries.iter().map(Entry::samples).sum::<usize>();
        let notes = &mut self.outputs[part.place].notes;
        if let Some(deadline) = field.add(part.intake, entries, now, notes) {
            lower(&mut self.deadline, deadline);
        }
        if self.touched.last() != Some(&part.place) {
            self.touched.push(part.place);
        }
    }

    /// Lets the formulas see what the fields have just taken in.
    fn commit(&mut self, source: &SourceId, moment: Option<Arrival>, sink: Sink<'_>) {
        let is_behind = |&place: &usize| match &self.nodes[place].kind {
            Kind::Field(field) => field.has_news_behind_watermark(),
            _ => false,
        };
        if self.touched.iter().any(is_behind) {
            self.run_round(source, moment, sink);
        }
        self.commit_touched();
        if self.samples_in_round >= ROUND_SAMPLES.max(64 * self.nodes.len()) {
            self.run_round(source, moment, sink);
        }
    }

    fn commit_touched(&mut self) {
        for place in self.touched.drain(..) {
            if let Kind::Field(field) = &mut self.nodes[place].kind {
                field.commit();
            }
        }
    }

    fn run_round(&mut self, source: &SourceId, moment: Option<Arrival>, sink: Sink<'_>) {
        if let Some(moment) = moment {
            self.moments.insert(source.clone(), moment);
        }
        self.run_nodes(sink);
    }

    fn run_nodes(&mut self, sink: Sink<'_>) {
        self.samples_in_round = 0;
        for (place, node) in self.nodes.iter_mut().enumerate() {
            let (earlier, later) = self.outputs.split_at_mut(place);
            let output = &mut later[0];
            let inputs = Vec::from_iter(node.inputs.iter().map(|&at| &earlier[at]));
            let moment = self.moments.get(node.key.first_field().0);
            match (&mut node.kind, node.key.recipe()) {
                (Kind::Field(field), _) if self.has_ended => field.run(f64::INFINITY, output),
                (Kind::Field(field), _) => {
                    field.run(moment.map_or(f64::NEG_INFINITY, |it| it.elapsed()), output);
                }
                (Kind::Formula(formula), Recipe::Program(program, signals)) => {
                    let correction = moment.map_or(0.0, |it| it.correction);
                    formula.run(program, signals, &inputs, correction, output);
                }
                (Kind::Filter(state), Recipe::Filter(filter, signal)) => {
                    let now = moment.map_or(f64::NEG_INFINITY, |it| it.elapsed());
                    state.run(*filter, signal, inputs[0], now, output);
                }
                _ => {}
            }
        }
        sink(self.outputs());
        self.outputs.iter_mut().for_each(Output::end_round);
    }
}

fn lower(least: &mut Option<f64>, value: f64) {
    *least = Some(least.map_or(value, |known| known.min(value)));
}
