//! Prints results to stdout, and progress to stderr.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::{LazyLock, OnceLock};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use surflet::classify::ConfusionMatrix;
use surflet::geometry::PrimitiveType;
use surflet::runtime::Progress;

/// Drawn only if stderr is a terminal.
static PROGRESS_BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    ProgressBar::no_length().with_style(
        ProgressStyle::with_template("{msg:28} {wide_bar} {pos}/{len}").expect("a valid template"),
    )
});

pub fn show_progress(Progress { stage, completed_count, total_count }: Progress) {
    if PROGRESS_BAR.is_finished() {
        PROGRESS_BAR.reset();
    }
    PROGRESS_BAR.set_message(stage);
    PROGRESS_BAR.set_length(total_count as u64);
    PROGRESS_BAR.set_position(completed_count as u64);
}

/// The first failed write to stdout.
static STDOUT_ERROR: OnceLock<io::Error> = OnceLock::new();

/// Prints `line` to stdout. A failure does not stop the work, and [`check_stdout`] reports it.
pub fn print_line(line: impl Display) {
    PROGRESS_BAR.finish_and_clear();
    if let Err(error) = writeln!(io::stdout(), "{line}") {
        _ = STDOUT_ERROR.set(error);
    }
}

/// Fails if a line was lost, unless the reader closed the pipe, as `head` does.
pub fn check_stdout() -> Result<()> {
    match STDOUT_ERROR.get().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        Some(error) => bail!("cannot write to stdout: {error}"),
        None => Ok(()),
    }
}

pub fn print_error(error: &anyhow::Error) {
    PROGRESS_BAR.finish_and_clear();
    eprintln!("surflet: {error:#}");
}

/// Prints `rows` as a table. The first `left_aligned_count` columns are left-aligned, and the
/// others right-aligned.
pub fn print_table(left_aligned_count: usize, rows: &[Vec<String>]) {
    let compute_width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> =
        (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(compute_width).collect();
    for row in rows {
        let pad_cell = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if column < left_aligned_count {
                format!("{cell:width$}")
            } else {
                format!("{cell:>width$}")
            }
        };
        print_line(
            row.iter()
                .zip(&widths)
                .enumerate()
                .map(pad_cell)
                .collect::<Vec<_>>()
                .join("  ")
                .trim_end(),
        );
    }
}

pub fn print_confusion_matrix(confusion: &ConfusionMatrix) {
    let get_class_names = || {
        PrimitiveType::iterate_classes()
            .map(|class| PrimitiveType::get_class_name(class).to_owned())
    };
    let mut rows =
        vec![["true \\ found".to_owned()].into_iter().chain(get_class_names()).collect()];
    let nonempty_rows = get_class_names()
        .zip(confusion.0)
        .filter(|(_, counts)| *counts != [0; PrimitiveType::CLASS_COUNT]);
    rows.extend(nonempty_rows.map(|(name, counts)| {
        [name].into_iter().chain(counts.map(|count| count.to_string())).collect()
    }));
    print_table(1, &rows);
}
