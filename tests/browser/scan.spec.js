import {
  downloadFile,
  expect,
  expectState,
  findAccessibilityViolations,
  getButton,
  runSurflet,
  test,
} from "./fixtures.js";
import { parseLabeledPly, writeTemporaryFile, writeTubeOnPlate } from "./scans.js";

const smallScan = writeTubeOnPlate("small.ply", 12_000, { offset: 1e6 });
const largeScan = writeTubeOnPlate("large.ply", 400_000);

const getFaceRows = (page) => page.getByRole("table", { name: "Faces" }).locator("tbody tr");
const chooseScanFile = (page, path) => page.getByLabel("Open a scan").setInputFiles(path);
const expectFileState = (page, name, state = "done") =>
  expect(page.locator(`main[data-state="${state}"]`)).toHaveAttribute("data-file", name);

async function openScan(page, path = smallScan.path) {
  await page.goto("./");
  await chooseScanFile(page, path);
  await expectFileState(page, path.split("/").pop());
}

/** Counts the canvas pixels whose RGB vector has a cosine similarity above 0.995 with the given color. */
async function countPixels(page, [red, green, blue]) {
  const png = (await page.locator("canvas").screenshot()).toString("base64");
  return page.evaluate(
    async ([png, expected]) => {
      const image = await createImageBitmap(
        new Blob([Uint8Array.from(atob(png), (character) => character.charCodeAt(0))]),
      );
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context.drawImage(image, 0, 0);
      const { data } = context.getImageData(0, 0, image.width, image.height);
      let count = 0;
      for (let offset = 0; offset < data.length; offset += 4) {
        const pixel = data.subarray(offset, offset + 3);
        const dot = pixel.reduce((sum, value, channel) => sum + value * expected[channel], 0);
        count += dot > 0.995 * Math.hypot(...pixel) * Math.hypot(...expected);
      }
      return count;
    },
    [png, [red, green, blue]],
  );
}
const [PLANE_COLOR, CYLINDER_COLOR] = [
  [0, 0x72, 0xb2],
  [0, 0x9e, 0x73],
];

test("the page opens on a sample of all six primitives, and selecting a point shows its margins", async ({ page }) => {
  await page.goto("./");
  await expectFileState(page, "fire-truck.ply");
  for (const name of ["Plane", "Cylinder", "Cone", "Sphere", "Ellipsoid", "Torus"]) {
    await expect(page.getByRole("button", { name: new RegExp(`^${name} [1-9]`) })).toBeVisible();
  }
  await page.locator("canvas").press("Enter");
  await expect(page.getByRole("group", { name: "Margins" }).locator(".number")).toHaveCount(6);
  await expect(page.locator("tr.chosen")).toHaveCount(1);
  expect(await findAccessibilityViolations(page)).toEqual([]);
});

test("a dropped file is exported with every point, and its faces match the command's", async ({ page }) => {
  await page.goto("./");
  await page.locator("header").drop({ files: smallScan.path });
  await expectFileState(page, "small.ply");
  const rows = parseLabeledPly(await downloadFile(page, "Download PLY"));
  expect(rows.map((row) => row.point)).toEqual(smallScan.points);
  expect(rows.filter((row, index) => row.code === index % 2).length).toBeGreaterThan(0.99 * rows.length);

  const { faces } = JSON.parse(await downloadFile(page, "Faces JSON"));
  const expected = runSurflet("classify", smallScan.path).faces;
  expect(faces.map((face) => [face.type, face.points])).toEqual(expected.map((face) => [face.type, face.points]));
  expect(faces.find((face) => face.type === "cylinder").radius).toBeCloseTo(10, 2);
  // At this distance from the origin, binary STL would lose precision, so the export is ASCII.
  expect(String(await downloadFile(page, "Surfaces STL"))).toMatch(/^solid.*vertex 1\.0000\d+e6/s);
});

test("a CAD mesh is drawn as triangles, and a click on one selects and edits its exact face", async ({ page }) => {
  const segmentCount = 48;
  const angles = Array.from({ length: segmentCount }, (_, index) => (2 * Math.PI * index) / segmentCount);
  const vertices = angles.flatMap((angle) =>
    [0, 30].map((z) => `v ${10 * Math.cos(angle)} ${10 * Math.sin(angle)} ${z}`),
  );
  const walls = angles.map(
    (_, index) => `f ${[0, 2, 3, 1].map((step) => ((2 * index + step) % vertices.length) + 1).join(" ")}`,
  );
  const caps = [1, 2].map((first) => `f ${angles.map((_, index) => 2 * index + first).join(" ")}`);
  await openScan(page, writeTemporaryFile("rod.obj", [...vertices, ...walls, ...caps].join("\n")));
  await expect(getFaceRows(page)).toHaveCount(3);
  await expect.poll(() => countPixels(page, CYLINDER_COLOR)).toBeGreaterThan(20_000);

  await page.locator("canvas").press("Enter");
  await expect(page.getByText("over 96 triangles")).toBeVisible();
  const { faces } = JSON.parse(await downloadFile(page, "Faces JSON"));
  expect(faces[0]).toMatchObject({ type: "cylinder", side: "boss", exact: true, radius: expect.closeTo(10, 5) });
  await getButton(page, "Discard").click();
  await expect(getFaceRows(page)).toHaveCount(2);
  // The card over the view has a bar in the cylinder's color.
  await page.keyboard.press("Escape");
  await expect.poll(() => countPixels(page, CYLINDER_COLOR)).toBeLessThan(200);
});

test("the result is the same for any number of workers", async ({ newPage }) => {
  const results = [];
  for (const coreCount of [1, 5]) {
    const page = await newPage();
    await page.addInitScript((value) => Object.defineProperty(navigator, "hardwareConcurrency", { value }), coreCount);
    await openScan(page, largeScan.path);
    results.push(String(await downloadFile(page, "Faces JSON")));
    await expect.poll(() => page.workers().length).toBe(coreCount);
    await page.close();
  }
  expect(results[0]).toBe(results[1]);
});

test("the view shows the classes, isolates one, and survives a WebGL context loss", async ({ page }) => {
  await openScan(page);
  await expect.poll(() => countPixels(page, PLANE_COLOR)).toBeGreaterThan(10_000);
  await page.getByRole("button", { name: /^Cylinder/ }).click();
  await expect.poll(() => countPixels(page, PLANE_COLOR)).toBeLessThan(50);
  await expect(getFaceRows(page)).toHaveCount(1);

  const contextExtension = await page
    .locator("canvas")
    .evaluateHandle((canvas) => canvas.getContext("webgl2").getExtension("WEBGL_lose_context"));
  await contextExtension.evaluate((contextExtension) => contextExtension.loseContext());
  await expect(page.getByText("Your work is safe")).toBeVisible();
  await contextExtension.evaluate((contextExtension) => contextExtension.restoreContext());
  await expect.poll(() => countPixels(page, CYLINDER_COLOR)).toBeGreaterThan(10_000);
});

test("an invalid file's name is escaped in the error, and the open scan is kept", async ({ page }) => {
  await openScan(page);
  const name = "<img src=x onerror=alert(1)>.ply";
  await chooseScanFile(
    page,
    writeTemporaryFile(
      name,
      "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n",
    ),
  );
  await expectFileState(page, name, "error");
  await expect(page.getByRole("alert")).toContainText(`${name}: the file ends after 1 of its 3 vertices`);
  expect(parseLabeledPly(await downloadFile(page, "Download PLY"))).toHaveLength(smallScan.points.length);
});

test("two faces are measured against each other, and edits can be undone, and discarding them needs confirmation", async ({
  page,
}) => {
  await openScan(page);
  await page.getByLabel("The file’s unit").fill("=mm");
  await page.getByLabel("Face 0").press("Space");
  for (const key of ["ArrowDown", "Space"]) await page.keyboard.press(key);
  await expect(page.getByLabel("Selection")).toContainText("perpendicular");

  await getFaceRows(page).filter({ hasText: "Cylinder" }).click();
  await expect(page.getByLabel("Selection")).toContainText(/(20\.00|19\.99)\d* ± [\d.]+ =mm/);
  await getButton(page, "Split").click();
  await getButton(page, "Find the cut for me").click();
  await expect(page.getByLabel("Selection")).toContainText("coaxial");
  await getButton(page, "Merge").click();
  await expect(getFaceRows(page)).toHaveCount(2);
  await page.getByLabel("Refit as").selectOption("Sphere");
  await expect(getFaceRows(page).filter({ hasText: "Sphere" })).toHaveCount(1);
  await getButton(page, "Discard").click();
  await expect(getFaceRows(page)).toHaveCount(1);
  await page.keyboard.press("Control+z");
  await expect(getFaceRows(page)).toHaveCount(2);

  const dialogDismissed = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await getButton(page, "Flange").click();
  await dialogDismissed;
  await expectFileState(page, "small.ply");
  expect(String(await downloadFile(page, "Faces CSV"))).toMatch(/small\.ply,'=mm,\d,sphere/);
  await getButton(page, "Flange").click();
  await expectFileState(page, "flange.ply");
});

test("edits and downloads requested simultaneously all run, in order", async ({ page }) => {
  await openScan(page, largeScan.path);
  await page.getByLabel("Face 0").check();
  await page.getByLabel("Refit as").evaluate((menu) => {
    for (const selectedIndex of [3, 5])
      Object.assign(menu, { selectedIndex }).dispatchEvent(new Event("change", { bubbles: true }));
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "z", ctrlKey: true, bubbles: true }));
  });
  await expect(getButton(page, "Redo")).toBeEnabled();
  await expectFileState(page, "large.ply");
  await expect(getFaceRows(page).filter({ hasText: "Sphere" })).toHaveCount(1);

  const names = [];
  page.on("download", (file) => names.push(file.suggestedFilename()));
  await page.getByLabel("Downloads").evaluate((section) => {
    for (const index of [0, 1]) section.querySelectorAll("button")[index].click();
  });
  await expect.poll(() => names).toEqual(["large-classified.ply", "large-faces.csv"]);
});

for (const stage of [
  "Reading",
  "Measuring spacing",
  "Classifying",
  "Segmenting",
  "Joining",
  "Fitting",
  "Labelling",
  "Measuring faces",
]) {
  test(`Cancel at "${stage}" leaves no stale result, and the next scan is correct`, async ({ page }) => {
    await openScan(page);
    await page.evaluate((stage) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(".progress")?.textContent.includes(stage)) return;
        document.querySelector(".progress button").click();
        observer.disconnect();
        document.body.dataset.cancelled = "yes";
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    }, stage);
    await chooseScanFile(page, largeScan.path);
    await expect(page.locator("body")).toHaveAttribute("data-cancelled");
    if (stage === "Reading") {
      await expectFileState(page, "small.ply");
      await chooseScanFile(page, largeScan.path);
    } else {
      await expectFileState(page, "large.ply", "idle");
      await expect(getButton(page, "Download PLY")).toBeDisabled();
      await getButton(page, "Classify these points").click();
    }
    await expectFileState(page, "large.ply");
    await expect(getFaceRows(page)).toHaveCount(2);
  });
}

test("a second file supersedes the one being processed", async ({ page }) => {
  await page.goto("./");
  await chooseScanFile(page, largeScan.path);
  await page.getByRole("heading", { name: "large.ply" }).waitFor();
  await chooseScanFile(page, smallScan.path);
  await expectFileState(page, "small.ply");
  expect(parseLabeledPly(await downloadFile(page, "Download PLY"))).toHaveLength(smallScan.points.length);
});

for (const [failureMode, faultScript] of [
  ["throws", "setTimeout(() => { throw new Error('out of luck'); })"],
  ["exits silently", "setTimeout(() => self.close())"],
]) {
  test(`a worker that ${failureMode} is replaced, and the scan still finishes`, async ({ page }) => {
    await page.addInitScript(() => Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 }));
    await openScan(page);
    const [failingWorker] = page.workers();
    // The worker fails instead of replying to its next task.
    await failingWorker.evaluate(`self.postMessage = () => ${faultScript}; 0`);
    await chooseScanFile(page, largeScan.path);
    await expectFileState(page, "large.ply");
    await expect(getFaceRows(page)).toHaveCount(2);
    await expect.poll(() => page.workers().includes(failingWorker)).toBe(false);
  });
}

test("thirty consecutive files leak no memory", async ({ page }) => {
  await page.addInitScript(() => {
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = async (...parameters) => {
      const result = await instantiate(...parameters);
      window.memory = result.instance.exports.memory;
      return result;
    };
  });
  await openScan(page);
  const session = await page.context().newCDPSession(page);
  const measureMegabytes = async () => {
    await session.send("HeapProfiler.collectGarbage");
    const { usedSize, backingStorageSize } = await session.send("Runtime.getHeapUsage");
    return (usedSize + backingStorageSize + (await page.evaluate(() => window.memory.buffer.byteLength))) / 2 ** 20;
  };
  const sizes = [];
  for (let iteration = 0; iteration < 30; iteration++) {
    await chooseScanFile(page, writeTubeOnPlate(`round-${iteration}.ply`, 10_000 + iteration).path);
    await expectFileState(page, `round-${iteration}.ply`);
    if (iteration === 7 || iteration === 29) sizes.push(await measureMegabytes());
  }
  await expect(page.getByText("10,029 points · 2 faces")).toBeVisible();
  // One leaked scan would be about 1.3 MB.
  expect(sizes[1] - sizes[0]).toBeLessThan(4);
});

test("the crop box classifies one part", async ({ page }) => {
  await openScan(page);
  await page.getByText("Crop", { exact: true }).click();
  await page.getByLabel("z from").fill("20");
  await getButton(page, "Classify the box").click();
  await expect(page.getByText(/Cropped .* 1 face$/)).toBeVisible();
});

test("without WebGL2 the page shows a notice, and still gives the table and the download", async ({ page }) => {
  await page.addInitScript(() => {
    HTMLCanvasElement.prototype.getContext = () => null;
  });
  await openScan(page);
  await expect(page.getByText("no WebGL2")).toBeVisible();
  await expect(getFaceRows(page)).toHaveCount(2);
  expect(parseLabeledPly(await downloadFile(page, "Download PLY"))).toHaveLength(smallScan.points.length);
});

test("every route fits a phone's viewport", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto("./");
  await expectState(page, "done");
  for (const route of ["Scan", "Train", "Align", "Learn"]) {
    await page.getByRole("link", { name: route, exact: true }).click();
    await expect(page).toHaveTitle(new RegExp(route));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await findAccessibilityViolations(page)).toEqual([]);
  }
});
