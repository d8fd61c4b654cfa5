//! The pages, and the panes that they are made of.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Page {
    Plots,
    Settings,
    Tester,
    Agents,
    Broker,
}

/// A part of a page, or of the drawer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pane {
    Plots,
    Topics,
    Signals,
    Sources,
    Message,
    Publish,
    Settings,
    Routing,
    Tester,
    Agents,
    Events,
    Broker,
    Security,
    #[serde(rename = "doctor")]
    Problems,
    Alarms,
}

impl Page {
    /// In the order of the rail.
    pub const ALL: [Self; 5] = [
        Self::Plots,
        Self::Settings,
        Self::Tester,
        Self::Agents,
        Self::Broker,
    ];
}

impl Pane {
    /// A pane of the drawer has none.
    pub fn page(self) -> Option<Page> {
        match self {
            Self::Plots
            | Self::Topics
            | Self::Signals
            | Self::Sources
            | Self::Message
            | Self::Publish => Some(Page::Plots),
            Self::Settings | Self::Routing => Some(Page::Settings),
            Self::Tester => Some(Page::Tester),
            Self::Agents | Self::Events => Some(Page::Agents),
            Self::Broker | Self::Security => Some(Page::Broker),
            Self::Problems | Self::Alarms => None,
        }
    }
}

/// A command that only a pane can carry out, from what it alone knows. It lasts for one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaneCommand {
    /// Takes the focus.
    Enter(Pane),
    NewAgent,
    FreezeOrFollow,
    /// Multiplies the plots' span of time.
    Zoom(f64),
    /// Moves the plots by this share of their span.
    Pan(f64),
    /// Moves that cursor likewise.
    MoveCursor(usize, f64),
}

impl PaneCommand {
    pub fn pane(self) -> Pane {
        match self {
            Self::Enter(pane) => pane,
            Self::NewAgent => Pane::Settings,
            Self::FreezeOrFollow | Self::Zoom(_) | Self::Pan(_) | Self::MoveCursor(..) => {
                Pane::Plots
            }
        }
    }
}
