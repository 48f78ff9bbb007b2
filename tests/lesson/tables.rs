//! CSV import, in the dialects that common programs write.

use surflet::lessons::svm::*;

use crate::render_svg;

fn import_csv(text: &str) -> Result<LessonData, CsvTableError> {
    let table = CsvTable::read(text.as_bytes())?;
    Ok(table.to_lesson_data(table.infer_columns())?.0)
}

#[test]
fn csv_dialects_give_the_same_points() {
    let expected = import_csv("length,width,kind\n1.5,10,oak\n2.5,30,ash\n3.5,20,oak\n").unwrap();
    assert_eq!(
        expected.points,
        [(-3600, -2700, 1), (0, 2700, 0), (3600, 0, 1)].map(LabeledPoint::from)
    );
    assert_eq!(expected.class_names, ["ash", "oak"]);
    for text in [
        "\u{FEFF}Trees, 2024\r\n\r\nlength;width;kind\r\n1,5;10;oak\r\n;;\r\n2,5;30;ash\r\n3,5;20;OAK \r\nMean;2,5;20",
        "kind\tlength\twidth\n\tcm\tcm\noak\t1.5\t10\nash\t2.5\t30\nash\tNA\t9\noak\t3.5\t20",
        ",\"length\",\"width\",\"kind\"\n0,1.5,10,\"oak\"\n1,2.5,30,\"ash\"\n2,3.5,20,\"oak\"",
        "length width kind\r1.5 10 oak\r2.5 30 ash\r3.5 20 oak",
    ] {
        assert_eq!(import_csv(text).expect(text), expected, "{text:?}");
    }
    assert_eq!(import_csv("1.5,10,1\n2.5,30,-1\n3.5,20,1.0").unwrap().points, expected.points);
}

#[test]
fn invalid_table_error_names_the_cause() {
    for (text, expected_text) in [
        ("", "empty"),
        ("PK\u{3}\u{4}", "save it as CSV"),
        ("a,b\n1.5,x\n2.5,y", "two columns of numbers"),
        ("a,b,c\n1.5,1,x\n2.5,tall,y\n3.5,2,y", "line 3: expected a number, found \"tall\""),
        (
            &(0..9).map(|row| format!("{row}.5,{row},{row}\n")).collect::<String>(),
            "no column can be the class",
        ),
    ] {
        let message = import_csv(text).unwrap_err().to_string();
        assert!(message.contains(expected_text), "{message}");
    }
}

#[test]
fn subsampling_a_long_table_keeps_every_class() {
    let rows: String = (0..6000).map(|row| format!("{row}.5,{},{}\n", row % 97, row % 2)).collect();
    let points = import_csv(&rows).unwrap().points;
    assert_eq!(
        (points.len(), points.iter().filter(|point| point.class == 1).count()),
        (3000, 1500)
    );
}

#[test]
fn column_names_are_escaped_in_the_svg() {
    let lesson = SvmLesson {
        data: import_csv("<b>&a,y2,c\n1.5,1,x\n2.5,3,y").unwrap(),
        ..SvmLesson::default()
    };
    assert!(
        render_svg(&lesson).contains("&lt;b&gt;&amp;a") && !render_svg(&lesson).contains("<b>")
    );
}
