mod peers;

use proptest::prelude::*;

use super::*;
use crate::Pointer;
use crate::series::Field;

fn parse_json_parts(bytes: &[u8], selection: &Selection) -> Result<Value, DecodeError> {
    parse(bytes, Format::Json, selection)
}

fn parse_msgpack_parts(bytes: &[u8], selection: &Selection) -> Result<Value, DecodeError> {
    parse(bytes, Format::MsgPack, selection)
}

fn parse_msgpack(bytes: &[u8]) -> Result<Value, DecodeError> {
    parse_msgpack_parts(bytes, &WHOLE)
}

#[test]
fn what_is_not_selected_is_skipped_whatever_it_holds() {
    let selection = Selection::of([&["v".to_owned()][..]].into_iter());
    let only_v = Ok(Value::object([("v", Value::Integer(1))]));
    assert_eq!(
        parse_json_parts(br#"{"w":[1,{"v":2}],"v":1}"#, &selection),
        only_v
    );
    assert_eq!(
        parse_msgpack_parts(
            b"\x83\xa1t\xd4\x05\x09\x07\xc4\x01\xff\xa1v\x01",
            &selection
        ),
        only_v
    );
    let deep = [&b"\x81\xa1w"[..], &[0x91; 100_000], &[1]].concat();
    assert!(parse_msgpack_parts(&deep, &selection).is_err());
}

#[test]
fn pythons_words_are_numbers_outside_strings_only() {
    let value = parse_json(br#"[null,NaN,"\"NaN\\",-Infinity,null,Infinity]"#).unwrap();
    let expected = r#"Array([Null, Float(NaN), Text("\"NaN\\"), Float(-inf), Null, Float(inf)])"#;
    assert_eq!(format!("{value:?}"), expected);
}

#[test]
fn a_number_keeps_its_kind_and_its_digits() {
    let cases = [
        ("-0", "Float(-0.0)"),
        ("1.0", "Float(1.0)"),
        ("-9223372036854775808", "Integer(-9223372036854775808)"),
        ("-9223372036854775809", "Float(-9.223372036854776e18)"),
        ("18446744073709551615", "Integer(18446744073709551615)"),
        ("18446744073709551616", "Float(1.8446744073709552e19)"),
        ("-1e999", "Float(-inf)"),
        ("-nan(ind)\0", "Float(NaN)"),
    ];
    for (json, expected) in cases {
        let value = parse_json(json.as_bytes()).unwrap();
        assert_eq!(format!("{value:?}"), expected);
    }
}

#[test]
fn what_is_skipped_has_the_same_limits() {
    let nothing = Selection::default();
    let nested = |depth: usize| {
        format!(
            "{}1{}",
            r#"{"a":["#.repeat(depth / 2),
            "]}".repeat(depth / 2)
        )
    };
    assert!(parse_json_parts(nested(MAX_DEPTH).as_bytes(), &nothing).is_ok());
    let too_deep = format!("[{}]", nested(MAX_DEPTH));
    assert_eq!(
        parse_json_parts(too_deep.as_bytes(), &nothing),
        Err(DecodeError::TooDeep)
    );
    let list = |items: usize| format!("[{}0]", "0,".repeat(items - 1));
    assert!(parse_json_parts(list(MAX_VALUES - 1).as_bytes(), &nothing).is_ok());
    assert_eq!(
        parse_json_parts(list(MAX_VALUES).as_bytes(), &nothing),
        Err(DecodeError::TooManyValues)
    );
}

#[test]
fn msgpack_keeps_odd_keys_bytes_and_extensions() {
    let json = |bytes: &[u8]| parse_msgpack(bytes).unwrap().to_string();
    assert_eq!(json(b"\x82\x01\x0a\xc3\x14"), r#"{"1":10,"true":20}"#);
    assert_eq!(
        json(b"\xd6\xff\x65\x53\xf1\x00"),
        r#""2023-11-14T22:13:20Z""#
    );
    assert_eq!(json(b"\xd4\x05\x09"), r#"{"$ext":5,"bytes":[9]}"#);
    assert_eq!(json(b"\x81\x81\x01\x02\x03"), r#"{"(key 0)":3}"#);
    assert_eq!(parse_msgpack(b"\xc4\x01\xff"), Ok(Value::Bytes(vec![255])));
    assert!(parse_msgpack(b"\x01\x02").is_err());
}

#[test]
fn the_limits_are_exact() {
    let nested = |depth: usize| [vec![0x91; depth], vec![1]].concat();
    assert!(parse_msgpack(&nested(MAX_DEPTH)).is_ok());
    assert_eq!(
        parse_msgpack(&nested(MAX_DEPTH + 1)),
        Err(DecodeError::TooDeep)
    );
    assert_eq!(parse_json(&[b'['; 5000]), Err(DecodeError::TooDeep));
    let wide = [b"\xdd\xff\xff\xff\xff".to_vec(), vec![0; MAX_VALUES]].concat();
    assert_eq!(parse_msgpack(&wide), Err(DecodeError::TooManyValues));
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(|n| Value::Integer(n.into())),
        any::<u64>().prop_map(|n| Value::Integer(n.into())),
        proptest::num::f64::NORMAL.prop_map(Value::Float),
        "(NaN|null|\"|\\\\|.){0,4}".prop_map(Value::Text),
    ];
    leaf.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            proptest::collection::vec(inner.clone(), 0..4).prop_map(Value::Array),
            proptest::collection::vec(("[ab01*]|.{0,3}", inner), 0..4).prop_map(Value::Object),
        ]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_field_has_the_same_samples_in_a_selection_as_in_the_whole(
        value in values(),
        pointers in proptest::collection::vec("(/[ab01*]){0,3}", 1..4),
    ) {
        let fields: Vec<Field> = pointers.iter().map(|at| format!("t:{at}").parse().unwrap()).collect();
        let selection = Selection::of(fields.iter().flat_map(Field::pointers).map(Pointer::steps));
        let json = parse_json_parts(value.to_string().as_bytes(), &selection).unwrap();
        let packed = parse_msgpack_parts(&rmp_serde::to_vec(&value).unwrap(), &selection).unwrap();
        for field in &fields {
            let [whole, json, packed] = [&value, &json, &packed].map(|it| format!("{:?}", field.samples(it, 0.0)));
            prop_assert_eq!([&json, &packed], [&whole; 2]);
        }
    }

    #[test]
    fn a_selection_is_readable_exactly_if_the_whole_is(
        text in r#"(\[|\]|,|"|\\ud800|\\udc00|\\|nan|null|-|1e999|1e9|0|9{330}|\[{101}1\]{101}|é){1,5}"#,
    ) {
        let json = format!(r#"{{"w":[{text}],"v":1}}"#);
        let selection = Selection::of([&["v".to_owned()][..]].into_iter());
        prop_assert_eq!(parse_json_parts(json.as_bytes(), &selection).is_ok(), parse_json(json.as_bytes()).is_ok());
    }

    #[test]
    fn what_is_written_is_read_back(value in values()) {
        prop_assert_eq!(&parse_msgpack(&rmp_serde::to_vec(&value).unwrap()).unwrap(), &value);
        let with_word = parse_json(format!("[{value},Infinity]").as_bytes()).unwrap();
        prop_assert_eq!(with_word, Value::Array(vec![value, f64::INFINITY.into()]));
    }
}
