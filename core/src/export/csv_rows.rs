//! The CSV form of a table with a row for each value. A number goes straight into the buffer.

use std::borrow::Cow;

use super::Form;
use super::label::Label;
use super::table::{as_text, cell_of, shown};
use crate::Value;
use crate::series::Point;

/// Rows gather up to about this size, so that each write ends with a whole row.
pub(super) const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct CsvRows {
    /// The rows that have not been written out.
    pub text: String,
    form: Form,
    is_terminal: bool,
    /// The bits of the latest row's time, and its cell. The fields of a message share theirs.
    time: Option<u64>,
    time_cell: String,
}

impl CsvRows {
    pub(super) fn new(form: Form, is_terminal: bool) -> Self {
        let axes = form.axes().join(",");
        let units = if form.has_units { ",unit" } else { "" };
        Self {
            text: format!("{}series,{axes}{units}\n", form.bom()),
            form,
            is_terminal,
            time: None,
            time_cell: String::new(),
        }
    }

    /// The value is a number or a state.
    pub(super) fn add(&mut self, label: &Label, time: Option<f64>, value: &Value) {
        self.begin_row(label, time);
        match *value {
            Value::Float(number) => self.text += zmij::Buffer::new().format_finite(number),
            Value::Integer(whole) => self.text += itoa::Buffer::new().format(whole),
            _ => self.text += &quoted(shown(cell_of(value), self.is_terminal)),
        }
        self.text += &label.csv_end;
    }

    /// The same for a finite number, which is an integer if it is whole.
    #[inline]
    pub(super) fn add_number(&mut self, label: &Label, time: f64, number: f64) {
        // Every double past this is whole.
        const LARGE: f64 = (1_u64 << 52) as f64;
        if number.abs() >= LARGE {
            return self.add(label, Some(time), &Point::new(time, number).exact());
        }
        self.begin_row(label, Some(time));
        let whole = number as i64;
        if whole as f64 == number {
            self.text += itoa::Buffer::new().format(whole);
        } else {
            self.text += zmij::Buffer::new().format_finite(number);
        }
        self.text += &label.csv_end;
    }

    #[inline]
    fn begin_row(&mut self, label: &Label, time: Option<f64>) {
        if self.time != time.map(f64::to_bits) {
            self.time = time.map(f64::to_bits);
            self.time_cell.clear();
            self.form.write_time(time, &mut self.time_cell);
        }
        self.text += &label.csv_start;
        self.text += &self.time_cell;
        self.text.push(',');
    }
}

/// A user's text as a cell.
pub(super) fn text_cell(text: &str, is_terminal: bool) -> Cow<'_, str> {
    quoted(shown(as_text(text), is_terminal))
}

pub(super) fn quoted(cell: Cow<'_, str>) -> Cow<'_, str> {
    if cell.contains([',', '"', '\r', '\n']) {
        format!("\"{}\"", cell.replace('"', "\"\"")).into()
    } else {
        cell
    }
}

/// The shortest digits that give the number back, with no exponent and no final `.0`.
#[inline]
pub(super) fn write_decimal(number: f64, out: &mut String) {
    // Within this range zmij writes no exponent.
    if (1e-5..1e15).contains(&number.abs()) {
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format_finite(number);
        *out += digits.strip_suffix(".0").unwrap_or(digits);
    } else {
        *out += &number.to_string();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_row_is_what_the_csv_library_writes(
            name in "[a=,\"\r\n é]{0,3}",
            value in prop_oneof![
                proptest::num::f64::NORMAL.prop_map(Value::Float),
                (-1e3..1e3).prop_map(Value::Float),
                any::<u64>().prop_map(|n| Value::Integer(n.into())),
                "[a1=,\"\r\n ]{0,3}".prop_map(Value::Text),
            ],
            has_units: bool,
        ) {
            let form = Form { has_units, ..Form::default() };
            let mut rows = CsvRows::new(form, false);
            rows.text.clear();
            rows.add(&Label::new(&name, &name, form, false), None, &value);
            let cells = [&*as_text(&name), "", &cell_of(&value), &as_text(&name)];
            let mut expected = csv::Writer::from_writer(Vec::new());
            expected.write_record(&cells[..3 + usize::from(has_units)]).unwrap();
            prop_assert_eq!(rows.text.into_bytes(), expected.into_inner().unwrap());
        }

        #[test]
        fn a_number_is_written_as_its_exact_value_is(digits in -9.0..9.0, power in -9..25, is_whole: bool) {
            let number: f64 = digits * 10_f64.powi(power);
            let number = if is_whole { number.round() } else { number };
            let mut rows = CsvRows::new(Form::default(), false);
            rows.add_number(&Label::new("t", "", Form::default(), false), 1.0, number);
            let exact = Point::new(1.0, number).exact();
            prop_assert_eq!(rows.text, format!("series,time,value\nt,1,{}\n", cell_of(&exact)));
        }

        #[test]
        fn a_time_is_plain_digits_that_give_it_back(digits in -9.0..9.0, power in -9..20, is_whole: bool) {
            let time: f64 = digits * 10_f64.powi(power);
            let time = if is_whole { time.round() } else { time };
            let mut cell = String::new();
            write_decimal(time, &mut cell);
            prop_assert_eq!(cell.parse(), Ok(time));
            prop_assert_eq!(cell.len(), time.to_string().len(), "{}", cell);
        }
    }
}
