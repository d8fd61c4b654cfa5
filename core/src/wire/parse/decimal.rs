//! Plain decimals such as `-12.345`, which are most of a batch of samples.
//!
//! Reading one here, eight digits at a time, is much faster than a call into jiter. All
//! else is left to jiter: exponents, integers, long numbers, and whatever is wrong.

const WORD: usize = size_of::<u64>();
/// A number with no more digits is an exact double before its point is placed, and the division
/// that places it then rounds correctly.
const EXACT_DIGITS: usize = 15;
/// With a sign and a point.
pub(super) const MAX_LENGTH: usize = EXACT_DIGITS + 2;
const POWERS: [u32; WORD + 1] = [
    1,
    10,
    100,
    1_000,
    10_000,
    100_000,
    1_000_000,
    10_000_000,
    100_000_000,
];

/// The length of the decimal that a text begins with.
#[inline(always)]
pub(super) fn length(text: &[u8]) -> Option<usize> {
    scan(text, |_, _, _| {})
}

/// The same with its value.
#[inline(always)]
pub(super) fn read(text: &[u8]) -> Option<(usize, f64)> {
    let mut mantissa: u64 = 0;
    let mut divisor: u64 = 1;
    let mut digits = 0;
    let length = scan(text, |word, count, is_fraction| {
        let power = u64::from(POWERS[count]);
        mantissa = mantissa
            .wrapping_mul(power)
            .wrapping_add(value_of(word, count));
        digits += count;
        if is_fraction {
            divisor = divisor.wrapping_mul(power);
        }
    })?;
    if digits > EXACT_DIGITS {
        return None;
    }
    let magnitude = mantissa as i64 as f64 / divisor as i64 as f64;
    Some((
        length,
        if text[0] == b'-' {
            -magnitude
        } else {
            magnitude
        },
    ))
}

/// Gives `take` each word of digit values, how many it has, and whether they follow the point.
#[inline(always)]
fn scan(text: &[u8], mut take: impl FnMut(u64, usize, bool)) -> Option<usize> {
    let start = usize::from(*text.first()? == b'-');
    let point = end_of_digits(text, start, |word, count| take(word, count, false))?;
    if text[point] != b'.' || (text[start] == b'0' && point > start + 1) {
        return None;
    }
    let end = end_of_digits(text, point + 1, |word, count| take(word, count, true))?;
    (!matches!(text[end], b'e' | b'E')).then_some(end)
}

/// There is none unless there are 1 to 23 digits, well before the end of the text.
#[inline(always)]
fn end_of_digits(text: &[u8], start: usize, mut take: impl FnMut(u64, usize)) -> Option<usize> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let mut end = start;
    for _ in 0..3 {
        let word = u64::from_le_bytes(*text.get(end..)?.first_chunk()?) ^ (EACH_BYTE * 0x30);
        // The top bit of each byte that is past 9. A carry harms only the bytes after one of those.
        let others = (word | word.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        let count = others.trailing_zeros() as usize / 8;
        take(word, count);
        if count < WORD {
            end += count;
            return (end > start).then_some(end);
        }
        end += WORD;
    }
    None
}

/// Of the first digits of a word. Neighbours are joined into pairs, into fours, and into one.
#[inline(always)]
fn value_of(word: u64, count: usize) -> u64 {
    let digits = word.unbounded_shl(8 * (WORD - count) as u32);
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, ..crate::testing::seeded() })]

        #[test]
        fn a_decimal_is_what_jiter_reads(
            text in r"-?[0-9]{0,11}\.?[0-9]{0,11}([0-9]{14})?(e|E5|[,.:/é-]|\]{9}){1,2}",
        ) {
            let text = format!("{text}{}", " ".repeat(WORD));
            let mut tokens = jiter::Jiter::new(text.as_bytes());
            let expected = tokens.next_number().map(|number| (tokens.current_index(), number));
            if let Some(found) = length(text.as_bytes()) {
                prop_assert_eq!(expected.as_ref().map(|it| it.0), Ok(found));
            }
            if let Some((length, number)) = read(text.as_bytes()) {
                let found = Ok::<_, ()>((length, jiter::NumberAny::Float(number)));
                prop_assert_eq!(format!("{found:?}"), format!("{expected:?}"));
            }
        }
    }

    #[test]
    fn the_usual_forms_are_read_here() {
        let read = |text: &str| read(format!("{text},123456789").as_bytes());
        assert_eq!(read("-0.5"), Some((4, -0.5)));
        assert_eq!(read("1800000000.1432"), Some((15, 1_800_000_000.143_2)));
        assert_eq!(read("12345678.0"), Some((10, 12_345_678.0)));
        assert_eq!(read("0.1234567890123456"), None);
    }
}
