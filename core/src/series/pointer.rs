//! A place in a payload.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::FieldError;
use crate::Value;

/// A JSON pointer (RFC 6901), in which `*` on an array stands for every element.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pointer(Vec<String>);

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

    /// Whether it can lead to many values.
    pub fn unrolls(&self) -> bool {
        self.0.iter().any(|step| step == Self::EVERY)
    }

    /// The one value that it leads to.
    pub fn find<'a>(&self, payload: &'a Value) -> Option<&'a Value> {
        self.find_in_step(payload, &[])
    }

    /// The value that it leads to when each `*` takes the next of `indices`.
    pub(super) fn find_in_step<'a>(
        &self,
        payload: &'a Value,
        indices: &[usize],
    ) -> Option<&'a Value> {
        let mut indices = indices.iter();
        self.0.iter().try_fold(payload, |value, step| match value {
            Value::Array(items) if step == Self::EVERY => items.get(*indices.next()?),
            _ => value.child(step),
        })
    }

    /// Visits every value that it leads to, with the index that each `*` took.
    pub(super) fn visit<'a>(&self, payload: &'a Value, mut take: impl FnMut(&'a Value, &[usize])) {
        descend(payload, &self.0, &mut Vec::new(), &mut take);
    }
}

fn descend<'a>(
    value: &'a Value,
    steps: &[String],
    indices: &mut Vec<usize>,
    take: &mut impl FnMut(&'a Value, &[usize]),
) {
    match (steps.split_first(), value) {
        (None, _) => take(value, indices),
        (Some((step, rest)), Value::Array(items)) if step == Pointer::EVERY => {
            for (index, item) in items.iter().enumerate() {
                indices.push(index);
                descend(item, rest, indices, take);
                indices.pop();
            }
        }
        (Some((step, rest)), _) => {
            if let Some(child) = value.child(step) {
                descend(child, rest, indices, take);
            }
        }
    }
}

impl<S: ToString> FromIterator<S> for Pointer {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        Self(steps.into_iter().map(|step| step.to_string()).collect())
    }
}

impl FromStr for Pointer {
    type Err = FieldError;

    fn from_str(text: &str) -> Result<Self, FieldError> {
        if !text.is_empty() && !text.starts_with('/') {
            return Err(FieldError::NoSlash);
        }
        if !(text.split('~').skip(1)).all(|rest| rest.starts_with(['0', '1'])) {
            return Err(FieldError::BadEscape);
        }
        let unescaped = |step: &str| step.replace("~1", "/").replace("~0", "~");
        Ok(Self(text.split('/').skip(1).map(unescaped).collect()))
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.iter())
            .try_for_each(|step| write!(f, "/{}", step.replace('~', "~0").replace('/', "~1")))
    }
}

impl TryFrom<String> for Pointer {
    type Error = FieldError;

    fn try_from(text: String) -> Result<Self, FieldError> {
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
        assert_eq!("a/b".parse::<Pointer>(), Err(FieldError::NoSlash));
        assert_eq!("/a~2".parse::<Pointer>(), Err(FieldError::BadEscape));
        assert_eq!("/a~".parse::<Pointer>(), Err(FieldError::BadEscape));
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
