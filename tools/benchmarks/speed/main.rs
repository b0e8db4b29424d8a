//! The benchmark: `cargo bench --bench speed -- --help`. docs/performance.md has the method and the figures.

mod carts;
mod debugging;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/host.rs"]
mod host;
mod process;
mod scaling;
mod search;
mod workflow;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Another program that takes the headless flags, to run side by side
    #[arg(long, value_name = "PROGRAM")]
    peer: Option<PathBuf>,
    /// A folder of more carts for the `carts` and `search` parts
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The tape that the folder's carts are played with
    #[arg(long, value_name = "TAPE")]
    input: Option<PathBuf>,
    /// How many frames each of the folder's carts runs, unless a .digest file beside it says
    #[arg(long, default_value_t = 600)]
    frames: u64,
    /// How many times each run is made; the fastest counts, or for `debugging` their sum
    #[arg(long, default_value_t = 3)]
    rounds: u32,
    /// For how many seconds the `search` part watches the memory
    #[arg(long, default_value_t = 600)]
    seconds: u32,
    /// Reload a cart this many times and end: the `workflow` part measures such a process
    #[arg(long, hide = true)]
    reloads: Option<u32>,
    /// Load this cart for reloading and end: the `scaling` part measures such a process
    #[arg(long, hide = true)]
    load: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Time per frame, start-up and memory
    Carts,
    /// Time and memory at ten times the usual size
    Scaling,
    /// Tests, reloading and rewind
    Workflow,
    /// The profiler, breakpoints, stepping back and `:when`
    Debugging,
    /// The speed and memory of `solve`
    Search,
}

fn main() -> Fallible {
    let args = Args::parse();
    if let Some(count) = args.reloads {
        return workflow::reload_many_times(count);
    }
    if let Some(cart) = &args.load {
        return scaling::load_and_reload(cart);
    }
    let wants = |part| args.parts.is_empty() || args.parts.contains(&part);
    // A child's peak memory counts from this process's own, so the part that needs most comes last.
    if wants(Part::Carts) {
        carts::report(&args)?;
    }
    if wants(Part::Search) {
        search::report(&args)?;
    }
    if wants(Part::Scaling) {
        scaling::report(args.rounds)?;
    }
    if wants(Part::Workflow) {
        workflow::report(args.rounds)?;
    }
    if wants(Part::Debugging) {
        debugging::report(args.rounds)?;
    }
    Ok(())
}

fn in_checkout(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}
