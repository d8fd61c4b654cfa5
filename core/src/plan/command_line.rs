//! What can be told from a shell command without running it.

use std::path::{Path, PathBuf};

/// Where, and with which arguments, a plan's entry would run a broker.
#[derive(Clone, Debug, PartialEq)]
pub struct BrokerCall {
    /// Relative paths among the arguments start here.
    pub folder: PathBuf,
    /// All that follows `mads broker` or `mads-broker`.
    pub arguments: Vec<String>,
}

/// The words of each simple command in a line. A backslash stays, as in the paths of Windows,
/// unless a space follows it.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, '\\') if characters.next_if_eq(&' ').is_some() => {
                word.get_or_insert_default().push(' ');
            }
            (None, '#') if word.is_none() => {
                while characters.next_if(|&it| it != '\n').is_some() {}
            }
            (None, ';' | '&' | '|' | '\n' | '(' | ')') => {
                words.extend(word.take());
                commands.push(std::mem::take(&mut words));
            }
            (None, _) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    commands.push(words);
    commands
}

pub(super) fn words(line: &str) -> impl Iterator<Item = String> {
    simple_commands(line).into_iter().flatten()
}

/// A path's last part without its extension, whichever system the path is for.
fn stem(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn is_program(word: &str, name: &str) -> bool {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    file.strip_suffix(".exe").unwrap_or(file) == name
}

pub(super) fn broker_call(line: &str, workdir: &Path) -> Option<BrokerCall> {
    let mut folder = workdir.to_owned();
    for command in simple_commands(line) {
        let is_prefix = |word: &&String| matches!(&word[..], "exec" | "env") || word.contains('=');
        let start = command.iter().take_while(is_prefix).count();
        let arguments = match &command[start..] {
            [cd, to] if cd == "cd" => {
                folder.push(to);
                continue;
            }
            [mads, verb, rest @ ..] if is_program(mads, "mads") && verb == "broker" => rest,
            [program, rest @ ..] if is_program(program, "mads-broker") => rest,
            _ => continue,
        };
        let before_redirection = arguments.iter().take_while(|it| !it.contains(['<', '>']));
        return Some(BrokerCall {
            folder,
            arguments: before_redirection.cloned().collect(),
        });
    }
    None
}

/// The names that its agent may have, the likeliest first.
pub(super) fn agent_names(line: &str, table: &str) -> Vec<String> {
    let words = Vec::from_iter(words(line));
    for (index, word) in words.iter().enumerate() {
        let given = match word.as_str() {
            "-n" | "--name" => words.get(index + 1).map(String::as_str),
            _ => word.strip_prefix("--name="),
        };
        // Other programs take a count with -n.
        if let Some(name) = given
            && name.parse::<f64>().is_err()
        {
            return vec![name.to_owned(), table.to_owned()];
        }
    }
    let mut names = vec![table.to_owned()];
    for word in words.iter().filter(|it| !it.starts_with('-')) {
        let name = stem(word);
        names.push(name.strip_prefix("mads-").unwrap_or(name).to_owned());
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broker_is_recognised_however_it_is_called() {
        type FolderAndArguments<'a> = (&'a str, &'a [&'a str]);
        let cases: [(&str, Option<FolderAndArguments>); 9] = [
            ("mads broker", Some(("/p", &[]))),
            ("mads broker -s 'a b.ini'", Some(("/p", &["-s", "a b.ini"]))),
            (
                r"C:\m\mads.exe broker -s x\y",
                Some(("/p", &["-s", r"x\y"])),
            ),
            (
                "cd etc && A=1 exec mads-broker -d",
                Some(("/p/etc", &["-d"])),
            ),
            (". env; mads broker -d >log 2>&1", Some(("/p", &["-d"]))),
            ("mads broker # -s old.ini", Some(("/p", &[]))),
            ("echo mads broker", None),
            ("mads-broker2", None),
            ("mads logger", None),
        ];
        for (line, expected) in cases {
            let expected = expected.map(|(folder, arguments)| BrokerCall {
                folder: folder.into(),
                arguments: arguments.iter().map(ToString::to_string).collect(),
            });
            assert_eq!(broker_call(line, Path::new("/p")), expected, "{line}");
        }
    }

    #[test]
    fn a_command_suggests_the_name_of_its_agent() {
        assert_eq!(agent_names("mads filter a.plugin -n w", "t"), ["w", "t"]);
        assert_eq!(
            agent_names("build/mads-fmu -n 3 models/arm.fmu", "t"),
            ["t", "fmu", "3", "arm"]
        );
    }
}
