//! Traces of poses, and how they turn into traces of numbers and back.

use mads_core::Pointer;
use mads_core::pose::{Format, Guess, Likelihood, Skeleton};
use mads_core::series::{Calibration, Example, Field, Suggestion};
use mads_core::signal::{SeriesKey, SourceId};
use mads_core::store::Inspected;
use mads_core::topic::Topic;

use super::{Choice, MAX_TRACES, Plot, Style, Trace, View};

/// MADS's skeletons are in millimetres.
const SKELETON_SCALE: f64 = 0.001;

impl Choice {
    /// For a whole payload: the pose that it surely is or holds, and its other numbers.
    pub fn of_payload(source: &SourceId, inspected: &Inspected) -> Result<Vec<Self>, String> {
        let whole = Pointer::default();
        let lines = Self::suggested(source, inspected, &whole);
        let Ok(payload) = &inspected.decoded.payload else {
            return lines.map(|it| vec![it]);
        };
        let guess = Guess::of(payload, &whole)
            .filter(|it| it.likelihood == Likelihood::Sure && it.formats.len() == 1);
        let Some(Guess {
            place, mut formats, ..
        }) = guess
        else {
            return lines.map(|it| vec![it]);
        };
        let topic = Topic::from(inspected.message.topic());
        let example = Example::new(&topic, payload, inspected.previous.as_ref())
            .arrived_at(inspected.message.received_at());
        let mut choices = vec![Self::of_pose(source, &example, &place, formats.remove(0))];
        if let Ok(mut lines) = lines
            && lines.view == View::TIME
        {
            let holder = place.steps().first();
            let is_outside = |it: &Trace| it.field.pointer.steps().first() != holder;
            lines.traces.retain(is_outside);
            choices.push(lines);
        }
        Ok(choices)
    }

    /// The pose at that place, timed as a click on one of its numbers would be.
    pub fn of_pose(
        source: &SourceId,
        example: &Example<'_>,
        place: &Pointer,
        format: Format,
    ) -> Self {
        let number = inside(
            place,
            &format.places().into_iter().next().unwrap_or_default(),
        );
        let mut field = example.field(number.clone());
        field.pointer = place.clone();
        if let Suggestion::Lines(lines) = example.suggest(&number)
            && let [line] = &lines[..]
        {
            let pointer = Pointer::from_iter(line.pointer.steps().iter().take(place.steps().len()));
            // One pose of a batch stands for all.
            if pointer.unrolls() {
                field = Field {
                    pointer,
                    ..line.clone()
                };
            }
        }
        Self {
            view: View::SPACE,
            traces: vec![Trace::of_pose(source.clone(), field, format)],
        }
    }
}

impl Trace {
    pub fn of_pose(source: SourceId, field: Field, format: Format) -> Self {
        let mut trace = Self::of_field(source, field);
        if format == Format::Skeleton || Skeleton::is_joint(&trace.field.pointer) {
            trace.calibration = Calibration::of_unit("m".to_owned());
            trace.calibration.scale = SKELETON_SCALE;
        }
        trace.pose = Some(format);
        trace
    }

    /// The number at that place inside its pose, as it was sent.
    pub fn number_at(&self, place: &Pointer) -> Self {
        let field = Field {
            pointer: inside(&self.field.pointer, place),
            ..self.field.clone()
        };
        Self::of_field(self.source.clone(), field)
    }

    /// For a table: itself, or each number of its pose.
    pub fn columns(&self) -> Vec<Self> {
        let Some(format) = &self.pose else {
            return vec![self.clone()];
        };
        let lengths = format.position_places();
        let column = |(place, key): (Pointer, &SeriesKey)| {
            let mut column = self.number_at(&place);
            column.series = Some(Ok(key.clone()));
            if lengths.contains(&place) {
                column.calibration = self.calibration.clone();
            }
            column
        };
        let places = format.places().into_iter();
        places.zip(&self.numbers).map(column).collect()
    }

    pub(super) fn resolve_pose(&mut self, format: &Format) {
        let key = |field| SeriesKey::field(self.source.clone(), field);
        self.numbers = format.fields(&self.field).into_iter().map(key).collect();
        let first = self.numbers.first().cloned();
        self.series = Some(first.ok_or_else(|| "the pose has no numbers".to_owned()));
        self.name = None;
    }

    /// The coordinates of its pose, or the numbers of a rotation that has no position.
    fn coordinates(&self, format: &Format) -> Vec<Self> {
        let coordinate = |place: &Pointer| Self {
            calibration: self.calibration.clone(),
            ..self.number_at(place)
        };
        match &format.position_places()[..] {
            [] => Vec::from_iter(format.rotation_places().iter().map(|it| self.number_at(it))),
            places => places.iter().map(coordinate).collect(),
        }
    }
}

impl Plot {
    /// Makes a point of three numbers in a plot of poses, and numbers of a pose in any other plot.
    pub(super) fn fit_traces_to_view(&mut self) {
        if self.features.shows_poses {
            let numbers = Vec::from_iter(self.traces.iter().filter(|it| it.pose.is_none()));
            if let Some(point) = point_of(&numbers) {
                self.traces
                    .retain(|it| it.pose.is_some() && !it.is_same(&point));
                self.traces.push(point);
            }
        } else if self.features.needs_traces && self.traces.iter().any(|it| it.pose.is_some()) {
            for mut trace in std::mem::take(&mut self.traces) {
                let parts = match trace.pose.take() {
                    Some(format) if !self.features.is_of_one_message => trace.coordinates(&format),
                    Some(_) => vec![Trace::of_field(trace.source, trace.field)],
                    None => vec![trace],
                };
                for part in parts {
                    if !self.traces.iter().any(|it| it.is_same(&part)) {
                        self.traces.push(part);
                    }
                }
            }
            self.traces.truncate(MAX_TRACES);
        }
    }
}

/// There is none unless they are three fields of the same messages, with one calibration.
fn point_of(traces: &[&Trace]) -> Option<Trace> {
    let mut traces: [&Trace; 3] = traces.try_into().ok()?;
    let letter = |trace: &Trace| {
        let key = trace.field.pointer.steps().last()?;
        Some(key.chars().last()?.to_ascii_lowercase())
    };
    if traces
        .iter()
        .all(|it| matches!(letter(it), Some('x'..='z')))
    {
        traces.sort_by_key(|it| letter(it));
    }
    let first = traces[0];
    let steps = traces.map(|it| it.field.pointer.steps());
    let is_shared = |&depth: &usize| steps.iter().all(|it| it.get(depth) == steps[0].get(depth));
    let shared = (0..steps[0].len()).take_while(is_shared).count();
    let whole_of = |trace: &Trace| Field {
        pointer: steps[0][..shared].iter().collect(),
        ..trace.field.clone()
    };
    let is_alike = |it: &&Trace| {
        !it.is_formula()
            && it.lead_source() == first.lead_source()
            && it.calibration == first.calibration
            && whole_of(it) == whole_of(first)
    };
    let places = steps.map(|it| Pointer::from_iter(&it[shared..]));
    if !traces.iter().all(is_alike) || places.iter().any(Pointer::unrolls) {
        return None;
    }
    let source = first.lead_source().clone();
    Some(Trace {
        calibration: first.calibration.clone(),
        style: Style {
            color: first.style.color,
            ..Style::default()
        },
        ..Trace::of_pose(source, whole_of(first), Format::point(places))
    })
}

fn inside(whole: &Pointer, place: &Pointer) -> Pointer {
    whole.steps().iter().chain(place.steps()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::Features;
    use super::*;

    fn fitted(fields: &[&str], shows_poses: &[bool]) -> Vec<String> {
        let trace = |field: &&str| Trace::of_field("s".into(), field.parse().unwrap());
        let mut plot = Plot {
            traces: fields.iter().map(trace).collect(),
            ..Plot::default()
        };
        for &shows_poses in shows_poses {
            plot.features = Features {
                shows_poses,
                ..Features::of_series()
            };
            plot.fit_traces_to_view();
        }
        plot.traces.iter().map(Trace::title).collect()
    }

    #[test]
    fn three_numbers_of_one_message_are_a_point_and_come_back() {
        let fields = ["t:/a/z", "t:/a/x", "t:/a/y"];
        assert_eq!(fitted(&fields, &[true]), ["t:/a"]);
        assert_eq!(
            fitted(&fields, &[true, false]),
            ["t:/a/x", "t:/a/y", "t:/a/z"]
        );
        assert_eq!(
            fitted(&["t:/d/*/1", "t:/d/*/2", "t:/d/*/3"], &[true]),
            ["t:/d/*"]
        );
        for apart in [["t:/x", "t:/y", "u:/z"], ["t:/x/*", "t:/y/*", "t:/z/*"]] {
            assert_eq!(fitted(&apart, &[true]), apart);
        }
    }
}
