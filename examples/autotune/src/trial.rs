//! Running one variant on the GPU, through cudarc.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use rtc_compiler::Variant;

/// The rows and the columns of each matrix.
pub const SIZE: usize = 2048;
const TIMED_LAUNCHES: u32 = 10;
/// The rows of A and the columns of B repeat, so that the CPU has few sums to make. No tile's size is a
/// multiple of these periods.
const ROW_PERIOD: usize = 61;
const COLUMN_PERIOD: usize = 67;

pub struct Bench {
    stream: Arc<CudaStream>,
    a: CudaSlice<f32>,
    b: CudaSlice<f32>,
    c: CudaSlice<f32>,
    expected: Vec<f32>,
}

impl Bench {
    pub fn new() -> Result<Self, Box<dyn Error>> {
        let stream = CudaContext::new(0)?.default_stream();
        Ok(Self {
            a: stream.clone_htod(&matrix(a_at))?,
            b: stream.clone_htod(&matrix(b_at))?,
            c: stream.alloc_zeros(SIZE * SIZE)?,
            expected: product(),
            stream,
        })
    }

    /// The time of one launch. A wrong product is an error.
    pub fn check_and_time(&mut self, variant: &Variant) -> Result<Duration, Box<dyn Error>> {
        let facts = variant.facts()?;
        let pointer = size_of::<*const f32>();
        facts.check_arguments(&[pointer, pointer, pointer, size_of::<i32>()])?;
        let image = Ptx::from_binary(variant.output()?.image().to_vec());
        let module = self.stream.context().load_module(image)?;
        let kernel = module.load_function(variant.symbol()?)?;
        let config = launch_config(variant)?;

        self.stream.memset_zeros(&mut self.c)?;
        self.launch(&kernel, config)?;
        if self.stream.clone_dtoh(&self.c)? != self.expected {
            return Err(format!("{} gave a wrong product", facts.name).into());
        }
        let start = Instant::now();
        for _ in 0..TIMED_LAUNCHES {
            self.launch(&kernel, config)?;
        }
        self.stream.synchronize()?;
        Ok(start.elapsed() / TIMED_LAUNCHES)
    }

    fn launch(
        &mut self,
        kernel: &CudaFunction,
        config: LaunchConfig,
    ) -> Result<(), Box<dyn Error>> {
        let size = SIZE as i32;
        let mut launch = self.stream.launch_builder(kernel);
        launch.arg(&self.a).arg(&self.b).arg(&mut self.c).arg(&size);
        // SAFETY: these are the kernel's arguments, and the grid covers exactly the matrices.
        unsafe { launch.launch(config) }?;
        Ok(())
    }
}

fn launch_config(variant: &Variant) -> Result<LaunchConfig, Box<dyn Error>> {
    let number = |name| variant.parameter(name).unwrap_or_default().parse::<u32>();
    let rows = number("ROWS")?;
    let columns = number("COLUMNS")?;
    let cell = number("CELL")?;
    Ok(LaunchConfig {
        grid_dim: (SIZE as u32 / columns, SIZE as u32 / rows, 1),
        block_dim: (rows / cell * columns / cell, 1, 1),
        shared_mem_bytes: 0,
    })
}

/// Small whole numbers, so that every sum is exact in whatever order it is made.
fn a_at(row: usize, k: usize) -> f32 {
    ((row + 3 * k) % ROW_PERIOD) as f32 - 30.0
}

fn b_at(k: usize, column: usize) -> f32 {
    ((column + k * k) % COLUMN_PERIOD) as f32 - 33.0
}

fn matrix(value_at: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    let positions = 0..SIZE * SIZE;
    positions.map(|at| value_at(at / SIZE, at % SIZE)).collect()
}

fn product() -> Vec<f32> {
    let mut sums = [[0.0; COLUMN_PERIOD]; ROW_PERIOD];
    for (row, row_sums) in sums.iter_mut().enumerate() {
        for (column, sum) in row_sums.iter_mut().enumerate() {
            *sum = (0..SIZE).map(|k| a_at(row, k) * b_at(k, column)).sum();
        }
    }
    matrix(|row, column| sums[row % ROW_PERIOD][column % COLUMN_PERIOD])
}
