use proptest::prelude::*;

use super::proof::Transcript;
use super::*;

// These values come from the formulas of MADS's protocol, worked out with other libraries.
const FILE: &str = "mads-edit-password v1 argon2id13 1 8192 AAECAwQFBgcICQoLDA0ODw== \
    0/XHj8I2qe0nZIGP2R4gI6kZTGZtgbrKALDfAz/SicU= od6urvbrwM1rztKa43AntAdrEIQAff4FWZtP1U0O7U4=\n";

fn hex(bytes: Digest) -> String {
    bytes.map(|byte| format!("{byte:02x}")).concat()
}

#[test]
fn the_file_a_proof_and_a_signature_are_those_of_mads() {
    let password = Password::from("open sesame".to_owned());
    let salt = std::array::from_fn(|at| at as u8);
    let cost = Cost::new(1, 8192).unwrap();
    let verifier = Verifier::new(&password, salt, cost).unwrap();
    assert_eq!(verifier.to_string(), FILE);

    let arguments = ["099489fa593cd973", "[agents]\ntimecode_fps = 50\n"];
    let transcript = Transcript::new([&[0x11; 32], &[0x22; 32]], b"put", &arguments);
    let proof = ClientSecrets::derive(&password, salt, cost)
        .unwrap()
        .prove(&transcript);
    assert_eq!(
        hex(proof),
        "b77e46442b1f1d0dcc21a6a7751006000037566cb809fa3050f47df3e8020a0f"
    );
    assert!(verifier.accepts(&transcript, &proof) && !verifier.accepts(&transcript, &[0; 32]));
    assert_eq!(
        hex(verifier.sign(&transcript, &["v3.0.0", "ok", "bd3706902bd9d5fd"])),
        "9c53c634fb7fccf656ab52795ac39b6b3108b006daf87ac2a4c6d6286bffbb2e"
    );
}

#[test]
fn a_file_is_read_however_it_was_saved_but_not_with_a_cost_past_the_limits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("\u{feff}{}\r\nmore", FILE.trim())).unwrap();
    assert_eq!(
        Verifier::read(file.path()).unwrap().unwrap().to_string(),
        FILE
    );
    for (old, new) in [
        (" 1 ", " 5 "),
        ("8192", "2147483648"),
        ("v1", "v2"),
        ("Dw==", "Dw"),
    ] {
        assert!(FILE.replace(old, new).parse::<Verifier>().is_err(), "{new}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_damaged_file_is_refused_or_reads_back_as_it_is(at in 0..FILE.len() - 1, byte in "[ -~]") {
        let text = format!("{}{byte}{}", &FILE[..at], &FILE[at + 1..]);
        if let Ok(verifier) = text.parse::<Verifier>() {
            prop_assert!(verifier.to_string().parse::<Verifier>().unwrap() == verifier);
        }
    }
}
