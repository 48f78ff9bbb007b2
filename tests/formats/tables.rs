//! Text tables in the dialects of spreadsheets, programs and manual entry.

use surflet::geometry::Vec3;

use crate::{assert_rejected, get_finite_positions, get_property_values, read_bytes};

#[test]
fn all_dialects_yield_the_same_points() {
    let expected = [Vec3::new(1234.5, -2.25, 3.0), Vec3::new(0.5, 6.75, -7.125)];
    let utf16 = "\u{FEFF}X\tY\tZ\r\n1234.5\t-2.25\t3\r\n0.5\t6.75\t-7.125".encode_utf16();
    assert_eq!(
        get_finite_positions(
            &read_bytes("a.txt", utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap()
        ),
        expected
    );
    for text in [
        "1234.5 -2.25 3\r0.5 6.75 -7.125\r",
        "\u{FEFF}1234.5,-2.25,3\r\n\r\n,,\r\n0.5,6.75,-7.125,\r\n",
        "1234.5\t\t-2.25\t3\n  0.5\t6.75\t\t\t-7.125",
        "1234,5 -2,25 3\n0,5 6,75 -7,125",
        "1234,5, -2,25, 3\n0,5, 6,75, -7,125",
        "sep=;\nX;Y;Z\n1.234,5;\u{2212}2,25;3\n0,5;6,75;-7,125",
        "x|y|z\n1\u{A0}234,5|-2,25|3\n0,5|6,75|-7,125",
        "x,y,z\n\"1,234.5\",-2.25,3\n0.5,6.75,-7.125",
        "x,y,z\n\"1234,5\",\"-2,25\",3\n\"0,5\",\"6,75\",\"-7,125\"",
        "\"1234.5,-2.25,3\"\n\"0.5,6.75,-7.125\"",
        "Pump room 2, scan 14\nDate,2024\n\nZ [m],Position Y,X (m)\nm,m,m\n3,-2.25,1234.5\n-7.125,6.75,0.5",
        "# Point ID X Y Z\n7 1234.5 -2.25 3\n# second station\n9 0.5 6.75 -7.125\nEnd of file",
        "Point,Northing,Easting,Elevation,Note\nA1,-2.25,1234.5,3,\"a \"\"big\"\",\nold oak\"\nA2,6.75,0.5,-7.125",
        "id,x,y,z\n1,1234.5,-2.25,3\nid,x,y,z\n2,0.5,6.75,-7.125\nTotal,1235,4.5,-4.125",
        "1,1234.5,-2.25,3,TREE\n2,0.5,6.75,-7.125,KERB",
        "P1 1234.5 -2.25 3 old oak tree\nP2 0.5 6.75 -7.125 kerb",
        ",0,1,2\n0,1234.5,-2.25,3\n1,0.5,6.75,-7.125",
        "\"x\" \"y\" \"z\"\n\"1\" 1234.5 -2.25 3\n\"2\" 0.5 6.75 -7.125",
        "N:0,N:1,N:2,Points:0,Points:1,Points:2\n0,0,1,1234.5,-2.25,3\n0,1,0,0.5,6.75,-7.125",
        "1\n1234.5 -2.25 3\n1\n0.5 6.75 -7.125",
        "```csv\nV1,V2,V3\n1.2345E+03,-2.25,+3.\n.5,6.75,-7.125\n```",
    ] {
        assert_eq!(
            get_finite_positions(&read_bytes("a.txt", text).expect(text)),
            expected,
            "{text:?}"
        );
    }
}

#[test]
fn ambiguous_or_malformed_tables_are_rejected() {
    for (text, expected_message) in [
        ("x,y,z\n1,5,2,25,3,5\n4,5,6,75,7,5", "commas seem to mark both"),
        ("1,05,2,25,3,5\n4,5,6,75,7,5", "commas seem to mark both"),
        ("x,y,z\n\"1,234\",2,3\n4,5,6", "line 2: \"1,234\" may have decimals or thousands"),
        ("1.5 2.5 3.5\n1,234 5.5 6.5", "line 2: \"1,234\" may have decimals"),
        ("x,y,z\nabout 1,2,3\n4,5,6", "line 2: expected a number, found \"about 1\""),
        ("1 2 3\n4 5\n7 8 9", "line 2: it has 2 values"),
        ("1 2 3\n4 5 6\n7.5", "line 3: it has 1 values"),
        ("1 2 3\n4 5 6 7\n7 8 9", "line 2: it has 4 values"),
        ("1 2 3\nmoved the scanner\n7 8 9", "line 2: expected a row of numbers"),
        ("lat,lon,alt\n48.1,11.5,520\n48.2,11.6,521", "no x, y and z"),
        ("Nr Rechts Hoch Hoehe\n9 1.5 2.5 3.5\n4 4.5 5.5 6.5", "no x, y and z"),
        ("9 1.5 2.5 3.5\n4 4.5 5.5 6.5\n7 0.5 0.5 0.5", "may be x or the number"),
        ("(1.5, 2.5, 3.5, 4.5, 5.5)", "line 1: expected a number, found \"(1.5\""),
        ("```\nply\nformat ascii 1.0\nend_header\n1 2 3", "other text before"),
        ("1.5 2.5\n3.5 4.5", "2 columns of numbers"),
        ("3\n1 2 3\n4 5 6", "ends after 2 of its 3 points"),
        ("1\n1 2 3\n4 5 6", "more than the 1 points"),
        ("x,y,z\n", "no rows of numbers"),
    ] {
        assert_rejected("a.csv", text, expected_message);
    }
    let numbered: String = (1..20).map(|row| format!("{row} {} 7 9\n", row * row)).collect();
    assert_rejected("a.xyz", numbered, "may be x or the number of the point");
}

#[test]
fn missing_coordinates_are_counted() {
    let summary =
        read_bytes("a.csv", "x,y,z\n#N/A,2,3\n1,,3\nNaN,nan,inf\nNA,NA,NA\n4,5,6").unwrap().summary;
    assert_eq!((summary.point_count, summary.non_finite_count), (1, 4));
}

#[test]
fn unnamed_columns_are_identified_by_their_values() {
    let scan =
        read_bytes("a.pts", "0.5 1 2 120 10 20 30 0 0.6 -0.8\n1.5 0 1 80 11 21 31 1 0 0").unwrap();
    for (name, values) in [("intensity", [120.0, 80.0]), ("red", [10.0, 11.0]), ("nz", [-0.8, 0.0])]
    {
        assert_eq!(get_property_values(&scan, name), values);
    }
}

#[test]
fn column_type_is_widened_without_loss() {
    let values: Vec<f64> = (0..2000).map(f64::from).chain([-0.1, 1e12]).collect();
    let rows: String = values.iter().map(|value| format!("0.5,1,2,{value}\n")).collect();
    assert_eq!(
        get_property_values(&read_bytes("a.csv", format!("x,y,z,t\n{rows}")).unwrap(), "t"),
        values
    );
}
