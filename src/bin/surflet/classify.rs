//! `surflet classify`

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::options::{CommonOptions, ModelOption, has_extension};
use crate::output::{self, print_line};
use crate::output_file::{AtomicFile, write_file};
use crate::output_paths;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use surflet::geometry::{PrimitiveType, Vec3};
use surflet::io::MeshFormat;
use surflet::measure::{Face, format_distances_csv, format_faces_csv};
use surflet::runtime::{FileHandle, JobError, Pool, ThreadPool};
use surflet::util::format::format_significant;
use surflet::workflows::scan::{
    OpenScan, ScanAnalysis, ScanSource, SegmentationResult, WriteSurfaces,
};
use surflet::workflows::train::ModelChoice;

#[derive(clap::Args)]
pub struct ClassifyArgs {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the points with their class and segment; for several files, name a directory
    #[arg(short, long, value_name = "OUT.ply")]
    output: Option<PathBuf>,
    /// Write the faces of all files as one table (.csv) or as JSON (.json)
    #[arg(long, value_name = "FACES.csv")]
    faces: Option<PathBuf>,
    /// Write the distances between faces that are parallel, coaxial or concentric
    #[arg(long, value_name = "DISTANCES.csv")]
    distances: Option<PathBuf>,
    /// Write the fitted surfaces as a mesh (.stl or .obj); for several files, name a directory
    #[arg(long, value_name = "MESH.stl")]
    surfaces: Option<PathBuf>,
    /// The name of the files' length unit, for reports; nothing is converted
    #[arg(long, default_value = "", hide_default_value = true)]
    unit: String,
    /// Keep only the points in this box
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = parse_crop_box, allow_hyphen_values = true)]
    crop: Option<[Vec3; 2]>,
    /// Stop at the classifier's patch predictions
    #[arg(long, conflicts_with_all = ["faces", "distances", "surfaces"])]
    patches_only: bool,
    /// Find faces without the classifier, to measure its contribution
    #[arg(long, conflicts_with_all = ["patches_only", "model"])]
    no_classifier: bool,
    #[command(flatten)]
    model: ModelOption,
    #[command(flatten)]
    common: CommonOptions,
}

struct FileReport {
    file: String,
    faces: Vec<Face>,
    json: Value,
}

fn parse_crop_box(text: &str) -> Result<[Vec3; 2], &'static str> {
    let numbers: Option<Vec<f64>> = text
        .split(',')
        .map(|part| part.trim().parse().ok().filter(|number: &f64| !number.is_nan()))
        .collect();
    let numbers = numbers
        .filter(|numbers| numbers.len() == 6)
        .ok_or("expected six numbers: two opposite corners")?;
    let [a, b] = [&numbers[..3], &numbers[3..]].map(Vec3::from_row_slice);
    Ok([a.inf(&b), a.sup(&b)])
}

impl ClassifyArgs {
    pub async fn run(self) -> Result<()> {
        self.prepare_outputs()?;
        let (pool, model, mut reports) =
            (self.common.create_pool(), self.model.load_model()?, Vec::new());
        for file in &self.files {
            match self.classify_file(&pool, &model, file).await {
                Ok(report) => reports.push(report),
                Err(error) if self.files.len() == 1 => return Err(error),
                // Continue with the remaining files.
                Err(error) => output::print_error(&error),
            }
        }
        let faces: Vec<_> =
            reports.iter().map(|report| (&*report.file, &report.faces[..])).collect();
        if let Some(path) = self.distances.as_ref().filter(|_| !reports.is_empty()) {
            write_file(path, &format_distances_csv(&self.unit, &faces))?;
        }
        if let Some(path) = self.faces.as_ref().filter(|_| !reports.is_empty()) {
            let bytes = match &reports[..] {
                _ if !has_extension(path, "json") => format_faces_csv(&self.unit, &faces),
                [report] if self.files.len() == 1 => serde_json::to_vec_pretty(&report.json)?,
                all => serde_json::to_vec_pretty(
                    &all.iter().map(|report| &report.json).collect::<Vec<_>>(),
                )?,
            };
            write_file(path, &bytes)?;
        }
        ensure!(
            reports.len() == self.files.len(),
            "{} of {} files failed",
            self.files.len() - reports.len(),
            self.files.len()
        );
        Ok(())
    }

    fn resolve_output_path(
        &self,
        output: Option<&PathBuf>,
        file: &Path,
        extension: &str,
    ) -> Option<PathBuf> {
        output.map(|output| output_paths::resolve_output_path(output, &self.files, file, extension))
    }

    fn prepare_outputs(&self) -> Result<()> {
        for output in [&self.output, &self.surfaces].into_iter().flatten() {
            output_paths::create_output_directory(output, &self.files)?;
        }
        let plan_per_file = |output: &Option<PathBuf>, extensions: &'static [&'static str]| {
            let resolve_path =
                |file: &PathBuf| self.resolve_output_path(output.as_ref(), file, extensions[0]);
            plan_outputs(self.files.iter().filter_map(resolve_path), extensions)
        };
        let outputs = [
            plan_per_file(&self.output, &["ply"]),
            plan_per_file(&self.surfaces, &["stl", "obj"]),
            plan_outputs(self.faces.clone(), &["csv", "json"]),
            plan_outputs(self.distances.clone(), &["csv"]),
        ];
        check_outputs(self.files.iter().chain(&self.model.model), outputs.concat())
    }

    async fn classify_file(
        &self,
        pool: &ThreadPool,
        model: &ModelChoice,
        file: &Path,
    ) -> Result<FileReport> {
        let (start_time, source) = (Instant::now(), ScanSource::File(FileHandle(file.into())));
        let name = source.name();
        let (scan, _) = pool
            .stage("Reading", OpenScan { source, max_preview_size: 0, crop: self.crop })
            .await?;
        let analysis = if self.no_classifier {
            ScanAnalysis::without_classifier(pool, scan, model.clone()).await?
        } else {
            ScanAnalysis::new(pool, scan, model.clone(), drop).await?
        };
        let result = if self.patches_only {
            analysis.skip_segmentation(pool).await?
        } else {
            analysis.find_faces(pool).await?
        };

        if let Some(path) = self.resolve_output_path(self.output.as_ref(), file, "ply") {
            let mut ply = AtomicFile::new(&path)?;
            let write_chunk = |bytes: &[u8]| {
                ply.write(bytes).map_err(|error| JobError::invalid_input(format!("{error:#}")))
            };
            analysis.write_ply(pool, &result, self.patches_only, write_chunk).await?;
            ply.commit()?;
        }
        if let Some(path) = self.resolve_output_path(self.surfaces.as_ref(), file, "stl") {
            let format =
                if has_extension(&path, "obj") { MeshFormat::Obj } else { MeshFormat::Stl };
            write_file(
                &path,
                &pool
                    .run(WriteSurfaces(analysis.create_tessellation_task(&result), format))
                    .await?,
            )?;
        }
        let json = self.print_report(&name, &analysis, &result, start_time.elapsed().as_secs_f64());
        Ok(FileReport { file: name, faces: result.faces, json })
    }

    /// Prints `result`, and returns it as JSON.
    fn print_report(
        &self,
        name: &str,
        analysis: &ScanAnalysis,
        result: &SegmentationResult,
        seconds: f64,
    ) -> Value {
        let summary = &analysis.scan.summary;
        let counts = if self.patches_only {
            analysis.predicted_class_counts
        } else {
            result.count_classes()
        };
        let class_counts =
            PrimitiveType::iterate_classes().map(PrimitiveType::get_class_name).zip(counts);
        let mut json = analysis.to_json(result, name, &self.unit, self.patches_only);
        json["seconds"] = json!(seconds);
        json["read_seconds"] = json!(analysis.scan.read_seconds);
        if self.common.json {
            print_line(&json);
            return json;
        }
        let non_finite_note = if summary.non_finite_count > 0 {
            format!(" and {} that are not finite", summary.non_finite_count)
        } else {
            String::new()
        };
        print_line(format!(
            "{name}: {} points{non_finite_note}, {} faces, {seconds:.2} s",
            summary.point_count,
            result.faces.len()
        ));
        let total = counts.iter().sum::<u64>() as f64;
        let percentages = class_counts
            .filter(|(_, count)| *count > 0)
            .map(|(name, count)| format!("{name} {:.1}%", 100.0 * count as f64 / total));
        print_line(percentages.collect::<Vec<_>>().join(", "));
        result.diagnostic.into_iter().for_each(print_line);
        let format_row = |face: &Face| {
            let dimensions: Vec<_> = face
                .list_dimensions()
                .iter()
                .map(|dimension| {
                    format!("{} {}", dimension.name, dimension.format_with_uncertainty(&self.unit))
                })
                .collect();
            vec![
                face.id.to_string(),
                face.title(),
                face.point_count.to_string(),
                format_significant(face.rms, 2),
                dimensions.join(", "),
            ]
        };
        let count_header =
            if result.faces.iter().all(|face| face.is_exact) { "triangles" } else { "points" };
        let header = ["face", "type", count_header, "rms", "dimensions (± is a 95% interval)"]
            .map(String::from)
            .to_vec();
        if !result.faces.is_empty() {
            output::print_table(
                5,
                &[header]
                    .into_iter()
                    .chain(result.faces.iter().map(format_row))
                    .collect::<Vec<_>>(),
            );
        }
        json
    }
}
