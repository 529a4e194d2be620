//! `RTC_LINK` and the features, as one decision.

use std::env;

use crate::Result;

/// What the user asked for. The [plan](crate::plan) says what comes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Auto,
    Static,
    Shared,
    Load,
}

/// The most demanding of the `-sys` crate's features that is on. `static` implies `bindgen`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Feature {
    None,
    Bindgen,
    Static,
}

impl Mode {
    pub(crate) fn from_environment() -> Result<Self> {
        if is_set("DOCS_RS") {
            return Ok(Self::Load);
        }
        let feature = if is_set("CARGO_FEATURE_STATIC") {
            Feature::Static
        } else if is_set("CARGO_FEATURE_BINDGEN") {
            Feature::Bindgen
        } else {
            Feature::None
        };
        let setting = env::var_os("RTC_LINK").unwrap_or_default();
        Self::choose(&setting.to_string_lossy(), feature)
    }

    fn choose(setting: &str, feature: Feature) -> Result<Self> {
        let mode = match setting.trim().to_ascii_lowercase().as_str() {
            "" if feature == Feature::Static => Self::Static,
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
        match (mode, feature) {
            (Self::Static | Self::Shared, Feature::None) => Err(format!(
                "RTC_LINK={setting} needs the feature `bindgen`. Turn it on, or set RTC_LINK=load."
            )),
            (_, Feature::None) => Ok(Self::Load),
            _ => Ok(mode),
        }
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some()
}

#[cfg(test)]
mod tests {
    use super::{Feature, Mode};

    #[test]
    fn the_variable_beats_the_features() {
        assert_eq!(Mode::choose("", Feature::Bindgen), Ok(Mode::Auto));
        assert_eq!(Mode::choose("", Feature::Static), Ok(Mode::Static));
        assert_eq!(Mode::choose("auto", Feature::Static), Ok(Mode::Auto));
        assert_eq!(Mode::choose("Load", Feature::Static), Ok(Mode::Load));
    }

    #[test]
    fn without_bindgen_only_loading_is_possible() {
        assert_eq!(Mode::choose("", Feature::None), Ok(Mode::Load));
        let message = Mode::choose("shared", Feature::None).unwrap_err();
        assert!(message.contains("`bindgen`"), "{message}");
    }

    #[test]
    fn an_unknown_mode_gets_the_list_of_modes() {
        let message = Mode::choose("dynamic", Feature::Bindgen).unwrap_err();
        assert!(message.contains("static, shared or load"), "{message}");
    }
}
