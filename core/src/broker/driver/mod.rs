//! The engine's thread: it waits for the sockets, and tells the engine of them and of the time.

mod keep_alive;
mod links;

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use foldhash::HashMap;
use links::Sockets;
use mio::{Events, Interest, Poll, Token};

use super::Level;
use super::counters::Meters;
use super::engine::{Arrival, Engine, ListenerId, Now, Order, Setup, Tap};
use super::report::Reporter;
use crate::Worker;
use crate::settings::{Role, SocketOptions};

const WAKER: Token = Token(0);
const MAX_WAITING_COMMANDS: usize = 1024;
/// How long a stop waits for subscribers to take what is queued.
const DRAIN_SECONDS: f64 = 2.0;
/// How soon accepting is tried again, after it has failed for lack of files or memory.
const RETRY_SECONDS: f64 = 0.1;
const WARNING_SECONDS: f64 = 60.0;
const SILENCE_CHECK_SECONDS: f64 = 2.0;

/// A handle on the engine. Dropping it delivers what waits, closes every socket, and ends it.
pub(super) struct Driver {
    pub mailbox: Mailbox,
    worker: Worker,
}

#[derive(Clone)]
pub(super) struct Mailbox {
    sender: Sender<Command>,
    waker: Arc<mio::Waker>,
}

pub(super) enum Command {
    Engine(Order),
    /// The options of the connections, and how many threads read attachments.
    Tune(SocketOptions, usize),
    Listen(ListenerId, Role, socket2::Socket),
    /// Closes a listener and its connections.
    Unlisten(ListenerId),
    /// The sender is dropped once all before it has been done.
    Barrier(Sender<()>),
    Stop,
}

struct EventLoop {
    /// Before the engine, whose helper threads could otherwise wait for room in it for ever.
    commands: Receiver<Command>,
    poll: Poll,
    engine: Engine<Sockets>,
    listeners: HashMap<ListenerId, (Role, mio::net::TcpListener)>,
    now: Now,
    retry_due: Option<f64>,
    warned_at: f64,
    silence_check_due: f64,
    /// Once it has been told to stop.
    deadline: Option<f64>,
    reporter: Reporter,
}

/// For peers and listeners alike, since both are tokens of one poller.
pub(super) fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Driver {
    pub(super) fn start(
        setup: Setup,
        tap: Option<Tap>,
        meters: Arc<Meters>,
        reporter: Reporter,
    ) -> io::Result<Self> {
        let poll = Poll::new()?;
        let (sender, commands) = crossbeam_channel::bounded(MAX_WAITING_COMMANDS);
        let mailbox = Mailbox {
            sender,
            waker: Arc::new(mio::Waker::new(poll.registry(), WAKER)?),
        };
        let sockets = Sockets::new(
            poll.registry().try_clone()?,
            mailbox.clone(),
            reporter.clone(),
        )?;
        let worker = Worker::spawn("engine", move |_| {
            let mut event_loop = EventLoop {
                poll,
                engine: Engine::new(sockets, setup, tap, meters, reporter.clone()),
                commands,
                listeners: HashMap::default(),
                now: Now::default(),
                retry_due: None,
                warned_at: f64::NEG_INFINITY,
                silence_check_due: 0.0,
                deadline: None,
                reporter,
            };
            if let Err(error) = event_loop.run() {
                event_loop.reporter.log(
                    Level::Error,
                    format!("Waiting for the sockets has failed: {error}"),
                );
            }
        })?;
        Ok(Self { mailbox, worker })
    }

    /// Whether it has ended without being told to.
    pub(super) fn has_ended(&self) -> bool {
        self.worker.has_ended()
    }

    /// Returns once all that was sent has been done.
    pub(super) fn wait(&self) {
        let (sender, done) = crossbeam_channel::bounded(0);
        self.mailbox.send(Command::Barrier(sender));
        // An engine that ends just now may never look at it.
        while done
            .recv_timeout(Duration::from_secs(1))
            .is_err_and(|it| it.is_timeout())
            && !self.has_ended()
        {}
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.mailbox.send(Command::Stop);
    }
}

impl Mailbox {
    /// A command to an engine that has ended is dropped.
    pub(super) fn send(&self, command: impl Into<Command>) {
        if self.sender.send(command.into()).is_ok() {
            // If this fails, the next tick finds the command.
            let _ = self.waker.wake();
        }
    }
}

impl From<Order> for Command {
    fn from(order: Order) -> Self {
        Self::Engine(order)
    }
}

impl EventLoop {
    fn run(&mut self) -> io::Result<()> {
        let mut events = Events::with_capacity(1024);
        let mut seconds = 0.0;
        loop {
            match self
                .poll
                .poll(&mut events, Some(Duration::from_secs_f64(seconds)))
            {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => events.clear(),
                polled => polled?,
            }
            self.now = Now {
                unix: crate::now(),
                uptime: crate::uptime(),
            };
            self.engine.set_time(self.now);
            for event in &events {
                self.on_event(event);
            }
            for _ in 0..self.commands.len() {
                if let Ok(command) = self.commands.try_recv() {
                    self.handle(command);
                }
            }
            self.do_what_is_due();
            seconds = self.engine.turn();
            if self
                .deadline
                .is_some_and(|deadline| self.now.uptime >= deadline || self.engine.has_sent_all())
            {
                self.engine.close_all();
                return Ok(());
            }
            let dues = [self.retry_due, self.deadline].into_iter().flatten();
            seconds = dues
                .map(|due| due - self.now.uptime)
                .fold(seconds, f64::min)
                .max(0.0);
        }
    }

    fn on_event(&mut self, event: &mio::event::Event) {
        let id = event.token().0 as u64;
        if let Some((is_readable, is_writable)) = self.engine.links.on_event(id, event) {
            if is_readable {
                self.engine.on_readable(id);
            }
            if is_writable {
                self.engine.on_writable(id);
            }
        } else {
            self.accept(id);
        }
    }

    fn handle(&mut self, command: Command) {
        match command {
            Command::Engine(order) => self.engine.handle(order),
            Command::Tune(options, readers) => {
                self.engine.links.tune(options);
                if let Err(error) = self.engine.links.readers.grow_to(readers) {
                    self.reporter.log(
                        Level::Error,
                        format!("Cannot start a thread for attachments: {error}"),
                    );
                }
            }
            Command::Listen(id, role, socket) => {
                // mio's type for tcp serves for any stream socket, on every system.
                let mut listener = mio::net::TcpListener::from_std(socket.into());
                match self.poll.registry().register(
                    &mut listener,
                    Token(id as usize),
                    Interest::READABLE,
                ) {
                    Ok(()) => _ = self.listeners.insert(id, (role, listener)),
                    Err(error) => self.reporter.log(
                        Level::Error,
                        format!("The {} takes no connections: {error}", role.socket_name()),
                    ),
                }
            }
            Command::Unlisten(id) => {
                if let Some((_, mut listener)) = self.listeners.remove(&id) {
                    let _closing_does_it_too = self.poll.registry().deregister(&mut listener);
                }
                self.engine.close_listener(id);
            }
            Command::Barrier(done) => drop(done),
            Command::Stop => {
                self.listeners.clear();
                self.engine.wind_down();
                self.deadline = Some(self.now.uptime + DRAIN_SECONDS);
            }
        }
    }

    fn do_what_is_due(&mut self) {
        if self
            .retry_due
            .take_if(|due| *due <= self.now.uptime)
            .is_some()
        {
            for id in Vec::from_iter(self.listeners.keys().copied()) {
                self.accept(id);
            }
        }
        if self.now.uptime >= self.silence_check_due {
            self.silence_check_due = self.now.uptime + SILENCE_CHECK_SECONDS;
            self.check_answers();
        }
    }

    fn check_answers(&mut self) {
        let mut answering = self.engine.links.check_answers();
        if !keep_alive::TELLS_OF_ANSWERS && self.engine.links.may_probe() {
            answering.lost = self.engine.ping_quiet_publishers();
        }
        self.engine.set_unanswering(&answering.lost);
        for id in answering.returned {
            self.engine.on_writable(id);
        }
    }

    fn accept(&mut self, listener: ListenerId) {
        let Some((role, socket)) = self.listeners.get_mut(&listener) else {
            return;
        };
        // A burst of newcomers is taken in parts, so that forwarding goes on between them.
        for _ in 0..256 {
            match self.engine.links.accept(socket) {
                Ok((id, address, process)) => self.engine.on_accept(
                    id,
                    Arrival {
                        role: *role,
                        listener,
                        address,
                        process,
                    },
                ),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) if is_about_one_peer(&error) => {}
                Err(_) if self.engine.links.shed_closing() => {}
                // Its socket may close gracefully, and then goes in the next round.
                Err(_) if self.engine.shed_unanswering() => {}
                Err(error) => {
                    self.retry_due = Some(self.now.uptime + RETRY_SECONDS);
                    if self.now.uptime - self.warned_at >= WARNING_SECONDS {
                        self.warned_at = self.now.uptime;
                        let text = format!(
                            "Agents must wait to connect: {error}. Raise max_open_files, or the system's hard limit"
                        );
                        self.reporter.log(Level::Error, text);
                    }
                    return;
                }
            }
        }
        // This brings another event if more are waiting, and Windows needs it for any further one.
        if self
            .poll
            .registry()
            .reregister(socket, Token(listener as usize), Interest::READABLE)
            .is_err()
        {
            self.retry_due = Some(self.now.uptime + RETRY_SECONDS);
        }
    }
}

fn is_about_one_peer(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionAborted, ConnectionReset, Interrupted, InvalidInput};
    matches!(
        error.kind(),
        ConnectionAborted | ConnectionReset | Interrupted | InvalidInput
    )
}
