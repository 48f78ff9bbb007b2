//! Point clouds stored as text tables: XYZ, CSV, PTS and TXT. Infers the meaning of each column.

use std::collections::BTreeSet;

use super::error::format_excerpt;
use super::{ReadError, Table, TableCell, number};
use crate::cloud::{
    CloudBuilder, CloudError, Field, MAX_LISTED_NAME_COUNT, PointCloud, RowLayout, Scalar,
};

const AXES: [&str; 3] = ["x", "y", "z"];
/// Minimum row count at which distinct integers before three fractional columns may be point IDs.
const MIN_DISTINCT_ID_ROW_COUNT: usize = 3;
/// Minimum row count at which increasing integers may be point IDs, regardless of other columns.
const MIN_INCREASING_ID_ROW_COUNT: usize = 10;
/// Maximum difference between 1 and the squared length of a normal.
const UNIT_LENGTH_TOLERANCE: f64 = 0.02;
/// Three columns are a normal or a color if more than this percentage of the sample rows match.
const MIN_MATCH_PERCENT: usize = 90;

/// A column index and its field name.
type NamedColumn = (usize, String);

pub(super) fn read_cloud(mut table: Table) -> Result<PointCloud, ReadError> {
    let columns =
        match table.iter_header_candidates().rev().find(|names| find_axes(names).is_some()) {
            Some(names) => select_columns_by_name(&table, names)?,
            None => select_columns_by_position(&table)?,
        };
    let fields = columns.iter().map(|(_, name)| Field::new(name, Scalar::U8)).collect();
    let mut builder = CloudBuilder::new(RowLayout::new(fields)?.with_coordinate_type(Scalar::F64));
    let (declared_count, file_length) = table.get_declared_size();
    builder.check_declared_row_count(declared_count, file_length)?;
    let mut values = vec![0.0; columns.len()];
    while let Some(row) = table.next_row()? {
        for (index, (value, &(column, _))) in values.iter_mut().zip(&columns).enumerate() {
            *value = match row.parse_cell(column) {
                TableCell::Number(number) => number,
                TableCell::Text if index >= AXES.len() => f64::NAN,
                _ => row.parse_number(column)?,
            };
        }
        builder.push_widening(&values)?;
    }
    Ok(builder.finish("text")?)
}

/// Lowercases `name`, and removes its unit and generic words such as "position".
fn normalize_column_name(name: &str) -> String {
    const IGNORED_WORDS: [&str; 13] = [
        "pos",
        "position",
        "point",
        "points",
        "coord",
        "coordinate",
        "koordinate",
        "cartesian",
        "m",
        "cm",
        "mm",
        "ft",
        "in",
    ];
    let name = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
    // ParaView's names are "Points:0" to "Points:2".
    let name = name.replace("points:", "points");
    let name_parts = name.split(|letter: char| !letter.is_alphanumeric());
    name_parts.filter(|word| !IGNORED_WORDS.contains(word)).collect()
}

fn find_axes(names: &[String]) -> Option<[usize; 3]> {
    const AXIS_ALIASES: [&[&str]; 3] = [
        &["x", "posx", "points0", "easting", "east", "e"],
        &["y", "posy", "points1", "northing", "north", "n"],
        &["z", "posz", "points2", "elevation", "elev", "height", "altitude", "alt", "h"],
    ];
    let normalized_names: Vec<_> = names.iter().map(|name| normalize_column_name(name)).collect();
    let [x, y, z] = AXIS_ALIASES.map(|aliases| {
        aliases.iter().find_map(|alias| normalized_names.iter().position(|name| name == alias))
    });
    Some([x?, y?, z?])
}

/// Selects x, y and z by the header `names`, followed by every other column without text.
fn select_columns_by_name(
    table: &Table,
    mut names: Vec<String>,
) -> Result<Vec<NamedColumn>, ReadError> {
    let column_count = table.get_numeric_mask().len();
    let is_axis = |name: Option<&String>| {
        name.is_some_and(|name| AXES.contains(&normalize_column_name(name).as_str()))
    };
    if names.len() > column_count && table.is_whitespace_separated() && !is_axis(names.first()) {
        // A name contains a space, as in "Point ID X Y Z".
        if !is_axis(names.last()) {
            return Err(ReadError::AmbiguousColumns("there are more names than columns"));
        }
        names.drain(..names.len() - column_count);
    } else if names.len() < column_count
        && is_axis(names.first())
        && (!table.get_numeric_mask()[0] || is_row_counter(table, 0))
    {
        // R writes no header for its column of row names.
        names.insert(0, String::new());
    }
    let axes = find_axes(&names).filter(|axes| axes.iter().all(|&column| column < column_count));
    let axes =
        axes.ok_or(ReadError::AmbiguousColumns("the rows have fewer columns than the names"))?;
    let select_other_column = |column: usize| {
        let name = names.get(column).filter(|name| !name.is_empty());
        let is_empty =
            || table.sample_rows().all(|row| row.parse_cell(column) == TableCell::Missing);
        let is_kept = !axes.contains(&column)
            && (table.get_numeric_mask()[column] || (name.is_some() && is_empty()));
        is_kept.then(|| {
            (column, name.map_or_else(|| format_default_name(column), |name| name.to_lowercase()))
        })
    };
    Ok(axes
        .into_iter()
        .zip(AXES.map(String::from))
        .chain((0..column_count).filter_map(select_other_column))
        .collect())
}

fn format_default_name(column: usize) -> String {
    format!("column_{}", column + 1)
}

fn get_sample_values(table: &Table, column: usize) -> Vec<f64> {
    table.sample_rows().map(|row| row.parse_number(column).unwrap_or(f64::NAN)).collect()
}

/// Whether `column` looks like point IDs: strictly increasing integers. The next column must vary
/// too, which excludes one row of a grid.
fn is_row_counter(table: &Table, column: usize) -> bool {
    let (values, next_values) =
        (get_sample_values(table, column), get_sample_values(table, column + 1));
    values.iter().all(|value| value.fract() == 0.0)
        && values.is_sorted_by(|a, b| a < b)
        && next_values.iter().any(|&value| value != next_values[0])
}

/// Whether the first of `numeric_columns` holds point IDs. Returns an error if that is ambiguous.
fn has_id_column(table: &Table, numeric_columns: &[usize]) -> Result<bool, ReadError> {
    let [first, x, y, z, ..] = *numeric_columns else { return Ok(false) };
    let has_fractions =
        |column| get_sample_values(table, column).iter().any(|value| value.fract() != 0.0);
    let (row_count, is_increasing) = (table.sample_rows().len(), is_row_counter(table, first));
    let is_only_integer_column = !has_fractions(first) && [x, y, z].into_iter().all(has_fractions);
    let distinct_values: BTreeSet<_> =
        get_sample_values(table, first).into_iter().map(f64::to_bits).collect();
    if is_only_integer_column && is_increasing {
        Ok(true)
    } else if (is_only_integer_column
        && row_count >= MIN_DISTINCT_ID_ROW_COUNT
        && distinct_values.len() == row_count)
        || (is_increasing && row_count >= MIN_INCREASING_ID_ROW_COUNT)
    {
        Err(ReadError::AmbiguousColumns("the first may be x or the number of the point"))
    } else {
        Ok(false)
    }
}

/// For a table without axis names: x, y and z are the first numeric columns after any ID column.
fn select_columns_by_position(table: &Table) -> Result<Vec<NamedColumn>, ReadError> {
    let names = table.detect_column_names();
    let mut numeric_columns: Vec<usize> = (0..table.get_numeric_mask().len())
        .filter(|&column| table.get_numeric_mask()[column])
        .collect();
    // Names such as "V1, V2, V3" are uninformative, and whitespace-separated words may be a title.
    let get_stem =
        |name: &String| name.trim_end_matches(|last: char| last.is_ascii_digit()).to_owned();
    let stems: BTreeSet<_> = names.iter().map(get_stem).filter(|stem| !stem.is_empty()).collect();
    let may_be_title = table.is_whitespace_separated()
        && (numeric_columns.len() <= 3 || names.len() != table.get_numeric_mask().len());
    let is_known = |name: &String| {
        ["x", "y", "z", "lat", "latitude", "red"].contains(&normalize_column_name(name).as_str())
    };
    if names.iter().any(is_known) || (stems.len() > 1 && !may_be_title) {
        let names: Vec<_> = names
            .iter()
            .take(MAX_LISTED_NAME_COUNT)
            .map(|name| format_excerpt(name.as_bytes()))
            .collect();
        return Err(CloudError::NoCoordinates(names.join(", ")).into());
    }
    let id = has_id_column(table, &numeric_columns)?
        .then(|| (numeric_columns.remove(0), "id".to_owned()));
    // A number in brackets is an error, not a label to skip.
    for (row, column) in table
        .sample_rows()
        .take(1)
        .flat_map(|row| (0..numeric_columns[0]).map(move |column| (row, column)))
    {
        if number::parse_number(
            row.get_text(column).trim_matches(['(', ')', '[', ']', '-']).as_bytes(),
        )
        .is_some()
        {
            row.parse_number(column)?;
        }
    }
    match numeric_columns[..] {
        [x, _, z, ..] if z == x + 2 => {}
        [_, _, _, ..] => {
            return Err(ReadError::AmbiguousColumns("there is text between the first numbers"));
        }
        _ => {
            return Err(CloudError::NoCoordinates(format!(
                "{} columns of numbers",
                numeric_columns.len()
            ))
            .into());
        }
    }
    let rest = select_columns_by_values(table, numeric_columns.split_off(3));
    Ok(numeric_columns.into_iter().zip(AXES.map(String::from)).chain(rest).chain(id).collect())
}

/// Identifies the normal, color and intensity among `numeric_columns` by their values.
fn select_columns_by_values(table: &Table, mut numeric_columns: Vec<usize>) -> Vec<NamedColumn> {
    let mut columns = Vec::new();
    let is_normal = |values: [f64; 3]| {
        (values.map(|value| value * value).iter().sum::<f64>() - 1.0).abs() < UNIT_LENGTH_TOLERANCE
    };
    let is_byte_color =
        |values: [f64; 3]| values.iter().all(|&value| Scalar::U8.can_represent(value));
    let is_unit_color = |values: [f64; 3]| values.iter().all(|value| (0.0..=1.0).contains(value));
    let mut extract_triple = |names: [&str; 3], predicate: &dyn Fn([f64; 3]) -> bool| {
        let most_rows_match = |triple: &[usize]| {
            let rows = table.sample_rows().map(|row| {
                [0, 1, 2].map(|index| row.parse_number(triple[index]).unwrap_or(f64::NAN))
            });
            100 * rows.filter(|&values| predicate(values)).count()
                > MIN_MATCH_PERCENT * table.sample_rows().len()
        };
        // Use the last match, since PTS puts the intensity before the color.
        let start_index = numeric_columns.windows(3).rposition(most_rows_match)?;
        columns.extend(
            numeric_columns.drain(start_index..start_index + 3).zip(names.map(String::from)),
        );
        Some(())
    };
    extract_triple(["nx", "ny", "nz"], &is_normal);
    extract_triple(["red", "green", "blue"], &is_byte_color)
        .or_else(|| extract_triple(["red", "green", "blue"], &is_unit_color));
    let get_name = |column| {
        if numeric_columns.len() == 1 { "intensity".into() } else { format_default_name(column) }
    };
    columns.extend(numeric_columns.iter().map(|&column| (column, get_name(column))));
    columns
}
