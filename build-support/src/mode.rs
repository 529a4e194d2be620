//! `RTC_LINK` and the features, as one decision.

use std::env;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Auto,
    Static,
    Shared,
    Load,
}

impl Mode {
    pub(crate) fn from_environment() -> Result<Self, String> {
        let set = |name| env::var_os(name).is_some();
        if set("DOCS_RS") {
            return Ok(Self::Load);
        }
        let setting = env::var_os("RTC_LINK").unwrap_or_default();
        Self::choose(
            &setting.to_string_lossy(),
            set("CARGO_FEATURE_STATIC"),
            set("CARGO_FEATURE_BINDGEN"),
        )
    }

    fn choose(setting: &str, static_feature: bool, bindgen_feature: bool) -> Result<Self, String> {
        let mode = match setting.trim().to_ascii_lowercase().as_str() {
            "" if static_feature => Self::Static,
            "" | "auto" => Self::Auto,
            "static" => Self::Static,
            "shared" => Self::Shared,
            "load" => Self::Load,
            _ => {
                return Err(format!(
                    "RTC_LINK is {setting:?}; use auto, static, shared or load."
                ));
            }
        };
        if matches!(mode, Self::Static | Self::Shared) && !bindgen_feature {
            return Err(format!(
                "RTC_LINK={setting} needs the feature `bindgen`. Turn it on, or set RTC_LINK=load."
            ));
        }
        Ok(if bindgen_feature { mode } else { Self::Load })
    }
}

#[cfg(test)]
mod tests {
    use super::Mode;

    #[test]
    fn the_variable_beats_the_features() {
        assert_eq!(Mode::choose("", false, true), Ok(Mode::Auto));
        assert_eq!(Mode::choose("", true, true), Ok(Mode::Static));
        assert_eq!(Mode::choose("auto", true, true), Ok(Mode::Auto));
        assert_eq!(Mode::choose("Load", true, true), Ok(Mode::Load));
    }

    #[test]
    fn without_bindgen_only_loading_is_possible() {
        assert_eq!(Mode::choose("", false, false), Ok(Mode::Load));
        assert!(
            Mode::choose("shared", false, false)
                .unwrap_err()
                .contains("`bindgen`")
        );
        assert!(
            Mode::choose("dynamic", false, true)
                .unwrap_err()
                .contains("static, shared or load")
        );
    }
}
