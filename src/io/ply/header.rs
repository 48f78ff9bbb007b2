//! A PLY file's header.

use crate::cloud::{Field, Scalar};
use crate::io::ReadError;
use crate::io::error::format_excerpt;
use crate::io::input::{InputBuffer, split_tokens};

/// Each scalar type with its traditional and its sized name, in the order of [`Scalar`].
pub(super) const TYPE_NAMES: [(Scalar, &str, &str); 8] = [
    (Scalar::I8, "char", "int8"),
    (Scalar::U8, "uchar", "uint8"),
    (Scalar::I16, "short", "int16"),
    (Scalar::U16, "ushort", "uint16"),
    (Scalar::I32, "int", "int32"),
    (Scalar::U32, "uint", "uint32"),
    (Scalar::F32, "float", "float32"),
    (Scalar::F64, "double", "float64"),
];
const MAX_HEADER_LINE_COUNT: u64 = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub(super) struct Property {
    pub field: Field,
    /// The type of the length prefix, if this is a list.
    pub length_type: Option<Scalar>,
    /// Whether this list holds a face's vertex indices.
    pub is_vertex_index_list: bool,
}

pub(super) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

pub(super) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
}

impl Element {
    /// The scalar properties, without the lists.
    pub fn fields(&self) -> Vec<Field> {
        self.properties
            .iter()
            .filter(|property| property.length_type.is_none())
            .map(|property| property.field.clone())
            .collect()
    }

    pub fn has_lists(&self) -> bool {
        self.properties.iter().any(|property| property.length_type.is_some())
    }

    /// The plural noun for this element's records, for error messages.
    pub fn get_item_name(&self) -> String {
        match self.name.as_str() {
            "vertex" => "vertices".into(),
            "face" => "faces".into(),
            other => format!("{} items", format_excerpt(other.as_bytes())),
        }
    }

    pub fn create_truncation_error(&self, actual_count: u64) -> ReadError {
        ReadError::Truncated {
            item_name: self.get_item_name(),
            declared_count: self.count,
            actual_count,
        }
    }
}

impl Header {
    pub fn read(input: &mut InputBuffer) -> Result<Self, ReadError> {
        let (mut encoding, mut elements) = (None, Vec::new());
        let mut ends_in_crlf = false;
        loop {
            let line = input.read_line()?.ok_or(ReadError::TruncatedHeader)?.to_vec();
            let tokens: Vec<String> = split_tokens(&line)
                .map(|token| String::from_utf8_lossy(token).into_owned())
                .collect();
            let lowercase_tokens: Vec<String> =
                tokens.iter().map(|token| token.to_ascii_lowercase()).collect();
            let parsed_line = match lowercase_tokens.iter().map(String::as_str).collect::<Vec<_>>()
                [..]
            {
                ["end_header", ..] => break,
                ["format", name, ..] => parse_encoding(name).map(|parsed| encoding = Some(parsed)),
                ["element", name, count] => count.parse().ok().map(|count| {
                    elements.push(Element { name: name.into(), count, properties: Vec::new() })
                }),
                ["property", ref arguments @ ..] => parse_property(arguments, &tokens)
                    .zip(elements.last_mut())
                    .map(|(property, element)| element.properties.push(property)),
                ["format" | "element", ..] => None,
                // Comments, including those that some exporters write without the keyword.
                _ => Some(()),
            };
            if parsed_line.is_none() {
                let error = input.create_line_error(format!(
                    "the header line {} is not valid PLY",
                    format_excerpt(&line)
                ));
                return Err(if input.peek_bytes(1)?.is_empty() {
                    ReadError::TruncatedHeader
                } else {
                    error
                });
            }
            if input.line_number > MAX_HEADER_LINE_COUNT {
                return Err(ReadError::Corrupt("its header has no \"end_header\" line".into()));
            }
            ends_in_crlf = input.skip_pending_line_feed()?;
        }
        // If lines end in CR alone, a following 0x0A byte belongs to the data.
        if ends_in_crlf {
            input.skip_pending_line_feed()?;
        }
        let encoding = encoding
            .ok_or_else(|| ReadError::Corrupt("its header has no \"format\" line".into()))?;
        Ok(Self { encoding, elements })
    }
}

fn parse_encoding(name: &str) -> Option<Encoding> {
    match name {
        "ascii" => Some(Encoding::Text),
        "binary_little_endian" => Some(Encoding::LittleEndian),
        "binary_big_endian" => Some(Encoding::BigEndian),
        _ => None,
    }
}

/// `arguments` are the lowercase tokens after "property"; `tokens` are all tokens of the line, in
/// their original case.
fn parse_property(arguments: &[&str], tokens: &[String]) -> Option<Property> {
    let parse_scalar = |token: &str| {
        TYPE_NAMES
            .iter()
            .find(|(_, traditional, sized)| token == *traditional || token == *sized)
            .map(|entry| entry.0)
    };
    let (length_type, value_type, name_index) = match *arguments {
        ["list", length_type, value_type, _, ..] => {
            (Some(parse_scalar(length_type)?), value_type, 4)
        }
        [value_type, _, ..] => (None, value_type, 2),
        _ => return None,
    };
    let is_vertex_index_list =
        length_type.is_some() && matches!(arguments[3], "vertex_indices" | "vertex_index");
    Some(Property {
        field: Field::new(tokens[name_index..].join("_"), parse_scalar(value_type)?),
        length_type,
        is_vertex_index_list,
    })
}
