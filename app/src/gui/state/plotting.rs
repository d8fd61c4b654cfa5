//! Changing the plots, keeping the store in step with them, and remembering them.

use std::path::PathBuf;

use mads_core::Pointer;
use mads_core::store::{Probe, SourceId};
use serde_json::Value;

use super::{Session, State};
use crate::gui::action::{Action, PlaybackAction};
use crate::gui::board::{Board, Change, Choice, Target, Timeline};
use crate::gui::theme::Tone;

/// A board is stored once it has stayed the same for this long.
const SETTLING_SECONDS: f64 = 1.0;

impl State {
    pub(super) fn change_plots(&mut self, mut change: Change) {
        if let Change::Time(time) = &mut change {
            for (source, position) in time.take_seeks() {
                self.control_playback(&source, PlaybackAction::Play(false));
                self.control_playback(&source, PlaybackAction::Seek(position));
            }
        }
        let Some(session) = &mut self.session else {
            return;
        };
        session.board_changed_at = Some(self.uptime);
        if let Err(problem) = session.board.change(change) {
            self.notify(Tone::Warning, problem);
        }
    }

    pub(super) fn read_layout(&mut self, path: PathBuf) {
        self.jobs.run(move || {
            Some(
                Board::read(&path)
                    .map_or_else(Action::error, |board| Action::UseBoard(Box::new(board))),
            )
        });
    }

    pub(super) fn use_board(&mut self, mut board: Board) {
        let Some(session) = &mut self.session else {
            return self.notify(
                Tone::Info,
                "Open a network or a recording first, and then its layout.".to_owned(),
            );
        };
        if board
            .traces()
            .all(|trace| session.source(&trace.source).is_none())
        {
            let selected: Option<&SourceId> =
                session.selected.as_ref().map(|selected| &selected.source);
            (selected.or(session.sources.first().map(|source| &source.id)))
                .inspect(|source| board.move_to(source));
        }
        (session.board, session.board_changed_at) = (board, Some(self.uptime));
    }

    /// Tells the store what is on show, if that has changed.
    pub fn follow_plots(&mut self) {
        let tracked = self
            .session
            .as_ref()
            .map(|session| session.board.keys())
            .unwrap_or_default();
        if tracked != self.tracked {
            self.claims[0] = tracked
                .iter()
                .map(|key| self.store.claim(key.clone()))
                .collect();
            self.tracked = tracked;
        }
        let probes: Vec<Probe> = self
            .session
            .as_ref()
            .map(Session::probes)
            .unwrap_or_default();
        if probes != self.probes {
            self.claims[1] = probes
                .iter()
                .map(|key| self.store.inspect(key.clone()))
                .collect();
            self.probes = probes;
        }
    }

    /// Plots a whole topic that was double-clicked, once one of its messages is decoded.
    pub(super) fn plot_selected_topic(&mut self) -> Option<Action> {
        let session: &mut Session = self.session.as_mut()?;
        let probe: Probe = session.selected_probe()?;
        let selected = session
            .selected
            .as_mut()
            .filter(|selected| selected.is_to_be_plotted)?;
        let inspected = self.store.snapshot().inspected(&probe)?.clone();
        selected.is_to_be_plotted = false;
        Some(
            match Choice::suggested(&selected.source, &inspected, &Pointer::default()) {
                Ok(choice) => Action::Plots(Change::Add(choice, Target::Fitting)),
                Err(reason) => Action::Notify(Tone::Info, reason),
            },
        )
    }

    /// Stores the plots if they have changed. Unless it is urgent, that waits for them to settle.
    pub fn keep_board(&mut self, is_urgent: bool) {
        let Some(session) = &mut self.session else {
            return;
        };
        let Some(changed_at) = session.board_changed_at else {
            return;
        };
        if !is_urgent && self.uptime - changed_at < SETTLING_SECONDS {
            return self
                .context
                .request_repaint_after_secs(SETTLING_SECONDS as f32);
        }
        session.board_changed_at = None;
        let (key, stored): (Option<String>, Value) =
            (session.board_key.clone(), session.board.stored());
        if let Some(key) = key.filter(|key| self.preferences.plots.get(key) != Some(&stored)) {
            self.remember(move |preferences| {
                drop(preferences.plots.insert(key.clone(), stored.clone()))
            });
        }
    }

    /// The plots that were last shown under the session's key.
    pub(super) fn restore_board(&mut self) {
        let Some(session) = &mut self.session else {
            return;
        };
        let stored: Option<&Value> = session
            .board_key
            .as_ref()
            .and_then(|key| self.preferences.plots.get(key));
        match stored.map(Board::restore) {
            Some(Ok(board)) => session.board = board,
            Some(Err(reason)) => {
                session.board_key = None;
                let text =
                    format!("The stored plots are left as they are, and not shown: {reason}.");
                self.notify(Tone::Warning, text);
            }
            None => {
                if let Some(playback) = session.sources.first().and_then(|source| source.playback())
                {
                    session.board.time.set_seconds(
                        &Timeline::Live,
                        (playback.position - playback.span.start()).max(1.0),
                    );
                }
            }
        }
    }
}
