//! Numbers as people type them.

/// What a typed text means as a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypedNumber {
    /// This, in TOML if it is a number at all.
    Plain(String),
    /// As in `1,250`: one of these two, a decimal or a whole number.
    Ambiguous([String; 2]),
}

impl TypedNumber {
    /// Reads a decimal comma. In the place of a float, a whole number becomes a float.
    pub fn read(typed: &str, replaces_float: bool) -> Self {
        let is_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let typed = typed.trim();
        let in_its_type = |text: String| {
            let is_whole = is_digits(&text.trim_start_matches(['+', '-']).replace('_', ""));
            if replaces_float && is_whole {
                text + ".0"
            } else {
                text
            }
        };
        let Some((whole, fraction)) = typed.split_once(',') else {
            return Self::Plain(in_its_type(typed.to_owned()));
        };
        let decimal = format!("{whole}.{fraction}");
        let digits = whole.trim_start_matches(['+', '-']);
        if is_digits(digits)
            && digits.len() <= 3
            && !digits.starts_with('0')
            && is_digits(fraction)
            && fraction.len() == 3
        {
            Self::Ambiguous([decimal, in_its_type(format!("{whole}{fraction}"))])
        } else {
            Self::Plain(decimal)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_is_a_point_unless_it_could_group_thousands() {
        for (typed, is_float, toml) in [
            ("0,586", true, "0.586"),
            ("-12,5", false, "-12.5"),
            ("1234,567", true, "1234.567"),
            ("31", true, "31.0"),
            ("31", false, "31"),
            ("1e3", true, "1e3"),
        ] {
            assert_eq!(
                TypedNumber::read(typed, is_float),
                TypedNumber::Plain(toml.into())
            );
        }
        assert_eq!(
            TypedNumber::read("-1,250", true),
            TypedNumber::Ambiguous(["-1.250".into(), "-1250.0".into()])
        );
    }
}
