"""File reading: its time compared with Open3D, and whether a cloud gives the same faces in every format."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import laspy
import numpy as np
import open3d as o3d
import pye57
from common import BenchConfig, print_table, run_page_job, run_surflet
from numpy.typing import NDArray
from timing import PeerTiming, Timing, report_timings

Points = NDArray[np.float64]
REPEAT_COUNT = 3


def time_open3d_read(path: Path) -> float:
    start_time = time.perf_counter()
    o3d.io.read_point_cloud(path)
    return time.perf_counter() - start_time


def time_reading(config: BenchConfig) -> None:
    def iterate_timings(point_count: int) -> Iterator[Timing]:
        rng = np.random.default_rng(config.seed)
        xyz_only = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(rng.normal(size=(point_count, 3)) * [1, 1, 0]))
        full = o3d.geometry.PointCloud(xyz_only)
        full.normals = o3d.utility.Vector3dVector(rng.normal(size=(point_count, 3)))
        full.colors = o3d.utility.Vector3dVector(rng.uniform(size=(point_count, 3)))
        clouds = {"binary.ply": xyz_only, "binary-full.ply": full, "text.ply": xyz_only, "text-full.ply": full}
        clouds |= {"text.xyz": xyz_only, "binary-full.pcd": full}
        paths = [config.work_directory / name for name in clouds]
        for path, cloud in zip(paths, clouds.values(), strict=True):
            o3d.io.write_point_cloud(path, cloud, write_ascii=path.name.startswith("text"))
        all_page_runs = run_page_job("scan", *paths * REPEAT_COUNT)
        for index, path in enumerate(paths):
            page_runs = all_page_runs[index :: len(paths)]
            command_runs = [run_surflet("classify", path, "--patches-only").last_record for _ in range(REPEAT_COUNT)]
            peer = PeerTiming("Open3D", min(time_open3d_read(path) for _ in range(REPEAT_COUNT)))
            command_seconds = min(run["read_seconds"] for run in command_runs)
            page_seconds = min(run["read_seconds"] for run in page_runs)
            accuracy = f"{command_runs[0]['points']:,} points"
            yield Timing(path.name, f"{point_count:,}", [command_seconds], [page_seconds], accuracy, peer)
            path.unlink()

    report_timings("Reading", (timing for count in (100_000, 1_000_000) for timing in iterate_timings(count)))


def write_las(path: Path, points: Points) -> None:
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, 2.0**-16), points[0].round()
    las = laspy.LasData(header)
    las.x, las.y, las.z = points.T
    las.write(path)


def write_e57(path: Path, points: Points) -> None:
    """pye57 stores single precision, so the offset goes into the scan's pose, as it does in a scanner's files."""
    origin = points[0].round()
    columns = dict(zip(("cartesianX", "cartesianY", "cartesianZ"), (points - origin).T.copy(), strict=True))
    with pye57.E57(str(path), mode="w") as file:
        file.write_scan_raw(columns, rotation=np.array([1.0, 0, 0, 0]), translation=origin)


def make_text_writer(header: str, row_format: str) -> Callable[[Path, Points], None]:
    def write_text(path: Path, points: Points) -> None:
        np.savetxt(path, points, fmt=row_format, header=header.format(n=len(points)), comments="")

    return write_text


def write_ply(path: Path, points: Points) -> None:
    o3d.io.write_point_cloud(path, o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points)))


def compare_scene_formats(directory: Path, scene: str) -> list[object]:
    source = directory / "scene.ply"
    run_surflet("simulate", "--scene", scene, "-o", source)
    # Every format represents multiples of 2^-16 exactly.
    points = (np.asarray(o3d.io.read_point_cloud(source).points) * 2**16).round() / 2**16
    row_format = "%.17g %.17g %.17g"
    writers = {
        "ply": write_ply,
        "xyz": make_text_writer("", row_format),
        "csv": make_text_writer("x,y,z", row_format.replace(" ", ",")),
        "pts": make_text_writer("{n}", row_format),
        "pcd": make_text_writer("FIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nPOINTS {n}\nDATA ascii", row_format),
        "obj": make_text_writer("", f"v {row_format}"),
        "las": write_las,
        "laz": write_las,
        "e57": write_e57,
    }
    results = {}
    for offset in (0.0, 1e6):
        for extension, write_cloud in writers.items():
            path = directory / f"cloud.{extension}"
            write_cloud(path, points + offset)
            faces = run_surflet("classify", path).last_record["faces"]
            results[f"{extension} at {offset:g}"] = [
                (face["type"], face["points"], f"{face.get('radius', 0):.6g}") for face in faces
            ]
    expected = results["ply at 0"]
    mismatches = ", ".join(name for name in results if results[name] != expected)
    return [scene, len(expected), len(results), mismatches or "none"]


def compare_formats(config: BenchConfig) -> None:
    rows = (compare_scene_formats(config.work_directory, scene) for scene in ("flange", "six-shapes"))
    print_table("One cloud in every format", ["Scene", "Faces", "Files", "Those with other faces"], rows)


BENCHMARKS = {"reading": time_reading, "formats": compare_formats}
