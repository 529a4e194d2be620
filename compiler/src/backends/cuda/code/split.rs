//! Compiling a program's kernels in parts, side by side.
//!
//! Each part is the whole text with the other parts' kernels emptied, so that symbols get the names that they
//! would have in the whole. The parts' PTX is joined, and assembled once.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::thread;

use rtc::nvrtc::Nvrtc;
use rtc_image::EMPTY_KERNEL_MARK;
use rtc_slicer::Kernels;

use super::assembly::Assembly;
use super::store::Store;
use super::{Code, Program, threads};
use crate::Emit;
use crate::backends::code_use::{CodeUse, NoSplit};
use crate::backends::cores::side_by_side;
use crate::backends::cuda::call::Source;
use crate::backends::cuda::layout::plain_program_name;
use crate::backends::cuda::runner::Runner;
use crate::backends::pieces::{Piece, with_nul};
use crate::model::artifact::Instantiation;
use crate::util::hash::digest_of_bytes;

/// The front end reads one part at a time, so with more parts or more text it would take longer than the rest.
const MOST_PARTS: usize = 32;
const MOST_TEXT_BYTES: usize = 1536 << 10;

/// Kernels that have this many tokens of functions and templates beside them are taken to be slow to compile.
const HEAVY_TOKENS: usize = 10_000;
const HEAVY_KERNELS_IN_A_PART: usize = 2;
const LIGHT_KERNELS_IN_A_PART: usize = 8;

/// What the threads need to compile any one part.
struct Parts<'a> {
    nvrtc: &'a Nvrtc,
    store: &'a Store,
    program: &'a Program<'a>,
    kernels: &'a Kernels,
    name: String,
    options: Vec<String>,
    /// The part of each of the `kernels`.
    kernel_parts: Vec<usize>,
    /// The part of each of the program's expressions.
    expression_parts: Vec<usize>,
}

struct CompiledPart {
    code: Code,
    was_reused: bool,
}

/// Gives the code, and the log of `run_front_end` on the whole. Only that finds the mistakes that take two kernels,
/// such as their declaring one `extern __shared__` array with two types.
pub(super) fn compile(
    runner: &mut Runner<'_>,
    program: &Program<'_>,
    kernels: &Kernels,
    store: &Store,
    run_front_end: impl FnOnce(&mut Runner<'_>) -> crate::Result<String>,
) -> Result<(Code, String), NoSplit> {
    let count = part_count(program, kernels)?;
    if runner.release < threads::FIRST_WITH_THREADS {
        return Err(NoSplit::OldToolkit);
    }
    let parts = Parts {
        nvrtc: &runner.nvrtc,
        store,
        program,
        kernels,
        name: plain_program_name(&runner.task.unit),
        options: Vec::from_iter(
            program
                .options
                .iter()
                .map(|each| each.replace("-arch=sm_", "-arch=compute_")),
        ),
        kernel_parts: Vec::from_iter(kernels.list.iter().map(|each| part_of(&each.head, count))),
        expression_parts: Vec::from_iter(
            program.expressions.iter().map(|each| part_of(each, count)),
        ),
    };
    let numbers = parts.numbers_in_use();
    let compiled = side_by_side(
        runner.cores,
        &numbers,
        |&number| parts.compile(number),
        Option::is_none,
    );
    let compiled: Vec<_> = compiled
        .into_iter()
        .collect::<Option<_>>()
        .ok_or(NoSplit::PartFailed)?;

    let (mut piece, ptx) = join(&compiled, program.expressions)?;
    // Nothing has checked that the instantiations are as they would be alone.
    piece.kernels_affect_one_another = runner.task.expressions.len() > 1;

    if runner.task.keeps_ptx {
        piece.ptx = Some(ptx.clone());
    }
    let log = if program.kind == Emit::Ptx {
        piece.image = with_nul(ptx);
        run_front_end(runner)
    } else {
        let assembly = Assembly::new(runner, program, &ptx).ok_or(NoSplit::PartFailed)?;
        let (assembled, log) = thread::scope(|scope| {
            let assembling = scope.spawn(|| assembly.run(&mut piece));
            let log = run_front_end(runner);
            (assembling.join(), log)
        });
        let assembled = assembled.unwrap_or_else(|panic| resume_unwind(panic));
        assembled.ok_or(NoSplit::PartFailed)?;
        log
    };
    let log = log.map_err(|_| NoSplit::PartFailed)?;
    runner.code_use = CodeUse::Split {
        parts: compiled.len(),
        reused: compiled.iter().filter(|part| part.was_reused).count(),
    };
    let code = Code {
        piece,
        front_end_warned: !log.trim().is_empty(),
    };
    Ok((code, log))
}

/// A piece with the parts' symbols and logs but no image yet, and their joined PTX.
fn join(compiled: &[CompiledPart], expressions: &[String]) -> Result<(Piece, String), NoSplit> {
    let mut texts = Vec::new();
    let mut symbols = BTreeMap::new();
    let mut piece = Piece::default();
    for CompiledPart { code, .. } in compiled {
        texts.push(str::from_utf8(&code.piece.image).map_err(|_| NoSplit::PartFailed)?);
        symbols.extend(
            code.piece
                .symbols
                .iter()
                .map(|each| (&each.expression, &each.symbol)),
        );
        piece.log += &code.piece.log;
    }
    for expression in expressions {
        piece.symbols.push(Instantiation {
            expression: expression.clone(),
            symbol: symbols[expression].clone(),
        });
    }
    // NVRTC instantiates its expressions in the order of their text.
    let in_order = Vec::from_iter(symbols.values().map(|symbol| symbol.as_str()));
    let ptx = rtc_image::join(&texts, &in_order).map_err(NoSplit::Shared)?;
    Ok((piece, ptx))
}

/// A power of two, so that adding a kernel seldom deals the others out anew.
fn part_count(program: &Program<'_>, kernels: &Kernels) -> Result<usize, NoSplit> {
    let in_a_part = if kernels.other_tokens >= HEAVY_TOKENS {
        HEAVY_KERNELS_IN_A_PART
    } else {
        LIGHT_KERNELS_IN_A_PART
    };
    let most = (kernels.list.len() + program.expressions.len()) / in_a_part;
    if most < 4 {
        return Err(NoSplit::FewKernels);
    }
    if program.has_own_split() {
        return Err(NoSplit::Options);
    }
    if program.text.len() > MOST_TEXT_BYTES {
        return Err(NoSplit::LargeText);
    }
    if kernels.has_body_with_effects {
        return Err(NoSplit::BodyHasEffects);
    }
    Ok(1 << most.min(MOST_PARTS).ilog2())
}

/// Which of `count` parts has the kernel with this head, or this expression.
fn part_of(text: &str, count: usize) -> usize {
    usize::from(digest_of_bytes(text.as_bytes())[0]) % count
}

impl Parts<'_> {
    /// The part with the most kernels comes first, so that no core is left with it at the end.
    fn numbers_in_use(&self) -> Vec<usize> {
        let mut sizes = [0_usize; MOST_PARTS];
        for &number in self.kernel_parts.iter().chain(&self.expression_parts) {
            sizes[number] += 1;
        }
        let mut numbers = Vec::from_iter((0..MOST_PARTS).filter(|&number| sizes[number] > 0));
        numbers.sort_by_key(|&number| std::cmp::Reverse(sizes[number]));
        numbers
    }

    /// `None` if it fails, or if the back end warns of a line. The compile of the whole then says why.
    fn compile(&self, number: usize) -> Option<CompiledPart> {
        let text = self.text_of(number);
        let mut expressions = Vec::new();
        for (expression, &part) in self.program.expressions.iter().zip(&self.expression_parts) {
            if part == number {
                expressions.push(expression.clone());
            }
        }
        // A part is stored as PTX without its NUL, under a key that no whole program has.
        let tokens = rtc_slicer::canonical(&text)? + "\n#part";
        let key = self.store.key(&tokens, &expressions, &self.options);
        if let Some(code) = self.store.get(&key) {
            return Some(CompiledPart {
                code,
                was_reused: true,
            });
        }
        let source = Source {
            name: &self.name,
            text: &text,
            headers: &[],
            expressions: &expressions,
        };
        let compiled = source.compile(self.nvrtc, &self.options).ok()?;
        let mut piece = Piece {
            image: compiled.ptx().ok()?.into_bytes(),
            log: compiled.log().ok()?,
            ..Piece::default()
        };
        for expression in expressions {
            let symbol = compiled.lowered_name(&expression).ok()?.to_owned();
            piece.symbols.push(Instantiation { expression, symbol });
        }
        Some(CompiledPart {
            code: self.store.put(&key, Code::of(piece)?),
            was_reused: false,
        })
    }

    fn text_of(&self, number: usize) -> String {
        let whole = self.program.text;
        let mut text = String::with_capacity(whole.len());
        let mut copied = 0;
        for (kernel, &part) in self.kernels.list.iter().zip(&self.kernel_parts) {
            if part == number {
                continue;
            }
            text += &whole[copied..kernel.body.start];
            if kernel.body.is_empty() {
                text += "extern ";
            } else {
                text += &format!("{{ asm volatile(\"{EMPTY_KERNEL_MARK}\"); }}");
            }
            copied = kernel.body.end;
        }
        text + &whole[copied..]
    }
}
