//! Parsers for the values of options.

use std::time::Duration;

use rtc_compiler::{Dialect, Emit};

/// Checks a list of archs but keeps it as text, because only the compiler can resolve `native`.
pub(super) fn arch(text: &str) -> Result<String, String> {
    rtc_compiler::check_arch_list(text).map_err(|error| error.to_string())?;
    Ok(text.to_owned())
}

pub(crate) fn emit(text: &str) -> Result<Emit, &'static str> {
    if text.eq_ignore_ascii_case("tileir") {
        return Ok(Emit::TileIr);
    }
    let kinds = [
        Emit::Ptx,
        Emit::Cubin,
        Emit::LtoIr,
        Emit::OptixIr,
        Emit::Fatbin,
        Emit::TileIr,
    ];
    for kind in kinds {
        if text.eq_ignore_ascii_case(kind.extension()) {
            return Ok(kind);
        }
    }
    Err("use ptx, cubin, ltoir, optixir, tileir or fatbin")
}

pub(super) fn dialect(text: &str) -> Result<Dialect, &'static str> {
    match text.trim_start_matches(['c', 'C', '+']) {
        "11" => Ok(Dialect::Cpp11),
        "14" => Ok(Dialect::Cpp14),
        "17" => Ok(Dialect::Cpp17),
        "20" => Ok(Dialect::Cpp20),
        "23" => Ok(Dialect::Cpp23),
        _ => Err("use c++11, c++14, c++17, c++20 or c++23"),
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse()
        && let Ok(duration) = Duration::try_from_secs_f64(seconds)
        && !duration.is_zero()
    {
        return Ok(duration);
    }
    Err("give a number of seconds above 0")
}
