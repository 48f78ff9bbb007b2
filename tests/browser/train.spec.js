import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  downloadFile,
  expect,
  expectState,
  findAccessibilityViolations,
  getButton,
  runSurflet,
  test,
} from "./fixtures.js";
import { parseLabeledPly, temporaryDirectory, writeTemporaryFile, writeTubeOnPlate } from "./scans.js";

const storedModel = readFileSync("tests/data/classifier-v1-svm.json", "utf8");
const getRunRows = (page) => page.getByRole("table", { name: "Runs" }).locator("tbody tr");
const openRoute = (page, name) => page.getByRole("link", { name, exact: true }).first().click();

async function trainSmallModel(page, expectedRunCount = 1) {
  await page.getByLabel("Training + test patches").fill("0");
  await getButton(page, "Train and test").click();
  await expect(getRunRows(page)).toHaveCount(expectedRunCount);
}

test("a model trained here gives the same faces in another browser and in the command", async ({ page, newPage }) => {
  await page.goto("./#/train");
  await trainSmallModel(page);
  await page.getByRole("button", { name: /plane taken for plane/ }).click();
  await expect(page.getByRole("group", { name: "Margins" }).locator(".winner").first()).toContainText("Plane");
  expect(await findAccessibilityViolations(page)).toEqual([]);
  const model = writeTemporaryFile("shared.json", await downloadFile(page, "Download model"));
  expect(JSON.parse(readFileSync(model)).scores[0].rate).toBeGreaterThan(0.6);

  const { path } = writeTubeOnPlate("part.ply", 12_000);
  const otherPage = await newPage();
  await otherPage.goto("./");
  await otherPage.locator("main").drop({ files: model });
  await expect(otherPage.getByLabel("Model", { exact: true }).locator(":checked")).toHaveText("scale-free, open SVM");
  await otherPage.getByLabel("Open a scan").setInputFiles(path);
  await expect(otherPage.locator('main[data-state="done"]')).toHaveAttribute("data-file", "part.ply");
  const getFaceSizes = ({ faces }) => faces.map((face) => [face.type, face.points]);
  expect(getFaceSizes(JSON.parse(await downloadFile(otherPage, "Faces JSON")))).toEqual(
    getFaceSizes(runSurflet("classify", path, "--model", model)),
  );
  await getButton(otherPage, "Verdicts").click();
  const { classes, points } = runSurflet("classify", path, "--patches-only", "--model", model);
  const displayedPercent = await otherPage
    .getByRole("button", { name: /^Cylinder/ })
    .locator(".share")
    .textContent();
  expect(Number.parseFloat(displayedPercent)).toBeCloseTo((100 * classes.cylinder) / points, 0);
  expect(parseLabeledPly(await downloadFile(otherPage, "Download PLY"))).toHaveLength(points);
});

test("models persist across visits with their names escaped, until they are deleted", async ({ page }) => {
  await page.goto("./#/train");
  const name = "<b>mine</b> & =1+1";
  await page.getByLabel("Open a model").setInputFiles(writeTemporaryFile("old.json", storedModel));
  await page.getByLabel("Model name").fill(name);
  await page.keyboard.press("Tab");
  const readStoredNames = () =>
    page.evaluate(async () => {
      const awaitRequest = (request) =>
        new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
      const store = (await awaitRequest(indexedDB.open("surflet"))).transaction("models").objectStore("models");
      return (await awaitRequest(store.getAll())).map((bytes) => JSON.parse(new TextDecoder().decode(bytes)).name);
    });
  await expect.poll(readStoredNames).toEqual([name]);
  await page.reload();
  await expect(page.getByLabel("Model name")).toHaveValue(name);
  expect(JSON.parse(await downloadFile(page, "Save as JSON"))).toEqual({ ...JSON.parse(storedModel), name });
  page.once("dialog", (dialog) => dialog.accept());
  await getButton(page, "Delete").click();
  await expect.poll(readStoredNames).toEqual([]);
});

for (const [error, message] of [
  ["QuotaExceededError", "storage is full"],
  ["SecurityError", "blocks storage"],
]) {
  test(`a store that throws ${error} is reported, and the model still works`, async ({ page }) => {
    await page.addInitScript((name) => {
      IDBObjectStore.prototype.put = () => {
        throw new DOMException("", name);
      };
    }, error);
    await page.goto("./#/train");
    await page.getByLabel("Open a model").setInputFiles(writeTemporaryFile("old.json", storedModel));
    await expect(page.getByRole("alert")).toContainText(message);
    expect(String(await downloadFile(page, "Save as JSON"))).toBe(storedModel);
  });
}

test("damaged and newer models are refused", async ({ page }) => {
  await page.goto("./#/train");
  for (const [contents, cause] of [
    [storedModel.slice(0, 999), "cut short"],
    [storedModel.replace('"version":1', '"version":7'), "update surflet"],
  ]) {
    await page.getByLabel("Open a model").setInputFiles(writeTemporaryFile("bad.json", contents));
    await expect(page.getByRole("alert")).toContainText(cause);
  }
  await expect(page.getByLabel("Model name")).toHaveCount(0);
});

test("user data: a directory of patches, and a face confirmed on Scan", async ({ page }) => {
  runSurflet("simulate", "--per-class", "15", "-o", join(temporaryDirectory, "patches"));
  await page.goto("./");
  await expectState(page, "done");
  await page.getByLabel("Face 0", { exact: true }).check();
  await getButton(page, "Confirm, and add to the training set").click();
  const addedPatchCount = Number((await page.getByText(/Added \d+ patches/).textContent()).match(/\d+/)[0]);
  await openRoute(page, "Train");
  await page.getByLabel("Add a folder").setInputFiles(join(temporaryDirectory, "patches"));
  await expect(page.getByText("90 patch files")).toBeVisible();
  await getButton(page, "Train and test").click();
  await expect(getRunRows(page).locator("td").nth(5)).toHaveText(String(72 + addedPatchCount));
  await expect(page.getByText("Tested on 18 held-out patch files")).toBeVisible();
});

test("the paper: scanner, features, search, feature space and tables", async ({ page }) => {
  await page.goto("./#/train");
  await expect(page.getByText(/hits, of which the cube cuts/)).toBeVisible();
  expect(String(await downloadFile(page, "Download scan"))).toContain("property uchar truth_class");

  await getButton(page, "The paper’s").click();
  await getButton(page, "Train and test").click();
  await getButton(page, "Cancel").click();
  await expectState(page, "idle");
  await page.getByText("4. Classifier").click();
  await page.getByLabel("Search for C").check();
  await trainSmallModel(page);
  await expect(page.getByRole("table", { name: /Grid search/ }).getByText(/^0\.\d{3}$/)).toHaveCount(49);
  await expect(page.getByRole("table", { name: /The paper, closed SVM/ })).toContainText("0.878");
  expect(await findAccessibilityViolations(page)).toEqual([]);

  await getButton(page, "Features").click();
  await expect(page.getByRole("img", { name: /^F\./ })).toHaveCount(3);
  expect(
    String(await downloadFile(page, "Rows as CSV"))
      .trim()
      .split("\n")
      .map((line) => line.split(",").length),
  ).toEqual(Array(241).fill(257));
  await getButton(page, "Feature space").click();
  await expect(page.getByText("they are not the classifier in use")).toBeVisible();
  await getButton(page, "Paper’s tables").click();
  await getButton(page, "Recompute small").click();
  await expect(page.locator(".ours").filter({ hasText: /^[01]\.\d{3}$/ })).toHaveCount(69);
});
