//! The comments that belong to a key or to a section.

use std::ops::Range;

use super::Settings;

impl Settings {
    /// What the file says of a key or a section: the comments right above it, and after it.
    pub fn comment_of(&self, path: &[&str]) -> Option<String> {
        let after = self
            .decor_of(path)
            .and_then(|[_, after]| after)
            .unwrap_or_default();
        let lines = [self.comment_above(path).unwrap_or_default(), after]
            .into_iter()
            .flat_map(|span| self.body()[span].lines());
        // Rulers say nothing, and `#@` lines are for MADS's editor.
        let texts = lines
            .filter_map(|line| line.trim().strip_prefix('#'))
            .filter(|text| !text.starts_with('@') && text.contains(char::is_alphanumeric))
            .map(|text| text.trim_matches('#').trim());
        Some(texts.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    /// The comment lines that touch a key or a header from above. One that only turns a setting
    /// off is about something else, and ends them.
    pub(super) fn comment_above(&self, path: &[&str]) -> Option<Range<usize>> {
        let [before, _] = self.decor_of(path)?;
        let before = before?;
        let end = self.line_start_at(before.end).max(before.start);
        let is_prose = |line: &&str| {
            line.trim_start()
                .strip_prefix('#')
                .is_some_and(|text| !is_setting(text))
        };
        let lines = self.body()[before.start..end].split_inclusive('\n').rev();
        Some(end - lines.take_while(is_prose).map(str::len).sum::<usize>()..end)
    }

    /// Where the space and the comments before and after it are.
    fn decor_of(&self, path: &[&str]) -> Option<[Option<Range<usize>>; 2]> {
        let item = self.item(path)?;
        let (key, parent) = path.split_last()?;
        let (before, after) = match item.as_table() {
            Some(table) => (table.decor(), table.decor()),
            None => (
                self.item(parent)?.as_table_like()?.key(key)?.leaf_decor(),
                item.as_value()?.decor(),
            ),
        };
        Some([before.prefix(), after.suffix()].map(|text| text?.span()))
    }
}

fn is_setting(text: &str) -> bool {
    text.contains(['=', '['])
        && Settings::parse(text)
            .is_ok_and(|it| it.get(&[]).is_some_and(|root| !root.entries().is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "[a]\r\nx = '''\r\n# text'''\r\n# y = 2\r\n# In mm,\r\n  # up to 5\r\n  y = 1 # or less\r\n\r\n# Apart\r\n\r\n\
                        ####\r\n# CAM\r\n####\r\n[b]\r\n#@ pos=1,2\r\nz = 1\r\n\r\n[c]\r\n";

    #[test]
    fn a_key_has_the_prose_that_touches_it() {
        let settings = Settings::parse(FILE).unwrap();
        let paths: [&[&str]; 4] = [&["a", "x"], &["a", "y"], &["b"], &["b", "z"]];
        let comments = paths.map(|path| settings.comment_of(path).unwrap_or_default());
        assert_eq!(comments, ["", "In mm, up to 5 or less", "CAM", ""]);
    }

    #[test]
    fn a_deleted_agent_takes_its_banner_along() {
        let left = Settings::parse(FILE).unwrap().delete_agent("b").unwrap();
        assert!(
            left.text()
                .ends_with("# or less\r\n\r\n# Apart\r\n\r\n[c]\r\n"),
            "{left:?}"
        );
    }
}
