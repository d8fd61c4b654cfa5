//! Gets libzmq's source out of `zeromq-src`, whose own interface gives it only after compiling it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A package of nothing else. Cargo can describe it from the crates that this build has downloaded.
const MANIFEST: &str = r#"
[package]
name = "locate"
edition = "2024"

[lib]
path = "lib.rs"

[dependencies]
zeromq-src = "=0.3.6"

[workspace]
"#;

/// Makes a copy that may be patched, and gives its folder.
pub fn copy_to(out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let copy = out.join("source");
    if copy.exists() {
        // Its files are patched already.
        fs::remove_dir_all(&copy)?;
    }
    let vendor = locate(out)?.join("vendor");
    for folder in ["include", "src", "external"] {
        dircpy::copy_dir(vendor.join(folder), copy.join(folder))?;
    }
    Ok(copy)
}

fn locate(out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let manifest = out.join("Cargo.toml");
    fs::write(&manifest, MANIFEST)?;
    let answer = Command::new(env::var("CARGO")?)
        .args(["metadata", "--offline", "--format-version", "1"])
        .args(["--filter-platform", &env::var("HOST")?])
        .arg("--manifest-path")
        .arg(&manifest)
        .output()?;
    if !answer.status.success() {
        let cause = String::from_utf8_lossy(&answer.stderr);
        return Err(format!("cargo cannot find zeromq-src: {cause}").into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&answer.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|it| it["name"] == "zeromq-src");
    let folder = package.and_then(|it| Path::new(it["manifest_path"].as_str()?).parent());
    Ok(folder.ok_or("cargo does not list zeromq-src")?.to_owned())
}
