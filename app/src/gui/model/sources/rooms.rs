//! The rooms on the local network. The window listens only while a list of them is on show.

use std::io;

use mads_core::Waker;
use mads_core::discovery::{Listener, Room};

use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;

pub enum RoomsOutcome {
    Started(io::Result<Listener>),
}

impl Outcome for RoomsOutcome {
    fn outlives_its_session(&self) -> bool {
        true
    }
}

pub struct Rooms {
    state: State,
    start: fn(Waker) -> io::Result<Listener>,
}

enum State {
    TurnedOff,
    Idle,
    Starting,
    Started(io::Result<Listener>),
}

impl Rooms {
    pub fn new(is_on: bool) -> Self {
        Self {
            state: if is_on { State::Idle } else { State::TurnedOff },
            start: Listener::start,
        }
    }

    /// The rooms, or why they are not known.
    pub fn list(&self) -> Result<Vec<Room>, String> {
        match &self.state {
            State::TurnedOff => Err("Discovery is turned off".to_owned()),
            State::Idle | State::Starting => Ok(Vec::new()),
            State::Started(listener) => listener
                .as_ref()
                .map(Listener::rooms)
                .map_err(io::Error::to_string),
        }
    }

    pub fn refresh(&mut self, is_wanted: bool, effects: &mut Effects) {
        match self.state {
            State::Idle if is_wanted => {
                let start = self.start;
                let waker = effects.waker();
                self.state = State::Starting;
                effects.spawn(move |outbox, _| outbox.send(RoomsOutcome::Started(start(waker))));
            }
            State::Started(_) if !is_wanted => {
                effects.dispose(std::mem::replace(&mut self.state, State::Idle))
            }
            _ => {}
        }
    }

    pub fn take_in(&mut self, RoomsOutcome::Started(listener): RoomsOutcome) {
        self.state = State::Started(listener);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_is_bound_off_the_windows_thread() {
        let start = |_| Err(io::Error::other(std::thread::current().name().unwrap()));
        let mut rooms = Rooms {
            start,
            ..Rooms::new(true)
        };
        let mut effects = Effects::for_test();
        rooms.refresh(true, &mut effects);
        rooms.take_in(effects.next_outcome().take().unwrap());
        assert_eq!(rooms.list().unwrap_err(), "task");
    }
}
