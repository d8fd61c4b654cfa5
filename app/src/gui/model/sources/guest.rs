//! A source other than the window's own broker, read and ready to be opened.

use std::sync::Arc;

use anyhow::Context as _;
use mads_core::admin::Login;
use mads_core::amqp::Exchange;
use mads_core::password::Password;
use mads_core::recording::{DateOrder, DecimalMark, Location, Options, RecordingError, Survey};
use mads_core::simulation::MANAGEMENT_EXCHANGE;
use mads_core::source::{Address, Connection, JoinOptions, Request, Source};
use mads_core::store::SourceId;
use mads_core::topic::{Subscription, Syntax};

use super::notes::load_notes;
use super::playback::Playback;
use super::source::{Attached, Bound, Kind, OpenSource};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::{Effects, Outcome};
use crate::gui::model::intent::{Answer, Dialog, Pane, Question, SessionIntent, ShellIntent};
use crate::gui::model::preferences::SavedConnection;

/// The name under which brokers log this window.
pub const AGENT_NAME: &str = "studio";

pub enum Guest {
    Network(Address, SavedConnection, Box<(JoinOptions, Login)>),
    Exchange(Box<Exchange>, SavedConnection),
    Recording(Arc<Survey>),
}

/// A job has read it, to be added to the session.
impl Outcome for Guest {}

impl Guest {
    /// An exchange with no filter, so that every routing key is received.
    pub fn exchange(exchange: Exchange) -> Self {
        let saved = SavedConnection::new(exchange.to_string(), None);
        Self::Exchange(Box::new(exchange), saved)
    }

    /// A broker or a publisher. It reads the keys, if there are any.
    pub fn network(saved: SavedConnection, password: Option<Password>) -> anyhow::Result<Self> {
        let mut options = join_options();
        let mut login = Login {
            password,
            editor: None,
        };
        if let Some(keys) = &saved.keys {
            let credentials = |name: &String| keys.folder().credentials(name, &keys.broker);
            login.editor = keys.editor.as_ref().map(credentials).transpose()?;
            options.credentials = Some(credentials(&keys.own)?);
        }
        let address = saved.address.parse()?;
        Ok(Self::Network(address, saved, Box::new((options, login))))
    }

    /// The pane to show when this source is opened.
    pub fn first_pane(&self) -> Pane {
        match self {
            Self::Exchange(exchange, _) if exchange.name == MANAGEMENT_EXCHANGE => Pane::Agents,
            Self::Recording(recording)
                if recording
                    .location()
                    .database()
                    .is_some_and(|it| it.simulation.is_some()) =>
            {
                Pane::Agents
            }
            _ => Pane::Topics,
        }
    }

    pub fn id(&self) -> SourceId {
        match self {
            Self::Network(address, ..) => address.to_string().as_str().into(),
            Self::Exchange(exchange, _) => exchange.to_string().as_str().into(),
            Self::Recording(recording) => recording.location().to_string().as_str().into(),
        }
    }

    pub fn open(self, effects: &mut Effects) -> anyhow::Result<OpenSource> {
        let id = self.id();
        let mut request = Request::default();
        let (live, kind) = match self {
            Self::Network(address, saved, credentials) => {
                let (options, login) = *credentials;
                request.topics = saved.watched.clone();
                request.join = options.clone();
                request.format = saved.format;
                let attached = Attached {
                    address: address.clone(),
                    saved,
                    options,
                    remote: None,
                    login,
                };
                (Source::Network(address), Kind::Attached(Box::new(attached)))
            }
            Self::Exchange(exchange, saved) => {
                request.topics = saved.watched.clone();
                request.format = saved.format;
                let bound = Bound {
                    exchange: (*exchange).clone(),
                    saved,
                    monitor: None,
                    survey: None,
                };
                request.consumer.follows_components = true;
                (Source::Exchange(*exchange), Kind::Exchange(Box::new(bound)))
            }
            Self::Recording(recording) => {
                for warning in recording.warnings() {
                    effects.notify(Tone::Warning, warning);
                }
                let location = recording.location().clone();
                let playback = Playback::new(recording).context("the recording is empty")?;
                let source =
                    OpenSource::new(id.clone(), Kind::Recording(playback), Vec::new(), effects);
                if let Some(path) = location.path() {
                    load_notes(id.clone(), path, effects);
                }
                effects.store.index(id, location, effects.indexes.clone());
                return Ok(source);
            }
        };
        let mut source = OpenSource::new(id, kind, request.topics.clone(), effects);
        // A connection that is typed again has the format that it had.
        let known = effects
            .preferences()
            .connections
            .iter()
            .find(|it| it.address == source.id.to_string());
        source.declare(request.format.or(known.and_then(|it| it.format)), effects);
        source.connection = Some(Arc::new(Connection::open(
            &live,
            &request,
            source.inlet.clone(),
            effects.waker(),
        )?));
        Ok(source)
    }
}

/// A question about how a recording is to be read, if that is why it has not opened.
pub fn offer_to_settle(location: &Location, error: &RecordingError) -> Option<ShellIntent> {
    let answer = |label, options| {
        let mut settled = location.clone();
        settled.options = options;
        Answer {
            label,
            intents: vec![SessionIntent::OpenRecording(settled).into()],
        }
    };
    let with_dates = |order| Options {
        dates: Some(order),
        ..location.options
    };
    let with_decimal = |mark| Options {
        decimal: Some(mark),
        ..location.options
    };
    let name = location.name();
    let question = |title: &str, text, answers: Vec<Answer>| Question {
        title: title.to_owned(),
        paragraphs: vec![text],
        diff: Vec::new(),
        answers,
    };
    let question = match error {
        RecordingError::AmbiguousDates {
            example,
            could_begin_with_year: true,
            ..
        } => question(
            "Does the year, the month or the day come first?",
            format!("{name} has dates such as {example}."),
            vec![
                answer("Year first", with_dates(DateOrder::YearFirst)),
                answer("Month first", with_dates(DateOrder::MonthFirst)),
                answer("Day first", with_dates(DateOrder::DayFirst)),
            ],
        ),
        RecordingError::AmbiguousDates { example, .. } => question(
            "Does the day or the month come first?",
            format!("{name} has dates such as {example}."),
            vec![
                answer("Month first", with_dates(DateOrder::MonthFirst)),
                answer("Day first", with_dates(DateOrder::DayFirst)),
            ],
        ),
        RecordingError::AmbiguousNumbers { example, .. } => question(
            "Does the comma mark decimals or thousands?",
            format!("{name} has numbers such as {example}."),
            vec![
                answer("Decimals", with_decimal(DecimalMark::Comma)),
                answer("Thousands", with_decimal(DecimalMark::Point)),
            ],
        ),
        RecordingError::Unreadable(_) => return None,
    };
    Some(ShellIntent::Open(Dialog::Question(Box::new(question))))
}

pub fn join_options() -> JoinOptions {
    let mut options = JoinOptions::default();
    options.name = AGENT_NAME.to_owned();
    options
}

pub fn subscriptions(watched: &[String]) -> Vec<Subscription> {
    watched
        .iter()
        .map(|text| Subscription::new(Syntax::Mads, text))
        .collect()
}
