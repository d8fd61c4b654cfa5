//! From the messages of a simulation run to one table of all its results.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::Arc;

use super::ResultTable;
use super::result_table::ResultRow;
use crate::series::{Epochs, seconds_of};
use crate::simulation::{Run, SENDER_KEY, Tracker, is_control};
use crate::text::{counted, excerpt};
use crate::topic::Topic;
use crate::wire::{self, Message};
use crate::{Pointer, Value};

/// What every result has, and `Node`, which goes into the quantity's name.
#[rustfmt::skip]
const ENVELOPE: [&str; 11] = [
    "Type", "SimulationId", SENDER_KEY, "MessageId", "Timestamp", "EpochNumber",
    "TriggeringMessageIds", "Warnings", "LastUpdatedInEpoch", "IterationStatus", "Node",
];
/// Past this many, waiting rows are written although their epoch may not be over.
const MAX_WAITING_ROWS: usize = 500_000;
/// Every row repeats its names, so a message with a longer one could fill the disk.
const MAX_NAME_BYTES: usize = 512;

/// Writes a row for each value of each result. The last value in an epoch wins, so an epoch's rows
/// wait until the next epoch is over.
#[derive(Default)]
pub struct ResultExport {
    /// For a run that says its name only after its first results.
    known_name: Option<String>,
    /// The name in this run's rows so far.
    name: Option<String>,
    tracker: Tracker,
    epochs: Epochs,
    waiting: BTreeMap<i64, Rows>,
    waiting_count: usize,
    unusable: u64,
    /// A sentence for each run that the table has only a part of.
    parts: Vec<String>,
}

/// A component, a quantity, and the bits of a time.
type RowKey = (Arc<str>, Arc<str>, Option<u64>);

/// One epoch's rows in order of arrival, and the place of each.
#[derive(Default)]
struct Rows {
    rows: Vec<ResultRow>,
    places: HashMap<RowKey, usize>,
}

/// A value in a result.
struct Leaf<'a> {
    place: &'a str,
    unit: &'a str,
    /// A value of a time series has its own.
    time: Option<f64>,
    value: &'a Value,
}

impl ResultExport {
    /// `name` is the run's, if that is known beforehand.
    pub fn new(name: Option<String>) -> Self {
        Self {
            known_name: name,
            ..Self::default()
        }
    }

    /// Takes the next message of the run.
    pub fn add(&mut self, message: &Message, table: &mut ResultTable) -> io::Result<()> {
        // Only a control message begins the next run.
        let earlier = match self.tracker.run() {
            Some(run) if is_control(message.topic()) => Some((run.name().to_owned(), part_of(run))),
            _ => None,
        };
        if self.tracker.add(message) {
            let (name, part) = earlier.unzip();
            self.parts.extend(part.flatten());
            self.write_before(i64::MAX, name, table)?;
            self.name = Default::default();
            self.epochs = Default::default();
        }
        if let Some(epoch) = Epochs::read(message) {
            self.epochs.add(epoch);
        }
        if !is_control(message.topic()) && self.collect(message).is_none() {
            self.unusable +=
                u64::from(message.topic() != crate::simulation::START_TOPIC.as_bytes());
        }
        let current = self
            .tracker
            .run()
            .and_then(|it| it.epoch())
            .map_or(0, |it| i64::from(it.number));
        self.write_before(
            if self.waiting_count > MAX_WAITING_ROWS {
                i64::MAX
            } else {
                current - 1
            },
            None,
            table,
        )
    }

    /// Writes the rows that wait. Gives what the user should know.
    pub fn finish(mut self, table: &mut ResultTable) -> io::Result<Vec<String>> {
        self.write_before(i64::MAX, None, table)?;
        let mut warnings = self.parts;
        warnings.extend(self.tracker.run().and_then(part_of));
        if self.unusable > 0 {
            warnings.push(format!(
                "Left out, in whole or in part: {} that cannot be read as a result of this run.",
                counted(self.unusable as usize, "message")
            ));
        }
        Ok(warnings)
    }

    fn collect(&mut self, message: &Message) -> Option<()> {
        let payload = wire::decode(message).payload.ok()?;
        let epoch = payload.get("EpochNumber")?.as_i64()?;
        let component = payload.get(SENDER_KEY)?.as_str()?;
        let ids = self
            .tracker
            .run()
            .and_then(|it| it.id())
            .zip(payload.get("SimulationId").and_then(Value::as_str));
        let node = payload
            .get("Node")
            .map(|node| format!(" [{node}]"))
            .unwrap_or_default();
        if epoch < 0
            || component.len() + node.len() + message.topic().len() > MAX_NAME_BYTES
            || ids.is_some_and(|(own, id)| own != id)
        {
            return None;
        }
        let topic: Topic = message.topic().into();
        let component: Arc<str> = component.into();
        let Rows { rows, places } = self.waiting.entry(epoch).or_default();
        let before = rows.len();
        let mut add = |Leaf {
                           place,
                           unit,
                           time,
                           value,
                       }: Leaf<'_>| {
            let quantity: Arc<str> = format!("{topic}:{place}{node}").into();
            let place = *places
                .entry((component.clone(), quantity.clone(), time.map(f64::to_bits)))
                .or_insert(rows.len());
            let row = ResultRow {
                epoch,
                time,
                component: component.clone(),
                quantity,
                unit: unit.to_owned(),
                value: value.clone(),
            };
            match rows.get_mut(place) {
                Some(earlier) => *earlier = row,
                None => rows.push(row),
            }
        };
        let mut own = payload
            .entries()
            .iter()
            .filter(|(key, _)| !ENVELOPE.contains(&key.as_str()));
        let whole = own.try_for_each(|(key, value)| {
            visit(
                Leaf {
                    place: &child("", key),
                    unit: "",
                    time: None,
                    value,
                },
                &mut add,
            )
        });
        self.waiting_count += rows.len() - before;
        whole
    }

    /// `ended` names the run of these rows, if the tracker has gone on to the next.
    fn write_before(
        &mut self,
        epoch: i64,
        ended: Option<String>,
        table: &mut ResultTable,
    ) -> io::Result<()> {
        while let Some(first) = self
            .waiting
            .first_entry()
            .filter(|it| *it.key() < epoch || epoch == i64::MAX)
        {
            let rows = first.remove().rows;
            let run = self.tracker.run();
            let name = self.name.get_or_insert_with(|| {
                let own = ended.clone().or(run
                    .filter(|it| it.has_name())
                    .map(|it| it.name().to_owned()));
                own.or(self.known_name.take())
                    .or(run.map(|it| it.name().to_owned()))
                    .unwrap_or_default()
            });
            self.waiting_count -= rows.len();
            for mut row in rows {
                // Epoch 0 is before the simulated time begins.
                if row.time.is_none() && row.epoch > 0 {
                    row.time = self.epochs.start_of(row.epoch as f64);
                }
                table.row(name, row)?;
            }
        }
        Ok(())
    }
}

fn part_of(run: &Run) -> Option<String> {
    let gaps = run.gaps_at_the_end()?;
    Some(format!(
        "The table has only a part of {}: {gaps}.",
        excerpt(run.name(), 80)
    ))
}

/// Calls `take` for each value under `at`. SimCES's blocks have no tag, so their shape tells them.
/// It gives up at a name that is too long.
fn visit(at: Leaf<'_>, take: &mut dyn FnMut(Leaf<'_>)) -> Option<()> {
    let quantity = unit_of(at.value).zip(at.value.get("Value").or(at.value.get("Values")));
    match (at.value, at.value.get("TimeIndex"), at.value.get("Series")) {
        _ if at.place.len() + at.unit.len() > MAX_NAME_BYTES => None,
        _ if let Some((unit, value)) = quantity => visit(Leaf { unit, value, ..at }, take),
        (_, Some(Value::Array(times)), Some(series)) => {
            let times = times.iter().map(seconds_of).collect::<Option<Vec<f64>>>()?;
            series.entries().iter().try_for_each(|(name, block)| {
                let place = &child(at.place, name);
                let unit = unit_of(block).unwrap_or_default();
                let Value::Array(values) = block.get("Values")? else {
                    return None;
                };
                values.iter().zip(&times).try_for_each(|(value, &time)| {
                    visit(
                        Leaf {
                            place,
                            unit,
                            time: Some(time),
                            value,
                        },
                        take,
                    )
                })
            })
        }
        (Value::Object(entries), ..) => entries.iter().try_for_each(|(key, value)| {
            visit(
                Leaf {
                    place: &child(at.place, key),
                    value,
                    ..at
                },
                take,
            )
        }),
        (Value::Array(items), ..) => items.iter().enumerate().try_for_each(|(index, value)| {
            visit(
                Leaf {
                    place: &format!("{}/{index}", at.place),
                    value,
                    ..at
                },
                take,
            )
        }),
        _ => {
            take(at);
            Some(())
        }
    }
}

fn unit_of(block: &Value) -> Option<&str> {
    block.get("UnitOfMeasure")?.as_str()
}

fn child(place: &str, key: &str) -> String {
    format!("{place}{}", Pointer::from_iter([key]))
}
