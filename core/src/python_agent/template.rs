//! Fills in a text that has optional parts.

/// Keeps or drops the lines of each `#if NAME` … `#else` … `#end`, and replaces each `$name`.
/// What is put in is not read again, so it may hold anything.
pub(super) fn fill(template: &str, flags: &[(&str, bool)], values: &[(&str, String)]) -> String {
    let mut text = String::new();
    let mut conditions: Vec<bool> = Vec::new();
    for line in template.lines() {
        if let Some(name) = line.strip_prefix("#if ") {
            conditions.push(flags.contains(&(name, true)));
        } else if line == "#else" {
            let was_kept = conditions.pop() == Some(true);
            conditions.push(!was_kept);
        } else if line == "#end" {
            conditions.pop();
        } else if !conditions.contains(&false) {
            text += &with_value(line, values);
            text.push('\n');
        }
    }
    text
}

/// A line has at most one `$name`.
fn with_value(line: &str, values: &[(&str, String)]) -> String {
    let Some((before, rest)) = line.split_once('$') else {
        return line.to_owned();
    };
    let end = rest.find(|c: char| !c.is_ascii_lowercase() && c != '_');
    let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
    match values.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => format!("{before}{value}{after}"),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_nest_and_values_are_not_read_again() {
        let template = "#if a\n1\n#if b\n2\n#else\n$x $\n#end\n#else\n4\n#end\n($x_y)";
        let values = [("x", "$x_y\n#end".to_owned()), ("x_y", "5".to_owned())];
        let filled = fill(template, &[("a", true), ("b", false)], &values);
        assert_eq!(filled, "1\n$x_y\n#end $\n(5)\n");
        assert_eq!(fill(template, &[("b", true)], &values), "4\n(5)\n");
    }
}
