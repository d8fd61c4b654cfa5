//! What is on show: a broker of our own or none, the sources of messages, and the plots.

use mads_core::health::Check;
use mads_core::series::Filter;
use mads_core::source::Link;
use mads_core::store::{Probe, SourceId, Store, Which};
use mads_core::topic::Topic;

use super::{Attached, Editor, Hosted, Jobs, Kind, OpenSource, Preview};
use crate::gui::action::Cue;
use crate::gui::board::{Board, Timeline, Trace};
use crate::gui::format;

/// While topics pour in, their names are listed anew only this often, in seconds for each topic.
const LISTING_SECONDS: f64 = 5e-5;

pub struct Session {
    /// Different for each session of a run.
    pub number: u64,
    /// Before the sources, so that a recording gets the broker's last messages.
    pub hosted: Option<Box<Hosted>>,
    /// The settings, the tester and the graph are about the first.
    pub sources: Vec<OpenSource>,
    pub editor: Editor,
    pub board: Board,
    /// The name under which the board is remembered, if it is.
    pub board_key: Option<String>,
    /// When the board last changed, unless it has been stored since.
    pub board_changed_at: Option<f64>,
    pub selected: Option<Selected>,
    pub preview: Preview,
    /// What was last published, and when.
    pub published: Option<(String, f64)>,
    /// The section whose form is on show.
    pub section: String,
    /// It lasts for one frame.
    pub cue: Option<Cue>,
    pub live_topics: LiveTopics,
    pub is_examining: bool,
    /// What the doctor found last, and when.
    pub checks: Option<(f64, Vec<Check>)>,
}

/// The topic that the Message pane shows.
#[derive(Clone, Debug)]
pub struct Selected {
    pub source: SourceId,
    pub topic: Topic,
    /// The message that is held on show while newer ones arrive.
    pub held: Option<u64>,
    pub is_to_be_plotted: bool,
}

/// The names of the first source's topics, in order.
#[derive(Default)]
pub struct LiveTopics {
    pub names: Vec<String>,
    pub revision: u64,
    listed_at: f64,
}

impl Selected {
    pub fn new(source: &SourceId, topic: &Topic) -> Self {
        Self {
            source: source.clone(),
            topic: topic.clone(),
            held: None,
            is_to_be_plotted: false,
        }
    }
}

impl Session {
    pub(super) fn new(
        number: u64,
        hosted: Option<Box<Hosted>>,
        source: OpenSource,
        editor: Editor,
    ) -> Self {
        let board_key: Option<String> = match &hosted {
            Some(hosted) => {
                (!hosted.is_demo()).then(|| hosted.memory.real_path.to_string_lossy().into())
            }
            None => Some(source.id.to_string()),
        };
        Self {
            number,
            hosted,
            sources: vec![source],
            editor,
            board: Board::default(),
            board_key,
            board_changed_at: None,
            selected: None,
            preview: Preview::default(),
            published: None,
            section: String::new(),
            live_topics: LiveTopics::default(),
            is_examining: false,
            checks: None,
            cue: None,
        }
    }

    pub fn hosted(&self) -> Option<&Hosted> {
        self.hosted.as_deref()
    }

    /// The broker that the session is about, if that is somebody else's.
    pub fn attached(&self) -> Option<&Attached> {
        self.sources.first()?.attached()
    }

    pub fn source(&self, id: &SourceId) -> Option<&OpenSource> {
        self.sources.iter().find(|source| source.id == *id)
    }

    pub fn name(&self) -> String {
        match self.hosted() {
            Some(hosted) if hosted.is_demo() => "demo".to_owned(),
            Some(hosted) => format::file_name(&hosted.memory.path),
            None => self
                .sources
                .first()
                .map(OpenSource::name)
                .unwrap_or_default(),
        }
    }

    /// A source's clock of arrival, and what time it is on that.
    pub fn present(&self, source: &SourceId, now: f64) -> (Timeline, f64) {
        match self.source(source).and_then(OpenSource::playback) {
            Some(playback) => (Timeline::Recording(source.clone()), playback.position),
            None => (Timeline::Live, now),
        }
    }

    /// The field, what is done to it, and what else tells it from others.
    pub fn series_name(&self, trace: &Trace, sender: Option<&str>) -> String {
        let mut name: String = match trace.style.filter {
            Filter::Derivative => format!("d/dt {}", trace.field),
            Filter::Average(count) => format!("{} mean of {count}", trace.field),
            _ => trace.field.to_string(),
        };
        name.extend(sender.map(|sender| format!(" [{sender}]")));
        let first: Option<&SourceId> = self.sources.first().map(|first| &first.id);
        let is_only_run: bool = self
            .source(&trace.source)
            .is_some_and(|it| it.bound().is_some())
            && self.board.traces().all(|it| it.source == trace.source);
        if first != Some(&trace.source) && !is_only_run {
            let source: Option<String> = self.source(&trace.source).map(OpenSource::name);
            name += &format!(" ({})", source.unwrap_or_else(|| trace.source.to_string()));
        }
        name
    }

    pub fn selected_probe(&self) -> Option<Probe> {
        let Selected {
            source,
            topic,
            held,
            ..
        } = self.selected.as_ref()?;
        let which: Which = match (held, self.source(source)?.playback()) {
            (Some(number), _) => Which::Number(*number),
            (None, Some(playback)) => Which::At(playback.position),
            (None, None) => Which::Latest,
        };
        Some(Probe::new(source.clone(), topic.clone(), which))
    }

    /// For a view of one message: the one at the end of the span that the other plots show.
    pub fn probe_of(&self, trace: &Trace) -> Probe {
        let playback = self.source(&trace.source).and_then(OpenSource::playback);
        let end: Option<f64> =
            (playback.map(|it| it.position)).or(self.board.time.frozen_at(&Timeline::Live));
        Probe::new(
            trace.source.clone(),
            trace.field.topic.clone(),
            end.map_or(Which::Latest, Which::At),
        )
    }

    pub(super) fn probes(&self) -> Vec<Probe> {
        let plots = self
            .board
            .plots
            .iter()
            .filter(|plot| plot.view.is_of_one_message());
        let plotted = plots
            .flat_map(|plot| &plot.traces)
            .map(|trace| self.probe_of(trace));
        plotted.chain(self.selected_probe()).collect()
    }

    pub(super) fn show_latest(&mut self) {
        self.selected
            .iter_mut()
            .for_each(|selected| selected.held = None);
    }

    /// Every topic in the settings or in the traffic, in order.
    pub fn known_topics(&self) -> Vec<&str> {
        let live = self.live_topics.names.iter().map(String::as_str);
        let mut names: Vec<&str> = live.chain(self.editor.routing().topics()).collect();
        names.sort();
        names.dedup();
        names
    }

    pub(super) fn list_topics(&mut self, store: &Store, now: f64) {
        let listed: &mut LiveTopics = &mut self.live_topics;
        let history = store.snapshot();
        if let Some(source) = self
            .sources
            .first()
            .and_then(|first| history.source(&first.id))
            && source.revision() != listed.revision
            && now - listed.listed_at >= LISTING_SECONDS * listed.names.len() as f64
        {
            *listed = LiveTopics {
                names: source
                    .topics()
                    .map(|(topic, _)| topic.to_string())
                    .collect(),
                revision: source.revision(),
                listed_at: now,
            };
        }
    }

    pub(super) fn refresh(&mut self, jobs: &Jobs) {
        if let Some(hosted) = &mut self.hosted {
            hosted.refresh(&mut self.editor, jobs);
        }
        for (index, source) in self.sources.iter_mut().enumerate() {
            let Some(connection) = &source.connection else {
                continue;
            };
            source.link = connection.link();
            if source.is_live() {
                for warning in connection.take_warnings() {
                    jobs.poster()(crate::gui::action::Action::Notify(
                        crate::gui::theme::Tone::Warning,
                        warning,
                    ));
                }
            }
            if let Kind::Attached(attached) = &mut source.kind {
                attached.network = connection
                    .network()
                    .filter(|_| matches!(source.link, Link::Up { .. }));
                if let Some(settings) = attached
                    .network
                    .as_ref()
                    .map(|it| it.settings())
                    .filter(|it| index == 0 && it.text() != self.editor.saved())
                {
                    self.editor.follow_disk(settings.text());
                }
            }
        }
    }
}
