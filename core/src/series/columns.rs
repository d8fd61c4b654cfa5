//! A whole chunk's points as bytes: the values, then the times, and then any remainders.
//!
//! A time is written as the second difference of its bits. At a steady rate that takes one byte.

use super::chunk::{CHUNK_POINTS, Chunk};

/// Eight bytes follow it.
const LONG: i8 = i8::MIN;

pub(super) fn encode(chunk: &Chunk) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(10 * CHUNK_POINTS);
    bytes.resize(8 * chunk.points.len(), 0);
    for (place, [_, value]) in bytes.as_chunks_mut().0.iter_mut().zip(&chunk.points) {
        *place = value.to_le_bytes();
    }
    let (mut previous, mut step): (i64, i64) = (0, 0);
    for bits in chunk
        .points
        .iter()
        .map(|[time, _]| time.to_bits().cast_signed())
    {
        let next = bits.wrapping_sub(std::mem::replace(&mut previous, bits));
        let change = next.wrapping_sub(std::mem::replace(&mut step, next));
        let short = i8::try_from(change).unwrap_or(LONG);
        bytes.push(short.cast_unsigned());
        if short == LONG {
            bytes.extend(change.to_le_bytes());
        }
    }
    bytes.extend(chunk.remainders.iter().flat_map(|it| it.to_le_bytes()));
    bytes
}

pub(super) fn decode(bytes: &[u8]) -> Option<Chunk> {
    let (values, mut rest) = bytes.split_at_checked(8 * CHUNK_POINTS)?;
    let (mut points, mut bits, mut step): (Vec<[f64; 2]>, i64, i64) =
        (Vec::with_capacity(CHUNK_POINTS), 0, 0);
    for value in values.as_chunks().0 {
        step = step.wrapping_add(match rest.split_off_first()?.cast_signed() {
            LONG => i64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?),
            short => short.into(),
        });
        bits = bits.wrapping_add(step);
        points.push([
            f64::from_bits(bits.cast_unsigned()),
            f64::from_le_bytes(*value),
        ]);
    }
    Some(Chunk::new(
        points,
        rest.as_chunks()
            .0
            .iter()
            .map(|it| i16::from_le_bytes(*it))
            .collect(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_comes_back() {
        let (mut random, mut time) = (fastrand::Rng::with_seed(3), -5.0_f64);
        let point = |_| {
            time = if random.u8(..) == 0 {
                time + 1e6 * random.f64()
            } else {
                f64::from_bits(time.to_bits() + random.u64(..300))
            };
            [time, f64::from_bits(random.u64(..))]
        };
        let chunk = Chunk::new((0..CHUNK_POINTS).map(point).collect(), vec![0, -7, 300]);
        let (bytes, bits) = (encode(&chunk), |it: &Chunk| {
            Vec::from_iter(it.points.iter().map(|it| it.map(f64::to_bits)))
        });
        let decoded = decode(&bytes).unwrap();
        assert_eq!(
            (bits(&decoded), &decoded.remainders),
            (bits(&chunk), &chunk.remainders)
        );
        assert!(decode(&bytes[..9 * CHUNK_POINTS - 1]).is_none());
    }
}
