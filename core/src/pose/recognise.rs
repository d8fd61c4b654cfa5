//! Guesses, from its shape and its keys, how a value is a pose.

use std::f64::consts::TAU;

use super::skeleton::JOINTS;
use super::{EulerOrder, Format, Orientation, Pose};
use crate::{Pointer, Value};

/// An object with more keys than this is no pose, so a guess is quick for any payload.
const MAX_KEYS: usize = 64;

#[rustfmt::skip]
const POSITION_WORDS: [&str; 9] = [
    "position", "pos", "translation", "location", "point", "xyz", "crd", "trace", "origin",
];
#[rustfmt::skip]
const ROTATION_WORDS: [&str; 11] = [
    "orientation", "rotation", "rot", "attitude", "quaternion", "quat", "q", "r", "euler", "rpy",
    "fusionpose",
];
const FRAME_WORDS: [&str; 5] = ["h", "hmat", "pose", "transform", "frame"];
const HEADING_KEYS: [&str; 4] = ["theta", "yaw", "heading", "delta"];
/// A filter's heading in radians goes on past a full turn, so its size does not tell its unit.
const RADIAN_KEYS: [&str; 2] = ["theta", "delta"];
/// An object stands for the pose that it has under one of these.
const HOLDER_KEYS: [&str; 3] = ["joints", "H", "pose"];

/// How a value can be read as a pose.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// Of the value that the formats read. It may be inside the one that was asked about.
    pub place: Pointer,
    /// There are two if a quaternion's order cannot be known: with w first, and with w last.
    pub formats: Vec<Format>,
    /// That it is a pose at all.
    pub likelihood: Likelihood,
}

/// How much says that a value is a pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// Only its shape, as for any three numbers.
    Possible,
    /// Its name too, but lines over time are as useful.
    Likely,
    /// Its numbers mean little one by one.
    Sure,
}

/// A value, with the way to it and the name that it has.
#[derive(Clone)]
struct Part<'a> {
    place: Pointer,
    key: &'a str,
    value: &'a Value,
}

impl Guess {
    /// For the value at that place of a payload. A rotation or a single number stands for the pose
    /// that it is a part of, and an object for the pose that it holds.
    pub fn of(payload: &Value, place: &Pointer) -> Option<Self> {
        if is_row_of_a_matrix(payload, place) {
            return None;
        }
        let own = Self::of_whole(payload, place);
        let is_placed = |it: &Self| !it.formats[0].position_places().is_empty();
        if own.as_ref().is_some_and(is_placed) {
            return own;
        }
        let Some(around) = Self::around(payload, place) else {
            return own;
        };
        Some(Self {
            likelihood: own.map_or(Likelihood::Possible, |it| it.likelihood),
            ..around
        })
    }

    fn of_whole(payload: &Value, place: &Pointer) -> Option<Self> {
        Part::at(payload, place)?;
        let mut held = HOLDER_KEYS
            .iter()
            .filter_map(|key| Self::of_whole(payload, &place.child(key)));
        let sure = held.find(|it| it.likelihood == Likelihood::Sure);
        sure.or_else(|| Self::of_own(payload, place))
    }

    fn of_own(payload: &Value, place: &Pointer) -> Option<Self> {
        let whole = Part::at(payload, place)?;
        let formats = whole.formats()?;
        Some(Self {
            place: place.clone(),
            likelihood: whole.likelihood(&formats[0]),
            formats,
        })
    }

    /// The pose one level up, if it has its numbers from that place.
    fn around(payload: &Value, place: &Pointer) -> Option<Self> {
        let around = Self::of_own(payload, &place.parent()?)?;
        let is_there = |number: &Pointer| number.steps().first() == place.steps().last();
        let numbers = around.formats[0].places();
        numbers.iter().any(is_there).then_some(around)
    }
}

impl<'a> Part<'a> {
    /// There is none if it has too many keys.
    fn at(payload: &'a Value, place: &'a Pointer) -> Option<Self> {
        let value = place.find(payload)?.opened();
        (value.entries().len() <= MAX_KEYS).then(|| Self {
            place: Pointer::default(),
            key: place.last_key().unwrap_or_default(),
            value,
        })
    }

    /// There is one at least.
    fn formats(&self) -> Option<Vec<Format>> {
        let is_joint = |name: &&str| {
            self.value
                .get(name)
                .is_some_and(|it| it.get("crd").is_some())
        };
        if JOINTS.iter().any(is_joint) {
            return Some(vec![Format::Skeleton]);
        }
        if let Some(is_flat) = self.square_is_flat(4) {
            let is_flat = Some(is_flat);
            return Some(vec![Format::Matrix { is_flat }]);
        }
        let (position, orientations) = self.position_and_orientations()?;
        let format = |orientation| Format::Parts {
            position: position.clone(),
            orientation,
        };
        if orientations.is_empty() {
            return Some(vec![format(None)]);
        }
        Some(orientations.into_iter().map(Some).map(format).collect())
    }

    fn position_and_orientations(&self) -> Option<([Option<Pointer>; 3], Vec<Orientation>)> {
        if self.length() == Some(7) {
            return Some((self.items().map(Some), self.quaternions(3)));
        }
        let mut children = self.children().filter(|it| it.is_named(&POSITION_WORDS));
        if let Some(position) = children.find_map(|it| it.vector()) {
            return Some((position.map(Some), self.orientations_inside()));
        }
        let is_rotation = self.is_named(&ROTATION_WORDS) || self.numbers_at(["w"]).is_some();
        if !is_rotation && let Some(position) = self.vector() {
            return Some((position.map(Some), self.orientations_inside()));
        }
        let inside = self.orientations_inside();
        if !is_rotation && let Some([x, y]) = self.numbers_at(["x", "y"]) {
            return (!inside.is_empty()).then_some(([Some(x), Some(y), None], inside));
        }
        let own = self.orientations();
        (!own.is_empty()).then_some((Default::default(), own))
    }

    /// The ways in which this whole value is a rotation.
    fn orientations(&self) -> Vec<Orientation> {
        if self.length() == Some(4) {
            return self.quaternions(0);
        }
        let matrix = self.square_is_flat(3).map(|is_flat| {
            let cells = std::array::from_fn(|cell| {
                if is_flat {
                    self.place.child(cell)
                } else {
                    self.place.child(cell / 3).child(cell % 3)
                }
            });
            Orientation::Matrix(Box::new(cells))
        });
        let found = matrix
            .or_else(|| {
                self.numbers_at(["w", "x", "y", "z"])
                    .map(Orientation::Quaternion)
            })
            .or_else(|| self.named_orientation())
            .or_else(|| self.vector().map(|angles| self.euler(angles)));
        Vec::from_iter(found)
    }

    /// Those of a rotation among an object's other values.
    fn orientations_inside(&self) -> Vec<Orientation> {
        let named = self.children().filter(|it| it.is_named(&ROTATION_WORDS));
        if let Some(found) = named.map(|it| it.orientations()).find(|it| !it.is_empty()) {
            return found;
        }
        let heading = || {
            let [angle] = HEADING_KEYS.iter().find_map(|key| self.numbers_at([key]))?;
            Some(Orientation::Heading {
                is_in_degrees: self.is_in_degrees(std::slice::from_ref(&angle)),
                angle,
            })
        };
        Vec::from_iter(self.named_orientation().or_else(heading))
    }

    fn named_orientation(&self) -> Option<Orientation> {
        let quaternion = self.numbers_at(["qw", "qx", "qy", "qz"]);
        let angles = || Some(self.euler(self.numbers_at(["roll", "pitch", "yaw"])?));
        quaternion.map(Orientation::Quaternion).or_else(angles)
    }

    /// Both orders of the four items from `first` on, unless the name says which it is.
    fn quaternions(&self, first: usize) -> Vec<Orientation> {
        let orders: &[bool] = if self.is_named(&["wxyz"]) {
            &[true]
        } else if self.is_named(&["xyzw"]) {
            &[false]
        } else {
            &[true, false]
        };
        let quaternion = |&is_w_first: &bool| Orientation::of_items(&self.place, first, is_w_first);
        orders.iter().map(quaternion).collect()
    }

    fn euler(&self, angles: [Pointer; 3]) -> Orientation {
        Orientation::Euler {
            is_in_degrees: self.is_in_degrees(&angles),
            angles,
            order: EulerOrder::RollPitchYaw,
        }
    }

    /// `angles` are directly inside it.
    fn is_in_degrees(&self, angles: &[Pointer]) -> bool {
        let keys = angles.iter().filter_map(|it| it.steps().last());
        let mut sizes = keys
            .filter(|key| !RADIAN_KEYS.iter().any(|it| it.eq_ignore_ascii_case(key)))
            .filter_map(|key| self.value.child(key)?.as_point());
        self.is_named(&["deg", "degrees"]) || sizes.any(|it| it.abs() > TAU)
    }

    fn likelihood(&self, format: &Format) -> Likelihood {
        let is_named = self.is_named(&FRAME_WORDS) || self.is_named(&ROTATION_WORDS);
        let pose = format.read_value(self.value);
        // Zeros and ones that happen to be a rotation are more often switches or a covariance.
        let has_fraction = |place: &Pointer| {
            let number = place.find(self.value).and_then(Value::as_point);
            number.is_some_and(|it| it.fract() != 0.0)
        };
        let is_turned = matches!(pose, Ok(Pose::Frame(_, Ok(_))))
            && (is_named || format.rotation_places().iter().any(has_fraction));
        let is_placed = !format.position_places().is_empty();
        let is_object = !self.value.entries().is_empty();
        let orientation = match format {
            Format::Skeleton => return Likelihood::Sure,
            Format::Matrix { .. } if is_turned || is_named && pose.is_ok() => {
                return Likelihood::Sure;
            }
            Format::Matrix { .. } => return Likelihood::Possible,
            Format::Parts { orientation, .. } => orientation,
        };
        match orientation {
            None if self.is_named(&POSITION_WORDS) => Likelihood::Likely,
            None => Likelihood::Possible,
            Some(_) if is_placed && is_object => Likelihood::Sure,
            Some(Orientation::Euler { .. }) => Likelihood::Likely,
            Some(_) if is_turned && (is_named || is_object || self.length() != Some(4)) => {
                Likelihood::Sure
            }
            Some(_) if is_turned => Likelihood::Likely,
            Some(_) => Likelihood::Possible,
        }
    }

    /// Whether its key has one of these words, as `position_enc` has `position`.
    fn is_named(&self, words: &[&str]) -> bool {
        let mut own = self.key.split(|c: char| !c.is_alphabetic());
        own.any(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)))
    }

    fn children(&self) -> impl Iterator<Item = Self> {
        let entries = self.value.entries().iter().take(MAX_KEYS);
        entries.map(|(key, value)| Self {
            place: self.place.child(key),
            key,
            value: value.opened(),
        })
    }

    /// Three items, or the keys x, y and z.
    fn vector(&self) -> Option<[Pointer; 3]> {
        match self.length() {
            Some(3) => Some(self.items()),
            _ => self.numbers_at(["x", "y", "z"]),
        }
    }

    fn items(&self) -> [Pointer; 3] {
        [0, 1, 2].map(|index| self.place.child(index))
    }

    /// The places of these keys, in any case, if each has a number.
    fn numbers_at<const N: usize>(&self, keys: [&str; N]) -> Option<[Pointer; N]> {
        let place = |wanted: &&str| {
            let mut entries = self.value.entries().iter().take(MAX_KEYS);
            let (key, _) = entries
                .find(|(key, value)| key.eq_ignore_ascii_case(wanted) && is_number(value))?;
            Some(self.place.child(key))
        };
        let places: Option<Vec<Pointer>> = keys.iter().map(place).collect();
        places?.try_into().ok()
    }

    fn length(&self) -> Option<usize> {
        length_of(self.value)
    }

    /// There is no answer unless it is a square matrix of that size.
    fn square_is_flat(&self, size: usize) -> Option<bool> {
        let Value::Array(rows) = self.value else {
            return None;
        };
        if self.length() == Some(size * size) {
            return Some(true);
        }
        let is_square = rows.len() == size && rows.iter().all(|it| length_of(it) == Some(size));
        is_square.then_some(false)
    }
}

fn is_row_of_a_matrix(payload: &Value, place: &Pointer) -> bool {
    let Some(above) = place.parent() else {
        return false;
    };
    let has_rows = |it: Part<'_>| [3, 4].map(|size| it.square_is_flat(size));
    Part::at(payload, &above).is_some_and(|it| has_rows(it).contains(&Some(false)))
}

/// Of a short array of numbers.
fn length_of(value: &Value) -> Option<usize> {
    match value {
        Value::Array(items) if items.len() <= 16 && items.iter().all(is_number) => {
            Some(items.len())
        }
        _ => None,
    }
}

/// Or a gap where one may come.
fn is_number(value: &Value) -> bool {
    match value {
        Value::Null | Value::Float(_) => true,
        Value::Bool(_) => false,
        _ => value.as_point().is_some(),
    }
}
