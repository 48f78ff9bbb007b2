//! `surflet register`

use std::path::{Path, PathBuf};

use super::model::RegistrationModelArgs;
use super::report;
use crate::options::CommonOptions;
use crate::output::{self, print_line};
use crate::output_file::write_file;
use crate::output_paths;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use futures::{StreamExt, stream};
use surflet::register::motion::format_matrix;
use surflet::register::{Aligner, RegistrationMethod};
use surflet::runtime::{FileHandle, Pool, Progress, Shared, ThreadPool};
use surflet::workflows::align::{
    AlignScene, AlignmentInput, AlignmentResult, OpenScene, SceneSource, WriteAlignedScene,
    WriteMaps,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MethodOption {
    /// Discriminative Optimization, as configured by --preset
    Do,
    /// The same maps from the scene's initial pose, with no search and no ICP refinement
    DoLocal,
    /// Iterative closest point, from the scene's initial pose
    Icp,
    /// ICP with Huber's and then Tukey's weights
    Irls,
    /// Rigid coherent point drift
    Cpd,
    /// Minimum L2 distance between Gaussian mixtures
    Gmmreg,
    /// The default search with ICP instead of DO; it needs no training
    IcpSearch,
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    #[command(flatten)]
    model: RegistrationModelArgs,
    #[arg(value_name = "SCENE", required_unless_present = "save_maps")]
    scenes: Vec<PathBuf>,
    #[arg(long, default_value = "do")]
    method: MethodOption,
    /// Write each scene in which the model is found, transformed to the model's frame; for several
    /// scenes, name a directory
    #[arg(short, long, value_name = "OUT.ply")]
    output: Option<PathBuf>,
    /// Write the trained maps, which can be passed as MODEL later
    #[arg(long, value_name = "MAPS.json")]
    save_maps: Option<PathBuf>,
    #[command(flatten)]
    common: CommonOptions,
}

impl RegisterArgs {
    pub async fn run(self) -> Result<()> {
        self.prepare_outputs()?;
        let pool = self.common.create_pool();
        let needs_maps = matches!(self.method, MethodOption::Do | MethodOption::DoLocal)
            || self.save_maps.is_some();
        let (aligner, summary) = self.model.load_aligner(&pool, needs_maps).await?;
        if let Some(path) = &self.save_maps {
            write_file(path, &pool.run(WriteMaps(aligner.clone())).await?)?;
        }
        let method = match self.method {
            MethodOption::Do => summary.default_method(),
            MethodOption::DoLocal => RegistrationMethod::Do,
            MethodOption::Icp => RegistrationMethod::Icp,
            MethodOption::Irls => RegistrationMethod::Irls,
            MethodOption::Cpd => RegistrationMethod::Cpd,
            MethodOption::Gmmreg => RegistrationMethod::Gmmreg,
            MethodOption::IcpSearch => RegistrationMethod::IcpSearch,
        };
        let align_at_index =
            |index: usize| self.align_scene(&pool, &aligner, method, &self.scenes[index]);
        let mut results = stream::iter(0..self.scenes.len())
            .map(align_at_index)
            .buffered(2 * pool.workers())
            .enumerate();
        let (total, mut failure_count) = (self.scenes.len(), 0);
        while let Some((index, result)) = results.next().await {
            match result {
                Ok(result) => self.print_result(&self.scenes[index].display().to_string(), &result),
                Err(error) if total == 1 => return Err(error),
                // Continue with the remaining scenes.
                Err(error) => {
                    output::print_error(&error);
                    failure_count += 1;
                }
            }
            if index + 1 < total {
                pool.report(Progress {
                    stage: "Aligning",
                    completed_count: index + 1,
                    total_count: total,
                });
            }
        }
        ensure!(failure_count == 0, "{failure_count} of {total} scenes failed");
        Ok(())
    }

    async fn align_scene(
        &self,
        pool: &ThreadPool,
        aligner: &Shared<Aligner>,
        method: RegistrationMethod,
        path: &Path,
    ) -> Result<AlignmentResult> {
        let scene = OpenScene {
            aligner: aligner.clone(),
            source: SceneSource::File(FileHandle(path.into())),
        };
        let input =
            AlignmentInput { aligner: aligner.clone(), scene: pool.run(scene.clone()).await? };
        let result = pool.run(AlignScene { input, method, initial_pose: None }).await?;
        if let Some(output_path) =
            self.resolve_output_path(path).filter(|_| result.alignment.status.is_found())
        {
            let scene_from_model = result.scene_from_model;
            write_file(
                &output_path,
                &pool.run(WriteAlignedScene { scene, scene_from_model }).await?,
            )?;
        }
        Ok(result)
    }

    fn print_result(&self, scene: &str, result: &AlignmentResult) {
        if self.common.json {
            return print_line(result.to_json(scene));
        }
        print_line(report::format_summary(scene, result.alignment.status.title(), result));
        let matrix = format_matrix(&result.scene_from_model);
        result
            .diagnostic()
            .into_iter()
            .chain(matrix.lines())
            .for_each(|line| print_line(format!("  {line}")));
    }

    fn resolve_output_path(&self, scene: &Path) -> Option<PathBuf> {
        self.output
            .as_ref()
            .map(|output| output_paths::resolve_output_path(output, &self.scenes, scene, "ply"))
    }

    fn prepare_outputs(&self) -> Result<()> {
        self.output
            .iter()
            .try_for_each(|output| output_paths::create_output_directory(output, &self.scenes))?;
        let aligned_paths = self.scenes.iter().filter_map(|scene| self.resolve_output_path(scene));
        check_outputs(
            self.scenes.iter().chain([&self.model.path]),
            [
                plan_outputs(aligned_paths, &["ply"]),
                plan_outputs(self.save_maps.clone(), &["json"]),
            ]
            .concat(),
        )
    }
}
