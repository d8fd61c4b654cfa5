//! Runs the advertiser, and tells how it is doing.

use tokio::task::JoinSet;

use super::Supervisor;
use crate::broker::Level;
use crate::discovery::{self, Advertising, Campaign};

impl Supervisor {
    /// Starts advertising anew, or stops if there is nothing to advertise.
    pub(super) fn advertise(&mut self) {
        self.campaign = JoinSet::new();
        self.advertising.send_replace(Advertising::Off);
        if !self.options.discovery {
            return;
        }
        let Some(launched) = &self.launched else {
            return;
        };
        let Some(period) = launched.config.discovery_period else {
            let reason = "discovery_interval_ms must be above 0".into();
            self.advertising.send_replace(Advertising::Failed(reason));
            return;
        };
        let ports = launched.bound.by_role().into_iter();
        let edit = self
            .editing
            .address
            .as_ref()
            .filter(|at| !at.is_local())
            .and_then(|at| Some(("edit".into(), at.port()?)));
        let campaign = Campaign {
            room: self.options.room.clone(),
            settings: launched.bound.settings.clone(),
            ports: ports
                .filter_map(|(role, at)| Some((role.socket_name().into(), at.port()?)))
                .chain(edit)
                .collect(),
            encrypted: self.options.encryption.is_some(),
            prefer_loopback: launched.config.prefer_loopback,
            period,
        };
        self.campaign
            .spawn(discovery::advertise(campaign, self.advertising.clone()));
    }

    pub(super) fn follow_advertising(&mut self) {
        let state = self.advertising.borrow().clone();
        let room = &self.options.room;
        let port = discovery::PORT;
        match &state {
            Advertising::On => self.log(
                Level::Banner,
                format!("Advertising service on UDP discovery port {port} with room name '{room}'"),
            ),
            Advertising::RoomTaken { .. } | Advertising::Failed(_) => {
                self.log(Level::Warning, format!("Room '{room}' is {state}"));
            }
            Advertising::LocalOnly => self.log(Level::Banner, format!("Room '{room}' is {state}")),
            Advertising::Off | Advertising::Checking => {}
        }
        self.status.advertising = state;
    }
}
