//! Edits of whole agents: adding, copying and renaming, without changing who receives what.

use toml_edit::Item;

use super::edit::{dotted, wrong_kind};
use super::{EditError, Routing, SectionKind, Settings, toml_string};
use crate::topic::Subscription;

/// What a new agent's section starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    /// It publishes at a steady rate.
    Source,
    /// It publishes what it makes of what it receives.
    Filter,
    /// It only receives.
    Sink,
    /// It writes every message to MongoDB.
    Logger,
}

impl Settings {
    /// Adds an agent's section at the end.
    pub(crate) fn add_agent(&self, name: &str, template: Template) -> Result<Self, EditError> {
        self.check_free(name)?;
        let publishes = &format!("pub_topic = {}", toml_string(name, None));
        let lines: &[&str] = match template {
            Template::Source => &[publishes, "period = 100"],
            Template::Filter => &["sub_topic = []", publishes],
            Template::Sink => &["sub_topic = []"],
            Template::Logger => &[
                "sub_topic = [\"\"]",
                "mongo_uri = \"mongodb://localhost:27017\"",
                "mongo_db = \"mads\"",
            ],
        };
        let header: &str = &format!("[{}]", dotted(&[name]));
        self.append(&[&[header], lines].concat().join(self.line_end()))
    }

    /// Adds a copy of an agent's section, with its comments, at the end.
    pub(crate) fn duplicate_agent(&self, name: &str, copy: &str) -> Result<Self, EditError> {
        self.check_agent(name)?;
        self.check_free(copy)?;
        let (text, _) = self
            .text_of_table(&[name])
            .ok_or_else(|| wrong_kind(&[name], "a section with a header"))?;
        let alone = Self::parse(text).map_err(EditError::WouldBreak)?;
        self.append(alone.rename_section(name, copy)?.text().trim_end())
    }

    /// Renames an agent. One that published under its name gets that name as its `pub_topic`.
    pub fn rename_agent(&self, name: &str, new_name: &str) -> Result<Self, EditError> {
        self.check_agent(name)?;
        self.check_free(new_name)?;
        let renamed = self.rename_section(name, new_name)?;
        // A `pub_topic` that is not text counts as absent, but is not ours to replace.
        match self.get(&[name, "pub_topic"]) {
            None => renamed.set(&[new_name, "pub_topic"], &toml_string(name, None)),
            Some(topic) if topic.as_str().is_some() => Ok(renamed),
            Some(_) => Err(wrong_kind(&[name, "pub_topic"], "text")),
        }
    }

    /// Removes an agent's section, and the comment that touches its header.
    pub(crate) fn delete_agent(&self, name: &str) -> Result<Self, EditError> {
        self.check_agent(name)?;
        let mut lines = Vec::from_iter(self.comment_above(&[name]));
        if let Some(section) = self.item(&[name]) {
            self.lines_of(section, &mut lines);
        }
        // One empty line is enough between its neighbours.
        if let Some(last) = lines.last_mut() {
            let next = self.line_end_at(last.end);
            if self.body()[last.end..next].trim().is_empty() {
                last.end = next;
            }
        }
        self.splice(
            lines
                .into_iter()
                .map(|range| (range, String::new()))
                .collect(),
        )
    }

    /// Renames a topic for its publishers, and for each agent that would no longer receive it.
    /// What arrived only by an overlap of names does not follow; `live` topics count for that.
    pub(crate) fn rename_topic(
        &self,
        name: &str,
        new_name: &str,
        live: &[String],
    ) -> Result<Self, EditError> {
        if new_name.is_empty() || new_name.contains(['+', '#']) {
            return Err(wrong_kind(&[new_name], "a name that a topic can have"));
        }
        let routing = Routing::of(self);
        let mut settings = self.clone();
        let set = |settings: &Self, path: &[&str], text: &str| {
            settings.set(path, &toml_string(text, settings.source_of(path)))
        };
        for agent in &routing.agents {
            let key = [agent.name.as_str(), "sub_topic"];
            if agent.publishes.as_deref() == Some(name) {
                settings = set(&settings, &[&agent.name, "pub_topic"], new_name)?;
            }
            let is_topic = |text: &str| {
                live.iter().any(|it| it == text) || routing.topics().any(|it| it == text)
            };
            // `name/#` stays if it also brings other topics.
            let is_for_it_alone = |it: &Subscription| {
                let brings_others = || {
                    routing
                        .topics()
                        .any(|other| other != name && it.matches(other.as_bytes()))
                };
                it.text() == name
                    || (it.text().strip_suffix("/#") == Some(name) && !brings_others())
            };
            let would_miss_it = agent.receives(name.as_bytes())
                && !agent.receives(new_name.as_bytes())
                && agent.mistakes_for(name, is_topic).is_none();
            settings = match agent.subscriptions.iter().position(is_for_it_alone) {
                Some(at) => {
                    let index = at.to_string();
                    let text = agent.subscriptions[at].text().replacen(name, new_name, 1);
                    let item = [key[0], key[1], &index];
                    set(
                        &settings,
                        if settings.get(&item).is_some() {
                            &item
                        } else {
                            &key
                        },
                        &text,
                    )?
                }
                None if would_miss_it => settings.push_item(&key, &toml_string(new_name, None))?,
                None => settings,
            };
        }
        Ok(settings)
    }

    /// Where MADS's own editor has placed an agent: `pos` in the `#@` comment under its header.
    pub fn position_of(&self, name: &str) -> Option<[f32; 2]> {
        let header = self.item(&[name])?.as_table()?.span()?;
        let below = self.body()[self.line_end_at(header.start)..]
            .lines()
            .map(str::trim);
        let mut comments = below.take_while(|line| line.is_empty() || line.starts_with('#'));
        let mut words = comments
            .find_map(|line| line.strip_prefix("#@"))?
            .split_whitespace();
        let (x, y) = words
            .find_map(|word| word.strip_prefix("pos="))?
            .split_once(',')?;
        Some([x.parse::<i32>().ok()? as f32, y.parse::<i32>().ok()? as f32])
    }

    fn check_agent(&self, name: &str) -> Result<(), EditError> {
        match self.item(&[name]) {
            None => Err(EditError::Missing(format!("[{}]", dotted(&[name])))),
            Some(item) if item.is_table_like() && self.kind_of(name) == SectionKind::Agent => {
                Ok(())
            }
            Some(_) => Err(wrong_kind(&[name], "an agent")),
        }
    }

    fn check_free(&self, name: &str) -> Result<(), EditError> {
        if self.item(&[name]).is_some() {
            Err(EditError::Exists(format!("[{}]", dotted(&[name]))))
        } else if name.trim().is_empty() || self.kind_of(name) != SectionKind::Agent {
            Err(wrong_kind(&[name], "a name that an agent can have"))
        } else {
            Ok(())
        }
    }

    /// The name stands in its header, in those of its sub-tables, or before each dotted key.
    pub(super) fn rename_section(&self, name: &str, new_name: &str) -> Result<Self, EditError> {
        let mut starts: Vec<usize> = Vec::new();
        if let Some(item) = self.item(&[name]) {
            self.lines_naming(item, true, &mut starts);
        }
        let replacement = |start: usize| {
            let line = &self.body()[start..];
            let key = line.trim_start_matches([' ', '\t', '[']);
            let at = start + line.len() - key.len();
            (at..at + first_key_length(key), dotted(&[new_name]))
        };
        self.splice(starts.into_iter().map(replacement).collect())
    }

    /// `is_at_top` holds until a header has been passed, under which keys no longer name the
    /// section.
    fn lines_naming(&self, item: &Item, is_at_top: bool, starts: &mut Vec<usize>) {
        let tables: Vec<&toml_edit::Table> = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter().collect(),
            value => {
                if is_at_top && let Some(span) = value.span() {
                    starts.extend([self.line_start_at(span.start)]);
                }
                return;
            }
        };
        for table in tables {
            if !table.is_implicit() && !table.is_dotted() {
                starts.extend(table.span().map(|span| self.line_start_at(span.start)));
            }
            for (_, child) in table {
                self.lines_naming(child, is_at_top && table.is_dotted(), starts);
            }
        }
    }
}

/// The length of the bare or quoted key that `text` begins with.
fn first_key_length(text: &str) -> usize {
    let ends = text
        .match_indices(['.', ']', '='])
        .map(|(at, _)| text[..at].trim_end());
    let mut keys = ends.filter(|key| key.parse::<toml_edit::Key>().is_ok());
    keys.next().map_or(0, str::len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_reaches_every_header_and_keeps_the_topic() {
        let cases = [
            (
                "[a] # c\n[ a . s ]\n[ab]\n[[a.t]]\n",
                "[z] # c\npub_topic = \"a\"\n[ z . s ]\n[ab]\n[[z.t]]\n",
            ),
            (
                "\u{feff}['a']\r\npub_topic = 't'\r\na.a = 1",
                "\u{feff}[z]\r\npub_topic = 't'\r\na.a = 1",
            ),
            (
                "a.x = 1\n\"a\".y.w = 2\n",
                "z.x = 1\nz.y.w = 2\nz.pub_topic = \"a\"\n",
            ),
            ("a = {x = 1}\n", "z = {x = 1, pub_topic = \"a\"}\n"),
            ("[a.s]\n", "[z.s]\n\n[z]\npub_topic = \"a\"\n"),
        ];
        for (before, after) in cases {
            assert_eq!(
                Settings::parse(before)
                    .unwrap()
                    .rename_agent("a", "z")
                    .unwrap()
                    .text(),
                after
            );
        }
        let odd = Settings::parse("[\"a.]\"]\npub_topic = ''")
            .unwrap()
            .rename_agent("a.]", "b c")
            .unwrap();
        assert_eq!(odd.text(), "[\"b c\"]\npub_topic = ''");
    }

    #[test]
    fn only_an_agent_is_renamed_and_only_to_a_free_name() {
        let settings = Settings::parse("[broker]\n[a]\n[b]\n").unwrap();
        for (name, new_name) in [
            ("a", "b"),
            ("a", "agents"),
            ("a", " "),
            ("broker", "z"),
            ("absent", "z"),
        ] {
            assert!(
                settings.rename_agent(name, new_name).is_err(),
                "{name} to {new_name}"
            );
        }
    }

    #[test]
    fn a_renamed_topic_keeps_its_receivers() {
        let before = "[t]\n[u]\npub_topic = 'ux'\n[a]\nsub_topic = 't'\n[b]\nsub_topic = ['x', 't/#']\n\
                      [c]\nsub_topic = ['+']\n[d]\nsub_topic = ['']\n";
        let after = "[t]\npub_topic = \"n/1\"\n[u]\npub_topic = 'ux'\n[a]\nsub_topic = 'n/1'\n[b]\nsub_topic = ['x', 'n/1/#']\n\
                     [c]\nsub_topic = ['+', \"n/1\"]\n[d]\nsub_topic = ['']\n";
        assert_eq!(
            Settings::parse(before)
                .unwrap()
                .rename_topic("t", "n/1", &[])
                .unwrap()
                .text(),
            after
        );
    }

    #[test]
    fn a_copy_has_its_comments_and_sub_tables() {
        let text = "[a]\r\n#@ type=sink pos=-4,9\r\nx = 1 # mm\r\n[b]\r\n[a.s]\r\ny = 2";
        let copied = Settings::parse(text)
            .unwrap()
            .duplicate_agent("a", "c")
            .unwrap();
        let added = "\r\n\r\n[c]\r\n#@ type=sink pos=-4,9\r\nx = 1 # mm\r\n[c.s]\r\ny = 2";
        assert_eq!(copied.text(), format!("{text}{added}"));
        assert_eq!(
            (copied.position_of("c"), copied.position_of("b")),
            (Some([-4.0, 9.0]), None)
        );
    }
}
