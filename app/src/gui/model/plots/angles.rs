//! Roll, pitch and yaw of a pose, as named signals in a plot of their own.

use mads_core::Pointer;
use mads_core::pose::{EulerOrder, Format, Orientation};
use mads_core::series::Calibration;
use mads_core::signal::{Body, Definition, Signals, SourceId, quoted_name};

use super::plotted::Plotted;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SignalsIntent;
use crate::gui::model::layout::{Change, Choice, Target, Trace, View, likely_name};

const NAMES: [&str; 3] = ["roll", "pitch", "yaw"];

/// Defines signals from the numbers of one pose.
struct Definer<'a> {
    trace: &'a Trace,
    source: Option<SourceId>,
    signals: Signals,
}

/// Each angle that a pose has, under its name.
type Angles = Vec<(&'static str, Definition)>;

pub fn plot(trace: &Trace, plotted: Plotted<'_>, known: &Signals, effects: &mut Effects) {
    let Some(format) = format_of(trace, plotted).filter(Format::is_frame) else {
        return;
    };
    let mut definer = Definer {
        trace,
        source: plotted.source_to_name(trace),
        signals: known.clone(),
    };
    let angles = definer.angles(&format);
    let mut signals = definer.signals;
    let stem = likely_name(&trace.field);
    let mut traces = Vec::new();
    for (angle, definition) in angles {
        let name = signals.adopt(&format!("{stem}_{angle}"), definition);
        if let Some(mut added) = Trace::of_signal(&name, &trace.source, &signals) {
            added.style.may_be_switch = false;
            traces.push(added);
        }
    }
    let view = View::TIME;
    effects.request(SignalsIntent::Edit(known.edits_to(&signals)));
    effects.request(Change::Add(Choice { view, traces }, Target::New));
}

/// A signal must know whether a matrix has rows, and the message on show tells.
fn format_of(trace: &Trace, plotted: Plotted<'_>) -> Option<Format> {
    let flat = Format::Matrix {
        is_flat: Some(true),
    };
    let read_as_flat = || {
        let history = &plotted.sources.history;
        let message = history.inspected(&plotted.probe_of(trace))?;
        let payload = message.decoded.payload.as_ref().ok()?;
        flat.read_value(trace.field.pointer.find(payload)?).ok()
    };
    match trace.pose.as_ref()? {
        Format::Matrix { is_flat: None } if read_as_flat().is_some() => Some(flat),
        known => Some(known.clone()),
    }
}

impl Definer<'_> {
    fn angles(&mut self, format: &Format) -> Angles {
        match format.orientation() {
            Some(Orientation::Heading {
                angle,
                is_in_degrees,
            }) => vec![("yaw", self.as_sent(angle, *is_in_degrees))],
            Some(Orientation::Euler {
                angles,
                order,
                is_in_degrees,
            }) => self.of_euler(angles, *order, *is_in_degrees),
            _ => {
                let places = format.rotation_places();
                let numbers = Vec::from_iter(places.iter().map(|it| self.name(it)));
                derived_from(&numbers)
            }
        }
    }

    fn of_euler(
        &mut self,
        places: &[Pointer; 3],
        order: EulerOrder,
        is_in_degrees: bool,
    ) -> Angles {
        let mut places = places.each_ref();
        let quaternion = match order {
            EulerOrder::MovingXyz => quaternion_of_xyz,
            EulerOrder::MovingZyz => quaternion_of_zyz,
            EulerOrder::RollPitchYaw | EulerOrder::YawPitchRoll => {
                if order == EulerOrder::YawPitchRoll {
                    places.reverse();
                }
                let sent = places.map(|it| self.as_sent(it, is_in_degrees));
                return NAMES.into_iter().zip(sent).collect();
            }
        };
        let halves = places.map(|place| {
            if is_in_degrees {
                format!("radians({})/2", self.name(place))
            } else {
                format!("{}/2", self.name(place))
            }
        });
        derived_from(&quaternion(halves))
    }

    fn as_sent(&self, place: &Pointer, is_in_degrees: bool) -> Definition {
        let mut angle = self.trace.number_at(place);
        angle.calibration = in_degrees();
        if !is_in_degrees {
            angle.calibration.scale = 1.0_f64.to_degrees();
        }
        angle.definition(self.source.clone())
    }

    /// Of that number, as a formula spells it.
    fn name(&mut self, place: &Pointer) -> String {
        let number = self.trace.number_at(place);
        quoted_name(&number.named_in(&mut self.signals, self.source.clone()))
    }
}

/// `numbers` are formulas for those of a quaternion or a matrix.
fn derived_from(numbers: &[String]) -> Angles {
    let numbers = numbers.join(", ");
    let definition = |name| Definition {
        calibration: in_degrees(),
        ..Body::Formula(format!("degrees({name}({numbers}))")).into()
    };
    NAMES.map(|name| (name, definition(name))).into()
}

/// Formulas for w, x, y and z, from those for half of each angle.
fn quaternion_of_xyz([a, b, c]: [String; 3]) -> [String; 4] {
    [
        format!("cos({a})*cos({b})*cos({c}) - sin({a})*sin({b})*sin({c})"),
        format!("sin({a})*cos({b})*cos({c}) + cos({a})*sin({b})*sin({c})"),
        format!("cos({a})*sin({b})*cos({c}) - sin({a})*cos({b})*sin({c})"),
        format!("cos({a})*cos({b})*sin({c}) + sin({a})*sin({b})*cos({c})"),
    ]
}

fn quaternion_of_zyz([a, b, c]: [String; 3]) -> [String; 4] {
    [
        format!("cos({b})*cos({a} + {c})"),
        format!("sin({b})*sin({c} - {a})"),
        format!("sin({b})*cos({c} - {a})"),
        format!("cos({b})*sin({a} + {c})"),
    ]
}

fn in_degrees() -> Calibration {
    Calibration::of_unit("°".to_owned())
}
