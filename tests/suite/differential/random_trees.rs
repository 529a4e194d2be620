//! Seeded random trees of headers, changed step by step and compiled after each change.

use std::ops::Range;

use rtc_compiler::{Compiler, Output};

use super::generator::Generator;
use super::project::{Project, SOURCE_COUNT, SourceKind, Weight};
use super::tree::has_byte_order_mark;
use crate::bare_nvrtc::Outcome;
use crate::support::*;

/// The part of a result that must not depend on who compiled it, or where.
#[derive(Debug, PartialEq)]
enum Summary {
    Compiled { code: Vec<String>, warnings: usize },
    Failed,
}

/// How often each thing that the test is about took place.
#[derive(Debug, Default)]
struct Counts {
    steps: u64,
    failed_steps: u64,
    steps_with_warnings: u64,
    /// Hits just after a change, which the footprint had to find harmless.
    hits_after_a_change: u64,
    hits_in_a_copy: u64,
    pch_reuses: u64,
    mirrored_compiles: u64,
}

struct Run<'a> {
    generator: Generator,
    project: Project,
    /// Lives through all the steps, with all that it keeps in memory and its precompiled headers.
    long_lived: Compiler,
    /// Keeps no result and no precompiled header.
    plain: Compiler,
    counts: &'a mut Counts,
}

impl Summary {
    fn compiled(ptx: &str, log: &str) -> Self {
        // The constants of libcu++ that nothing reaches are cut.
        let code = ptx
            .lines()
            .filter(|line| !line.starts_with("//") && !line.contains("4cuda3std"));
        Self::Compiled {
            code: code.map(str::to_owned).collect(),
            warnings: log.matches("): warning").count(),
        }
    }

    fn of_bare(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Compiled { ptx, log } => Self::compiled(ptx, log),
            Outcome::Failed { .. } => Self::Failed,
        }
    }
}

#[track_caller]
fn assert_agrees(ours: &rtc_compiler::Result<Output>, reference: &Outcome, what: &str) {
    let (Outcome::Compiled { log, .. } | Outcome::Failed { log, .. }) = reference;
    match ours {
        Ok(output) => {
            let summary = Summary::compiled(output.ptx().unwrap(), output.log());
            let expected = Summary::of_bare(reference);
            assert_eq!(summary, expected, "{what}. Bare NVRTC's log:\n{log}");
            assert_eq!(output.not_cached(), None, "{what}");
        }
        Err(error) => {
            let has_failed = matches!(reference, Outcome::Failed { .. });
            assert!(has_failed, "{what} fails only with us: {error}");
            assert_has(error.log(), &["error"]);
            println!("{what} fails, as bare NVRTC does: {log}");
        }
    }
}

impl<'a> Run<'a> {
    fn new(seed: u64, weight: Weight, counts: &'a mut Counts) -> Self {
        let mut generator = Generator::new(seed);
        let source_kind = match seed % 3 {
            2 => SourceKind::Memory,
            _ => SourceKind::File,
        };
        let mut project = Project::new(source_kind, weight);
        for edit in generator.first_edits() {
            println!("{edit:?}");
            project.edit(edit);
        }
        // Each worker has its own precompiled headers, so a second one would reuse fewer.
        let cache = project.folder.path("cache");
        let long_lived = with_workers().jobs(1).cache_dir(cache);
        let plain = with_workers().no_cache().no_precompiled_headers();
        Self {
            generator,
            project,
            long_lived: long_lived.build().unwrap(),
            plain: plain.build().unwrap(),
            counts,
        }
    }

    fn take_steps(mut self, steps: usize) {
        let mut last = None;
        for step in 0..steps {
            let edits = match last {
                Some(Summary::Failed) => self.generator.repairs(),
                _ => self.generator.next_edits(),
            };
            for edit in edits {
                println!("step {step}: {edit:?}");
                self.project.edit(edit);
            }
            let summary = self.compare();
            self.counts.steps += 1;
            match summary {
                Summary::Failed => self.counts.failed_steps += 1,
                Summary::Compiled { warnings: 1.., .. } => self.counts.steps_with_warnings += 1,
                Summary::Compiled { .. } => {}
            }
            last = Some(summary);
        }
        self.counts.pch_reuses += self.long_lived.stats().pch_reuses;
    }

    /// Compiles every source as a batch, and one of them in each other way. Gives that one's result.
    fn compare(&mut self) -> Summary {
        let root = self.project.root();
        let numbers = Vec::from_iter(0..SOURCE_COUNT);
        let mut requests = Vec::new();
        let mut references = Vec::new();
        for &number in &numbers {
            requests.push(self.project.request(&root, number));
            references.push(self.project.reference(number));
        }
        let batch = self.long_lived.compile_all(&requests);
        assert_eq!(batch.len(), SOURCE_COUNT);
        for (result, reference) in batch.iter().zip(&references) {
            assert_agrees(result, reference, "the batch");
            if let Ok(output) = result {
                self.count(output);
            }
        }

        let number = self.generator.pick(&numbers);
        let reference = &references[number];
        let fresh = self.plain.compile(&requests[number]);
        assert_agrees(&fresh, reference, "the fresh compile");
        let from_disk = self.project.folder.cached().compile(&requests[number]);
        assert_agrees(&from_disk, reference, "the result from disk");
        if let (Ok(fresh), Ok(from_disk)) = (&fresh, &from_disk) {
            assert!(from_disk.is_cached(), "a new compiler must have a hit");
            assert_eq!(from_disk.log(), fresh.log());
            if self.generator.one_in(3) {
                self.compare_copy(number, reference, fresh);
            }
        }
        Summary::of_bare(reference)
    }

    fn compare_copy(&mut self, number: usize, reference: &Outcome, original: &Output) {
        let elsewhere = Folder::new();
        let root = elsewhere.path("copy");
        self.project.copy_to(&root);
        let request = self.project.request(&root, number);
        let result = self.project.folder.cached().compile(request);
        assert_agrees(&result, reference, "the copy");
        let output = result.unwrap();
        assert!(output.is_cached(), "a copy of the tree must be a hit");
        let old_root = self.project.root();
        let expected_log = original
            .log()
            .replace(old_root.to_str().unwrap(), root.to_str().unwrap());
        assert_eq!(output.log(), expected_log);
        self.counts.hits_in_a_copy += 1;
    }

    fn count(&mut self, output: &Output) {
        let mut dependencies = output.dependencies().iter();
        if output.is_cached() {
            self.counts.hits_after_a_change += 1;
        } else if dependencies.any(|file| has_byte_order_mark(file)) {
            // A file that needs decoding reaches NVRTC only through a mirror.
            self.counts.mirrored_compiles += 1;
        }
    }
}

/// A failure's output ends with the seed and the edits that led to it.
fn compare_trees(seeds: Range<u64>, steps: usize, weight: Weight) -> Counts {
    let mut counts = Counts::default();
    for seed in seeds {
        println!("seed {seed}");
        Run::new(seed, weight, &mut counts).take_steps(steps);
    }
    println!("counts: {counts:?}");
    counts
}

fn compare_light_trees(seeds: Range<u64>, steps: usize) {
    let counts = compare_trees(seeds, steps, Weight::Light);
    assert!(counts.failed_steps > 0);
    assert!(counts.failed_steps < counts.steps / 4);
    assert!(counts.steps_with_warnings > 0);
    assert!(counts.hits_after_a_change > 0);
    assert!(counts.hits_in_a_copy > 0);
    assert!(counts.mirrored_compiles > 0);
}

fn compare_heavy_trees(seeds: Range<u64>, steps: usize) {
    let counts = compare_trees(seeds, steps, Weight::Heavy);
    assert!(counts.failed_steps < counts.steps / 2);
    assert_eq!(counts.pch_reuses > 0, since(12, 0));
}

#[test]
fn a_changing_tree_gives_bare_nvrtcs_code_fresh_and_from_the_cache() {
    alone(|_| {}, || compare_light_trees(0..6, 15));
}

#[test]
fn a_changing_tree_gives_bare_nvrtcs_code_through_precompiled_headers() {
    alone(|_| {}, || compare_heavy_trees(0..1, 10));
}

#[test]
#[ignore = "takes 1,500 steps, which is about five minutes"]
fn long_run_of_changing_trees() {
    alone(|_| {}, || compare_light_trees(100..150, 30));
}

#[test]
#[ignore = "takes 200 steps with a heavy header, which is about five minutes"]
fn long_run_of_changing_trees_with_precompiled_headers() {
    alone(|_| {}, || compare_heavy_trees(200..210, 20));
}
