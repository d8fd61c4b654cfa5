//! A series: a curve for each sender.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::curve::SavedCurve;
use super::{Curve, Intake, TimeUnit, Timing};
use crate::text::counted;

/// The most senders that one field is split into.
pub const MAX_SENDERS: usize = 128;

/// The curves of a field or a formula.
#[derive(Clone, Debug, Default)]
pub struct Series {
    curves: BTreeMap<Arc<str>, Curve>,
    /// What was noticed while it was made.
    pub notes: Notes,
}

/// Why a series may lack points that were expected.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    /// The unit in which the latest stamp was read, if it was a number.
    pub unit: Option<TimeUnit>,
    /// How many messages lacked the field's stamp, and so gave no point.
    pub unstamped: u64,
    /// How many messages came from senders past [`MAX_SENDERS`].
    pub crowded_out: u64,
    /// How many messages on its topic could not be read.
    pub unreadable: u64,
    /// Why a formula has gaps, or an index is incomplete.
    pub trouble: Option<String>,
}

/// A series as an archive's table has it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSeries(Vec<(Arc<str>, SavedCurve)>, Notes);

impl Notes {
    /// The first reason for which points are missing, as a sentence.
    pub fn shortfall(&self) -> Option<String> {
        let messages = |count: u64| counted(count as usize, "message");
        match self {
            Self {
                trouble: Some(trouble),
                ..
            } => Some(trouble.clone()),
            Self {
                crowded_out: 1.., ..
            } => Some(format!("Only the first {MAX_SENDERS} senders are read.")),
            Self {
                unstamped: count @ 1..,
                ..
            } => Some(format!(
                "{} had no time there, and gave no point.",
                messages(*count)
            )),
            Self {
                unreadable: count @ 1..,
                ..
            } => Some(format!(
                "{} on its topic could not be read.",
                messages(*count)
            )),
            _ => None,
        }
    }
}

impl Series {
    /// Each sender's name and curve. A field that is not split has one, with an empty name.
    pub fn curves(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, &Curve)> {
        self.curves.iter()
    }

    /// One sender's curve.
    pub fn curve(&self, sender: &str) -> Option<&Curve> {
        self.curves.get(sender)
    }

    pub(crate) fn curves_mut(&mut self) -> impl Iterator<Item = (&Arc<str>, &mut Curve)> {
        self.curves.iter_mut()
    }

    pub(crate) fn curve_mut(&mut self, sender: &Arc<str>) -> &mut Curve {
        self.curves.entry(sender.clone()).or_default()
    }

    pub(crate) fn add(&mut self, parts: Vec<Intake>, timing: &Timing) {
        parts
            .into_iter()
            .for_each(|part| self.add_part(part, timing));
        self.curves.values_mut().for_each(Curve::settle);
    }

    fn add_part(&mut self, intake: Intake, timing: &Timing) {
        let Intake {
            arrivals,
            mut points,
            states,
            unit,
            unreadable,
            ..
        } = intake;
        let (mut points, mut states) = (points.as_mut_slice(), states.into_iter());
        self.notes.unit = unit.or(self.notes.unit);
        self.notes.unreadable += unreadable;
        for arrivals in arrivals.chunk_by(|a, b| Arc::ptr_eq(&a.sender, &b.sender)) {
            let name = &arrivals[0].sender;
            if self.curves.len() < MAX_SENDERS {
                self.curve_mut(name);
            }
            let mut curve: Option<&mut Curve> = self.curves.get_mut(name);
            for arrival in arrivals {
                let points = points.split_off_mut(..arrival.points).unwrap_or_default();
                let states = Vec::from_iter(states.by_ref().take(arrival.states));
                self.notes.unstamped += u64::from(arrival.points == 0);
                match &mut curve {
                    Some(curve) => curve.add(arrival.at, points, states, timing),
                    None => self.notes.crowded_out += 1,
                }
            }
        }
    }

    /// Says that points before those that it has were never read.
    pub(crate) fn mark_cut(&mut self) {
        for curve in self.curves.values_mut() {
            curve.edit(curve.pace(), None).0.mark_cut();
        }
    }

    /// One with no points, whose clocks go on from where this one's are.
    pub(crate) fn emptied(&self) -> Self {
        let curves = self
            .curves
            .iter()
            .map(|(name, curve)| (name.clone(), curve.emptied()));
        Self {
            curves: curves.collect(),
            notes: Notes::default(),
        }
    }

    /// A copy for a view, which never waits for the disk.
    pub(crate) fn hasty(&self) -> Self {
        let mut series = self.clone();
        series
            .curves
            .values_mut()
            .for_each(|curve| curve.set_hasty(true));
        series
    }

    pub(crate) fn saved(&self) -> SavedSeries {
        let curves = self
            .curves
            .iter()
            .map(|(name, curve)| (name.clone(), curve.saved()));
        SavedSeries(curves.collect(), self.notes.clone())
    }

    pub(crate) fn restored(
        SavedSeries(curves, notes): SavedSeries,
        archive: &Arc<Archive>,
    ) -> Self {
        let curves = curves
            .into_iter()
            .map(|(name, curve)| (name, Curve::restored(curve, archive)));
        Self {
            curves: curves.collect(),
            notes,
        }
    }
}
