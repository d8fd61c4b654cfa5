//! Rotations: checking those that are sent, and their angles.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DQuat, EulerRot};
use serde::{Deserialize, Serialize};

/// How far from a true rotation a quaternion or a matrix may be. It allows for two decimals.
const TOLERANCE: f64 = 0.02;

/// A pitch this near to a right angle, in radians, is gimbal lock.
const GIMBAL_LOCK: f64 = 1e-7;

/// Why some numbers are no pose, or no rotation.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Flaw {
    #[error("a number is null or missing")]
    Missing,
    #[error("the quaternion's length is {0:.3}, not 1")]
    Length(f64),
    #[error("the matrix stretches or shears")]
    Distorts,
    #[error("the matrix mirrors")]
    Mirrors,
    #[error("the matrix's last row is not 0 0 0 1")]
    LastRow,
}

/// The axes of three angles. They are stored under scipy's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum EulerOrder {
    /// About the fixed X, Y and Z, as in Blender and ROS.
    #[default]
    #[serde(rename = "xyz")]
    RollPitchYaw,
    /// The same angles, from the last to the first.
    #[serde(rename = "ZYX")]
    YawPitchRoll,
    /// About the body's own X, Y and Z.
    #[serde(rename = "XYZ")]
    MovingXyz,
    /// About the body's own Z, Y and Z.
    #[serde(rename = "ZYZ")]
    MovingZyz,
}

impl EulerOrder {
    /// Each with its name for people.
    pub const NAMED: [(Self, &str); 4] = [
        (Self::RollPitchYaw, "Roll, pitch, yaw"),
        (Self::YawPitchRoll, "Yaw, pitch, roll"),
        (Self::MovingXyz, "X Y′ Z″"),
        (Self::MovingZyz, "Z Y′ Z″"),
    ];

    pub(super) fn rotation(self, [first, second, third]: [f64; 3]) -> DQuat {
        let axes = match self {
            Self::RollPitchYaw => EulerRot::XYZEx,
            Self::YawPitchRoll => EulerRot::ZYX,
            Self::MovingXyz => EulerRot::XYZ,
            Self::MovingZyz => EulerRot::ZYZ,
        };
        DQuat::from_euler(axes, first, second, third)
    }
}

/// Of a quaternion's w, x, y and z, or of the nine numbers of a matrix, row by row.
pub fn rotation_of(numbers: &[f64]) -> Result<DQuat, Flaw> {
    match *numbers {
        _ if !numbers.iter().all(|it| it.is_finite()) => Err(Flaw::Missing),
        [w, x, y, z] => of_quaternion(DQuat::from_xyzw(x, y, z, w)),
        [_, _, _, _, _, _, _, _, _] => of_matrix(DMat3::from_cols_slice(numbers).transpose()),
        _ => Err(Flaw::Missing),
    }
}

fn of_quaternion(quaternion: DQuat) -> Result<DQuat, Flaw> {
    let length = quaternion.length();
    if (length - 1.0).abs() <= TOLERANCE {
        Ok(quaternion.normalize())
    } else {
        Err(Flaw::Length(length))
    }
}

fn of_matrix(matrix: DMat3) -> Result<DQuat, Flaw> {
    if !(matrix.transpose() * matrix).abs_diff_eq(DMat3::IDENTITY, TOLERANCE) {
        Err(Flaw::Distorts)
    } else if matrix.determinant() < 0.0 {
        Err(Flaw::Mirrors)
    } else {
        Ok(DQuat::from_mat3(&matrix).normalize())
    }
}

/// In radians, about the fixed X, Y and Z. In gimbal lock only the sum or the difference of roll
/// and yaw is known, and the roll is 0.
pub fn roll_pitch_yaw(rotation: DQuat) -> [f64; 3] {
    // Half of that sum and half of that difference stay exact near the lock, where the matrix's
    // entries that glam's `to_euler` uses are only rounding errors.
    let [x, y, z, w] = rotation.to_array();
    let half_sum = (z + x).atan2(w - y);
    let half_difference = (z - x).atan2(w + y);
    let pitch = 2.0 * (z - x).hypot(w + y).atan2((z + x).hypot(w - y)) - FRAC_PI_2;
    let wrapped = |angle: f64| PI - (PI - angle).rem_euclid(TAU);
    if pitch > FRAC_PI_2 - GIMBAL_LOCK {
        [0.0, pitch, wrapped(2.0 * half_difference)]
    } else if pitch < GIMBAL_LOCK - FRAC_PI_2 {
        [0.0, pitch, wrapped(2.0 * half_sum)]
    } else {
        let roll = wrapped(half_sum - half_difference);
        [roll, pitch, wrapped(half_sum + half_difference)]
    }
}
