//! How the images in a fatbin are compressed.
//!
//! Left to itself, nvFatbin compresses PTX, LTO-IR, and cubins of more than about 10 MB. nvcc also has it
//! compress every cubin of debug code, and of code that is still to be linked.

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Packing {
    is_off: bool,
    compresses_all: bool,
    mode: CompressMode,
    /// Whether the images are compressed together, and not one by one.
    concatenates: bool,
    pub(crate) is_debug: bool,
    /// Whether the code was compiled with `-ewp`.
    pub(crate) is_extensible: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum CompressMode {
    #[default]
    Default,
    None,
    Size,
    Speed,
    Balance,
}

impl Packing {
    /// Applies one of the options of nvcc's `fatbinary`, and tells whether it is one for compression.
    pub(crate) fn apply(&mut self, option: &str) -> bool {
        match option.trim_start_matches('-') {
            "compress=true" => self.is_off = false,
            "compress=false" => self.is_off = true,
            "compress-all" => self.compresses_all = true,
            "compress-mode=default" => self.mode = CompressMode::Default,
            "compress-mode=none" => self.mode = CompressMode::None,
            "compress-mode=size" => self.mode = CompressMode::Size,
            "compress-mode=speed" => self.mode = CompressMode::Speed,
            "compress-mode=balance" => self.mode = CompressMode::Balance,
            "concat" => self.concatenates = true,
            _ => return false,
        }
        true
    }

    /// What the request's flags ask for, as options of nvFatbin. Bundles store these words.
    pub(crate) fn requested_options(self) -> Vec<&'static str> {
        // In CUDA 12.4, `-compress-all` would win over this option, as it does not under nvcc.
        if !self.compresses() {
            return vec!["-compress=false"];
        }
        let mut options = Vec::new();
        if self.compresses_all {
            options.push("-compress-all");
        }
        match self.mode {
            CompressMode::Default | CompressMode::None => {}
            CompressMode::Size => options.push("-compress-mode=size"),
            CompressMode::Speed => options.push("-compress-mode=speed"),
            CompressMode::Balance => options.push("-compress-mode=balance"),
        }
        if self.concatenates {
            options.push("-concat");
        }
        options
    }

    /// All of nvFatbin's options, for code that is `relocatable` or not.
    pub(crate) fn options(mut self, relocatable: bool) -> Vec<String> {
        self.compresses_all |= relocatable || self.is_extensible;
        let mut options = self.requested_options();
        if self.is_debug {
            options.push("-g");
        }
        options.into_iter().map(str::to_owned).collect()
    }

    fn compresses(self) -> bool {
        !self.is_off && self.mode != CompressMode::None
    }
}
