//! The `surflet` command: argument parsing, file output and printing around the library's
//! workflows.

mod classify;
mod evaluate;
mod features;
mod info;
mod options;
mod output;
mod output_file;
mod output_paths;
mod register;
mod reproduce;
mod simulate;
mod stage_timer;
mod train;

use std::process::ExitCode;

use clap::Parser;

/// Finds and measures planes, cylinders, cones, spheres, ellipsoids and tori in 3D scans.
#[derive(Parser)]
#[command(name = "surflet", version)]
enum Command {
    /// Read a scan and summarize its contents
    Info(info::InfoArgs),
    /// Segment scans into faces and measure them
    Classify(classify::ClassifyArgs),
    /// Write a simulated scan, or labelled patches
    Simulate(simulate::SimulateArgs),
    /// Export the feature rows that a classifier receives
    Features(features::FeaturesArgs),
    /// Train a classifier and save it as JSON
    Train(train::TrainArgs),
    /// Evaluate a classifier on labelled patches
    Evaluate(evaluate::EvaluateArgs),
    /// Recompute the SVM paper's tables
    Reproduce(reproduce::ReproduceArgs),
    #[command(flatten)]
    Align(register::AlignCommand),
}

fn main() -> ExitCode {
    let future = async {
        match Command::parse() {
            Command::Info(command) => command.run(),
            Command::Classify(command) => command.run().await,
            Command::Simulate(command) => command.run().await,
            Command::Features(command) => command.run().await,
            Command::Reproduce(command) => command.run().await,
            Command::Train(command) => command.run().await,
            Command::Evaluate(command) => command.run().await,
            Command::Align(command) => command.run().await,
        }
    };
    match futures::executor::block_on(future).and_then(|()| output::check_stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::print_error(&error);
            ExitCode::FAILURE
        }
    }
}
