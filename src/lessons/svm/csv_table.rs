//! Imports a CSV table, and maps two of its columns to points on the plane.

use serde::{Deserialize, Serialize};

use super::plane::MAX_NAME_LENGTH;
use super::{
    Axis, LabeledPoint, LessonData, MAX_CLASS_COUNT, MAX_LESSON_POINT_COUNT, PLANE_HALF_SIZE,
    POSITION_SCALE,
};
use crate::geometry::sample_evenly;
use crate::io::{ReadError, Table, TableCell};

/// Fraction of the plane's width and height that the imported points span.
const PLANE_FILL_FRACTION: f64 = 0.9;
/// A row with a coordinate of this magnitude or more, or NaN, counts as incomplete.
const MAX_ABSOLUTE_VALUE: f64 = 1e100;

/// Why a table cannot be imported.
#[derive(Debug, thiserror::Error)]
pub enum CsvTableError {
    #[error("the file is over {} MB; keep a few thousand rows of it", CsvTable::MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("this is not a table of numbers in text; save it as CSV")]
    NotATable,
    #[error("the table needs two columns of numbers and a third for the class")]
    TooFewColumns,
    #[error("no column can be the class: that takes from 2 to {MAX_CLASS_COUNT} different values")]
    NoClasses,
    #[error("no row has a value in all three columns")]
    NoRows,
    #[error("{0}")]
    InvalidCell(String),
    #[error(transparent)]
    Unreadable(ReadError),
}

impl From<ReadError> for CsvTableError {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::UnrecognizedFormat
            | ReadError::WrongFileType(_)
            | ReadError::Unsupported { .. } => Self::NotATable,
            other => Self::Unreadable(other),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct NumericColumn {
    column_index: usize,
    name: String,
    /// The values, or the error message for the first non-numeric cell.
    values: Result<Vec<f64>, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct CategoricalColumn {
    column_index: usize,
    name: String,
    labels: Vec<String>,
    /// For each row, an index into `labels`.
    row_labels: Vec<Option<u8>>,
}

/// The columns of an imported table that can serve as an axis or as the class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CsvTable {
    numeric_columns: Vec<NumericColumn>,
    /// The columns with 2 to [`MAX_CLASS_COUNT`] distinct values.
    categorical_columns: Vec<CategoricalColumn>,
}

/// `axes` indexes [`CsvTable::list_numeric_column_names`], and `class` indexes
/// [`CsvTable::list_categorical_column_names`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ColumnSelection {
    pub axes: [usize; 2],
    pub class: usize,
}

fn sanitize_name(name: &str) -> String {
    name.chars().filter(|character| !character.is_control()).take(MAX_NAME_LENGTH).collect()
}

impl CategoricalColumn {
    /// Appends a row, and returns whether there are still at most [`MAX_CLASS_COUNT`] labels.
    fn push_label(&mut self, label: Option<String>) -> bool {
        let index = label.map(|label| {
            let existing_index =
                self.labels.iter().position(|known| known.to_lowercase() == label.to_lowercase());
            existing_index.unwrap_or_else(|| {
                self.labels.push(label);
                self.labels.len() - 1
            }) as u8
        });
        self.row_labels.push(index);
        self.labels.len() <= MAX_CLASS_COUNT
    }
}

impl CsvTable {
    /// A larger file is rejected.
    pub const MAX_FILE_BYTES: usize = 5 << 20;

    /// Parses a delimited text table. It needs two numeric columns and one categorical column.
    pub fn read(bytes: &[u8]) -> Result<Self, CsvTableError> {
        if bytes.len() > Self::MAX_FILE_BYTES {
            return Err(CsvTableError::TooLarge);
        }
        let mut table = Table::from_bytes(bytes)?;
        let (names, column_indices) =
            (table.detect_column_names(), 0..table.get_numeric_mask().len());
        let get_name = |column_index: usize| {
            names
                .get(column_index)
                .filter(|name| !name.is_empty())
                .map_or_else(|| format!("Column {}", column_index + 1), |name| sanitize_name(name))
        };
        let numeric_indices =
            column_indices.clone().filter(|&column_index| table.get_numeric_mask()[column_index]);
        let mut numeric_columns: Vec<_> = numeric_indices
            .map(|column_index| NumericColumn {
                column_index,
                name: get_name(column_index),
                values: Ok(Vec::new()),
            })
            .collect();
        let mut categorical_columns: Vec<_> = column_indices
            .map(|column_index| CategoricalColumn {
                column_index,
                name: get_name(column_index),
                labels: Vec::new(),
                row_labels: Vec::new(),
            })
            .collect();
        while let Some(row) = table.next_row()? {
            for NumericColumn { column_index, values, .. } in &mut numeric_columns {
                if let Ok(numbers) = values
                    && let Err(error) =
                        row.parse_number(*column_index).map(|value| numbers.push(value))
                {
                    *values = Err(error.to_string());
                }
            }
            categorical_columns.retain_mut(|categorical_column| {
                categorical_column.push_label(
                    match row.parse_cell(categorical_column.column_index) {
                        TableCell::Number(value) => {
                            value.is_finite().then(|| (value + 0.0).to_string())
                        }
                        // "None" and "-" are often the name of a class.
                        TableCell::Missing
                            if !["none", "-"].contains(
                                &row.get_text(categorical_column.column_index)
                                    .to_lowercase()
                                    .as_str(),
                            ) =>
                        {
                            None
                        }
                        _ => Some(row.get_text(categorical_column.column_index)),
                    },
                )
            });
        }
        categorical_columns.retain(|categorical_column| categorical_column.labels.len() > 1);
        if numeric_columns.len() < 2 || table.get_numeric_mask().len() < 3 {
            Err(CsvTableError::TooFewColumns)
        } else if categorical_columns.is_empty() {
            Err(CsvTableError::NoClasses)
        } else {
            Ok(Self { numeric_columns, categorical_columns })
        }
    }

    /// The columns that can be an axis, in the table's order.
    pub fn list_numeric_column_names(&self) -> Vec<String> {
        self.numeric_columns.iter().map(|numeric_column| numeric_column.name.clone()).collect()
    }

    /// The columns that can be the class, in the table's order.
    pub fn list_categorical_column_names(&self) -> Vec<String> {
        self.categorical_columns
            .iter()
            .map(|categorical_column| categorical_column.name.clone())
            .collect()
    }

    /// The default selection. The class column is chosen by name, or else is the last candidate.
    /// The axes are two columns that are neither the class nor a row counter.
    pub fn infer_columns(&self) -> ColumnSelection {
        let matches_any = |name: &str, candidates: &[&str]| {
            candidates.iter().any(|word| name.eq_ignore_ascii_case(word))
        };
        let rank_class_column = |categorical_column: &CategoricalColumn| {
            let is_text = self.numeric_columns.iter().all(|numeric_column| {
                numeric_column.column_index != categorical_column.column_index
            });
            (
                matches_any(
                    &categorical_column.name,
                    &["class", "label", "target", "species", "group"],
                ),
                is_text,
            )
        };
        let class = (0..self.categorical_columns.len())
            .max_by_key(|&index| rank_class_column(&self.categorical_columns[index]))
            .unwrap_or(0);
        let mut order: Vec<usize> = (0..self.numeric_columns.len()).collect();
        order.sort_by_key(|&index| {
            let NumericColumn { column_index, name, values } = &self.numeric_columns[index];
            let is_row_counter = values
                .as_ref()
                .is_ok_and(|values| values.windows(2).all(|pair| pair[1] == pair[0].floor() + 1.0));
            (
                *column_index == self.categorical_columns[class].column_index,
                !matches_any(name, &["x"]),
                !matches_any(name, &["y"]),
                is_row_counter || matches_any(name, &["id"]),
            )
        });
        ColumnSelection { axes: [order[0], order[1]], class }
    }

    /// Converts the selected columns to points, and returns them with a summary for the user.
    pub fn to_lesson_data(
        &self,
        ColumnSelection { axes, class }: ColumnSelection,
    ) -> Result<(LessonData, String), CsvTableError> {
        let (numeric_columns, categorical_column) =
            (axes.map(|index| &self.numeric_columns[index]), &self.categorical_columns[class]);
        let [xs, ys] = numeric_columns.map(|numeric_column| {
            numeric_column
                .values
                .as_ref()
                .map_err(|message| CsvTableError::InvalidCell(message.clone()))
        });
        let rows = xs?.iter().zip(ys?).zip(&categorical_column.row_labels);
        let complete_rows: Vec<([f64; 2], u8)> = rows
            .filter_map(|((&x, &y), &label_index)| Some(([x, y], label_index?)))
            .filter(|(row, _)| row.iter().all(|value| value.abs() < MAX_ABSOLUTE_VALUE))
            .collect();
        let fit_axis = |axis: usize| {
            let values = complete_rows.iter().map(|(row, _)| row[axis]);
            let (min, max) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
            let scale = (max - min)
                / (2.0 * PLANE_FILL_FRACTION * f64::from(PLANE_HALF_SIZE[axis])
                    / f64::from(POSITION_SCALE));
            Some(Axis {
                name: numeric_columns[axis].name.clone(),
                centre: (min + max) / 2.0,
                scale: if scale > 0.0 { scale } else { 1.0 },
            })
        };
        let axes: [Axis; 2] = fit_axis(0).zip(fit_axis(1)).ok_or(CsvTableError::NoRows)?.into();
        // Sorting by name makes the class colors independent of the row order.
        let mut labels = categorical_column.labels.clone();
        labels.sort_by_key(|label| label.to_lowercase());
        let to_point = |(row, label_index): ([f64; 2], u8)| LabeledPoint {
            position: LabeledPoint::snap_to_plane(
                [0, 1].map(|axis| (row[axis] - axes[axis].centre) / axes[axis].scale),
            ),
            class: labels
                .iter()
                .take_while(|&label| *label != categorical_column.labels[usize::from(label_index)])
                .count() as u8,
        };
        // Sort by class before subsampling; otherwise alternating rows could lose a whole class.
        let mut sorted_rows = complete_rows.clone();
        sorted_rows.sort_by_key(|(_, label_index)| {
            if complete_rows.len() > MAX_LESSON_POINT_COUNT { *label_index } else { 0 }
        });
        let points: Vec<LabeledPoint> =
            sample_evenly(&sorted_rows, MAX_LESSON_POINT_COUNT).map(to_point).collect();
        let mut summary = format!(
            "{} of {} rows are shown, stretched to fill the plane.",
            points.len(),
            categorical_column.row_labels.len()
        );
        // The per-class counts reveal a misspelled label as an extra class.
        for (label, class) in labels.iter().zip(0..) {
            let count = points.iter().filter(|point| point.class == class).count();
            summary += &format!(" “{}”: {count}.", sanitize_name(label));
        }
        if complete_rows.len() < categorical_column.row_labels.len() {
            summary += &format!(
                " Rows that lack a value: {}.",
                categorical_column.row_labels.len() - complete_rows.len()
            );
        }
        Ok((
            LessonData {
                points,
                axes: Some(axes),
                class_names: labels.iter().map(|label| sanitize_name(label)).collect(),
            },
            summary,
        ))
    }
}
