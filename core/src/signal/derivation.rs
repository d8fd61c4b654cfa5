//! Keeps a formula's curves in step with those of its inputs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::filter::Pass;
use super::join::Times;
use super::key::Recipe;
use super::program::Column;
use super::{SeriesKey, Signal};
use crate::series::{Change, Curve, Point, Position, Run, Series};

/// Columns of this length stay in the processor's cache.
const COLUMN_POINTS: usize = 4096;
/// A late message of another input corrects this many seconds of the result. With no limit, an
/// input on another clock would have the whole history worked out again for each message.
pub(super) const REACH_SECONDS: f64 = 10.0;
const AMBIGUOUS: &str = "An input has several senders. Choose one of them with `where`.";

/// How far a formula has come, for each sender of its first input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derivation(BTreeMap<Arc<str>, Cursor>);

#[derive(Clone, Debug, Default)]
struct Cursor {
    next: Position,
    /// Of the first input, and of any other.
    changes: [Option<Change>; 2],
}

impl Derivation {
    /// The curve of that sender has changed, in the input with that index.
    pub(super) fn note(&mut self, input: usize, sender: &str, change: Change) {
        let is_for_all = input > 0 && !self.0.contains_key(sender);
        for (_, cursor) in self
            .0
            .iter_mut()
            .filter(|(name, _)| is_for_all || ***name == *sender)
        {
            let (slot, run) = if input == 0 { (0, change.run) } else { (1, 0) };
            cursor.changes[slot] = Some(Change { run, ..change }.and(cursor.changes[slot]));
        }
    }

    /// Works out up to about `most` points, and returns whether any are left.
    pub(crate) fn advance(
        &mut self,
        key: &SeriesKey,
        inputs: &[&Series],
        output: &mut Series,
        mut most: usize,
    ) -> bool {
        let mut is_behind = false;
        let mut trouble = inputs.iter().find_map(|it| it.notes.trouble.clone());
        for (sender, lead) in inputs[0].curves() {
            let (cursor, curve) = (
                self.0.entry(sender.clone()).or_default(),
                output.curve_mut(sender),
            );
            cursor.rewind(lead, curve);
            while let Some((run, start)) = lead.line().next_from(cursor.next) {
                if most == 0 {
                    is_behind = true;
                    break;
                }
                let positions = start..run.held().end.min(start + COLUMN_POINTS);
                (cursor.next, most) = (
                    Position {
                        run: run.number,
                        at: positions.end,
                    },
                    most.saturating_sub(positions.len()),
                );
                let partners = || {
                    key.recipe()
                        .inputs()
                        .iter()
                        .zip(inputs)
                        .map(|(it, series)| partner(key, it, series, sender))
                };
                if let Err(cause) = extend(
                    key,
                    lead,
                    run,
                    positions,
                    &Vec::from_iter(partners()),
                    curve,
                ) {
                    trouble = Some(cause.to_owned());
                }
            }
        }
        output.notes = crate::series::Notes {
            trouble: trouble.or(output.notes.trouble.take().filter(|_| is_behind)),
            ..inputs[0].notes.clone()
        };
        is_behind
    }
}

impl Cursor {
    /// Takes back the points that the changes have made wrong.
    fn rewind(&mut self, lead: &Curve, output: &mut Curve) {
        let [own, other] = std::mem::take(&mut self.changes);
        let Some(done) = output
            .line()
            .runs()
            .back()
            .filter(|it| it.number == self.next.run)
        else {
            return;
        };
        let reach = done
            .last()
            .map_or(f64::NEG_INFINITY, |last| last.time - REACH_SECONDS);
        let other = other.map(|it| Change {
            run: done.number,
            time: if it.is_move {
                it.time
            } else {
                it.time.max(reach)
            },
            ..it
        });
        let own = own.filter(|it| it.run <= done.number);
        let input = lead
            .line()
            .runs()
            .iter()
            .rfind(|run| run.number == done.number);
        let Some((change, input)) = own.map(|it| it.and(other)).or(other).zip(input) else {
            return;
        };
        let count = self
            .next
            .at
            .saturating_sub(input.partition_point(|time| time < change.time))
            .min(done.held().len());
        if count > 0 {
            self.next.at -= count;
            let (line, states) = output.edit(lead.pace(), Some(change));
            line.replace_last(count, &[]);
            states.take_from(change.time);
        }
    }
}

/// The curve of an input that goes with a sender of the first: that sender's, or the only one.
fn partner<'a>(
    key: &SeriesKey,
    input: &Signal,
    series: &'a Series,
    sender: &str,
) -> Result<Option<&'a Curve>, &'static str> {
    let ((source, lead), (other_source, other)) = (key.lead(), input.key.lead());
    let has_same_senders = (source, &lead.topic, &lead.split, &lead.conditions)
        == (other_source, &other.topic, &other.split, &other.conditions);
    match series.curve(sender) {
        None if !has_same_senders && series.curves().len() > 1 => Err(AMBIGUOUS),
        None if !has_same_senders => Ok(series.curves().next().map(|(_, only)| only)),
        own => Ok(own),
    }
}

/// Adds a point for each of those positions of `run`. After an error they are gaps.
fn extend(
    key: &SeriesKey,
    lead: &Curve,
    run: &Run,
    positions: Range<usize>,
    partners: &[Result<Option<&Curve>, &'static str>],
    output: &mut Curve,
) -> Result<(), &'static str> {
    let points = run.read(positions.clone());
    let Some(&[time, _]) = points.first() else {
        return Ok(());
    };
    let (line, states) = output.edit(
        lead.pace(),
        Some(Change {
            run: run.number,
            time,
            is_move: false,
        }),
    );
    if line.runs().is_empty() && lead.line().cut_at().is_some() {
        line.mark_cut();
    }
    if line
        .runs()
        .back()
        .is_none_or(|last| last.number != run.number)
    {
        line.begin_run(run.number);
    }
    let gaps = || Column {
        numbers: vec![f64::NAN; points.len()],
        texts: Vec::new(),
    };
    let result = match (key.recipe(), line.runs().back()) {
        (Recipe::Filter(filter, signal), Some(output)) => {
            let pass = Pass {
                signal,
                input: run,
                output,
                pace: lead.pace(),
                positions,
            };
            let scaled = Vec::from_iter(
                points
                    .iter()
                    .map(|&[time, value]| [time, signal.apply(value)]),
            );
            filter.run(&pass, &scaled).map(|numbers| Column {
                numbers,
                texts: Vec::new(),
            })
        }
        (Recipe::Program(program, inputs), _) => {
            let times = Times {
                run,
                start: positions.start,
                points: &points,
            };
            let column = |(index, (input, partner)): (
                usize,
                (&Signal, &Result<Option<&Curve>, &'static str>),
            )| {
                Ok(match (*partner)? {
                    Some(curve) if index == 0 => times.column(input, curve),
                    Some(curve) => times.column_of(input, curve, is_in_step(key, &input.key)),
                    None => gaps(),
                })
            };
            let columns: Result<Vec<Column>, _> = inputs
                .iter()
                .zip(partners)
                .enumerate()
                .map(column)
                .collect();
            columns.map(|columns| program.run(&columns, points.len()))
        }
        _ => Ok(gaps()),
    };
    let (outcome, column) = (
        result.as_ref().map(drop).map_err(|cause| *cause),
        result.unwrap_or_else(|_| gaps()),
    );
    let results = points
        .iter()
        .zip(&column.numbers)
        .map(|(&[time, _], &value)| Point::finite(time, value));
    line.replace_last(0, &Vec::from_iter(results));
    if !column.texts.is_empty() || !states.is_empty() {
        for (row, &[time, _]) in points.iter().enumerate() {
            states.note(time, column.texts.get(row).cloned().flatten());
        }
    }
    outcome
}

fn is_in_step(a: &SeriesKey, b: &SeriesKey) -> bool {
    let ((source, a), (other_source, b)) = (a.lead(), b.lead());
    (
        source,
        &a.topic,
        &a.timing,
        &a.conditions,
        a.pointer.unrolls(),
    ) == (
        other_source,
        &b.topic,
        &b.timing,
        &b.conditions,
        b.pointer.unrolls(),
    )
}
