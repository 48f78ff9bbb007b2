// End-to-end tests of the Align route.

import { downloadFile, expect, expectState, findAccessibilityViolations, getButton, test } from "./fixtures.js";
import { writeTemporaryFile } from "./scans.js";

const getVerdict = (page) => page.getByTestId("verdict");
const getDefinition = (page, name) => page.locator("dt", { hasText: name }).locator("+ dd");

/** An asymmetric wavy surface as PLY, rotated by 90° about z if `isRotated`, then translated by `shift` along x. */
function makeWavySurfaceFile(name, { isRotated = false, shift = 0 } = {}) {
  const rows = [];
  for (let i = 0; i < 3600; i++) {
    const [x, y] = [(i % 60) / 30, Math.floor(i / 60) / 45];
    const z = 0.3 * Math.sin(2 * x * x) + 0.4 * x * y * y;
    rows.push((isRotated ? [-y + shift, x, z] : [x + shift, y, z]).join(" "));
  }
  const fields = ["x", "y", "z"].map((axis) => `property float ${axis}\n`).join("");
  const text = `ply\nformat ascii 1.0\nelement vertex ${rows.length}\n${fields}end_header\n${rows.join("\n")}\n`;
  return { name, mimeType: "application/octet-stream", buffer: Buffer.from(text) };
}

test.beforeEach(async ({ page }) => {
  await page.goto("#/align");
  await expectState(page, "done");
});

test("samples are found, not found, or found up to symmetry", async ({ page }) => {
  await expect(getVerdict(page)).toHaveText("Found");
  expect(await findAccessibilityViolations(page)).toEqual([]);
  const matrix = await page.getByTestId("matrix").textContent();
  await page.getByLabel("Angle").press("End");
  await expect(page.getByTestId("matrix")).not.toHaveText(matrix);
  await expectState(page, "done");
  await expect(getDefinition(page, "Off the true pose")).toHaveText(/^<?0\.\d% of its length/);
  await getButton(page, "Not there").click();
  await expect(getVerdict(page)).toHaveText("Not found");
  await getButton(page, "Cluttered table").click();
  await expect(getVerdict(page)).toHaveText("Found");
  await getButton(page, "Spoiled copy").click();
  await getButton(page, "Flange").click();
  await expect(getVerdict(page)).toHaveText("Found, up to symmetry");
});

test("Scan and Align share the open scan and its unit", async ({ page }) => {
  await page.getByRole("link", { name: "Scan" }).click();
  await page.getByLabel("Open a scan").setInputFiles(makeWavySurfaceFile("far.ply", { isRotated: true, shift: 50 }));
  await expect(page.getByRole("heading", { name: "far.ply" })).toBeVisible();
  await page.getByLabel("The file’s unit").fill("mm");
  await page.getByRole("link", { name: "Align" }).click();
  await expect(page.getByText("To compare far.ply with its CAD model")).toBeVisible();
  await page.getByLabel("Open a model").setInputFiles(makeWavySurfaceFile("sheet.ply"));
  await expect(page.getByText("sheet.ply in far.ply")).toBeVisible();
  await expect(getDefinition(page, "Rms distance")).toHaveText(/ mm$/);

  await page.getByLabel("Open a scene").setInputFiles(makeWavySurfaceFile("near.ply", { shift: 1 }));
  await expect(page.getByText("sheet.ply in near.ply")).toBeVisible();
  await expect(getDefinition(page, "Rms distance")).not.toContainText("mm");
  await page.getByRole("link", { name: "Scan" }).click();
  await expect(page.getByRole("heading", { name: "near.ply" })).toBeVisible();
});

test("the user's files give the matrix, the aligned cloud, and maps that load again", async ({ page }) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByLabel("Open a model").setInputFiles(makeWavySurfaceFile("sheet.ply"));
  await page.getByLabel("Open a scene").setInputFiles(makeWavySurfaceFile("far.ply", { isRotated: true, shift: 50 }));
  await expect(page.getByText("sheet.ply in far.ply")).toBeVisible();
  await expect(getVerdict(page)).toHaveText("Found");
  await getButton(page, "Copy matrix").click();
  await expect(getButton(page, "Copied")).toBeVisible();
  const copiedMatrix = (await page.evaluate(() => navigator.clipboard.readText())).split(/\s/).map(Number);
  expect(copiedMatrix).toEqual(
    [0, -1, 0, 50, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1].map((entry) => expect.closeTo(entry, 2)),
  );

  const alignedPly = await downloadFile(page, "Download PLY");
  const bodyOffset = alignedPly.indexOf("end_header\n") + "end_header\n".length;
  expect(alignedPly.length - bodyOffset).toBe(3600 * 28);
  expect(alignedPly.readDoubleLE(bodyOffset + 30 * 28)).toBeCloseTo(1, 2);
  expect(alignedPly.readFloatLE(bodyOffset + 30 * 28 + 24)).toBeCloseTo(0, 2);

  const maps = { name: "kept.json", mimeType: "application/json", buffer: await downloadFile(page, "Download maps") };
  await page.getByLabel("Open a model").setInputFiles({ ...maps, buffer: maps.buffer.subarray(0, 900) });
  await expect(page.getByRole("alert")).toContainText("kept.json: the model is damaged");
  await page.getByLabel("Open a model").setInputFiles(maps);
  await expect(page.getByText("kept.json in far.ply")).toBeVisible();
  await expect(getVerdict(page)).toHaveText("Found");
});

test("a scan's signed deviation from a mesh is measured", async ({ page }) => {
  // An asymmetric pyramid, and points 0.05 outside each of its faces.
  const vertices = [
    [0, 0, 0],
    [90, 0, 0],
    [20, 60, 0],
    [30, 15, 40],
  ];
  const faces = [
    [0, 2, 1],
    [0, 1, 3],
    [1, 2, 3],
    [2, 0, 3],
  ];
  const mesh = [
    ...vertices.map((vertex) => `v ${vertex.join(" ")}`),
    ...faces.map((face) => `f ${face.map((index) => index + 1).join(" ")}`),
  ];
  const points = faces.flatMap((face) => {
    const [a, b, c] = face.map((index) => vertices[index]);
    const [u, v] = [b, c].map((end) => end.map((value, axis) => value - a[axis]));
    const normal = [0, 1, 2].map((i) => u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
    const grid = Array.from({ length: 6400 }, (_, index) => [(index % 80) / 80, Math.floor(index / 80) / 80]);
    const toOffsetPoint = ([s, t]) =>
      a.map((origin, i) => origin + s * u[i] + t * v[i] + (0.05 * normal[i]) / Math.hypot(...normal));
    return grid.filter(([s, t]) => s + t < 1).map((coordinates) => toOffsetPoint(coordinates).join(" "));
  });
  await page.getByLabel("Open a model").setInputFiles(writeTemporaryFile("pyramid.obj", mesh.join("\n")));
  await page.getByLabel("Open a scene").setInputFiles(writeTemporaryFile("coated.xyz", points.join("\n")));
  await expect(page.getByText("pyramid.obj in coated.xyz")).toBeVisible();
  await getButton(page, "Deviation").click();
  await expect(getDefinition(page, "Half within")).toHaveText(/^0\.0(4[5-9]|5[0-5])$/);
  await page.locator("canvas").press("Enter");
  await expect(page.getByText(/^This point: 0\.0[4-6]\d over$/)).toBeVisible();
  await expect(getDefinition(page, "Rms distance")).toHaveText(/^0\.0(4[5-9]|5[0-5])$/);
  await page.getByLabel("Colours end at").fill("0,2");
  await expect(page.getByText("+0.20 over")).toBeVisible();
  expect(await findAccessibilityViolations(page)).toEqual([]);
});

test("ICP fails from a large initial rotation, and the global search succeeds", async ({ page }) => {
  await page.getByLabel("Angle").press("Home");
  await getButton(page, "Race").click();
  const getMethodRow = (name) =>
    page.getByRole("row").filter({ has: page.getByRole("checkbox", { name, exact: true }) });
  for (const name of ["DO", "ICP", "IRLS", "CPD", "GMMReg"]) await expect(getMethodRow(name)).toContainText("right");
  await page.mouse.move(400, 200);
  await page.mouse.down();
  await page.mouse.move(400, 590, { steps: 3 });
  await page.mouse.up();
  await expect(getMethodRow("ICP")).toContainText("off");
  await expect(getMethodRow("DO search")).toContainText("right");
  expect(await findAccessibilityViolations(page)).toEqual([]);
});

test("a sweep draws a success and a time curve for every method, and can be cancelled", async ({ page }) => {
  await getButton(page, "Sweeps").click();
  await page.getByLabel("Scenes for each level").selectOption({ label: "2" });
  await getButton(page, "Run the sweeps").click();
  const curves = page.getByRole("img", { name: "against: Number of points" }).locator("polyline");
  await expect(curves).toHaveCount(2 * 6);
  await expect(curves.first()).toHaveAttribute("points", /^(\S+ ){4}\S+$/);
  await getButton(page, "Cancel").click();
  await expectState(page, "idle");
  await expect(getButton(page, "Run the sweeps")).toBeEnabled();
});

test("tracking follows frames in order, and recovers after an empty one", async ({ page }) => {
  await page.getByLabel("Open a model").setInputFiles(makeWavySurfaceFile("sheet.ply"));
  await expect(page.getByText("sheet.ply in spoiled copy")).toBeVisible();
  await getButton(page, "Track").click();
  const frames = [11, 10, 8, 7].map((index) => makeWavySurfaceFile(`${index}.ply`, { shift: 0.04 * index }));
  const singlePointPly =
    "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n";
  await page
    .getByLabel("Open frames")
    .setInputFiles([...frames, { ...makeWavySurfaceFile("9.ply"), buffer: Buffer.from(singlePointPly) }]);
  await expect(getDefinition(page, /^Frame$/)).toHaveText("5 of 5");
  const poses = (await downloadFile(page, "Download poses")).toString().trim().split("\n").map(JSON.parse);
  expect(poses.map(({ tracking }) => tracking)).toEqual(["acquired", "followed", "lost", "acquired", "followed"]);
  expect(poses[4].scene_from_model[0][3]).toBeCloseTo(0.44, 2);

  await getButton(page, "Play a simulated video").click();
  await expect(page.getByRole("img", { name: "The camera's image" })).toBeVisible();
  await expect(getDefinition(page, "State")).toHaveText("Followed");
});

test("in the lesson, clutter makes ICP converge to a wrong pose, but not DO", async ({ page }) => {
  await getButton(page, "Why DO").click();
  await expectState(page, "done");
  await page.getByRole("application", { name: "ICP rolls down a cost" }).click();
  await expect(page.getByRole("row", { name: "ICP" })).toContainText("true pose");
  await getButton(page, "With clutter").click();
  await expect(page.getByRole("row", { name: "ICP" })).toContainText("wrong pose");
  await expect(page.getByRole("row", { name: "DO" })).toContainText("true pose");
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await getButton(page, "Sweeps").click();
  await expect(page.getByRole("region", { name: "Curves" })).toBeVisible();
});
