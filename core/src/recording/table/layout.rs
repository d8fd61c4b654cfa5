//! Which messages a row stands for.

use std::collections::HashMap;

use super::cell::{Author, Cell, unguarded};
use super::names::{steps_of, steps_of_dotted, steps_of_pointer};
use super::projection::keep_columns_of;
use super::shape::{self, Route, Shape, Step};
use super::{Heading, Rows};
use crate::recording::FileRequest;
use crate::recording::sorting::Latest;
use crate::series::Field;
use crate::topic::Watch;
use crate::wire::MAX_DEPTH;

/// What is known of more series than this is forgotten, so that memory has a bound.
const MAX_SERIES: usize = 100_000;

pub(super) enum Layout {
    Columns(Columns),
    BySeries(BySeries),
}

/// Each column is a place in the payload of some topic.
pub(super) struct Columns {
    author: Author,
    topics: Vec<String>,
    /// In the order in which they are written.
    places: Vec<Place>,
    /// For each column, its place if it is wanted.
    place_of: Vec<Option<usize>>,
    filled: Vec<usize>,
    json: Vec<u8>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    topic: usize,
    route: Route,
    column: usize,
}

/// Our long table, in which each row names its series.
pub(super) struct BySeries {
    stem: String,
    watch: Watch,
    /// The column that has what `value` cannot hold.
    text: Option<usize>,
    known: HashMap<String, Series>,
    json: Vec<u8>,
}

struct Series {
    topic: String,
    route: Route,
    latest: Latest,
}

/// The topic of an export of the logger's database, whose name is `DATABASE.TOPIC`.
pub(in crate::recording) fn logged_topic(stem: &str) -> &str {
    stem.split_once('.').map_or(stem, |(_, topic)| topic)
}

/// The field that a name is, if it is one.
fn field_of(name: &str) -> Option<(String, Vec<Step>)> {
    let is_meant = name.contains(":/") || (name.ends_with(':') && !name.contains(' '));
    let field: Field = is_meant.then(|| unguarded(name).parse().ok())??;
    let steps = steps_of_pointer(&field.pointer);
    (steps.len() <= MAX_DEPTH).then(|| (field.topic.to_string(), steps))
}

/// The place in the message that a column of the logger's database has.
fn logged_steps(name: &str) -> Option<Vec<Step>> {
    let mut steps = steps_of_dotted(name);
    (steps.len() <= MAX_DEPTH && steps.first()? == &Step::Key("message".into()))
        .then(|| steps.split_off(1))
}

impl Layout {
    pub(super) fn of(heading: &Heading, time: Option<usize>, request: &FileRequest<'_>) -> Self {
        let names = Vec::from_iter(heading.names.iter().map(String::as_str));
        let stem = request.stem();
        let watch = request.part.watch();
        if let ["series", "time", "value", rest @ ..] = &names[..]
            && matches!(rest, [] | ["unit"] | ["text"] | ["text", "unit"])
        {
            return Self::BySeries(BySeries {
                stem,
                watch,
                text: names.iter().position(|it| *it == "text"),
                known: HashMap::new(),
                json: Vec::new(),
            });
        }
        let is_logged = names.contains(&"_id")
            && names.contains(&"timestamp")
            && names.iter().any(|it| logged_steps(it).is_some());
        let is_field = |name: &&str| name.contains(":/") && field_of(name).is_some();
        let is_ours = names.first() == Some(&"time") && names.iter().any(is_field);
        let author = match (is_logged, is_ours) {
            (true, _) => Author::Logger,
            (_, true) => Author::Studio,
            _ => Author::Anybody(heading.numbers),
        };
        let place = |(column, name): (usize, &&str)| match author {
            Author::Logger => Some((logged_topic(&stem).to_owned(), logged_steps(name)?)),
            Author::Studio if Some(column) == time => None,
            Author::Studio if let Some(field) = field_of(name) => Some(field),
            _ if name.is_empty() => {
                Some((stem.clone(), steps_of(&format!("column{}", column + 1))))
            }
            _ => Some((stem.clone(), steps_of(name))),
        };
        let wanted = |(topic, _): &(String, _)| watch.takes(topic.as_bytes());
        let places = names.iter().enumerate().map(|it| place(it).filter(wanted));
        let fields = &request.part.fields;
        Self::Columns(Columns::new(&names, places.collect(), author, fields))
    }

    /// Whether a message can have that column's cell.
    pub(super) fn uses(&self, column: usize) -> bool {
        match self {
            Self::Columns(columns) => columns.place_of[column].is_some(),
            Self::BySeries(_) => true,
        }
    }

    /// Whether its numbers may be written in the manner of any country.
    pub(super) fn is_anybodys(&self) -> bool {
        matches!(self, Self::Columns(it) if matches!(it.author, Author::Anybody(_)))
    }

    /// Whether its rows may come a series at a time.
    pub(super) fn is_by_series(&self) -> bool {
        matches!(self, Self::BySeries(_))
    }

    /// Gives `take` the topic and the JSON of each message of a row, and returns what those are
    /// sorted by.
    pub(super) fn write(
        &mut self,
        rows: &impl Rows,
        time: f64,
        take: impl FnMut(&str, &[u8]),
    ) -> f64 {
        match self {
            Self::Columns(columns) => {
                columns.write(rows, take);
                time
            }
            Self::BySeries(table) => table.write(rows, time, take).unwrap_or(time),
        }
    }
}

impl Columns {
    fn new(
        names: &[&str],
        places: Vec<Option<(String, Vec<Step>)>>,
        author: Author,
        fields: &[Field],
    ) -> Self {
        let mut columns = Vec::from_iter(
            places
                .into_iter()
                .enumerate()
                .filter_map(|(column, it)| Some((column, it?))),
        );
        let mut numbers = HashMap::new();
        let mut topics = Vec::new();
        let mut shapes: Vec<Shape> = Vec::new();
        for (column, (topic, steps)) in &mut columns {
            let number = *numbers.entry(topic.clone()).or_insert(topics.len());
            if number == topics.len() {
                topics.push(topic.clone());
                shapes.push(Shape::default());
            }
            let shape = &mut shapes[number];
            // In the database, a place can have a number in one row and an object in the next.
            if !matches!(author, Author::Logger) {
                let name = names[*column];
                for key in [name.to_owned(), format!("{name} (column {})", *column + 1)] {
                    if steps.len() > MAX_DEPTH || !shape.has_room_for(steps) {
                        *steps = vec![Step::Key(key)];
                    }
                }
            }
            shape.add(steps);
        }
        keep_columns_of(fields, &mut columns);
        let place = |(column, (topic, steps)): &(usize, (String, Vec<Step>))| Place {
            topic: numbers[topic],
            route: shapes[numbers[topic]].route(steps),
            column: *column,
        };
        let mut places = Vec::from_iter(columns.iter().map(place));
        places.sort();
        let mut place_of = vec![None; names.len()];
        for (number, place) in places.iter().enumerate() {
            place_of[place.column] = Some(number);
        }
        Self {
            author,
            topics,
            places,
            place_of,
            filled: Vec::new(),
            json: Vec::new(),
        }
    }

    fn write(&mut self, rows: &impl Rows, mut take: impl FnMut(&str, &[u8])) {
        let place_of = |column: &usize| *self.place_of.get(*column)?;
        self.filled.clear();
        self.filled
            .extend(rows.filled().iter().filter_map(place_of));
        self.filled.sort_unstable();
        let places = &self.places;
        for of_topic in self
            .filled
            .chunk_by(|a, b| places[*a].topic == places[*b].topic)
        {
            let values = of_topic.iter().filter_map(|number| {
                let place = &places[*number];
                Some((&place.route, rows.cell(place.column)?))
            });
            self.json.clear();
            shape::write(
                values,
                |cell, out| cell.write(self.author, out),
                &mut self.json,
            );
            take(&self.topics[places[of_topic[0]].topic], &self.json);
        }
    }
}

impl BySeries {
    fn write(
        &mut self,
        rows: &impl Rows,
        time: f64,
        mut take: impl FnMut(&str, &[u8]),
    ) -> Option<f64> {
        let name = rows.cell(0)?.text()?;
        if !self.known.contains_key(name) {
            if self.known.len() == MAX_SERIES {
                self.known.clear();
            }
            self.known
                .insert(name.to_owned(), Series::named(name, &self.stem));
        }
        let series = self.known.get_mut(name)?;
        let cell = match (rows.cell(2), self.text.and_then(|it| rows.cell(it))) {
            // The text of a number has all its digits.
            (Some(_), Some(text)) => Cell::Written(text.text()?),
            (value, text) => value.or(text)?,
        };
        if self.watch.takes(series.topic.as_bytes()) {
            self.json.clear();
            let value = std::iter::once((&series.route, cell));
            shape::write(
                value,
                |cell, out| cell.write(Author::Studio, out),
                &mut self.json,
            );
            take(&series.topic, &self.json);
        }
        Some(series.latest.advance(time))
    }
}

impl Series {
    fn named(name: &str, stem: &str) -> Self {
        let of_signal = || (stem.to_owned(), vec![Step::Key(unguarded(name).to_owned())]);
        let (topic, steps) = field_of(name).unwrap_or_else(of_signal);
        let mut shape = Shape::default();
        shape.add(&steps);
        Self {
            topic,
            route: shape.route(&steps),
            latest: Latest::default(),
        }
    }
}
