//! The subcommands that align scans.

mod batch;
mod model;
mod report;
mod sweep;
mod track;

#[derive(clap::Subcommand)]
pub enum AlignCommand {
    /// Find a model in scenes, from any pose
    Register(batch::RegisterArgs),
    /// Track a model through a sequence of frames
    Track(track::TrackArgs),
    /// Compare the alignment methods under increasing perturbation
    Sweep(sweep::SweepArgs),
}

impl AlignCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Register(command) => command.run().await,
            Self::Track(command) => command.run().await,
            Self::Sweep(command) => command.run().await,
        }
    }
}
