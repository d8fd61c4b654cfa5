//! The settings as the user is editing them. Forms and text change one draft, with one history.

use std::collections::{HashSet, VecDeque};

use super::check::check_routed;
use super::document::split_mark;
use super::{
    EditError, Finding, Fix, MAX_FILE_BYTES, Routing, Settings, SyntaxError, Tag, Template, check,
};

/// The undo history holds whole texts, up to this much.
const MAX_HISTORY_BYTES: usize = 64 << 20;
/// Typing in one place is one step of the history until it rests for this long.
const TYPING_PAUSE_SECONDS: f64 = 1.0;

/// A key, from the top of the file.
type KeyPath = Vec<String>;

/// One change of a draft.
#[derive(Clone, Debug, PartialEq)]
#[allow(
    missing_docs,
    reason = "each is the method of `Settings` that has its name"
)]
pub enum Edit {
    /// The value is TOML.
    Set(KeyPath, String),
    Unset(KeyPath),
    PushItem(KeyPath, String),
    RemoveItem(KeyPath, usize),
    RepeatLastItem(KeyPath),
    AddAgent(String, Template),
    DuplicateAgent {
        name: String,
        copy: String,
    },
    RenameAgent {
        name: String,
        new_name: String,
    },
    DeleteAgent(String),
    RenameTopic {
        name: String,
        new_name: String,
    },
    Fix(Fix),
    /// The whole of [`Draft::plain_text`], after typing in it.
    Type(String),
    /// A whole new draft.
    Replace(String),
    Undo,
    Redo,
    /// Goes back to what is on disk. That can be undone too.
    Revert,
    /// Accepts that the next save replaces a change made outside.
    KeepMine,
}

/// A settings file's text while it is being edited.
#[derive(Debug)]
pub struct Draft {
    /// The text that the draft began as, or was last saved as.
    saved: String,
    text: String,
    /// What the file holds, if that has changed under an unsaved draft.
    outside: Option<String>,
    parsed: Result<Settings, SyntaxError>,
    findings: Vec<Finding>,
    /// Of the last draft that was valid.
    routing: Routing,
    /// The topics in the traffic, which count as published.
    live_topics: Vec<String>,
    /// Those of them that an edit has taken from their publishers. They end at the next restart.
    ending_topics: HashSet<String>,
    /// Whether `routing` is that of the served settings, in place of a broken file's.
    has_served_routing: bool,
    /// Rises with each change of the draft, or of what is saved.
    revision: u64,
    undo: VecDeque<String>,
    redo: Vec<String>,
    /// Where the user last typed, and when.
    typing: Option<(KeyPath, f64)>,
}

/// A text with its parse, which an edit in a form has made already.
struct Parsed {
    text: String,
    parsed: Result<Settings, SyntaxError>,
}

impl From<String> for Parsed {
    fn from(text: String) -> Self {
        Self {
            parsed: Settings::parse(text.as_str()),
            text,
        }
    }
}

impl Draft {
    /// Begins with what the file holds.
    pub fn new(text: String) -> Self {
        let parsed = Settings::parse(text.as_str());
        Self {
            routing: parsed.as_ref().map(Routing::of).unwrap_or_default(),
            findings: check(parsed.as_ref()),
            live_topics: Vec::new(),
            ending_topics: HashSet::new(),
            has_served_routing: false,
            parsed,
            saved: text.clone(),
            text,
            outside: None,
            revision: 0,
            undo: VecDeque::new(),
            redo: Vec::new(),
            typing: None,
        }
    }

    /// With a draft that an earlier run made from `base`, while the file now holds `on_disk`.
    pub fn restored(base: String, text: String, on_disk: &str) -> Self {
        let mut draft = Self::new(base);
        draft.replace(text.into(), true);
        draft.follow_disk(on_disk);
        draft
    }

    /// What is wrong with it.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The topics that count as published, whether or not a section declares them.
    pub fn live_topics(&self) -> &[String] {
        &self.live_topics
    }

    /// Changes those, and checks again.
    pub fn set_live_topics(&mut self, topics: &[String]) {
        self.live_topics = topics
            .iter()
            .filter(|it| !crate::topic::is_reserved(it))
            .cloned()
            .collect();
        self.check();
    }

    /// A broken file with no edits routes nothing itself, so the settings that are served stand in.
    pub fn fall_back_to(&mut self, served: &Settings) {
        if self.parsed.is_err() && !self.is_unsaved() && !self.has_served_routing {
            self.routing = Routing::of(served);
            self.has_served_routing = true;
            self.revision += 1;
        }
    }

    /// The text with its edits.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text that it began as, or was last saved as.
    pub fn saved(&self) -> &str {
        &self.saved
    }

    /// The draft as a text field needs it: with no byte-order mark and no carriage returns.
    pub fn plain_text(&self) -> String {
        split_mark(&self.text).1.replace("\r\n", "\n")
    }

    /// Its parse.
    pub fn settings(&self) -> Result<&Settings, &SyntaxError> {
        self.parsed.as_ref()
    }

    /// Who receives what, as of the last text that was valid.
    pub fn routing(&self) -> &Routing {
        &self.routing
    }

    /// Rises with each change of the text, or of what is saved.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Becomes another draft, with no step back to this one. The revision goes on rising.
    pub fn replace_with(&mut self, mut other: Self) {
        other.set_live_topics(self.live_topics());
        other.revision = self.revision + 1;
        *self = other;
    }

    /// The version that a save expects to replace.
    pub fn base(&self) -> Tag {
        Tag::of(&self.saved)
    }

    /// Why no broker would serve it, if that is so.
    pub fn flaw(&self) -> Option<String> {
        match &self.parsed {
            Err(error) => Some(format!("agents could not read it ({error})")),
            Ok(settings) if settings.is_blank() => Some("it is empty".to_owned()),
            Ok(_) if self.text.len() > MAX_FILE_BYTES => {
                Some(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
            }
            Ok(_) => None,
        }
    }

    /// Whether it has edits.
    pub fn is_unsaved(&self) -> bool {
        self.text != self.saved
    }

    /// Whether the file has changed under its edits.
    pub fn has_conflict(&self) -> bool {
        self.outside.is_some()
    }

    /// Whether there is a step to undo.
    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Makes an edit. `now` is in seconds, and joins a burst of typing into one step.
    pub fn apply(&mut self, edit: Edit, now: f64) -> Result<(), EditError> {
        let typed_at: Option<KeyPath> = match &edit {
            Edit::Set(path, _) => Some(path.clone()),
            Edit::Type(_) => Some(Vec::new()),
            _ => None,
        };
        let earlier =
            std::mem::replace(&mut self.typing, typed_at.clone().map(|place| (place, now)));
        let goes_on = earlier
            .is_some_and(|(place, at)| Some(place) == typed_at && now - at < TYPING_PAUSE_SECONDS);
        if let Some(draft) = self.draft_after(edit)? {
            self.replace(draft, !goes_on);
        }
        Ok(())
    }

    /// The settings as they would be after an edit, which is not made.
    pub fn preview(&self, edit: Edit) -> Result<Settings, EditError> {
        let mut trial = Self::new(self.text.clone());
        trial.live_topics.clone_from(&self.live_topics);
        match trial.draft_after(edit)? {
            Some(edited) => edited.parsed,
            None => trial.parsed,
        }
        .map_err(EditError::WouldBreak)
    }

    /// The file holds this text. It is taken, unless that would lose an edit.
    pub fn follow_disk(&mut self, text: &str) {
        if text == self.saved || text == self.text {
            self.mark_saved(text.to_owned());
        } else if self.is_unsaved() {
            self.outside = Some(text.to_owned());
        } else {
            self.mark_saved(text.to_owned());
            self.replace(text.to_owned().into(), true);
        }
    }

    /// The file holds this text, which the draft was saved as.
    pub fn mark_saved(&mut self, text: String) {
        self.revision += u64::from(text != self.saved);
        self.saved = text;
        self.outside = None;
    }

    /// The new text, or `None` if the edit needs no further step, as with undo and redo.
    fn draft_after(&mut self, edit: Edit) -> Result<Option<Parsed>, EditError> {
        fn keys(path: &KeyPath) -> Vec<&str> {
            path.iter().map(String::as_str).collect()
        }
        let settings = || {
            self.parsed
                .as_ref()
                .map_err(|error| EditError::WouldBreak(error.clone()))
        };
        let edited = match edit {
            Edit::Set(path, toml) => settings()?.set(&keys(&path), &toml)?,
            Edit::Unset(path) => settings()?.unset(&keys(&path))?,
            Edit::PushItem(path, toml) => settings()?.push_item(&keys(&path), &toml)?,
            Edit::RemoveItem(path, index) => settings()?.remove_item(&keys(&path), index)?,
            Edit::RepeatLastItem(path) => settings()?.repeat_last_item(&keys(&path))?,
            Edit::AddAgent(name, template) => settings()?.add_agent(&name, template)?,
            Edit::DuplicateAgent { name, copy } => settings()?.duplicate_agent(&name, &copy)?,
            Edit::RenameAgent { name, new_name } => settings()?.rename_agent(&name, &new_name)?,
            Edit::DeleteAgent(name) => settings()?.delete_agent(&name)?,
            Edit::RenameTopic { name, new_name } => {
                settings()?.rename_topic(&name, &new_name, &self.live_topics)?
            }
            Edit::Fix(fix) => return Ok(Some(fix.apply(&self.text)?.into())),
            Edit::Type(plain) => {
                return Ok(Some(retyped(&self.text, &self.plain_text(), &plain).into()));
            }
            Edit::Replace(text) => return Ok(Some(text.into())),
            Edit::Undo => {
                if let Some(text) = self.undo.pop_back() {
                    self.redo.push(self.text.clone());
                    self.set_draft(text.into());
                }
                return Ok(None);
            }
            Edit::Redo => {
                if let Some(text) = self.redo.pop() {
                    self.undo.push_back(self.text.clone());
                    self.set_draft(text.into());
                }
                return Ok(None);
            }
            Edit::Revert | Edit::KeepMine => {
                if let Some(text) = self.outside.take() {
                    self.mark_saved(text);
                }
                return Ok(matches!(edit, Edit::Revert).then(|| self.saved.clone().into()));
            }
        };
        Ok(Some(Parsed {
            text: edited.text().to_owned(),
            parsed: Ok(edited),
        }))
    }

    fn replace(&mut self, draft: Parsed, is_new_step: bool) {
        if draft.text == self.text {
            return;
        }
        if is_new_step || self.undo.is_empty() {
            self.undo.push_back(self.text.clone());
            let steps: usize = (MAX_HISTORY_BYTES / self.text.len().max(1)).clamp(1, 1000);
            self.undo.drain(..self.undo.len().saturating_sub(steps));
        }
        self.redo.clear();
        self.set_draft(draft);
    }

    fn set_draft(&mut self, Parsed { text, parsed }: Parsed) {
        self.parsed = parsed;
        if let Ok(settings) = &self.parsed {
            let earlier = std::mem::replace(&mut self.routing, Routing::of(settings));
            self.has_served_routing = false;
            let declared: HashSet<&str> = self.routing.topics().collect();
            let dropped = earlier.topics().filter(|it| !declared.contains(it));
            self.ending_topics.extend(dropped.map(str::to_owned));
            self.ending_topics
                .retain(|it| !declared.contains(it.as_str()));
        }
        self.check();
        self.text = text;
        self.revision += 1;
    }

    fn check(&mut self) {
        let settings = match &self.parsed {
            Ok(settings) => settings,
            Err(error) => {
                self.findings = check(Err(error));
                return;
            }
        };
        if self.ending_topics.is_empty() {
            self.findings = check_routed(settings, &self.routing, &self.live_topics);
            return;
        }
        let live = self.live_topics.iter().cloned();
        let (ending, lasting): (Vec<String>, Vec<String>) =
            live.partition(|it| self.ending_topics.contains(it));
        self.ending_topics = ending.into_iter().collect();
        self.findings = check_routed(settings, &self.routing, &lasting);
    }
}

/// Carries a change of the plain text over to the real one, whose other bytes stay as they are.
fn retyped(real: &str, before: &str, after: &str) -> String {
    let same = |(a, b): &(u8, u8)| a == b;
    let head =
        before.floor_char_boundary(before.bytes().zip(after.bytes()).take_while(same).count());
    let old = &before[head..];
    let new = &after[head..];
    let tail = old
        .bytes()
        .rev()
        .zip(new.bytes().rev())
        .take_while(same)
        .count();
    let tail = old.len() - old.ceil_char_boundary(old.len() - tail);

    let start = split_mark(real).0.len();
    let real_offset = |plain_offset: usize| {
        // Each carriage return before the place moves it on by one.
        let returns = real
            .match_indices('\r')
            .filter(|&(at, _)| real[at..].starts_with("\r\n"));
        returns.fold(start + plain_offset, |offset, (at, _)| {
            offset + usize::from(at < offset)
        })
    };
    let line_end = if real.contains("\r\n") { "\r\n" } else { "\n" };
    let typed = new[..new.len() - tail]
        .replace("\r\n", "\n")
        .replace('\n', line_end);
    [
        &real[..real_offset(head)],
        &typed,
        &real[real_offset(before.len() - tail)..],
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(value: &str) -> Edit {
        Edit::Set(vec!["a".into(), "x".into()], value.into())
    }

    #[test]
    fn typing_keeps_the_mark_and_every_line_end() {
        let cases = [
            ("[a]\nx = 12\ny = 'è'", "\u{feff}[a]\r\nx = 12\ny = 'è'"),
            ("[a]\n\nx = 1\ny = 'è'", "\u{feff}[a]\r\n\r\nx = 1\ny = 'è'"),
            ("[a]x = 1\ny = 'è'", "\u{feff}[a]x = 1\ny = 'è'"),
            ("[a]\nx = 1\ny = 'é'", "\u{feff}[a]\r\nx = 1\ny = 'é'"),
            ("", "\u{feff}"),
        ];
        for (typed, expected) in cases {
            let mut draft = Draft::new("\u{feff}[a]\r\nx = 1\ny = 'è'".into());
            draft.apply(Edit::Type(typed.into()), 0.0).unwrap();
            assert_eq!((draft.text(), &*draft.plain_text()), (expected, typed));
        }
    }

    #[test]
    fn whatever_is_typed_is_what_the_text_becomes() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut text = || -> String {
            (0..random.usize(0..6))
                .map(|_| random.choice(['a', 'è', 'é', 'Ũ', '\n']).unwrap())
                .collect()
        };
        for _ in 0..5000 {
            let before = text() + "\n";
            let after = text();
            let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
            assert_eq!(retyped(&windows(&before), &before, &after), windows(&after));
        }
    }

    #[test]
    fn forms_and_text_share_one_history_in_which_a_burst_of_typing_is_one_step() {
        let mut draft = Draft::new("[a]\nx = 1\n".into());
        draft.apply(set("2"), 0.0).unwrap();
        draft.apply(set("25"), 0.2).unwrap();
        draft
            .apply(Edit::Type("[a]\nx = 25\n[".into()), 0.4)
            .unwrap();
        assert!(draft.apply(set("3"), 0.5).is_err());
        let mut after = |edit: Edit| {
            draft
                .apply(edit, 9.0)
                .map(|()| draft.text().to_owned())
                .unwrap()
        };
        assert_eq!(after(Edit::Undo), "[a]\nx = 25\n");
        assert_eq!(after(Edit::Undo), "[a]\nx = 1\n");
        assert_eq!(after(Edit::Redo), "[a]\nx = 25\n");
    }

    #[test]
    fn a_topic_that_an_edit_takes_from_its_publisher_no_longer_counts_as_sent() {
        let text = "[a]\n[b]\npub_topic = 'a2'\n[c]\nsub_topic = ['a']\n";
        let overlaps = |draft: &Draft| {
            draft
                .findings()
                .iter()
                .any(|it| it.code == "prefix-overlap")
        };
        let mut draft = Draft::new(text.to_owned());
        draft.set_live_topics(&["a2".to_owned()]);
        assert!(overlaps(&draft));
        draft
            .apply(Edit::Replace(text.replace("a2", "z")), 0.0)
            .unwrap();
        assert!(!overlaps(&draft));
        draft.apply(Edit::Undo, 0.0).unwrap();
        assert!(overlaps(&draft));
    }

    #[test]
    fn a_broken_file_has_the_routes_that_are_served_and_not_those_of_dropped_edits() {
        let served = Settings::parse("[served]\n").unwrap();
        let mut draft = Draft::new(served.text().to_owned());
        draft
            .apply(Edit::Replace("[dropped]\n".to_owned()), 0.0)
            .unwrap();
        draft.follow_disk("[broken");
        draft.fall_back_to(&served);
        assert!(draft.routing().agent("dropped").is_some());
        draft.apply(Edit::Revert, 0.0).unwrap();
        draft.fall_back_to(&served);
        assert!(draft.routing().agent("served").is_some());
    }

    #[test]
    fn a_change_on_disk_never_replaces_an_edit() {
        let mut draft = Draft::new("[a]\n".into());
        draft.follow_disk("[a]\n[b]\n");
        assert_eq!((draft.text(), draft.is_unsaved()), ("[a]\n[b]\n", false));
        draft.apply(set("1"), 0.0).unwrap();
        draft.follow_disk("[c]\n");
        assert!(draft.has_conflict() && draft.text().contains("x = 1"));
        draft.apply(Edit::Revert, 0.0).unwrap();
        assert_eq!((draft.text(), draft.has_conflict()), ("[c]\n", false));
    }
}
