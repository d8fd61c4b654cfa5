//! A place in a payload.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Value;
use crate::value::array_index;

/// A JSON pointer (RFC 6901), in which `*` on an array stands for every element.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pointer(Vec<String>);

/// Why a text is not a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PointerError {
    #[error("a pointer begins with /, such as /accel/x")]
    NoSlash,
    #[error("in a pointer, write ~0 for ~ and ~1 for /")]
    BadEscape,
}

/// A payload in which many pointers are looked up. A wide object's keys are indexed on first use,
/// or each look-up would pass over all of them.
pub(crate) struct Payload<'a> {
    root: &'a Value,
    wide: RefCell<BTreeMap<*const Value, HashMap<&'a str, &'a Value>>>,
}

/// A value on a pointer's way, and the steps that are left.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a, 'p> {
    value: &'a Value,
    steps: &'p [String],
}

impl<'a> From<&'a Value> for Payload<'a> {
    fn from(root: &'a Value) -> Self {
        Self {
            root,
            wide: RefCell::default(),
        }
    }
}

impl<'a> Payload<'a> {
    #[inline(always)]
    fn entry(&self, parent: &'a Value, step: &str) -> Option<&'a Value> {
        const WIDE: usize = 64;
        if parent.entries().len() < WIDE {
            parent.get(step)
        } else {
            self.entry_of_wide(parent, step)
        }
    }

    fn entry_of_wide(&self, parent: &'a Value, step: &str) -> Option<&'a Value> {
        let keys = || {
            parent
                .entries()
                .iter()
                .map(|(key, value)| (key.as_str(), value))
                .collect()
        };
        self.wide
            .borrow_mut()
            .entry(parent)
            .or_insert_with(keys)
            .get(step)
            .copied()
    }

    /// The value that a pointer leads to when each `*` takes the next of `indices`.
    pub(crate) fn find(&self, pointer: &Pointer, indices: &[usize]) -> Option<&'a Value> {
        self.find_from(self.approach(pointer)?, indices)
    }

    /// Follows a pointer up to the first array that it unrolls, or else to its end.
    #[inline]
    pub(crate) fn approach<'p>(&self, pointer: &'p Pointer) -> Option<Place<'a, 'p>> {
        self.advance(self.root, &pointer.0)
    }

    /// The rest of [`Self::find`], for many samples that share the way so far.
    #[inline(always)]
    pub(crate) fn find_from(
        &self,
        mut place: Place<'a, '_>,
        indices: &[usize],
    ) -> Option<&'a Value> {
        let mut indices = indices.iter();
        while let Some((items, steps)) = place.unrolled() {
            place = self.advance(items.get(*indices.next()?)?, steps)?;
        }
        Some(place.value)
    }

    /// The values that a pointer leads to, if they lie side by side: one, or the items of an array.
    #[inline]
    pub(crate) fn items(&self, pointer: &Pointer) -> Option<&'a [Value]> {
        let place = self.approach(pointer)?;
        match place.unrolled() {
            Some((items, steps)) => steps.is_empty().then_some(items),
            None => Some(std::slice::from_ref(place.value)),
        }
    }

    /// Visits every value that a pointer leads to, with the index that each `*` took. `indices` is
    /// room for those, and is empty before and after.
    pub(crate) fn visit(
        &self,
        pointer: &Pointer,
        indices: &mut Vec<usize>,
        mut take: impl FnMut(&'a Value, &[usize]),
    ) {
        let Some(place) = self.approach(pointer) else {
            return;
        };
        match place.unrolled() {
            Some((items, steps)) => self.visit_items(items, steps, indices, &mut take),
            None => take(place.value, indices),
        }
    }

    fn visit_items(
        &self,
        items: &'a [Value],
        steps: &[String],
        indices: &mut Vec<usize>,
        take: &mut impl FnMut(&'a Value, &[usize]),
    ) {
        let level = indices.len();
        indices.push(0);
        for (index, item) in items.iter().enumerate() {
            let Some(place) = self.advance(item, steps) else {
                continue;
            };
            indices[level] = index;
            match place.unrolled() {
                Some((items, steps)) => self.visit_items(items, steps, indices, take),
                None => take(place.value, indices),
            }
        }
        indices.pop();
    }

    #[inline(always)]
    fn advance<'p>(&self, mut value: &'a Value, mut steps: &'p [String]) -> Option<Place<'a, 'p>> {
        while let [step, later @ ..] = steps {
            value = match value.opened() {
                Value::Array(_) if step == Pointer::EVERY => break,
                Value::Array(items) => items.get(array_index(step)?)?,
                _ => self.entry(value, step)?,
            };
            steps = later;
        }
        Some(Place { value, steps })
    }
}

impl<'a, 'p> Place<'a, 'p> {
    /// The items that its `*` stands for, and the steps from each. There are none at the end.
    #[inline(always)]
    fn unrolled(self) -> Option<(&'a [Value], &'p [String])> {
        match (self.steps, self.value.opened()) {
            ([_, later @ ..], Value::Array(items)) => Some((items, later)),
            _ => None,
        }
    }
}

impl Pointer {
    /// The step that unrolls an array.
    pub const EVERY: &str = "*";

    /// Keys and indices from the top of the payload.
    pub fn steps(&self) -> &[String] {
        &self.0
    }

    /// One step further down.
    pub fn child(&self, step: impl ToString) -> Self {
        self.0.iter().cloned().chain([step.to_string()]).collect()
    }

    /// One step further up.
    pub fn parent(&self) -> Option<Self> {
        Some(self.0.split_last()?.1.iter().collect())
    }

    /// Its last step that is not a `*`.
    pub(crate) fn last_key(&self) -> Option<&str> {
        self.0
            .iter()
            .map(String::as_str)
            .rfind(|step| *step != Self::EVERY)
    }

    /// For one such as `/rows/*/2`: the way to the rows, and the column.
    pub(crate) fn as_column(&self) -> Option<(Self, usize)> {
        let [way @ .., every, column] = self.steps() else {
            return None;
        };
        let rows: Self = way.iter().collect();
        if every != Self::EVERY || rows.unrolls() {
            return None;
        }
        Some((rows, array_index(column)?))
    }

    /// Whether it can lead to many values.
    pub fn unrolls(&self) -> bool {
        self.0.iter().any(|step| step == Self::EVERY)
    }

    /// The one value that it leads to.
    pub fn find<'a>(&self, payload: &'a Value) -> Option<&'a Value> {
        self.find_in_step(payload, &[])
    }

    /// The value that it leads to when each `*` takes the next of `indices`.
    pub(crate) fn find_in_step<'a>(
        &self,
        payload: &'a Value,
        indices: &[usize],
    ) -> Option<&'a Value> {
        let mut indices = indices.iter();
        self.0
            .iter()
            .try_fold(payload, |value, step| match value.opened() {
                Value::Array(items) if step == Self::EVERY => items.get(*indices.next()?),
                _ => value.child(step),
            })
    }
}

impl<S: ToString> FromIterator<S> for Pointer {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        Self(steps.into_iter().map(|step| step.to_string()).collect())
    }
}

impl FromStr for Pointer {
    type Err = PointerError;

    fn from_str(text: &str) -> Result<Self, PointerError> {
        if !text.is_empty() && !text.starts_with('/') {
            return Err(PointerError::NoSlash);
        }
        if !text
            .split('~')
            .skip(1)
            .all(|rest| rest.starts_with(['0', '1']))
        {
            return Err(PointerError::BadEscape);
        }
        let unescaped = |step: &str| step.replace("~1", "/").replace("~0", "~");
        Ok(Self(text.split('/').skip(1).map(unescaped).collect()))
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|step| write!(f, "/{}", step.replace('~', "~0").replace('/', "~1")))
    }
}

impl TryFrom<String> for Pointer {
    type Error = PointerError;

    fn try_from(text: String) -> Result<Self, PointerError> {
        text.parse()
    }
}

impl From<Pointer> for String {
    fn from(pointer: Pointer) -> Self {
        pointer.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_malformed_pointer_is_refused() {
        assert_eq!("a/b".parse::<Pointer>(), Err(PointerError::NoSlash));
        assert_eq!("/a~2".parse::<Pointer>(), Err(PointerError::BadEscape));
        assert_eq!("/a~".parse::<Pointer>(), Err(PointerError::BadEscape));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_keys_survive_being_written(steps in proptest::collection::vec("[~/01a. ]{0,4}", 0..4)) {
            let pointer: Pointer = steps.iter().collect();
            prop_assert_eq!(pointer.to_string().parse(), Ok(pointer));
        }
    }
}
