//! An error quotes the wrong argument, which may be a malformed address with a password in it.

use std::ops::Range;

/// An option whose name has one of these may be a secret. `%` could spell any of the others.
const SECRET_NAMES: [&str; 6] = ["pass", "pwd", "secret", "token", "authmechanismprop", "%"];

/// The text without the passwords of this program's arguments, or of any address.
pub(super) fn hidden_in(text: &str) -> String {
    let mut text = text.to_owned();
    for argument in std::env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        let value = match argument.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => value,
            _ => &argument,
        };
        let shown = hidden(value);
        if shown != value {
            text = text.replace(value, &shown);
        }
    }
    let word = |word: &str| match word.find("://") {
        Some(at) => format!("{}{}", &word[..at], hidden(&word[at..])),
        None => word.to_owned(),
    };
    Vec::from_iter(text.split(' ').map(word)).join(" ")
}

fn hidden(address: &str) -> String {
    let login = password_in_login(address);
    let options = first_secret_option(address).filter(|&at| !address[at..].starts_with("***'"));
    match (login, options) {
        (Some(login), Some(secret)) if secret <= login.end => {
            format!("{}***", &address[..secret.min(login.start)])
        }
        (Some(login), Some(secret)) => {
            let between = &address[login.end..secret];
            format!("{}***{between}***", &address[..login.start])
        }
        (Some(login), None) => format!("{}***{}", &address[..login.start], &address[login.end..]),
        (None, Some(secret)) => format!("{}***", &address[..secret]),
        (None, None) => address.to_owned(),
    }
}

fn password_in_login(address: &str) -> Option<Range<usize>> {
    let is_path = address.starts_with(['/', '.']) || address.get(1..3) == Some(":\\");
    if is_path {
        return None;
    }
    let end = address.rfind('@')?;
    let mut start = address[..end].find(':')? + 1;
    let ends_scheme = address[start..].starts_with('/');
    if ends_scheme {
        start += address[start..end].find(':')? + 1;
    }
    Some(start..end)
}

/// Where its value begins. Its end is not known, since a password may have an `&`.
fn first_secret_option(address: &str) -> Option<usize> {
    let mut start = address.find(['?', '&', ';'])?;
    for option in address[start..].split_inclusive(['&', ';']) {
        if let Some((name, _)) = option.split_once('=')
            && !name.contains([' ', '`'])
            && SECRET_NAMES
                .iter()
                .any(|it| name.to_ascii_lowercase().contains(it))
        {
            return Some(start + name.len() + 1);
        }
        start += option.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_passwords_are_hidden() {
        for (address, shown) in [
            (
                "mongodb://u:x@h/a?tls=1&keyPassword=S&3",
                "mongodb://u:***@h/a?tls=1&keyPassword=***",
            ),
            ("mongodb://h:1/a?password=S@3", "mongodb://h:***"),
            ("mongodb:/u:S @3@h/a", "mongodb:/u:***@h/a"),
            ("mongodb:u:S@h/a", "mongodb:***@h/a"),
            ("u:S@h", "u:***@h"),
        ] {
            assert_eq!(hidden(address), shown);
        }
        for plain in [
            "amqp://u@h:1/a?queue=q",
            "./10:00@rig.bag",
            "t:/a@b",
            "`/a`&&`/pass`==1",
        ] {
            assert_eq!(hidden(plain), plain);
        }
    }
}
