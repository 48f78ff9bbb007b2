//! `surflet simulate`

use std::path::PathBuf;

use crate::options::{CommonOptions, FanErrorOption, build_per_class_parser};
use crate::output::print_line;
use crate::output_file::write_file;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use surflet::geometry::{PrimitiveType, to_f64};
use surflet::io::encode_points_ply;
use surflet::runtime::{JobError, Pool};
use surflet::simulate::patches::{PaperSetup, Patch, PatchSimulation, encode_ground_truth_ply};
use surflet::simulate::scanner::SampleScene;
use surflet::workflows::train::{GetPatch, PatchSource};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("mode").required(true))]
pub struct SimulateArgs {
    /// Scan a built-in scene; each point gets its truth_class and truth_segment
    #[arg(long, group = "mode", value_parser = build_scene_parser())]
    scene: Option<SampleScene>,
    /// Write this many of the paper's patches for each class, as <class>/<number>.ply
    #[arg(long, group = "mode", value_name = "N", value_parser = build_per_class_parser())]
    per_class: Option<u32>,
    /// Write patches of varied scans instead, with edges and free-form ones as "unknown"
    #[arg(long, conflicts_with_all = ["scene", "fan_error"])]
    varied: bool,
    #[arg(long, default_value = "origin", conflicts_with = "scene")]
    fan_error: FanErrorOption,
    /// Output file for a scene, or output directory for patches
    #[arg(short, long)]
    output: PathBuf,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    common: CommonOptions,
}

fn build_scene_parser() -> impl TypedValueParser<Value = SampleScene> {
    let find_scene = |name: String| {
        SampleScene::ALL
            .into_iter()
            .find(|sample| sample.name() == name)
            .expect("clap accepts only the names of SampleScene::ALL")
    };
    PossibleValuesParser::new(SampleScene::ALL.map(SampleScene::name)).map(find_scene)
}

impl SimulateArgs {
    pub async fn run(self) -> Result<()> {
        let (item_name, count) = match self.scene {
            Some(sample) => {
                check_outputs([], plan_outputs([self.output.clone()], &["ply"]))?;
                let hits = sample.simulate_scan(self.seed);
                write_file(&self.output, &encode_ground_truth_ply(&sample.build_scene(), &hits))?;
                ("points", hits.len())
            }
            None => (
                "patches",
                self.write_patches(
                    self.per_class.unwrap_or_default() * PrimitiveType::ALL.len() as u32,
                )
                .await?,
            ),
        };
        print_line(if self.common.json {
            json!({ item_name: count }).to_string()
        } else {
            format!("{}: {count} {item_name}", self.output.display())
        });
        Ok(())
    }

    async fn write_patches(&self, count: u32) -> Result<usize> {
        let simulation = if self.varied {
            PatchSimulation::Varied
        } else {
            PatchSimulation::Paper(PaperSetup::new(self.fan_error.into()))
        };
        let (seed, mut indices) = (self.seed, 0..);
        let create_task = |index| {
            GetPatch(PatchSource::Simulated { simulation, seed, indices: index..index + 1 })
        };
        let write_next_patch = |patch| {
            let result = self.write_patch(&patch, indices.next().unwrap_or_default());
            result.map_err(|error| JobError::invalid_input(format!("{error:#}")))
        };
        self.common
            .create_pool()
            .each("Simulating patches", (0..count).map(create_task), write_next_patch)
            .await?;
        Ok(count as usize)
    }

    fn write_patch(&self, patch: &Patch, index: u32) -> Result<()> {
        let directory = self.output.join(PrimitiveType::get_class_name(patch.class));
        std::fs::create_dir_all(&directory).with_context(|| directory.display().to_string())?;
        let points = patch.points.iter().map(|&point| (to_f64(point), []));
        write_file(&directory.join(format!("{index}.ply")), &encode_points_ply([], points))
    }
}
