//! Which pages are on show. It is kept in the preferences.

use serde::{Deserialize, Serialize};

use crate::gui::model::intent::{Page, Pane};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    pub page: Page,
    /// It stays at the right while the other page changes.
    pub beside: Option<Page>,
    /// The share of the width that the left one of two pages has.
    pub share: f32,
    pub is_drawer_open: bool,
}

/// A tree of panes, as releases up to 0.2 stored it.
#[derive(Deserialize)]
#[serde(untagged)]
enum Dock {
    /// Each child with its share of the room.
    Row {
        row: Vec<(f32, Dock)>,
    },
    Column {
        column: Vec<(f32, Dock)>,
    },
    Tabs {
        tabs: Vec<Dock>,
        active: usize,
    },
    Pane(Pane),
}

impl Default for Arrangement {
    fn default() -> Self {
        Self {
            page: Page::Plots,
            beside: None,
            share: 0.5,
            is_drawer_open: false,
        }
    }
}

impl Arrangement {
    /// The stored one, or the default if that cannot be read.
    pub fn restore(stored: &serde_json::Value) -> Self {
        let mut restored = Self::deserialize(stored)
            .or_else(|_| Dock::deserialize(stored).map(|dock| Self::nearest_to(&dock)))
            .unwrap_or_default();
        restored.set_share(restored.share);
        restored.beside.take_if(|it| *it == restored.page);
        restored
    }

    pub fn saved(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn show(&mut self, page: Page) {
        if self.beside != Some(page) {
            self.page = page;
        }
    }

    pub fn show_beside(&mut self, page: Option<Page>) {
        if page == Some(self.page) {
            // It changes sides, so the left needs another.
            let other = Page::ALL.into_iter().find(|it| *it != self.page);
            self.page = self.beside.or(other).unwrap_or(self.page);
        }
        self.beside = page;
    }

    pub fn set_share(&mut self, share: f32) {
        self.share = if share.is_finite() {
            share.clamp(0.25, 0.75)
        } else {
            0.5
        };
    }

    /// The two largest pages that were in view, in their order.
    fn nearest_to(dock: &Dock) -> Self {
        let mut panes = Vec::new();
        dock.collect_shown(1.0, &mut panes);
        let mut pages: Vec<(Page, f32)> = Vec::new();
        for &(pane, area) in &panes {
            // The lists and the message were beside everything, so they stand for no page.
            let is_at_the_side = matches!(
                pane,
                Pane::Topics
                    | Pane::Events
                    | Pane::Sources
                    | Pane::Signals
                    | Pane::Message
                    | Pane::Publish
            );
            match pane.page() {
                Some(page) if !is_at_the_side && pages.iter().all(|(it, _)| *it != page) => {
                    pages.push((page, area))
                }
                _ => {}
            }
        }
        while pages.len() > 2 {
            let smallest = (0..pages.len()).min_by(|&a, &b| pages[a].1.total_cmp(&pages[b].1));
            pages.remove(smallest.unwrap_or_default());
        }
        let mut nearest = Self {
            is_drawer_open: panes.iter().any(|(pane, _)| pane.page().is_none()),
            ..Self::default()
        };
        match pages[..] {
            [(page, _)] => nearest.page = page,
            [(left, left_area), (right, right_area)] => {
                nearest.page = left;
                nearest.beside = Some(right);
                nearest.share = left_area / (left_area + right_area);
            }
            _ => {}
        }
        nearest
    }
}

impl Dock {
    /// Adds each pane that is at the front of its tabs, with its share of the window.
    fn collect_shown(&self, area: f32, panes: &mut Vec<(Pane, f32)>) {
        match self {
            Self::Pane(pane) => panes.push((*pane, area)),
            Self::Tabs { tabs, active } => {
                if let Some(front) = tabs.get(*active) {
                    front.collect_shown(area, panes);
                }
            }
            Self::Row { row: children } | Self::Column { column: children } => {
                let total: f32 = children.iter().map(|(share, _)| share).sum();
                for (share, child) in children {
                    child.collect_shown(area * share / total, panes);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(stored: &serde_json::Value, page: Page, beside: Option<Page>) -> Arrangement {
        let restored = Arrangement::restore(stored);
        assert_eq!((restored.page, restored.beside), (page, beside));
        assert_eq!(Arrangement::restore(&restored.saved()), restored);
        restored
    }

    #[test]
    fn the_panes_that_a_release_stored_become_the_page_that_was_in_view() {
        for (stored, page) in [
            (
                include_str!("../../../../tests/fixtures/studio-v1.json"),
                Page::Settings,
            ),
            (
                include_str!("../../../../tests/fixtures/7b03d88/studio-measuring.json"),
                Page::Plots,
            ),
            (
                include_str!("../../../../tests/fixtures/7b03d88/studio-operating.json"),
                Page::Broker,
            ),
            (
                include_str!("../../../../tests/fixtures/7a617c7/studio-operating.json"),
                Page::Plots,
            ),
        ] {
            let preferences: serde_json::Value = serde_json::from_str(stored).unwrap();
            check(&preferences["layout"], page, None);
        }
    }

    #[test]
    fn panes_side_by_side_become_a_pair_of_the_two_largest() {
        let stored = json!({"row": [
            [1, "topics"],
            [3, {"tabs": ["plots", "routing"], "active": 1}],
            [3, {"column": [[1, "tester"], [4, "plots"], [1, "doctor"]]}],
        ]});
        let pair = check(&stored, Page::Settings, Some(Page::Plots));
        assert!((pair.share - 0.6).abs() < 1e-6);
        assert!(pair.is_drawer_open);
    }

    #[test]
    fn what_cannot_be_read_becomes_the_default() {
        for stored in [
            json!(null),
            json!({"page": "gone"}),
            json!({"tabs": [], "active": 3}),
        ] {
            assert_eq!(Arrangement::restore(&stored), Arrangement::default());
        }
        check(
            &json!({"row": [[0, "plots"], [0, "tester"]]}),
            Page::Plots,
            Some(Page::Tester),
        );
    }

    #[test]
    fn no_page_is_ever_beside_itself() {
        let mut arrangement = Arrangement::default();
        arrangement.show_beside(Some(Page::Plots));
        check(&arrangement.saved(), Page::Settings, Some(Page::Plots));
        arrangement.show(Page::Plots);
        arrangement.show_beside(Some(Page::Settings));
        check(&arrangement.saved(), Page::Plots, Some(Page::Settings));
    }
}
