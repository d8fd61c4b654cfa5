//! A whole chunk's points as bytes: the values, then the times, and then any remainders.
//!
//! A value with few decimals is written as its step from the one before, in two bytes. A time is
//! written as the second difference of its bits, which at a steady rate takes one byte.

use super::chunk::{CHUNK_POINTS, Chunk};

/// In place of a step: the next eight bytes after all the steps are taken.
const LONG_VALUE: i16 = i16::MIN;
const LONG_TIME: i8 = i8::MIN;
/// The first byte is an index into this. Any other byte means that every value takes eight.
const SCALES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
/// The scale is chosen by this many values.
const TRIED: usize = 32;

pub(super) fn encode(chunk: &Chunk) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(10 * CHUNK_POINTS);
    write_values(&chunk.points, &mut bytes);
    write_times(&chunk.points, &mut bytes);
    bytes.extend(chunk.remainders.iter().flat_map(|it| it.to_le_bytes()));
    bytes
}

pub(super) fn decode(mut bytes: &[u8]) -> Option<Chunk> {
    let mut points: Vec<[f64; 2]> = vec![[0.0; 2]; CHUNK_POINTS];
    read_values(&mut bytes, &mut points)?;
    read_times(&mut bytes, &mut points)?;
    let remainders = bytes.as_chunks().0.iter().map(|it| i16::from_le_bytes(*it));
    Some(Chunk::new(points, remainders.collect()))
}

fn write_values(points: &[[f64; 2]], bytes: &mut Vec<u8>) {
    let suits = |scale: &f64| steps(points, *scale).take(TRIED).flatten().count() >= TRIED * 3 / 4;
    let Some(decimals) = SCALES.iter().position(suits) else {
        bytes.push(u8::MAX);
        return bytes.extend(points.iter().flat_map(|[_, value]| value.to_le_bytes()));
    };
    let mut long: Vec<u8> = Vec::new();
    let write = |(step, [_, value]): (Option<i16>, &[f64; 2])| {
        if step.is_none() {
            long.extend(value.to_le_bytes());
        }
        step.unwrap_or(LONG_VALUE).to_le_bytes()
    };
    let short = Vec::from_iter(steps(points, SCALES[decimals]).zip(points).map(write));
    bytes.push(decimals as u8);
    bytes.extend_from_slice(short.as_flattened());
    bytes.append(&mut long);
}

/// Each value's step, where that is short and gives every bit of the value back.
fn steps(points: &[[f64; 2]], scale: f64) -> impl Iterator<Item = Option<i16>> {
    let mut previous: i32 = 0;
    points.iter().map(move |&[_, value]| {
        let whole = scaled(value, scale);
        let step = whole.wrapping_sub(std::mem::replace(&mut previous, whole));
        let is_exact = (f64::from(whole) / scale).to_bits() == value.to_bits();
        i16::try_from(step)
            .ok()
            .filter(|&step| is_exact && step != LONG_VALUE)
    })
}

/// The nearest whole number, wrapped. Adding 1.5 × 2^52 rounds to it, much faster than a cast.
fn scaled(value: f64, scale: f64) -> i32 {
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    if value.is_nan() {
        0
    } else {
        (value * scale + ROUNDER).to_bits() as i32
    }
}

fn read_values(bytes: &mut &[u8], points: &mut [[f64; 2]]) -> Option<()> {
    let Some(&scale) = SCALES.get(usize::from(*bytes.split_off_first()?)) else {
        for [_, value] in points {
            *value = f64::from_le_bytes(take(bytes)?);
        }
        return Some(());
    };
    let short = bytes.split_off(..2 * points.len())?;
    let mut whole = 0_i32;
    for ([_, value], &step) in points.iter_mut().zip(short.as_chunks().0) {
        match i16::from_le_bytes(step) {
            LONG_VALUE => {
                *value = f64::from_le_bytes(take(bytes)?);
                whole = scaled(*value, scale);
            }
            step => {
                whole = whole.wrapping_add(step.into());
                *value = f64::from(whole) / scale;
            }
        }
    }
    Some(())
}

fn write_times(points: &[[f64; 2]], bytes: &mut Vec<u8>) {
    let mut previous: i64 = 0;
    let mut step: i64 = 0;
    let mut long: Vec<u8> = Vec::new();
    bytes.extend(points.iter().map(|[time, _]| {
        let bits = time.to_bits().cast_signed();
        let next = bits.wrapping_sub(std::mem::replace(&mut previous, bits));
        let change = next.wrapping_sub(std::mem::replace(&mut step, next));
        let short = i8::try_from(change).unwrap_or(LONG_TIME);
        if short == LONG_TIME {
            long.extend(change.to_le_bytes());
        }
        short.cast_unsigned()
    }));
    bytes.append(&mut long);
}

fn read_times(bytes: &mut &[u8], points: &mut [[f64; 2]]) -> Option<()> {
    let short = bytes.split_off(..points.len())?;
    let mut bits = 0_i64;
    let mut step = 0_i64;
    for ([time, _], change) in points.iter_mut().zip(short) {
        step = step.wrapping_add(match change.cast_signed() {
            LONG_TIME => i64::from_le_bytes(take(bytes)?),
            short => short.into(),
        });
        bits = bits.wrapping_add(step);
        *time = f64::from_bits(bits.cast_unsigned());
    }
    Some(())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Gives the bytes that a point takes.
    fn round_trip(value: fn(&mut Rng) -> f64) -> usize {
        let mut random = Rng::with_seed(3);
        let mut time = -5.0_f64;
        let odd = [f64::NAN, -0.0, 1e300, -3e9, f64::INFINITY, 0.1 + 0.2];
        let point = |_| match random.u8(..100) {
            0 => {
                time += 1e6 * random.f64();
                [time, random.choice(odd).unwrap()]
            }
            _ => {
                time = f64::from_bits(time.to_bits() + random.u64(..130));
                [time, value(&mut random)]
            }
        };
        let chunk = Chunk::new((0..CHUNK_POINTS).map(point).collect(), vec![0, -7, 300]);
        let bits = |it: &Chunk| Vec::from_iter(it.points.iter().map(|it| it.map(f64::to_bits)));
        let bytes = encode(&chunk);
        let decoded = decode(&bytes).unwrap();
        assert_eq!(
            (bits(&decoded), &decoded.remainders),
            (bits(&chunk), &chunk.remainders)
        );
        assert!(decode(&bytes[..bytes.len() - 7]).is_none());
        bytes.len() / CHUNK_POINTS
    }

    #[test]
    fn every_bit_comes_back_and_few_decimals_take_few_bytes() {
        assert_eq!(round_trip(|random| f64::from_bits(random.u64(..))), 9);
        assert_eq!(
            round_trip(|random| f64::from(random.i32(-9000..9000)) / 1e3),
            3
        );
        assert_eq!(
            round_trip(|random| f64::from(random.i32(1_000_000..1_004_096))),
            3
        );
        assert!(round_trip(|random| random.i32(-16_384..=16_400).into()) <= 4);
    }
}
