//! Running a program and measuring it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Fallible;

pub const CARTWHEEL: &str = env!("CARGO_BIN_EXE_cartwheel");

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    /// Peak resident memory, in MB.
    pub memory: f64,
}

impl Cost {
    pub const WORST: Self = Self { cpu: f64::MAX, wall: f64::MAX, memory: f64::MAX };

    /// Noise only ever adds, so the least of several runs is the best estimate.
    pub fn least(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.min(other.cpu),
            wall: self.wall.min(other.wall),
            memory: self.memory.min(other.memory),
        }
    }
}

pub fn headless(
    program: impl AsRef<Path>,
    cart: &Path,
    frames: u64,
    tape: Option<&Path>,
) -> Command {
    let mut command = Command::new(program.as_ref());
    command.arg("run").arg(cart).args(["--headless", "--frames", &frames.to_string()]);
    command.args(tape.into_iter().flat_map(|tape| [Path::new("--input"), tape]));
    command
}

pub fn measure(command: &mut Command) -> Fallible<Cost> {
    measure_exit(command, 0)
}

/// The command must end with this exit code.
pub fn measure_exit(command: &mut Command, code: i32) -> Fallible<Cost> {
    let started = Instant::now();
    let used = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    if used.status.code() != Some(code) {
        return Err(format!("{command:?} ended with {}", used.status).into());
    }
    Ok(Cost {
        cpu: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        wall: started.elapsed().as_secs_f64(),
        memory: used.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

pub fn best_of(rounds: u32, command: &mut Command) -> Fallible<Cost> {
    (0..rounds).try_fold(Cost::WORST, |best, _| Ok(best.least(measure(command)?)))
}
