//! Mutates valid inputs at random and fails on a panic, a hang or a large allocation.
//!
//! `FUZZ_SECONDS=600 cargo test --release --test fuzz -- --nocapture`; `FUZZ_SEED` varies
//! the run. An input that fails is left in the build directory.

#[allow(dead_code)]
#[path = "formats/writers.rs"]
mod writers;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::Cursor;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use surflet::classify::ClassifierModel;
use surflet::geometry::Vec3;
use surflet::lessons::svm::{
    CsvTable, GuideStep, LessonPicture, LessonPreset, MarginBand, SvmLesson, from_link, to_link,
};
use surflet::util::random::{RandomSampling, Rng, create_stream};

/// No input below is over a few hundred kilobytes.
const MAX_ALLOCATION_BYTES: usize = 64 << 20;
/// Without `FUZZ_SECONDS`, each target gets exactly this many inputs.
const MIN_INPUT_COUNT: u64 = 2000;
const HANG_TIMEOUT: Duration = Duration::from_secs(120);

thread_local!(static PEAK_ALLOCATION_BYTES: Cell<usize> = const { Cell::new(0) });

struct TrackingAllocator;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for TrackingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK_ALLOCATION_BYTES.set(PEAK_ALLOCATION_BYTES.get().max(layout.size()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator;

fn mutate_bytes(bytes: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    const TOKENS: &str = "0|1|-1|255|65535|4294967295|18446744073709551615|1e308|1e-320|nan|inf|\n|\r|\t| |,|;|.|\"|#|/|\\|[|]|{|}|null|é|\u{FEFF}|list uchar int|_";
    const NUMBERS: [u32; 8] = [0, 1, 0x7F, 0xFF, 0xFFFF, 30_000_000, 0x7FFF_FFFF, u32::MAX];
    // Headers come first and decide the most.
    let max_offset = if rng.sample_bernoulli(0.5) { bytes.len().min(500) } else { bytes.len() };
    let offset = rng.sample_index(max_offset + 1);
    let get_range = |length: usize| offset..bytes.len().min(offset + length);
    let token = TOKENS
        .split('|')
        .nth(rng.sample_index(TOKENS.split('|').count()))
        .unwrap()
        .as_bytes()
        .to_vec();
    let (replaced, new) = match rng.sample_index(12) {
        0..3 => (get_range(1), vec![rng.sample_index(256) as u8]),
        3 | 4 => (get_range(4), NUMBERS[rng.sample_index(NUMBERS.len())].to_le_bytes().into()),
        5 => (get_range(0), token),
        6..9 => (
            get_range(
                bytes[offset..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count(),
            ),
            token,
        ),
        9 => (get_range(rng.sample_index(40)), Vec::new()),
        10 => (
            get_range(0),
            donor
                .iter()
                .skip(rng.sample_index(donor.len()))
                .take(rng.sample_index(200))
                .copied()
                .collect(),
        ),
        _ => (get_range(bytes.len()), Vec::new()),
    };
    bytes.splice(replaced, new);
}

/// `parse` says whether it accepted its input.
fn run_fuzz_target(name: &'static str, seeds: Vec<Vec<u8>>, parse: fn(&[u8], &str) -> bool) {
    let read_setting =
        |name: &str, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(read_setting("FUZZ_SECONDS", 0));
    let mut rng = create_stream(read_setting("FUZZ_SEED", 0), name, 0);
    assert!(seeds.iter().all(|seed| parse(seed, name)), "a seed of {name} is not valid");
    let (sender, receiver) = mpsc::channel();
    let worker = std::thread::spawn(move || {
        let (mut input_count, mut accepted) = (0, 0);
        while input_count < MIN_INPUT_COUNT || Instant::now() < end {
            let mut bytes = seeds[rng.sample_index(seeds.len())].clone();
            for _ in 0..=rng.sample_index(4) {
                mutate_bytes(&mut bytes, &seeds[rng.sample_index(seeds.len())], &mut rng);
            }
            sender.send(bytes.clone()).unwrap();
            (input_count, accepted) = (input_count + 1, accepted + u64::from(parse(&bytes, name)));
            assert!(
                PEAK_ALLOCATION_BYTES.get() <= MAX_ALLOCATION_BYTES,
                "allocated {} bytes",
                PEAK_ALLOCATION_BYTES.get()
            );
        }
        println!(
            "{name}: {input_count} inputs, {accepted} accepted, largest allocation {}",
            PEAK_ALLOCATION_BYTES.get()
        );
    });
    let mut last_input = Vec::new();
    let termination = loop {
        match receiver.recv_timeout(HANG_TIMEOUT) {
            Ok(bytes) => last_input = bytes,
            Err(termination) => break termination,
        }
    };
    if termination == mpsc::RecvTimeoutError::Timeout || worker.join().is_err() {
        let path = format!("{}/failed.{name}", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, last_input).unwrap();
        panic!("{name} failed ({termination}) on {path}");
    }
}

fn read_cloud(bytes: &[u8], extension: &str) -> bool {
    surflet::io::read_point_cloud(Cursor::new(bytes), &format!("a.{extension}")).is_ok()
}

fn generate_points() -> Vec<writers::Point> {
    writers::generate_points(0, 18, Vec3::zeros())
}

fn write_seed_files(extensions: &[&str], extra_texts: &[&str]) -> Vec<Vec<u8>> {
    let selected = writers::CLOUD_WRITERS
        .iter()
        .filter(|writer| extensions.iter().any(|extension| writer.name.ends_with(extension)));
    selected
        .map(|writer| (writer.write)(&generate_points()))
        .chain(extra_texts.iter().map(|&text| text.into()))
        .collect()
}

/// Repairs each page's checksum first, or few mutations would get past it.
fn read_e57(bytes: &[u8], extension: &str) -> bool {
    let step = |crc: u32, _| (crc >> 1) ^ (0x82F6_3B78 * (crc & 1));
    let mut bytes = bytes.to_vec();
    for page in bytes.as_chunks_mut::<1024>().0 {
        let crc =
            page[..1020].iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step));
        page[1020..].copy_from_slice(&(!crc).to_be_bytes());
    }
    read_cloud(&bytes, extension)
}

/// The shipped model without most of its vectors, so that mutations reach the rest.
fn build_small_model() -> Vec<u8> {
    let mut model: serde_json::Value =
        serde_json::from_str(&ClassifierModel::load_shipped().to_json()).unwrap();
    model["svm"]["vectors"].as_array_mut().unwrap().truncate(2);
    for machine in model["svm"]["machines"].as_array_mut().unwrap() {
        (machine["support"], machine["weights"]) = ([0, 1].into(), [0.5, -0.5].into());
    }
    model.to_string().into()
}

fn load_model(bytes: &[u8], _: &str) -> bool {
    let predict = |model: ClassifierModel| {
        model
            .classifier
            .predict_row_scores(&vec![0.0; model.classifier.feature_config.column_count()])
    };
    ClassifierModel::from_json(bytes).map(predict).is_ok()
}

/// Opens the bytes as a link, and as the JSON inside one, which a checksum would otherwise shield.
fn open_link(bytes: &[u8], _: &str) -> bool {
    let packed = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1));
    let decoded = from_link(&String::from_utf8_lossy(bytes)).or(from_link(&format!("1.{packed}")));
    decoded.map(|lesson| draw_lesson(&lesson)).is_ok()
}

fn draw_lesson(lesson: &SvmLesson) -> Option<String> {
    let student_band = MarginBand::from_angle(lesson.angle_degrees, &lesson.data.points)
        .filter(|_| lesson.step.is_some());
    Some(
        LessonPicture {
            lesson,
            fit: &lesson.to_problem().solve_within_frame()?,
            student_band,
            cursor: None,
            zoom: 1.7,
        }
        .to_svg(),
    )
}

const CSV_TABLE: &str =
    "Trees\nid;length;width;kind\n1;1,5;10;oak\n2;2,5;30;ash\n3;3,5;NA;oak\n4;0,5;20;elm\n";

fn plot_table(bytes: &[u8]) -> Option<SvmLesson> {
    let table = CsvTable::read(bytes).ok()?;
    Some(SvmLesson {
        data: table.to_lesson_data(table.infer_columns()).ok()?.0,
        ..SvmLesson::default()
    })
}

fn build_seed_links() -> Vec<Vec<u8>> {
    let guided = SvmLesson {
        data: LessonPreset::Xor.generate_data(6),
        smo_steps: Some(2),
        selected: Some(1),
        shows_lda: true,
        ..GuideStep::WidestGap.create_lesson()
    };
    let free = SvmLesson { step: None, ..guided.clone() };
    let serialize_both = |lesson: SvmLesson| {
        let link = to_link(&lesson);
        let compressed = URL_SAFE_NO_PAD.decode(link.strip_prefix("1.").unwrap()).unwrap();
        [link.into(), miniz_oxide::inflate::decompress_to_vec_zlib(&compressed).unwrap()]
    };
    [guided, free, plot_table(CSV_TABLE.as_bytes()).unwrap()]
        .into_iter()
        .flat_map(serialize_both)
        .collect()
}

macro_rules! targets {
    ($($name:ident: $seeds:expr, $parse:expr;)*) => {$(
        #[test]
        fn $name() {
            run_fuzz_target(stringify!($name), $seeds, $parse);
        }
    )*};
}

targets! {
    ply: write_seed_files(&["ply"], &[writers::CONCAVE_PLY]), read_cloud;
    csv: write_seed_files(&["csv", "xyz", "pts"], &["# Point ID X Y Z\n7 1,234.5 2 3\nTotal 1 2 3"]), read_cloud;
    pcd: write_seed_files(&["pcd"], &[]), read_cloud;
    obj: write_seed_files(&["obj"], &[writers::CONCAVE_OBJ]), read_cloud;
    stl: vec![writers::encode_text_stl(&generate_points()), writers::encode_binary_stl(&generate_points())], read_cloud;
    las: write_seed_files(&["las"], &[]), read_cloud;
    laz: write_seed_files(&["laz"], &[]), read_cloud;
    e57: write_seed_files(&["e57"], &[]), read_e57;
    model: vec![build_small_model()], load_model;
    link: build_seed_links(), open_link;
    table: vec![CSV_TABLE.into()], |bytes, _| plot_table(bytes).map(|lesson| draw_lesson(&lesson)).is_some();
}
