//! Output paths for one or more input files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::options::has_extension;
use crate::output_file::resolve_target;

/// Returns the output path for `input`, an element of `inputs`. With several inputs, or if `output`
/// is a directory, that is `output/<input's stem>.<extension>`; otherwise it is `output`.
pub fn resolve_output_path(
    output: &Path,
    inputs: &[PathBuf],
    input: &Path,
    extension: &str,
) -> PathBuf {
    if inputs.len() > 1 || output.is_dir() {
        output.join(input.file_name().unwrap_or_default()).with_extension(extension)
    } else {
        output.into()
    }
}

/// Creates the directory `output` if `inputs` has more than one element.
pub fn create_output_directory(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    if inputs.len() > 1 {
        let is_directory = output.is_dir() || output.extension().is_none();
        ensure!(is_directory, "{}: with several files, name a directory", output.display());
        std::fs::create_dir_all(output).with_context(|| output.display().to_string())?;
    }
    Ok(())
}

/// Extensions of the formats that surflet reads or writes, and of those that its users keep beside them.
const KNOWN_EXTENSIONS: [&str; 20] = [
    "asc", "csv", "dxf", "e57", "json", "las", "laz", "libsvm", "obj", "off", "pcd", "ply", "pts",
    "ptx", "step", "stl", "stp", "svg", "xlsx", "xyz",
];

/// A file that a command will write, and the extensions of the formats that it can have.
pub type PlannedOutput = (PathBuf, &'static [&'static str]);

/// Pairs each of `paths` with `extensions`.
pub fn plan_outputs(
    paths: impl IntoIterator<Item = PathBuf>,
    extensions: &'static [&'static str],
) -> Vec<PlannedOutput> {
    paths.into_iter().map(|path| (path, extensions)).collect()
}

/// Fails if one of `outputs` is or lies within one of `inputs`, occurs twice, has no directory, or has
/// the extension of another format. Call it before any processing.
pub fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = PlannedOutput>,
) -> Result<()> {
    let inputs: HashSet<_> =
        inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut seen_outputs = HashSet::new();
    for (path, extensions) in outputs {
        let (name, target) = (path.display(), resolve_target(&path)?);
        let is_input =
            target.exists() && target.ancestors().any(|ancestor| inputs.contains(ancestor));
        ensure!(!is_input, "{name}: this is an input, and would be written over");
        let is_named_as = |extension: &&str| has_extension(&path, extension);
        ensure!(
            extensions.iter().any(is_named_as) || !KNOWN_EXTENSIONS.iter().any(is_named_as),
            "{name}: the extension names another format; this output is .{}",
            extensions.join(" or .")
        );
        ensure!(seen_outputs.insert(target), "{name}: two results would both be written here");
    }
    Ok(())
}
