//! Timing, running programs and printing tables.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// Something to time. It returns the seconds that it took.
pub type Contender<'a> = Box<dyn FnMut() -> Result<f64> + 'a>;

/// The time of each contender: the first one's median, times the median ratio to it in a round.
///
/// The machine's speed drifts, so contenders take turns and only neighbouring times are compared.
pub fn race(rounds: usize, contenders: &mut [Contender<'_>]) -> Result<Vec<f64>> {
    let mut times = vec![Vec::new(); contenders.len()];
    for round in 0..=rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let seconds = contender()?;
            times.extend((round > 0).then_some(seconds));
        }
    }
    let ratio = |own: &Vec<f64>| median(own.iter().zip(&times[0]).map(|(a, b)| a / b).collect());
    Ok(times.iter().map(|own| ratio(own) * median(times[0].clone())).collect())
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// Runs a program that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let done =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(done.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&done.stderr));
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}

pub fn cargo(folder: &Path, arguments: &[&str]) -> Result<String> {
    output(
        Command::new(env!("CARGO"))
            .args(arguments)
            .current_dir(folder)
            .env_remove("CARGO_TARGET_DIR"),
    )
}

pub fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A folder for a section's files. It is kept between runs.
pub fn workplace(name: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/work").join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The release build of the command.
pub fn tool_std() -> Result<PathBuf> {
    cargo(&project(), &["build", "--release", "-p", "tool-std", "--features", "cli"])?;
    Ok(project().join("target/release/tool-std"))
}

pub fn table(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..2e-6 => format!("{:.0} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}
