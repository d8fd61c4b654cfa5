//! The thread that sends the controls' messages on one network: in order, and at once or never.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, ensure};
use crossbeam_channel::{Receiver, select};
use mads_core::admin::Admin;
use mads_core::broker::{Command, Reply, State};
use mads_core::source::{JoinOptions, Outlet, Source};
use mads_core::wire::{self, Encoding};
use mads_core::{Cancel, Value, Worker};

use crate::gui::model::effects::{Outbox, Outcome};
use crate::gui::model::layout::Control;

/// A message that has not left this long after its click is dropped.
const DEADLINE: Duration = Duration::from_secs(3);

/// A slider sends no more often, since a board reads slowly.
const SLIDER_PERIOD: Duration = Duration::from_millis(50);

const MAX_WAITING: usize = 256;

const PAUSED: &str = "the broker is paused, and would deliver it late";

pub struct Sender {
    requests: crossbeam_channel::Sender<Request>,
    _thread: Worker,
}

pub struct Request {
    pub number: u64,
    /// The slider that it is from, if it is from one.
    pub slider: Option<Control>,
    pub topic: String,
    pub payload: Value,
    pub encoding: Encoding,
    pub route: Route,
    /// In seconds of uptime.
    pub asked_at: f64,
}

pub enum Route {
    /// To the broker in this window, with the payload as it is.
    Here(Arc<dyn Admin>),
    Elsewhere {
        destination: Destination,
        adds_stamps: bool,
    },
}

pub type Destination = Box<dyn FnOnce() -> anyhow::Result<(Source, JoinOptions)> + Send>;

/// What became of the request of that number.
pub struct Receipt {
    pub number: u64,
    /// In seconds since the Unix epoch.
    pub at: f64,
    pub fate: Fate,
}

impl Outcome for Receipt {}

pub enum Fate {
    /// The same slider has a later value.
    Skipped,
    /// It has gone to these connections of the window's own broker.
    Delivered(Vec<u64>),
    /// A broker or a server elsewhere has taken it. A broker has these subscriptions.
    Taken(BTreeSet<Vec<u8>>),
    /// Nobody subscribes.
    Unwanted,
    /// It has left, but nothing has said that it arrived.
    Unconfirmed(String),
    Failed(String),
}

impl Sender {
    pub fn start(outbox: Outbox) -> io::Result<Self> {
        let (requests, waiting) = crossbeam_channel::bounded(MAX_WAITING);
        let work = move |cancel| serve(&waiting, &cancel, |receipt| outbox.send(receipt));
        Ok(Self {
            requests,
            _thread: Worker::spawn("controls", work)?,
        })
    }

    /// Returns whether there was room.
    pub fn push(&self, request: Request) -> bool {
        self.requests.try_send(request).is_ok()
    }
}

fn serve(requests: &Receiver<Request>, cancel: &Cancel, report: impl Fn(Receipt)) {
    let mut outlet = None;
    let mut waiting: VecDeque<Request> = VecDeque::new();
    let report = |number, at, fate| report(Receipt { number, at, fate });
    while !cancel.is_cancelled() {
        waiting.extend(requests.try_iter().take(MAX_WAITING - waiting.len()));
        let Some(request) = waiting.pop_front() else {
            select! {
                recv(cancel.receiver()) -> _ => return,
                recv(requests) -> request => match request {
                    Ok(request) => waiting.push_back(request),
                    Err(_) => return,
                },
            }
            continue;
        };
        let number = request.number;
        let is_slider = request.slider.is_some();
        // Only its very next message replaces it, so a button finds the value that came before.
        if is_slider
            && waiting
                .front()
                .is_some_and(|it| it.slider == request.slider)
        {
            report(number, mads_core::now(), Fate::Skipped);
            continue;
        }
        let mut left_at = mads_core::now();
        let fate = send(request, &mut outlet, cancel, &mut left_at)
            .unwrap_or_else(|error| Fate::Failed(format!("{error:#}")));
        let failure = match &fate {
            Fate::Failed(cause) | Fate::Unconfirmed(cause) => Some(cause.clone()),
            _ => None,
        };
        report(number, left_at, fate);
        if let Some(cause) = failure {
            // Those behind it were meant to follow it.
            for request in waiting.drain(..).chain(requests.try_iter()) {
                report(
                    request.number,
                    mads_core::now(),
                    Fate::Failed(cause.clone()),
                );
            }
        } else if is_slider {
            cancel.sleep(SLIDER_PERIOD);
        }
    }
}

fn send(
    request: Request,
    kept: &mut Option<Outlet>,
    cancel: &Cancel,
    left_at: &mut f64,
) -> anyhow::Result<Fate> {
    let Request {
        topic,
        payload,
        encoding,
        route,
        asked_at,
        ..
    } = request;
    let check_deadline = || {
        let waited = mads_core::uptime() - asked_at;
        ensure!(
            waited < DEADLINE.as_secs_f64(),
            "the broker has not answered within {} s",
            DEADLINE.as_secs()
        );
        Ok(())
    };
    check_deadline()?;
    let (destination, adds_stamps) = match route {
        Route::Here(admin) => return send_here(&*admin, &topic, &payload, encoding),
        Route::Elsewhere {
            destination,
            adds_stamps,
        } => (destination, adds_stamps),
    };
    // What is written to a link that only seems alive would wait in a buffer, and arrive when the
    // outage ends. So the broker must answer first.
    kept.take_if(|outlet| outlet.flush().is_err());
    check_deadline()?;
    let outlet = match kept {
        Some(outlet) => outlet,
        None => kept.insert(connect(destination, cancel)?),
    };
    check_deadline()?;
    ensure!(!outlet.is_paused(), PAUSED);
    *left_at = mads_core::now();
    let published = if adds_stamps {
        outlet.publish(&topic, payload, encoding)
    } else {
        outlet.publish_as_is(&topic, &payload, encoding)
    };
    let fate = match published.map(|()| outlet.flush()) {
        Ok(Ok(tally)) if tally.sent() == 0 => return Ok(Fate::Unwanted),
        Ok(Ok(_)) => return Ok(Fate::Taken(outlet.subscriptions())),
        Ok(Err(error)) => Fate::Unconfirmed(error.to_string()),
        Err(error) => Fate::Failed(error.to_string()),
    };
    *kept = None;
    Ok(fate)
}

fn send_here(
    admin: &dyn Admin,
    topic: &str,
    payload: &Value,
    encoding: Encoding,
) -> anyhow::Result<Fate> {
    ensure!(admin.status().state != State::Paused, PAUSED);
    let frames = wire::encode(topic.as_bytes(), payload, encoding)?;
    match admin.command(Command::Publish(frames))? {
        Reply::Published(receivers) => Ok(Fate::Delivered(receivers)),
        _ => anyhow::bail!("the broker has not taken it"),
    }
}

/// Returns once the broker has answered.
fn connect(destination: Destination, cancel: &Cancel) -> anyhow::Result<Outlet> {
    let (source, mut options) = destination()?;
    options.timeout = DEADLINE;
    options.cancel = cancel.clone();
    let mut outlet = Outlet::open(&source, &options)?;
    outlet.flush().context("the broker does not answer")?;
    Ok(outlet)
}
