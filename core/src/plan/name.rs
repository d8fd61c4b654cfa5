//! The names of a table's instances: `w` if it is alone, and else `w[1]`, `w[2]` and so on.

/// What stays the same across a change of `scale`, which renames `w` to `w[1]` and back.
pub(super) fn identity(name: &str) -> &str {
    name.trim_end_matches("[1]")
}

pub(super) fn table_of(name: &str) -> &str {
    match name.strip_suffix(']').and_then(|it| it.rsplit_once('[')) {
        Some((table, number)) if number.parse::<u64>().is_ok() => table,
        _ => name,
    }
}
