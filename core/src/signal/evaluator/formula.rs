//! The part of a formula that has no memory: it finds each sender's inputs, and runs the program.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lane::{Clock, Lane};
use super::{Output, Stream};
use crate::series::{Notes, TimeUnit};
use crate::signal::key::Recipe;
use crate::signal::program::{Program, Times};
use crate::signal::{SeriesKey, Signal};

const AMBIGUOUS: &str = "An input has several senders. Choose one of them with `where`.";

#[derive(Clone, Debug)]
pub(super) struct FormulaNode {
    /// For each input: whether it has the senders of the first one that is split, as the result does.
    has_own_senders: Vec<bool>,
    lanes: BTreeMap<Arc<str>, Lane>,
    /// It follows the other inputs, so that a new sender's lane begins with their values.
    unheard: Lane,
}

/// The stream of an input that goes with a lane's sender.
enum Partner<'a> {
    Found(&'a Stream),
    Unheard,
    Ambiguous,
}

impl FormulaNode {
    pub(super) fn new(key: &SeriesKey, inputs: &[&Output]) -> Self {
        let leading = key.split_field();
        let shares_senders = |input: &SeriesKey| {
            let both = input.split_field().zip(leading);
            both.is_some_and(|(a, b)| a.0 == b.0 && a.1.has_senders_of(b.1))
        };
        let times = match key.recipe() {
            Recipe::Program(program, _) => program.times,
            _ => Times::Fastest,
        };
        let mut node = Self {
            has_own_senders: key.inputs().map(shares_senders).collect(),
            lanes: BTreeMap::new(),
            unheard: Lane::new(times, key.inputs().map(clock_of)),
        };
        // An input that seldom sends, such as a limit, keeps its value when a formula is edited.
        node.add_lanes(inputs);
        for (sender, lane) in lanes_of(&mut node.lanes, &mut node.unheard) {
            for (index, input) in inputs.iter().enumerate() {
                if let Partner::Found(stream) = partner(input, sender, node.has_own_senders[index])
                    && let Some(latest) = &stream.latest
                {
                    lane.begin_with(index, latest.clone());
                }
            }
        }
        node
    }

    pub(super) fn oldest_waiting(&self) -> Option<f64> {
        let lanes = self.lanes.values().chain([&self.unheard]);
        lanes.filter_map(Lane::oldest_waiting).reduce(f64::min)
    }

    /// `correction` turns the time of day into elapsed time.
    pub(super) fn run(
        &mut self,
        program: &Program,
        signals: &[Signal],
        inputs: &[&Output],
        correction: f64,
        output: &mut Output,
    ) {
        if let ([signal], [input]) = (signals, inputs) {
            return run_on_one(program, signal, input, output);
        }
        output.notes = Notes::of_inputs(inputs.iter().map(|it| &it.notes));
        self.add_lanes(inputs);
        let has_senders = !self.lanes.is_empty();
        if has_senders && !self.lanes.contains_key("") {
            output.streams.remove("");
        }
        for (sender, lane) in lanes_of(&mut self.lanes, &mut self.unheard) {
            let mut unseen = Stream::default();
            let mut is_ambiguous = false;
            let stream = match sender {
                Some(sender) => output.stream(sender),
                None if has_senders => &mut unseen,
                None => output.stream(&Arc::default()),
            };
            for (index, input) in inputs.iter().enumerate() {
                match partner(input, sender, self.has_own_senders[index]) {
                    Partner::Found(found) => {
                        lane.take_in(index, found);
                        found.pass_misses_to(stream);
                    }
                    Partner::Unheard => lane.wait_until(index, input.watermark),
                    Partner::Ambiguous => {
                        lane.leave_out(index, input.watermark);
                        is_ambiguous = sender.is_some();
                    }
                }
            }
            lane.run(program, signals, correction, stream);
            if sender.is_none() {
                output.watermark = stream.watermark;
            }
            if sender.is_some() || !has_senders {
                output.notes.late += lane.late;
            }
            if is_ambiguous {
                output.notes.trouble = Some(AMBIGUOUS.to_owned());
            }
        }
    }

    fn add_lanes(&mut self, inputs: &[&Output]) {
        let own = inputs.iter().zip(&self.has_own_senders).filter(|it| *it.1);
        for sender in own.flat_map(|(input, _)| input.streams.keys()) {
            if !self.lanes.contains_key(sender) {
                self.lanes.insert(sender.clone(), self.unheard.clone());
            }
        }
        // Another topic that has some of these senders has the same kind, so its others count too.
        for (index, input) in inputs.iter().enumerate() {
            let senders = input.streams.keys().filter(|it| !it.is_empty());
            if self.has_own_senders[index] || !senders.clone().any(|it| self.lanes.contains_key(it))
            {
                continue;
            }
            for sender in senders {
                self.lanes.entry(sender.clone()).or_insert_with(|| {
                    let mut lane = self.unheard.clone();
                    lane.leave_out(index, f64::NEG_INFINITY);
                    lane
                });
            }
        }
    }
}

/// Each sender's lane, and then the one of no sender.
fn lanes_of<'a>(
    lanes: &'a mut BTreeMap<Arc<str>, Lane>,
    unheard: &'a mut Lane,
) -> impl Iterator<Item = (Option<&'a Arc<str>>, &'a mut Lane)> {
    let named = lanes.iter_mut().map(|(sender, lane)| (Some(sender), lane));
    named.chain([(None, unheard)])
}

/// That sender's stream, or else the only one of an input whose senders are others.
fn partner<'a>(input: &'a Output, sender: Option<&Arc<str>>, has_own_senders: bool) -> Partner<'a> {
    if let Some(stream) = sender.and_then(|it| input.streams.get(it)) {
        return Partner::Found(stream);
    }
    match input.streams.values().next() {
        Some(only) if !has_own_senders && input.streams.len() == 1 => Partner::Found(only),
        Some(_) if !has_own_senders => Partner::Ambiguous,
        _ => Partner::Unheard,
    }
}

fn clock_of(input: &SeriesKey) -> Clock {
    let fields = input.fields();
    let mut timings = fields.iter().map(|(_, field)| &field.timing);
    if timings.clone().all(|it| it.unit == Some(TimeUnit::Epochs)) {
        Clock::Simulated
    } else if timings.any(|it| it.stamp.is_some() && !it.aligned) {
        Clock::Own
    } else {
        Clock::Arrival
    }
}

/// With one input there is nothing to wait for, and late samples are worked out too.
fn run_on_one(program: &Program, signal: &Signal, input: &Output, output: &mut Output) {
    output.follow(input);
    for (sender, source) in &input.streams {
        let stream = output.stream(sender);
        stream.missed = source.missed;
        if source.column.is_empty() {
            continue;
        }
        let mut values = source.column.values.clone();
        signal.apply_to(&mut values.numbers);
        let rows = values.len();
        stream.column.values = program.run(&[values], rows);
        stream.column.spans.clone_from(&source.column.spans);
        stream.column.times.clone_from(&source.column.times);
    }
}
