//! The values of one column.

use jiff::Timestamp;
use jiff::tz::Offset;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::ParquetError;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use super::Row;
use crate::Value;

/// A column with at most one value in each row.
pub(super) struct Column {
    place: usize,
    descriptor: ColumnDescPtr,
    reader: ColumnReader,
}

/// Where a column's values go.
struct Target<'a> {
    place: usize,
    rows: &'a mut [Row],
}

impl Column {
    pub(super) fn new(place: usize, descriptor: ColumnDescPtr, reader: ColumnReader) -> Self {
        Self {
            place,
            descriptor,
            reader,
        }
    }

    /// Gives each of the rows its next value.
    pub(super) fn add_to(&mut self, rows: &mut [Row]) -> Result<(), ParquetError> {
        let about = &self.descriptor;
        let target = Target {
            place: self.place,
            rows,
        };
        let of_bytes = |bytes: ByteArray| match about.converted_type() {
            ConvertedType::INTERVAL => Value::Null,
            _ => Field::convert_byte_array(about, bytes.clone())
                .map_or_else(|_| text_or_bytes(bytes.data()), |it| value_of(&it)),
        };
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => target.fill(reader, Value::Bool),
            ColumnReader::DoubleColumnReader(reader) => target.fill(reader, Value::Float),
            ColumnReader::FloatColumnReader(reader) => {
                target.fill(reader, |it| Value::Float(it.into()))
            }
            ColumnReader::Int32ColumnReader(reader) => {
                target.fill(reader, |it| value_of(&Field::convert_int32(about, it)))
            }
            ColumnReader::Int64ColumnReader(reader) => target.fill(reader, |it| of_long(about, it)),
            ColumnReader::Int96ColumnReader(reader) => {
                target.fill(reader, |it| instant(it.to_micros(), 1000, true))
            }
            ColumnReader::ByteArrayColumnReader(reader) => target.fill(reader, of_bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                target.fill(reader, |it| of_bytes(it.into()))
            }
        }
    }
}

impl Target<'_> {
    fn fill<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(T::T) -> Value,
    ) -> Result<(), ParquetError> {
        let wanted = self.rows.len();
        // A column that cannot be empty has no levels.
        let mut levels = Vec::new();
        let mut values = Vec::new();
        let (count, ..) = reader.read_records(wanted, Some(&mut levels), None, &mut values)?;
        if count < wanted {
            return Err(ParquetError::General("a column ends too soon".to_owned()));
        }
        let rows = self.rows.iter_mut().enumerate();
        let filled = rows.filter(|(row, _)| levels.get(*row) != Some(&0));
        for (value, (_, row)) in values.into_iter().zip(filled) {
            row.push((self.place, convert(value)));
        }
        Ok(())
    }
}

/// The library's own conversion knows neither nanoseconds nor local times.
fn of_long(about: &ColumnDescPtr, number: i64) -> Value {
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1000,
        TimeUnit::NANOS => 1,
    };
    match about.logical_type_ref() {
        Some(LogicalType::Timestamp(it)) => {
            instant(number, nanoseconds(&it.unit), it.is_adjusted_to_u_t_c)
        }
        Some(LogicalType::Time(it)) => time_of_day(number, nanoseconds(&it.unit)),
        _ => value_of(&Field::convert_int64(about, number)),
    }
}

pub(super) fn value_of(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(it) => Value::Bool(*it),
        Field::Byte(it) => Value::Integer((*it).into()),
        Field::Short(it) => Value::Integer((*it).into()),
        Field::Int(it) => Value::Integer((*it).into()),
        Field::Long(it) => Value::Integer((*it).into()),
        Field::UByte(it) => Value::Integer((*it).into()),
        Field::UShort(it) => Value::Integer((*it).into()),
        Field::UInt(it) => Value::Integer((*it).into()),
        Field::ULong(it) => Value::Integer((*it).into()),
        Field::Float16(it) => Value::Float(it.to_f64()),
        Field::Float(it) => Value::Float((*it).into()),
        Field::Double(it) => Value::Float(*it),
        Field::Decimal(_) => field.to_string().parse().map_or(Value::Null, Value::Float),
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) => text_or_bytes(bytes.data()),
        Field::Date(days) => match Timestamp::from_second(i64::from(*days) * 86_400) {
            Ok(midnight) => Value::Time(Offset::UTC.to_datetime(midnight).date().to_string()),
            Err(_) => Value::Null,
        },
        Field::TimeMillis(it) => time_of_day((*it).into(), 1_000_000),
        Field::TimeMicros(it) => time_of_day(*it, 1000),
        Field::TimestampMillis(it) => instant(*it, 1_000_000, true),
        Field::TimestampMicros(it) => instant(*it, 1000, true),
        Field::Group(row) => {
            let entries = row.get_column_iter();
            Value::object(entries.map(|(key, it)| (key.as_str(), value_of(it))))
        }
        Field::ListInternal(list) => Value::Array(list.elements().iter().map(value_of).collect()),
        Field::MapInternal(map) => {
            let entry = |(key, value): &(Field, Field)| match value_of(key) {
                Value::Text(key) => (key, value_of(value)),
                other => (other.to_string(), value_of(value)),
            };
            Value::Object(map.entries().iter().map(entry).collect())
        }
    }
}

/// Some writers do not mark their strings.
fn text_or_bytes(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| Value::Bytes(bytes.to_vec()), Value::from)
}

fn timestamp(count: i64, nanoseconds: i128) -> Option<Timestamp> {
    let total = i128::from(count) * nanoseconds;
    let seconds = i64::try_from(total / 1_000_000_000).ok()?;
    Timestamp::new(seconds, (total % 1_000_000_000) as i32).ok()
}

/// Of units of that many nanoseconds since 1970.
fn instant(count: i64, nanoseconds: i128, is_utc: bool) -> Value {
    match timestamp(count, nanoseconds) {
        Some(time) if is_utc => Value::Time(time.to_string()),
        Some(time) => Value::Time(Offset::UTC.to_datetime(time).to_string()),
        None => Value::Null,
    }
}

fn time_of_day(count: i64, nanoseconds: i128) -> Value {
    let time = timestamp(count, nanoseconds).map(|it| Offset::UTC.to_datetime(it).time());
    time.map_or(Value::Null, |it| Value::Time(it.to_string()))
}
