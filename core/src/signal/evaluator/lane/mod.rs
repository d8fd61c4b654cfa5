//! Joins the inputs of a formula for one sender. It goes through their samples in order of time, as
//! far as each has been heard or waited for.

mod input;
mod restarts;

pub(super) use input::Clock;
use input::{Event, Input, WOBBLE_SECONDS};

use super::Stream;
use super::output::Latest;
use crate::series::{SAME_CLOCK_SECONDS, Span, SpanKind, Values};
use crate::signal::Signal;
use crate::signal::program::{Program, Times};

/// Inputs whose periods differ by less than this factor have about the same rate.
const SAME_RATE: f64 = 1.25;
/// After this many of its periods with no sample, the fastest input lets others give points.
const IDLE_PERIODS: f64 = 2.0;

#[derive(Clone, Debug)]
pub(super) struct Lane {
    times: Times,
    inputs: Vec<Input>,
    /// The elapsed time of the latest sample that it has passed.
    position: f64,
    /// The input that gave the last point, and that point's elapsed time.
    last_point: Option<(usize, f64)>,
    last_has_value: bool,
    /// Its inputs have been on different clocks, so its points have the time of day.
    is_aligned: bool,
    /// An integral is to start again at the next point.
    is_restart_due: bool,
    /// How many samples came after it had passed their time.
    pub late: u64,
}

/// The points of one round, before the program is run.
struct Rows<'a> {
    operands: Vec<Values>,
    out: &'a mut Stream,
    /// What turns the time of day into elapsed time.
    correction: f64,
    /// The input whose span the last point's may go on with.
    open_span: Option<usize>,
}

impl Lane {
    pub(super) fn new(times: Times, clocks: impl Iterator<Item = Clock>) -> Self {
        Self {
            times,
            inputs: clocks.map(Input::new).collect(),
            position: f64::NEG_INFINITY,
            last_point: None,
            last_has_value: false,
            is_aligned: false,
            is_restart_due: false,
            late: 0,
        }
    }

    pub(super) fn begin_with(&mut self, input: usize, latest: Latest) {
        self.inputs[input].latest = Some(latest);
    }

    pub(super) fn take_in(&mut self, input: usize, stream: &Stream) {
        self.inputs[input].take_in(stream);
    }

    /// That input has had no sample.
    pub(super) fn wait_until(&mut self, input: usize, watermark: f64) {
        self.inputs[input].watermark = watermark;
    }

    /// That input has no value from now on.
    pub(super) fn leave_out(&mut self, input: usize, watermark: f64) {
        self.inputs[input] = Input::new(self.inputs[input].clock);
        self.wait_until(input, watermark);
    }

    pub(super) fn oldest_waiting(&self) -> Option<f64> {
        let spans = self.inputs.iter().filter_map(Input::next_span);
        spans.map(|it| it.arrived_at).reduce(f64::min)
    }

    /// Adds every point that is final.
    pub(super) fn run(
        &mut self,
        program: &Program,
        signals: &[Signal],
        correction: f64,
        out: &mut Stream,
    ) {
        let mut rows = Rows {
            operands: vec![Values::default(); self.inputs.len()],
            out,
            correction,
            open_span: None,
        };
        let mut events: Vec<Option<Event>> = self.inputs.iter().map(Input::next_event).collect();
        let mut group: Vec<usize> = Vec::new();
        while let Some(event) = self.next_group(&events, &mut group) {
            if event.is_expiry {
                self.expire(&group, event, &mut rows);
            } else {
                self.pass(&group, event, &mut rows);
            }
            for (event, input) in events.iter_mut().zip(&self.inputs) {
                *event = input.next_event();
            }
        }
        let limits = self.inputs.iter().zip(&events).map(|(input, event)| {
            event.map_or_else(|| input.known_until(), |event| event.elapsed())
        });
        let Rows { operands, out, .. } = rows;
        out.watermark = if self.has_ended() {
            f64::INFINITY
        } else {
            limits.fold(f64::INFINITY, f64::min)
        };
        self.calculate(program, signals, operands, out);
    }

    /// Nothing goes stale because the messages have ended.
    fn has_ended(&self) -> bool {
        let has_ended = |it: &Input| it.watermark == f64::INFINITY && it.next_span().is_none();
        self.inputs.iter().all(has_ended)
    }

    /// The earliest event, if it is final. `group` gets the inputs that have it.
    fn next_group(&self, events: &[Option<Event>], group: &mut Vec<usize>) -> Option<Event> {
        let earliest = *events.iter().flatten().min_by(|a, b| a.order(b))?;
        group.clear();
        for (index, event) in events.iter().enumerate() {
            match event {
                Some(event) if event.order(&earliest).is_eq() => group.push(index),
                None if self.inputs[index].known_until() <= earliest.elapsed() => return None,
                _ => {}
            }
        }
        (!earliest.is_expiry || !self.has_ended()).then_some(earliest)
    }

    fn expire(&mut self, group: &[usize], event: Event, rows: &mut Rows<'_>) {
        for &index in group {
            self.inputs[index].has_expired = true;
        }
        if let Some(latest) = &self.inputs[group[0]].latest {
            let span = Span {
                kind: SpanKind::Timer,
                offset: event.offset,
                arrived_at: event.elapsed() - rows.correction,
                stale_after: f64::INFINITY,
                ..latest.span
            };
            self.add_row(span, event.time, false, rows);
            rows.open_span = None;
        }
    }

    /// Goes past one sample of each input in the group.
    fn pass(&mut self, group: &[usize], event: Event, rows: &mut Rows<'_>) {
        for &index in group {
            self.forget_other_boot(index);
        }
        let mut continues_span = rows.open_span.is_some_and(|it| group.contains(&it));
        for &index in group {
            let input = &mut self.inputs[index];
            continues_span &= input.row > input.start;
            input.steps += input.advance(1);
        }
        let elapsed = event.elapsed();
        if elapsed < self.position - WOBBLE_SECONDS {
            self.late += group.len() as u64;
            rows.out.miss([elapsed; 2]);
            rows.open_span = None;
            return;
        }
        self.position = self.position.max(elapsed);
        let has_restarts = self.times == Times::WithRestarts;
        if has_restarts && self.pass_restart(group, event, rows) {
            return;
        }
        let Some(giver) = self.giver(group, elapsed) else {
            return;
        };
        let Some(Latest { mut span, time, .. }) = self.inputs[giver].latest else {
            return;
        };
        let was_aligned = self.is_aligned;
        self.is_aligned |= !has_restarts && self.is_on_other_clock(giver, span.offset);
        span.first_step = match self.last_point {
            Some((last, _)) if group.contains(&last) => self.inputs[last].steps,
            Some((_, last_at)) => (elapsed - last_at).max(0.0),
            None => 0.0,
        };
        // Steps that follow from the times would be rounded anew by the alignment.
        let may_extend = !self.is_aligned || (was_aligned && span.step.is_some());
        let extends = continues_span && may_extend && rows.open_span == Some(giver);
        self.add_row(span, time, extends, rows);
        if span.kind == SpanKind::Timer {
            rows.open_span = None;
            return;
        }
        self.last_point = Some((giver, elapsed));
        self.inputs.iter_mut().for_each(|it| it.steps = 0.0);
        rows.open_span = Some(giver);
        if group.len() == self.inputs.len() && may_extend {
            self.pass_in_step(giver, rows);
        }
    }

    /// After a restart, the other values of the same clock are of the boot before.
    fn forget_other_boot(&mut self, index: usize) {
        let input = &self.inputs[index];
        let has_jumped = input.row == input.start
            && input
                .next_span()
                .is_some_and(|it| it.kind == SpanKind::AfterJump);
        let Some(earlier) = input.latest.as_ref().map(|it| it.span.offset) else {
            return;
        };
        if !has_jumped || input.clock != Clock::Own {
            return;
        }
        for other in self.inputs.iter_mut().filter(|it| it.clock == Clock::Own) {
            other.has_expired |= other.latest.as_ref().is_some_and(|it| {
                let is_same_clock = (it.span.offset - earlier).abs() <= SAME_CLOCK_SECONDS;
                is_same_clock && it.span.stale_after.is_finite()
            });
        }
    }

    /// The input of the group whose sample gives a point, if any does.
    fn giver(&self, group: &[usize], elapsed: f64) -> Option<usize> {
        let current = |index: usize| self.inputs[index].current();
        if self.times == Times::All {
            // Any rule would do that does not depend on the order of the inputs.
            let rank = |index: usize| {
                let sample = current(index)?;
                Some([sample.span.stale_after, sample.span.period, sample.time])
            };
            let by_rank = |a: &usize, b: &usize| rank(*a).partial_cmp(&rank(*b));
            let by_rank = |a: &usize, b: &usize| by_rank(a, b).unwrap_or(std::cmp::Ordering::Equal);
            return group.iter().copied().min_by(by_rank);
        }
        let period = |index: usize| current(index).map_or(f64::INFINITY, |it| it.span.period);
        let all = 0..self.inputs.len();
        let shortest = all.clone().map(period).fold(f64::INFINITY, f64::min);
        let fastest = all
            .into_iter()
            .find(|&it| period(it) <= SAME_RATE * shortest)?;
        let has_lapsed = |sample: &Latest| elapsed - sample.elapsed() > IDLE_PERIODS * shortest;
        if group.contains(&fastest) {
            Some(fastest)
        } else if shortest.is_infinite() || current(fastest).is_none_or(has_lapsed) {
            group.first().copied()
        } else {
            None
        }
    }

    fn is_on_other_clock(&self, giver: usize, offset: f64) -> bool {
        let is_simulated = |input: &Input| input.clock == Clock::Simulated;
        self.inputs.iter().any(|other| {
            let is_off = |it: &Latest| (it.span.offset - offset).abs() > SAME_CLOCK_SECONDS;
            let are_simulated = is_simulated(other) && is_simulated(&self.inputs[giver]);
            !are_simulated && other.current().is_some_and(is_off)
        })
    }

    /// Adds a point with each input's present value, in a span of its own unless it `extends` the last.
    fn add_row(&self, mut span: Span, mut time: f64, extends: bool, rows: &mut Rows<'_>) {
        if self.is_aligned {
            time += span.offset - rows.correction;
            span.offset = rows.correction;
        }
        let column = &mut rows.out.column;
        match column.spans.last_mut() {
            Some(last) if extends => last.length += 1,
            _ => column.spans.push(Span { length: 1, ..span }),
        }
        column.times.push(time);
        for (input, operand) in self.inputs.iter().zip(&mut rows.operands) {
            match input.current() {
                Some(sample) => operand.push(sample.number, sample.detail.clone()),
                None => operand.push(f64::NAN, None),
            }
        }
    }

    /// Fields of one message have the same times, so the rest of their batch is taken at once.
    fn pass_in_step(&mut self, giver: usize, rows: &mut Rows<'_>) {
        let leader = &self.inputs[giver];
        let times = &leader.queue.times[leader.rest_of_span()];
        let is_in_step = |input: &Input| {
            let offsets = [input, leader].map(|it| it.next_span().map(|span| span.offset));
            offsets[0] == offsets[1] && input.queue.times[input.rest_of_span()] == *times
        };
        let Some((last, span)) = times.last().zip(leader.next_span()) else {
            return;
        };
        if !self.inputs.iter().all(is_in_step) {
            return;
        }
        let count = times.len();
        let shift = if self.is_aligned {
            span.offset - rows.correction
        } else {
            0.0
        };
        self.position = self.position.max(last + span.offset);
        self.last_point = Some((giver, last + span.offset));
        let column = &mut rows.out.column;
        column.times.extend(times.iter().map(|time| time + shift));
        if let Some(open) = column.spans.last_mut() {
            open.length += count;
        }
        for (input, operand) in self.inputs.iter_mut().zip(&mut rows.operands) {
            operand.extend(&input.queue.values, input.rest_of_span());
            input.advance(count);
        }
    }

    fn calculate(
        &mut self,
        program: &Program,
        signals: &[Signal],
        mut operands: Vec<Values>,
        out: &mut Stream,
    ) {
        if out.column.is_empty() {
            return;
        }
        for (signal, operand) in signals.iter().zip(&mut operands) {
            signal.apply_to(&mut operand.numbers);
        }
        out.column.values = program.run(&operands, out.column.times.len());
        // A gap of one input is none of the result, if that has not depended on it.
        let mut end = 0;
        for span in &mut out.column.spans {
            if span.follows_gap() && self.last_has_value {
                span.kind = SpanKind::Continues;
            }
            end += span.length;
            self.last_has_value = out.column.values.has_value(end - 1);
        }
    }
}
