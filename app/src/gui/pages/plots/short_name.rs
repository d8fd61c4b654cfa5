//! The name of a line, cut to the room that there is.

use mads_core::text::printable;

/// A source in brackets gives way first.
pub fn shortened(name: &str, chars: usize) -> String {
    let Some((own, mut source)) = name.strip_suffix(')').and_then(|it| it.split_once(" (")) else {
        return tail(name, chars);
    };
    let for_source = chars.saturating_sub(own.chars().count() + 3).max(chars / 2);
    if source.chars().count() > for_source {
        let stem = |extension| source.strip_suffix(extension)?.strip_suffix('.');
        source = mads_core::recording::Location::extensions()
            .find_map(stem)
            .unwrap_or(source);
    }
    let for_own = chars.saturating_sub(for_source.min(source.chars().count()) + 3);
    format!(
        "{} ({})",
        tail(own, for_own.max(4)),
        tail(source, for_source)
    )
}

/// The end of a name tells most.
fn tail(name: &str, chars: usize) -> String {
    let start = name
        .char_indices()
        .rev()
        .nth(chars)
        .map(|(at, c)| at + c.len_utf8());
    printable(&start.map_or(name.to_owned(), |start| format!("…{}", &name[start..])))
}
