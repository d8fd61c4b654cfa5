//! From the numbers that are sent to a quantity.

use serde::{Deserialize, Serialize};

/// What turns the values of a series into a quantity. The default leaves them as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calibration {
    /// Each value is multiplied by this.
    pub scale: f64,
    /// And then this is added.
    pub offset: f64,
    /// It is empty if there is none.
    pub unit: String,
}

impl Default for Calibration {
    fn default() -> Self {
        Self::of_unit(String::new())
    }
}

impl Calibration {
    /// For values that are in that unit already.
    pub fn of_unit(unit: String) -> Self {
        Self {
            scale: 1.0,
            offset: 0.0,
            unit,
        }
    }

    /// The quantity that a value stands for.
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        self.scale * value + self.offset
    }

    /// Whether it leaves every value as it is.
    pub fn is_identity(&self) -> bool {
        self.scale == 1.0 && self.offset == 0.0
    }

    /// One that does what `inner` does, and then this. The unit of `inner` holds unless this has
    /// another, or scales.
    pub fn after(&self, inner: &Self) -> Self {
        let keeps_unit = self.unit.is_empty() && self.scale == 1.0;
        Self {
            scale: self.scale * inner.scale,
            offset: self.apply(inner.offset),
            unit: if keeps_unit { &inner.unit } else { &self.unit }.clone(),
        }
    }
}
