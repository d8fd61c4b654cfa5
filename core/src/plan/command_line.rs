//! What can be told from a shell command without running it.

use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::str::Chars;

/// Programs that run the rest of their line.
const WRAPPERS: [&str; 15] = [
    "caffeinate",
    "chrt",
    "command",
    "doas",
    "env",
    "exec",
    "ionice",
    "nice",
    "nohup",
    "setsid",
    "stdbuf",
    "sudo",
    "taskset",
    "time",
    "timeout",
];

/// Where, and with which arguments, a plan's entry would run a broker.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrokerCall {
    /// Relative paths among the arguments start here.
    pub folder: PathBuf,
    /// All that follows `mads broker` or `mads-broker`.
    pub arguments: Vec<String>,
    /// The line's other commands, which nobody runs.
    pub skipped: Vec<String>,
}

/// The words of each simple command in a line. A backslash stays, as in the paths of Windows,
/// unless a space follows it. `~` and the variables that are set are filled in.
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
            (None | Some('"'), '$') => {
                let value = take_variable(&mut characters);
                word.get_or_insert_default()
                    .push_str(value.as_deref().unwrap_or("$"));
            }
            (None, '~')
                if word.is_none() && characters.peek().is_none_or(|it| "/ ".contains(*it)) =>
            {
                let home = std::env::home_dir().unwrap_or_else(|| "~".into());
                word = Some(home.to_string_lossy().into_owned());
            }
            (None, '&') if word.as_ref().is_some_and(|it| it.ends_with(['<', '>'])) => {}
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

/// The value of the `NAME` or `{NAME}` after a `$`. If it has none, nothing is taken.
fn take_variable(characters: &mut Peekable<Chars<'_>>) -> Option<String> {
    let mut rest = characters.clone();
    let has_braces = rest.next_if_eq(&'{').is_some();
    let is_of_name = |it: &char| it.is_ascii_alphanumeric() || *it == '_';
    let name = String::from_iter(std::iter::from_fn(|| rest.next_if(is_of_name)));
    if has_braces {
        rest.next_if_eq(&'}')?;
    }
    let value = match name.as_str() {
        // The command's folder is not this program's.
        "PWD" => ".".to_owned(),
        _ => std::env::var(name).ok()?,
    };
    *characters = rest;
    Some(value)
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
    let mut arguments = None;
    let mut skipped = Vec::new();
    for mut command in simple_commands(line) {
        let redirection = command.iter().position(|it| it.contains(['<', '>']));
        command.truncate(redirection.unwrap_or(command.len()));
        match (&command[..], broker_arguments(&command)) {
            ([], _) => {}
            ([cd, to], _) if cd == "cd" && arguments.is_none() => folder.push(to),
            (_, Some(found)) if arguments.is_none() => arguments = Some(found.to_vec()),
            _ => skipped.push(command.join(" ")),
        }
    }
    Some(BrokerCall {
        folder,
        arguments: arguments?,
        skipped,
    })
}

/// Looks past assignments, and past wrappers with their options.
fn broker_arguments(mut command: &[String]) -> Option<&[String]> {
    let mut follows_option = false;
    loop {
        match command {
            [mads, verb, rest @ ..] if is_program(mads, "mads") && verb == "broker" => {
                return Some(rest);
            }
            [program, rest @ ..] if is_program(program, "mads-broker") => return Some(rest),
            _ => {}
        }
        let (word, rest) = command.split_first()?;
        let is_prefix = follows_option
            || word.contains('=')
            || word.starts_with(|it: char| it == '-' || it.is_ascii_digit())
            || WRAPPERS.iter().any(|it| is_program(word, it));
        if !is_prefix {
            return None;
        }
        follows_option = word.starts_with('-');
        command = rest;
    }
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
        let cases: [(&str, Option<FolderAndArguments>); 14] = [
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
            ("nice mads broker -d", Some(("/p", &["-d"]))),
            ("sudo -u lab nice -n 5 mads broker", Some(("/p", &[]))),
            ("mads broker -s $PWD/a", Some(("/p", &["-s", "./a"]))),
            ("mads broker '$HOME' '~'", Some(("/p", &["$HOME", "~"]))),
            ("sudo docker run image mads broker", None),
            ("echo mads broker", None),
            ("mads-broker2", None),
            ("mads logger", None),
        ];
        for (line, expected) in cases {
            let expected = expected.map(|(folder, arguments)| {
                let arguments = Vec::from_iter(arguments.iter().map(ToString::to_string));
                (PathBuf::from(folder), arguments)
            });
            let call = broker_call(line, Path::new("/p"));
            assert_eq!(call.map(|it| (it.folder, it.arguments)), expected, "{line}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn the_home_folder_is_filled_in() {
        let expected = format!("{}/x.ini", std::env::var("HOME").unwrap());
        for path in ["~/x.ini", "$HOME/x.ini", "\"${HOME}\"/x.ini"] {
            let call = broker_call(&format!("mads broker -s {path}"), Path::new("/p"));
            assert_eq!(call.unwrap().arguments[1], expected);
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
