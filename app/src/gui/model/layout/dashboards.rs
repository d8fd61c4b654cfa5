//! Several layouts, each under a name.

use std::collections::BTreeMap;

use mads_core::signal::SourceId;
use serde::{Deserialize, Serialize};

use super::{PlotLayout, is_default};

pub const MAX_DASHBOARDS: usize = 24;

pub const MAX_NAME_CHARS: usize = 40;

/// What a layout file has, and what is remembered for a network or a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dashboards {
    /// The index of the one on show.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shown: usize,
    /// There is one at least.
    #[serde(rename = "dashboards")]
    pub all: Vec<NamedLayout>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NamedLayout {
    /// A window's first dashboard has none until it is given one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(flatten)]
    pub layout: PlotLayout,
}

/// What a dashboard of that name is called on its tab.
pub fn tab_label(name: &str) -> &str {
    if name.is_empty() { "Main" } else { name }
}

/// That name, or else the same with the least number that makes it differ from the others.
pub fn free_name(wanted: &str, taken: &[&str]) -> String {
    let wanted = String::from_iter(wanted.trim().chars().take(MAX_NAME_CHARS));
    let is_taken = |name: &str| taken.iter().any(|it| tab_label(it) == tab_label(name));
    let stem = String::from_iter(tab_label(&wanted).chars().take(MAX_NAME_CHARS - 3));
    let mut name = wanted;
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem} {number}");
    }
    name
}

impl Default for Dashboards {
    fn default() -> Self {
        PlotLayout::default().into()
    }
}

impl From<PlotLayout> for Dashboards {
    fn from(layout: PlotLayout) -> Self {
        let name = String::new();
        Self {
            shown: 0,
            all: vec![NamedLayout { name, layout }],
        }
    }
}

impl Dashboards {
    pub fn layouts(&self) -> impl Iterator<Item = &PlotLayout> {
        self.all.iter().map(|it| &it.layout)
    }

    pub fn layouts_mut(&mut self) -> impl Iterator<Item = &mut PlotLayout> {
        self.all.iter_mut().map(|it| &mut it.layout)
    }

    /// For a source that is now reached by another address.
    pub fn rename_source(&mut self, old: &SourceId, new: &SourceId) {
        for layout in self.layouts_mut() {
            layout.rename_source(old, new);
        }
    }

    /// Follows signals from their old names to their new ones.
    pub fn rename(&mut self, renamed: &BTreeMap<String, String>) {
        for layout in self.layouts_mut() {
            layout.rename(renamed);
        }
    }

    /// Keeps those for which `fit` gives a layout. There is none if it gives none.
    pub fn fitted(self, fit: impl Fn(PlotLayout) -> Option<PlotLayout>) -> Option<Self> {
        let mut kept = Self {
            shown: 0,
            all: Vec::new(),
        };
        for (index, NamedLayout { name, layout }) in self.all.into_iter().enumerate() {
            if let Some(layout) = fit(layout) {
                if index == self.shown {
                    kept.shown = kept.all.len();
                }
                kept.all.push(NamedLayout { name, layout });
            }
        }
        (!kept.all.is_empty()).then_some(kept)
    }

    /// With the dashboards of another after its own. Two of one name become one.
    pub fn followed_by(mut self, other: Self) -> Result<Self, String> {
        for added in other.all {
            let mut known = self.all.iter_mut();
            match known.find(|it| tab_label(&it.name) == tab_label(&added.name)) {
                Some(it) => it.layout = std::mem::take(&mut it.layout).followed_by(added.layout)?,
                None => self.all.push(added),
            }
        }
        if self.all.len() > MAX_DASHBOARDS {
            return Err(format!(
                "there would be more than {MAX_DASHBOARDS} dashboards"
            ));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_taken_gets_a_number() {
        assert_eq!(free_name(" Oven ", &["Press"]), "Oven");
        assert_eq!(free_name("Oven", &["Oven", "Oven 2"]), "Oven 3");
        assert_eq!(free_name("Main", &[""]), "Main 2");
        let long = "é".repeat(MAX_NAME_CHARS);
        assert!(free_name(&long, &[&long]).chars().count() <= MAX_NAME_CHARS);
    }
}
