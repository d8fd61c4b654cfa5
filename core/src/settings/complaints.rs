//! The TOML parser's complaints, in plain words.

const NEEDS_QUOTES: &str = "text needs quotes, as in \"text\"";
const NOT_A_NUMBER: &str =
    "this is not a number: write it as 12 or 1.5, with no unit, or put text in quotes";
const BAD_ESCAPE: &str =
    "in double quotes a backslash starts an escape: write \\\\, or use single quotes";
const NOT_A_KEY: &str = "a name may have only letters, digits, _ and -, unless it is in quotes";
const NO_VALUE: &str = "a value is missing: a setting is written name = value";
const TOO_LARGE: &str = "this number is too large";
const ONE_TOO_MANY: &str = "there is one = too many";
const CONTROL_CHARACTER: &str = "there is a control character here, which TOML does not allow";

/// How a complaint begins, and what it means. The first that fits is taken.
const MEANINGS: &[(&str, &str)] = &[
    (
        "invalid basic string, expected `\"`",
        "a closing \" is missing",
    ),
    (
        "invalid literal string, expected `'`",
        "a closing ' is missing",
    ),
    (
        "invalid multi-line basic string, expected `\"",
        "a closing \"\"\" is missing",
    ),
    (
        "invalid multi-line literal string, expected `'",
        "a closing ''' is missing",
    ),
    ("invalid basic string", CONTROL_CHARACTER),
    ("invalid literal string", CONTROL_CHARACTER),
    ("invalid multi-line", CONTROL_CHARACTER),
    ("invalid comment character", CONTROL_CHARACTER),
    ("missing opening quote", "an opening quote is missing"),
    ("missing escaped value", BAD_ESCAPE),
    ("too few unicode value digits", BAD_ESCAPE),
    ("invalid value, expected unicode", BAD_ESCAPE),
    ("string values must be quoted", NEEDS_QUOTES),
    (
        "invalid boolean",
        "write true or false in lower case, or put text in quotes",
    ),
    ("unclosed array table", "a closing ]] is missing"),
    ("unclosed array", "a closing ] is missing"),
    (
        "unclosed table",
        "a closing ] is missing, or a name with spaces lacks its quotes",
    ),
    ("unclosed inline table", "a closing } is missing"),
    ("missing array opening", "an opening [ is missing"),
    ("missing table open", "an opening [ is missing"),
    ("missing inline table opening", "an opening { is missing"),
    (
        "missing comma between array",
        "a comma or a closing ] is missing, here or just above",
    ),
    (
        "missing comma between key",
        "a comma or a closing } is missing, here or just above",
    ),
    (
        "unexpected `=` in array",
        "the list before this lacks its closing ]",
    ),
    ("extra comma", "there is one comma too many"),
    ("extra `=`", ONE_TOO_MANY),
    ("extra assignment", ONE_TOO_MANY),
    (
        "duplicate key",
        "this name is used twice: a section, or a key within one, may appear only once",
    ),
    (
        "cannot extend value",
        "this name already has a value, so it cannot also hold keys",
    ),
    (
        "key with no value",
        "an = is missing, or a name with spaces lacks its quotes",
    ),
    (
        "missing assignment",
        "an = is missing: a setting is written name = value",
    ),
    ("missing value", NO_VALUE),
    ("missing key", "a name is missing before the ="),
    ("unquoted keys cannot be empty", "a name is missing"),
    ("invalid unquoted key", NOT_A_KEY),
    ("keys cannot be", NOT_A_KEY),
    (
        "invalid key-value pair",
        "this is neither a [section] nor a name = value",
    ),
    (
        "invalid inline table element",
        "between { and }, write name = value, with commas between",
    ),
    (
        "unexpected key or value",
        "something follows where the line should end. Decimals take a point, lists need [ ], and comments begin with #",
    ),
    (
        "unexpected leading zero",
        "a number cannot begin with 0: leave that out, or put text in quotes",
    ),
    ("integer number overflowed", TOO_LARGE),
    ("floating-point number overflowed", TOO_LARGE),
    ("invalid integer", NOT_A_NUMBER),
    ("invalid float", NOT_A_NUMBER),
    ("invalid mantissa", NOT_A_NUMBER),
    ("invalid fraction", NOT_A_NUMBER),
    ("invalid exponent", NOT_A_NUMBER),
    ("redundant", NOT_A_NUMBER),
    ("unexpected sign", NOT_A_NUMBER),
];

/// A complaint that is clear as it is, such as one about a date, is kept.
pub(super) fn in_plain_words(complaint: &str) -> String {
    let complaint = complaint.trim();
    match MEANINGS
        .iter()
        .find(|(start, _)| complaint.starts_with(start))
    {
        Some((_, meaning)) => (*meaning).to_owned(),
        None => complaint.replace('\n', ": "),
    }
}

#[cfg(test)]
mod tests {
    use crate::settings::Settings;

    #[test]
    fn the_usual_slips_are_named_in_plain_words() {
        let cases = [
            ("x = \"abc", "a closing \" is missing"),
            ("x = 'abc", "a closing ' is missing"),
            ("x = \"\"\"abc", "a closing \"\"\" is missing"),
            ("x = '''abc", "a closing ''' is missing"),
            ("x = \"a\u{1}\"", "control character"),
            ("x = [\"C:\\data\"]", "a backslash starts"),
            ("x = [a]", "text needs quotes"),
            ("x = [1, 2", "a closing ] is missing"),
            ("x = [1, 2\ny = 3", "closing ]"),
            ("x = [1 2]", "text needs quotes"),
            ("x = ['a' 'b']", "a comma or"),
            ("x = [1,, 2]", "one comma too many"),
            ("x = {a = 1", "a closing } is missing"),
            ("[b", "a closing ] is missing"),
            ("[my agent]", "lacks its quotes"),
            ("[]", "a name is missing"),
            ("[a]", "used twice"),
            ("x = 1\nx.y = 2", "already has a value"),
            ("period", "an = is missing"),
            ("x = 1,5", "Decimals take a point"),
            ("x = 007", "cannot begin with 0"),
            ("x = 99999999999999999999", "too large"),
            ("è = 1", "only letters"),
        ];
        for (text, meaning) in cases {
            let error = Settings::parse(format!("[a]\n{text}\n")).unwrap_err();
            assert!(error.message.contains(meaning), "{text}: {error}");
        }
    }
}
