//! One line's cycles, in the order and with the trend that the user has chosen.

use mads_core::series::{ALL_TIME, Line};
use mads_core::signal::cycles::{Cycle, Cycles, Figure};
use mads_core::text::{count, excerpt, printable};
use serde::{Deserialize, Serialize};

use crate::gui::kit::format;
use crate::gui::model::plots::Analysis;
use crate::gui::pages::plots::scene::{Digits, PlotLine, TileInputs};
use crate::gui::pages::plots::tiles::triggering::Group;

pub type Groups = Vec<Group<Cycles>>;

/// What is stored with the plot.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// An index among the subjects.
    pub line: usize,
    pub trend: Figure,
    pub sort: Sort,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sort {
    pub column: Column,
    pub is_ascending: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    #[default]
    Number,
    Start,
    Oddness,
    #[serde(untagged)]
    Figure(Figure),
}

/// A line that the table can be about.
pub struct Subject<'a> {
    /// Its index among the subjects.
    index: usize,
    pub group: &'a Group<Cycles>,
    /// Its index among the group's channels.
    pub channel: usize,
    pub line: &'a PlotLine<'a>,
    /// The line whose trigger it goes by.
    pub source: &'a PlotLine<'a>,
    pub unit: &'a str,
    digits: Digits,
}

/// It is made once for each analysis and choice, so that a frame does not grow with the cycles.
pub struct Listing {
    subject: usize,
    pub choices: Choices,
    /// The index of each row's cycle.
    pub order: Vec<usize>,
    /// The chosen figure against the cycle's index.
    pub trend: Line,
    pub oddest: Option<usize>,
    /// How many cycles have a gap.
    pub gaps: usize,
    /// Each cycle's start, end and index, by its start.
    spans: Vec<([f64; 2], usize)>,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            line: 0,
            trend: Figure::Max,
            sort: Sort::default(),
        }
    }
}

impl Choices {
    /// The greatest first.
    pub fn sort_by(&mut self, column: Column) {
        self.sort = Sort {
            column,
            is_ascending: false,
        };
        if let Column::Figure(figure) = column {
            self.trend = figure;
        }
    }
}

impl Column {
    pub fn all() -> Vec<Self> {
        let figures = Figure::ALL.map(Self::Figure);
        [&[Self::Number, Self::Start], &figures[..], &[Self::Oddness]].concat()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Number => "No.",
            Self::Start => "Start",
            Self::Oddness => "Oddness",
            Self::Figure(figure) => figure.name(),
        }
    }
}

impl<'a> Subject<'a> {
    pub fn all_of(
        tile: TileInputs<'a>,
        analysis: &'a Analysis,
        lines: &[&'a PlotLine<'a>],
    ) -> Vec<Self> {
        let mut all = Vec::new();
        for group in analysis.figures::<Groups>().into_iter().flatten() {
            for (channel, &member) in group.members.iter().enumerate() {
                let line = lines[member];
                let calibration = &tile.trace_of(line).calibration;
                let statistics = line.data.and_then(|it| it.statistics(ALL_TIME));
                all.push(Self {
                    index: all.len(),
                    group,
                    channel,
                    line,
                    source: lines[group.source],
                    unit: &calibration.unit,
                    digits: Digits::of(statistics.map(|it| it.calibrated(calibration)), None),
                });
            }
        }
        all
    }

    pub fn cycles(&self) -> &'a [Cycle] {
        &self.group.found.list
    }

    pub fn name(&self) -> String {
        let name = excerpt(&self.line.name, 60);
        if self.line.sender == self.source.sender || self.source.sender.is_empty() {
            name
        } else {
            format!("{name}, by {}", excerpt(self.source.sender, 24))
        }
    }

    /// The index of the subject that is that channel of the same cycles.
    pub fn sibling(&self, channel: usize) -> usize {
        self.index - self.channel + channel
    }

    /// Cycles count from 1.
    pub fn first_number(&self) -> usize {
        self.group.found.left_out + 1
    }

    pub fn number(&self, index: usize) -> String {
        count((self.first_number() + index) as u64)
    }

    pub fn value(&self, index: usize, column: Column) -> Option<f64> {
        let cycle = &self.cycles()[index];
        match column {
            Column::Number => Some((self.first_number() + index) as f64),
            Column::Start => Some(cycle.start),
            Column::Oddness => Some(cycle.oddness?.score),
            Column::Figure(figure) => cycle.value(self.channel, figure),
        }
    }

    /// All the values of one figure get the same decimals.
    pub fn show(&self, figure: Figure, value: f64) -> String {
        let first = self.cycles().first();
        let seconds = first.map(Cycle::duration);
        let digits = match figure {
            Figure::Duration => Digits::of(None, seconds),
            Figure::Integral => {
                let size = first.and_then(|it| it.value(self.channel, Figure::Rms));
                Digits::of(None, size.zip(seconds).map(|(a, b)| a * b))
            }
            _ => self.digits,
        };
        digits.show(value)
    }

    /// Such as `Max of force is 110 N, and usually 100 N`.
    pub fn oddity(&self, subjects: &[Self], cycle: &Cycle) -> Option<String> {
        let oddness = cycle.oddness?;
        let odd = &subjects[self.sibling(oddness.channel)];
        let unit = oddness.figure.unit(odd.unit);
        let value = cycle.value(oddness.channel, oddness.figure)?;
        let [value, usual] = [value, oddness.usual].map(|it| format::quantity(it, &unit));
        let figure = match self.group.members[..] {
            [_] => oddness.figure.name().to_owned(),
            _ => oddness.figure.of(&odd.line.name),
        };
        Some(format!("{figure} is {value}, and usually {usual}"))
    }
}

impl Listing {
    pub fn of(subject: &Subject<'_>, choices: Choices) -> Self {
        let cycles = subject.cycles();
        let sign = if choices.sort.is_ascending { 1.0 } else { -1.0 };
        // A cycle that lacks the figure comes last, either way.
        let key = |index: usize| {
            let value = subject.value(index, choices.sort.column);
            value.map_or(f64::INFINITY, |it| sign * it)
        };
        let mut keys = Vec::from_iter((0..cycles.len()).map(|index| (key(index), index)));
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let point = |index: usize| {
            let value = subject.value(index, Column::Figure(choices.trend));
            [index as f64, value.unwrap_or(f64::NAN)]
        };
        let mut spans = Vec::from_iter(cycles.iter().map(|it| [it.start, it.end]).zip(0..));
        spans.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        Self {
            subject: subject.index,
            choices,
            order: keys.into_iter().map(|(_, index)| index).collect(),
            trend: (0..cycles.len()).map(point).collect(),
            oddest: subject.group.found.oddest(),
            gaps: cycles.iter().filter(|it| it.has_gap).count(),
            spans,
        }
    }

    pub fn is_of(&self, subject: &Subject<'_>, choices: Choices) -> bool {
        self.subject == subject.index && self.choices == choices
    }

    pub fn cycle_at(&self, time: f64) -> Option<usize> {
        let begun = self.spans.partition_point(|([start, _], _)| *start <= time);
        let ([_, end], index) = self.spans[begun.checked_sub(1)?];
        (time < end).then_some(index)
    }

    /// With tabs and every digit, for a spreadsheet.
    pub fn as_text(&self, subject: &Subject<'_>) -> String {
        let columns = Column::all();
        let title = |column: &Column| match column {
            Column::Figure(figure) if !figure.unit(subject.unit).is_empty() => {
                let unit = printable(&figure.unit(subject.unit)).replace(['\t', '\n'], " ");
                format!("{} [{unit}]", figure.name())
            }
            _ => column.title().to_owned(),
        };
        let mut text = Vec::from_iter(columns.iter().map(title)).join("\t") + "\tGap\n";
        for &index in &self.order {
            for &column in &columns {
                text.extend(subject.value(index, column).map(|it| it.to_string()));
                text.push('\t');
            }
            text += &format!("{}\n", subject.cycles()[index].has_gap);
        }
        text
    }
}
