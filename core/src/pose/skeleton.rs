//! The joints of a person, as MADS's pose estimation names them.

use glam::DVec3;

use crate::Pointer;

#[rustfmt::skip]
pub(super) const JOINTS: [&str; 18] = [
    "NEC_", "NOS_", "EYEL", "EYER", "EARL", "EARR", "SHOL", "SHOR", "ELBL", "ELBR", "WRIL", "WRIR",
    "HIPL", "HIPR", "KNEL", "KNER", "ANKL", "ANKR",
];

/// Bones join the neighbours of each.
const CHAINS: [&[&str]; 6] = [
    &["ANKL", "KNEL", "HIPL", "HIPR", "KNER", "ANKR"],
    &["WRIL", "ELBL", "SHOL", "NEC_", "SHOR", "ELBR", "WRIR"],
    &["EARL", "EYEL", "NOS_", "EYER", "EARR"],
    &["HIPL", "SHOL"],
    &["HIPR", "SHOR"],
    &["NEC_", "NOS_"],
];

/// A person at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Skeleton {
    /// Those that were seen, with their names.
    pub joints: Vec<(&'static str, DVec3)>,
}

impl Skeleton {
    /// How many joints a whole one has.
    pub const JOINT_COUNT: usize = JOINTS.len();

    /// Whether that place is a joint, or its coordinates.
    pub fn is_joint(place: &Pointer) -> bool {
        let mut keys = place.steps().iter().rev().skip_while(|it| *it == "crd");
        keys.next().is_some_and(|it| JOINTS.contains(&it.as_str()))
    }

    /// The ends of each bone. None reaches across a joint that was not seen.
    pub fn bones(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let joint = |name: &str| Some(self.joints.iter().find(|it| it.0 == name)?.1);
        let pairs = CHAINS.iter().flat_map(|chain| chain.windows(2));
        pairs.filter_map(move |pair| Some([joint(pair[0])?, joint(pair[1])?]))
    }

    /// The three coordinates of each joint.
    pub(super) fn places() -> Vec<Pointer> {
        let coordinates =
            |joint| ["0", "1", "2"].map(|axis| Pointer::from_iter([joint, "crd", axis]));
        JOINTS.into_iter().flat_map(coordinates).collect()
    }
}
