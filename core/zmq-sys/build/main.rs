//! Compiles libzmq from the sources in `zeromq-src`, patched, against a static libsodium.

mod platform;
mod source;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use platform::System;

/// These need libraries that we do not have, or are for transports that MADS does not use.
const LEFT_OUT: [&str; 2] = ["ws_", "wss_"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=build");
    println!("cargo:rerun-if-changed=patches");
    let system = System::of_target()?;
    let out: PathBuf = env::var("OUT_DIR")?.into();
    if system == System::Windows {
        write_unix_headers(&out)?;
    }
    let missing = |_| {
        format!(
            "libsodium was not found. On Windows: {}",
            platform::WINDOWS_RECIPE
        )
    };
    let (sodium_lib, sodium_include) = libsodium().map_err(missing)?;
    let source = source::copy_to(&out)?;
    apply_patches(&source)?;
    fs::write(source.join("src/platform.hpp"), system.header())?;

    let mut build = cc::Build::new();
    build.cpp(true).std("c++14").warnings(false);
    if system == System::Windows {
        // Otherwise the programs would need libstdc++ as a DLL.
        build.cpp_link_stdlib(None);
    }
    build.include(&out).include(sodium_include);
    build.file(write_unit(&source.join("src"))?);
    // A function that other libraries could replace is never inlined.
    build.flag("-fvisibility=hidden");
    // One unit has more sections than a plain Windows object file holds.
    build.flag_if_supported("-Wa,-mbig-obj");
    build.out_dir(out.join("lib")).compile("zmq");

    println!("cargo:rustc-link-search={}", sodium_lib.display());
    println!("cargo:rustc-link-lib=static=sodium");
    if system == System::Windows {
        let wepoll = source.join("external/wepoll/wepoll.c");
        cc::Build::new()
            .file(wepoll)
            .warnings(false)
            .compile("wepoll");
        println!("cargo:rustc-link-lib=advapi32");
        println!("cargo:rustc-link-lib=iphlpapi");
        println!("cargo:rustc-link-lib=static:-bundle=stdc++");
    }
    Ok(())
}

/// Each patch changes one file, and no two change the same.
fn apply_patches(source: &Path) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir("patches")? {
        let text = fs::read_to_string(entry?.path())?;
        let patch = diffy::Patch::from_str(&text)?;
        let name = patch.modified().and_then(|name| name.strip_prefix("b/"));
        let file = source.join(name.ok_or("a patch must name its file")?);
        fs::write(&file, diffy::apply(&fs::read_to_string(&file)?, &patch)?)?;
    }
    Ok(())
}

/// One file that includes all the others. libzmq is many small functions, which the compiler can
/// inline only if it sees them together.
fn write_unit(folder: &Path) -> io::Result<PathBuf> {
    let mut lines: Vec<String> = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".cpp") && !LEFT_OUT.iter().any(|start| name.starts_with(start)) {
            lines.push(format!("#include \"{name}\"\n"));
        }
    }
    lines.sort();
    let unit = folder.join("whole.cc");
    fs::write(&unit, lines.concat())?;
    Ok(unit)
}

/// libzmq takes every compiler but MSVC for a Unix one. `out` is on its include path.
fn write_unix_headers(out: &Path) -> io::Result<()> {
    fs::create_dir_all(out.join("sys"))?;
    fs::write(out.join("sys/socket.h"), "#include <winsock2.h>\n")?;
    fs::write(out.join("sys/un.h"), "#include <afunix.h>\n")
}

/// Its library and its headers. `libsodium-sys-stable` says where it built them, unless it was
/// pointed at ready ones.
fn libsodium() -> Result<(PathBuf, PathBuf), env::VarError> {
    let lib: PathBuf = env::var("DEP_SODIUM_LIB")
        .or_else(|_| env::var("SODIUM_LIB_DIR"))?
        .into();
    let include: PathBuf =
        env::var("DEP_SODIUM_INCLUDE").map_or_else(|_| lib.join("../include"), PathBuf::from);
    Ok((lib, include))
}
