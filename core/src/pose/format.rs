//! Where the numbers of a pose are in a value, and what they mean.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::skeleton::JOINTS;
use super::{EulerOrder, Flaw, Skeleton, rotation_of};
use crate::series::{Calibration, Field};
use crate::{Pointer, Value};

/// Real files have 0.9999999999999999 in the last row.
const LAST_ROW_TOLERANCE: f64 = 1e-6;

/// Beyond this, the squares of distances overflow.
const LARGEST_COORDINATE: f64 = 1e100;

/// Among the 16 numbers of a homogeneous matrix.
const ROTATION_CELLS: [usize; 9] = [0, 1, 2, 4, 5, 6, 8, 9, 10];
const POSITION_CELLS: [usize; 3] = [3, 7, 11];

/// How a value is read as a pose. Its pointers lead from that value, not from the payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Format {
    /// A point, or with an orientation a frame.
    Parts {
        /// Its x, y and z. One that has no place is 0.
        #[serde(default)]
        position: [Option<Pointer>; 3],
        /// A point has none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        orientation: Option<Orientation>,
    },
    /// A frame as a homogeneous matrix.
    Matrix {
        /// Whether it is 16 numbers, and not 4 rows of 4. If that is not known, it may be either.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        is_flat: Option<bool>,
    },
    /// An object with a person's joints.
    Skeleton,
}

/// How a frame is turned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names of the fields say it")]
pub enum Orientation {
    /// The places of w, x, y and z.
    Quaternion([Pointer; 4]),
    /// Row by row.
    Matrix(Box<[Pointer; 9]>),
    /// Three angles.
    Euler {
        angles: [Pointer; 3],
        order: EulerOrder,
        is_in_degrees: bool,
    },
    /// One angle, about Z.
    Heading { angle: Pointer, is_in_degrees: bool },
}

/// What one message says.
#[derive(Clone, Debug, PartialEq)]
pub enum Pose {
    /// A position alone.
    Point(DVec3),
    /// Its position counts even where its rotation is none.
    Frame(DVec3, Result<DQuat, Flaw>),
    /// It has one joint at least.
    Skeleton(Skeleton),
}

impl Format {
    /// A point whose x, y and z are there.
    pub fn point(places: [Pointer; 3]) -> Self {
        Self::Parts {
            position: places.map(Some),
            orientation: None,
        }
    }

    /// Whether it has a rotation.
    pub fn is_frame(&self) -> bool {
        matches!(self, Self::Matrix { .. }) || self.orientation().is_some()
    }

    /// That of a frame that is sent in parts.
    pub fn orientation(&self) -> Option<&Orientation> {
        match self {
            Self::Parts { orientation, .. } => orientation.as_ref(),
            Self::Matrix { .. } | Self::Skeleton => None,
        }
    }

    /// Each of its numbers, in the order that [`Format::read`] takes.
    pub fn places(&self) -> Vec<Pointer> {
        match self {
            Self::Parts { .. } => [self.position_places(), self.rotation_places()].concat(),
            Self::Matrix { is_flat } => Vec::from_iter((0..16).map(|it| cell(it, *is_flat))),
            Self::Skeleton => Skeleton::places(),
        }
    }

    /// Those of its coordinates.
    pub fn position_places(&self) -> Vec<Pointer> {
        match self {
            Self::Parts { position, .. } => position.iter().flatten().cloned().collect(),
            Self::Matrix { is_flat } => POSITION_CELLS.map(|it| cell(it, *is_flat)).into(),
            Self::Skeleton => Skeleton::places(),
        }
    }

    /// Those of its quaternion, its rotation matrix or its angles.
    pub fn rotation_places(&self) -> Vec<Pointer> {
        match self {
            Self::Parts { orientation, .. } => orientation
                .iter()
                .flat_map(Orientation::places)
                .cloned()
                .collect(),
            Self::Matrix { is_flat } => ROTATION_CELLS.map(|it| cell(it, *is_flat)).into(),
            Self::Skeleton => Vec::new(),
        }
    }

    /// A field for each of its numbers, where `whole` leads to the pose. All have their samples
    /// from the same messages, and so at the same times.
    pub fn fields(&self, whole: &Field) -> Vec<Field> {
        let field = |(index, place): (usize, Pointer)| {
            let mut inner = vec![place];
            if *self == (Self::Matrix { is_flat: None }) {
                inner.push(cell(index, Some(true)));
            }
            Field {
                inner,
                ..whole.clone()
            }
        };
        self.places().into_iter().enumerate().map(field).collect()
    }

    /// The pose of these numbers, in which NaN is one that is missing. The calibration is for
    /// lengths.
    pub fn read(&self, numbers: &[f64], calibration: &Calibration) -> Result<Pose, Flaw> {
        let number = |index: usize| numbers.get(index).copied().unwrap_or(f64::NAN);
        let length = |index: usize| calibration.apply(number(index));
        match self {
            Self::Parts {
                position,
                orientation,
            } => {
                let mut coordinates = [0.0; 3];
                let mut used = 0;
                for axis in (0..3).filter(|&axis| position[axis].is_some()) {
                    coordinates[axis] = length(used);
                    used += 1;
                }
                let position = checked(coordinates)?;
                let rest = numbers.get(used..).unwrap_or_default();
                Ok(match orientation {
                    Some(orientation) => Pose::Frame(position, orientation.read(rest)),
                    None => Pose::Point(position),
                })
            }
            Self::Matrix { .. } => {
                let position = checked(POSITION_CELLS.map(length))?;
                check_last_row([12, 13, 14, 15].map(number))?;
                let rotation = rotation_of(&ROTATION_CELLS.map(number));
                Ok(Pose::Frame(position, rotation))
            }
            Self::Skeleton => {
                let joint = |(index, name): (usize, &'static str)| {
                    let coordinates = [0, 1, 2].map(|axis| length(3 * index + axis));
                    Some((name, checked(coordinates).ok()?))
                };
                let joints = Vec::from_iter(JOINTS.into_iter().enumerate().filter_map(joint));
                if joints.is_empty() {
                    return Err(Flaw::Missing);
                }
                Ok(Pose::Skeleton(Skeleton { joints }))
            }
        }
    }

    /// The pose in that value, as it was sent.
    pub fn read_value(&self, value: &Value) -> Result<Pose, Flaw> {
        let number = |place: &Pointer| place.find(value)?.as_point();
        let places = self.places();
        let numbers = Vec::from_iter(places.iter().map(|it| number(it).unwrap_or(f64::NAN)));
        self.read(&numbers, &Calibration::default())
    }
}

impl Orientation {
    /// A quaternion in the four items of an array from `first` on.
    pub(super) fn of_items(array: &Pointer, first: usize, is_w_first: bool) -> Self {
        let offsets = if is_w_first {
            [0, 1, 2, 3]
        } else {
            [3, 0, 1, 2]
        };
        Self::Quaternion(offsets.map(|offset| array.child(first + offset)))
    }

    /// For a quaternion in an array, whether its w comes before the others.
    pub fn is_w_first(&self) -> Option<bool> {
        let Self::Quaternion([w, x, ..]) = self else {
            return None;
        };
        let index = |place: &Pointer| place.steps().last()?.parse::<usize>().ok();
        Some(index(w)? < index(x)?)
    }

    /// For angles, whether they are taken as degrees.
    pub fn is_in_degrees(&self) -> Option<bool> {
        match self {
            Self::Euler { is_in_degrees, .. } | Self::Heading { is_in_degrees, .. } => {
                Some(*is_in_degrees)
            }
            Self::Quaternion(_) | Self::Matrix(_) => None,
        }
    }

    fn places(&self) -> &[Pointer] {
        match self {
            Self::Quaternion(places) => places,
            Self::Matrix(places) => &places[..],
            Self::Euler { angles, .. } => angles,
            Self::Heading { angle, .. } => std::slice::from_ref(angle),
        }
    }

    fn read(&self, numbers: &[f64]) -> Result<DQuat, Flaw> {
        let radians = |angle: f64, is_in_degrees: bool| {
            if is_in_degrees {
                angle.to_radians()
            } else {
                angle
            }
        };
        match (self, numbers) {
            _ if numbers.iter().any(|it| it.is_nan()) => Err(Flaw::Missing),
            (
                Self::Euler {
                    order,
                    is_in_degrees,
                    ..
                },
                &[first, second, third],
            ) => Ok(order.rotation([first, second, third].map(|it| radians(it, *is_in_degrees)))),
            (Self::Heading { is_in_degrees, .. }, &[angle]) => {
                Ok(DQuat::from_rotation_z(radians(angle, *is_in_degrees)))
            }
            _ => rotation_of(numbers),
        }
    }
}

impl Pose {
    /// A skeleton has none.
    pub fn position(&self) -> Option<DVec3> {
        match self {
            Self::Point(position) | Self::Frame(position, _) => Some(*position),
            Self::Skeleton(_) => None,
        }
    }

    /// Its position, or those of its joints.
    pub fn points(&self) -> Vec<DVec3> {
        match self {
            Self::Skeleton(skeleton) => skeleton.joints.iter().map(|it| it.1).collect(),
            _ => Vec::from_iter(self.position()),
        }
    }
}

/// The place of one of a homogeneous matrix's 16 numbers.
fn cell(index: usize, is_flat: Option<bool>) -> Pointer {
    match is_flat {
        Some(true) => Pointer::from_iter([index]),
        _ => Pointer::from_iter([index / 4, index % 4]),
    }
}

fn checked(coordinates: [f64; 3]) -> Result<DVec3, Flaw> {
    if coordinates.iter().all(|it| it.abs() <= LARGEST_COORDINATE) {
        Ok(coordinates.into())
    } else {
        Err(Flaw::Missing)
    }
}

/// A matrix that was sent column by column fails this, and its last column is no position.
fn check_last_row(row: [f64; 4]) -> Result<(), Flaw> {
    let is_near = |(found, wanted): (&f64, f64)| (found - wanted).abs() <= LAST_ROW_TOLERANCE;
    if row.iter().any(|it| it.is_nan()) {
        Err(Flaw::Missing)
    } else if row.iter().zip([0.0, 0.0, 0.0, 1.0]).all(is_near) {
        Ok(())
    } else {
        Err(Flaw::LastRow)
    }
}
