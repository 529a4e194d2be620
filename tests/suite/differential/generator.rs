//! Random headers, and random changes to a project.
//!
//! Most includes have no `__has_include` around them. A probe puts every place for its name into the
//! footprint, which would hide a place that was left out for the include itself.

use super::project::{COMMON_NAMES, Edit, MEMORY_NAMES, SourceKind, mark};
use super::tree::{Change, Encoding};

/// The folders whose files change.
const FOLDERS: [&str; 3] = ["src", "one", "two"];
/// The names that only some trees have a file for.
const RARE_NAMES: [&str; 2] = ["d.h", "sub/e.h"];
/// Other ways to the common names, which always lead to a file.
const DETOURS: [&str; 4] = ["./a.h", "sub/../b.h", "sub/../limits.h", "../last/sub/a.h"];
/// Ways that lead to a file only from some folders, or while a link exists.
const UNCERTAIN_DETOURS: [&str; 8] = [
    "c.h",
    "../a.h",
    "../one/b.h",
    "../two/sub/a.h",
    "link/a.h",
    "link/c.h",
    "link/../a.h",
    "link/../b.h",
];
const LINKED_FOLDERS: [&str; 5] = ["src", "two", "src/sub", "one/sub", "two/sub"];

pub struct Generator {
    random: fastrand::Rng,
    /// One header that needs decoding makes most later compiles use a mirror, so half the seeds have none.
    varies_encoding: bool,
    last_id: usize,
    /// The paths that were given a file or a link, which may since have gone.
    used_paths: Vec<String>,
    edits: Vec<Edit>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            varies_encoding: seed % 2 == 1,
            last_id: 0,
            used_paths: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Enough headers that the first steps already have something to change.
    pub fn first_edits(&mut self) -> Vec<Edit> {
        for _ in 0..8 {
            let path = self.new_path();
            self.write_header(path);
        }
        self.link_folder();
        std::mem::take(&mut self.edits)
    }

    pub fn next_edits(&mut self) -> Vec<Edit> {
        match self.random.u8(..20) {
            0..5 => {
                let path = self.new_path();
                self.write_header(path);
            }
            5..8 => {
                let path = self.used_path();
                self.write_header(path);
            }
            8..10 => {
                let path = self.used_path();
                self.change(Change::Remove { path });
            }
            10..15 => self.move_or_link_file(),
            15 => self.link_folder(),
            16..18 => {
                let name = self.pick(&MEMORY_NAMES);
                let text = self.header();
                self.edits.push(Edit::MemoryHeader { name, text });
            }
            18 => {
                let variant = self.random.u8(..3);
                let chosen = self.pick(&COMMON_NAMES);
                self.edits.push(Edit::Defines { variant, chosen });
            }
            _ => {
                let kind = self.pick(&[SourceKind::File, SourceKind::Memory]);
                self.edits.push(Edit::Source(kind));
            }
        }
        std::mem::take(&mut self.edits)
    }

    /// Provides the headers whose absence can fail a compile, so that a run does not stay failed.
    pub fn repairs(&mut self) -> Vec<Edit> {
        for name in RARE_NAMES {
            let folder = self.pick(&["one", "two"]);
            let path = format!("{folder}/{name}");
            self.change(Change::Remove { path: path.clone() });
            self.used_paths.push(path.clone());
            self.write_header(path);
        }
        std::mem::take(&mut self.edits)
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn change(&mut self, change: Change) {
        self.edits.push(Edit::Tree(change));
    }

    fn new_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    fn new_path(&mut self) -> String {
        let folder = self.pick(&FOLDERS);
        let name = if self.one_in(6) {
            self.pick(&RARE_NAMES)
        } else {
            self.pick(&COMMON_NAMES)
        };
        let path = format!("{folder}/{name}");
        self.used_paths.push(path.clone());
        path
    }

    fn used_path(&mut self) -> String {
        let position = self.random.usize(..self.used_paths.len());
        self.used_paths[position].clone()
    }

    fn move_or_link_file(&mut self) {
        let from = self.used_path();
        let to = self.new_path();
        let change = match self.random.u8(..4) {
            0 => Change::Rename { from, to },
            1 => Change::Copy { from, to },
            2 => Change::HardLink { from, to },
            _ => Change::Symlink {
                target: from,
                link: to,
            },
        };
        self.change(change);
    }

    fn link_folder(&mut self) {
        let target = self.pick(&LINKED_FOLDERS).to_owned();
        let link = format!("{}/link", self.pick(&FOLDERS));
        self.change(Change::Symlink { target, link });
    }

    fn write_header(&mut self, path: String) {
        let text = self.header();
        let encoding = if self.varies_encoding && self.one_in(4) {
            self.pick(&[Encoding::Utf8WithBom, Encoding::Utf16])
        } else {
            Encoding::Utf8
        };
        self.change(Change::Write {
            path,
            text,
            encoding,
        });
    }

    fn header(&mut self) -> String {
        let id = self.new_id();
        let mut body = String::new();
        for _ in 0..self.random.usize(..4) {
            body += &self.directives();
        }
        if self.one_in(24) {
            body += &format!("#warning from header {id}\n");
        }
        body += &mark(id);
        if self.random.bool() {
            format!("#pragma once\n{body}")
        } else {
            format!("#ifndef GUARD_{id}\n#define GUARD_{id}\n{body}#endif\n")
        }
    }

    fn directives(&mut self) -> String {
        if self.one_in(16) {
            // This fails the compile if the tree has no such file.
            let name = self.pick(&RARE_NAMES);
            return format!("#include <{name}>\n");
        }
        if self.one_in(3) {
            return self.probe();
        }
        self.include()
    }

    /// An include that always finds a file.
    fn include(&mut self) -> String {
        let id = self.new_id();
        let name = match self.random.u8(..6) {
            0 => self.pick(&DETOURS),
            1 => self.pick(&MEMORY_NAMES),
            _ => self.pick(&COMMON_NAMES),
        };
        let spelled = self.spell(name);
        match self.random.u8(..15) {
            0..2 => format!("#define NAME_{id} {spelled}\n#include NAME_{id}\n"),
            2..4 => format!("#include STRING({name})\n"),
            4..6 => format!("#include_next {spelled}\n"),
            6 => format!("#if VARIANT == 1\n#include {spelled}\n#endif\n"),
            7 => "#include CHOSEN\n".to_owned(),
            8 => format!("#ifdef NEVER\n#include {spelled}\n#endif\n// #include {spelled}\n"),
            9 => format!("#inc\\\nlude {spelled}\n"),
            10 => format!("#define NAME_{id} {spelled}\n#include_next NAME_{id}\n"),
            _ => format!("#include {spelled}\n"),
        }
    }

    /// A question about a file that may be absent, whose answer shows in the PTX.
    fn probe(&mut self) -> String {
        let id = self.new_id();
        let name = if self.random.bool() {
            self.pick(&RARE_NAMES)
        } else {
            self.pick(&UNCERTAIN_DETOURS)
        };
        let spelled = self.spell(name);
        let condition = match self.random.u8(..6) {
            0 => {
                let path = format!("last/probe_{id}.h");
                let text = format!("#define HAS_{id} __has_include({spelled})\n");
                self.change(Change::write(&path, &text));
                format!("#include <probe_{id}.h>\n#if HAS_{id}")
            }
            1 => format!("#if HAS({spelled})"),
            2 => format!("#define NAME_{id} {spelled}\n#if __has_include(NAME_{id})"),
            _ => format!("#if __has_include({spelled})"),
        };
        if self.one_in(3) {
            format!("{condition}\n{}#endif\n", mark(id))
        } else {
            format!("{condition}\n#include {spelled}\n#endif\n")
        }
    }

    fn spell(&mut self, name: &str) -> String {
        if self.one_in(3) {
            format!("<{name}>")
        } else {
            format!("\"{name}\"")
        }
    }
}
