//! Gives the Windows programs their icon, version and manifest.

use std::error::Error;

const ICON: &str = "../icons/mads-studio.ico";
const MANIFEST: &str = "../packaging/windows/programs.manifest";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed={ICON}");
    println!("cargo:rerun-if-changed={MANIFEST}");
    if std::env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        winresource::WindowsResource::new()
            .set_icon(ICON)
            .set_manifest_file(MANIFEST)
            .set("ProductName", "MADS Studio")
            // Windows shows this as the program's name, as in the firewall's question.
            .set("FileDescription", "MADS Studio")
            .set("LegalCopyright", "The MADS Studio contributors")
            .compile()?;
    }
    Ok(())
}
