import { downloadFile, expect, expectState, findAccessibilityViolations, getButton, test } from "./fixtures.js";

const getCostSlider = (page) => page.getByRole("slider", { name: "Cost of a mistake (C)" });
const getPlane = (page) => page.getByRole("application", { name: "The plane of points" });
const getPathData = (page, name) => page.locator(`.plane .${name}`).first().getAttribute("d");
const getSvgMarkup = (page) => getPlane(page).locator("svg").innerHTML();
const getMarkerPositions = (page, name) =>
  page
    .locator(`.plane .${name}`)
    .evaluateAll((paths) => paths.flatMap((path) => path.getAttribute("d").match(/M-?\d+ -?\d+/g) ?? []));
const expandSection = (page, title) => page.getByText(title, { exact: true }).click();

async function openLesson(page, link = "") {
  await page.goto(`./#/learn${link}`);
  await expectState(page, "done");
}

/** Returns the screen coordinates of the first marker with the CSS class `name`. */
async function getScreenPosition(page, name) {
  const [x, y] = (await getMarkerPositions(page, name))[0].slice(1).split(" ").map(Number);
  const box = await getPlane(page).boundingBox();
  return [box.x + box.width * (0.5 + x / 8000), box.y + box.height * (0.5 + y / 6000)];
}

async function getSharedText(page, name) {
  await expandSection(page, "Share and present");
  await getButton(page, name).click();
  return page.getByLabel("Text to share").inputValue();
}

test("the figures on screen are those of the saved model, and a higher cost needs fewer support vectors", async ({
  page,
}) => {
  await openLesson(page);
  const count = page.getByTestId("support-vectors");
  await expandSection(page, "Share and present");
  const [{ weights, support_vectors: vectors, bias }] = JSON.parse(await downloadFile(page, "Save model")).machines;
  const w = [0, 1].map((axis) => vectors.reduce((sum, vector, index) => sum + weights[index] * vector[axis], 0));
  await expect(count).toHaveText(String(vectors.length));
  await expect(page.getByTestId("margin-width")).toHaveText((2 / Math.hypot(...w)).toPrecision(3));
  expect(await getMarkerPositions(page, "rings")).toHaveLength(vectors.length);

  await page.mouse.click(...(await getScreenPosition(page, "rings")));
  const value = w[0] * vectors[0][0] + w[1] * vectors[0][1] + bias;
  await expect(page.getByTestId("selected-point").getByRole("definition")).toContainText([
    Math.abs(weights[0]).toPrecision(3),
    Math.max(0, 1 - Math.sign(weights[0]) * value).toFixed(2),
    Math.abs(value).toFixed(2),
  ]);
  expect(await findAccessibilityViolations(page)).toEqual([]);

  await getCostSlider(page).press("Home");
  await expect.poll(async () => Number(await count.textContent())).toBeGreaterThan(vectors.length);
  await getCostSlider(page).press("End");
  await expect.poll(async () => Number(await count.textContent())).toBeLessThan(vectors.length);
});

for (const size of ["A few dozen", "3000"]) {
  test(`the boundary follows during a drag, and undo restores it: ${size} points`, async ({ page }) => {
    await openLesson(page);
    await page.getByLabel("Points in a preset").selectOption(size);
    await expectState(page, "done");
    const before = await getPathData(page, "boundary");
    await page.mouse.move(...(await getScreenPosition(page, "rings")));
    await page.mouse.down();
    await page.mouse.move(150, 650, { steps: 5 });
    await expect.poll(() => getPathData(page, "boundary")).not.toBe(before);
    await page.mouse.up();
    await getButton(page, "Undo").click();
    await expect.poll(() => getPathData(page, "boundary")).toBe(before);
  });
}

test("the keyboard builds a lesson from an empty plane", async ({ page }) => {
  await openLesson(page);
  await getButton(page, "Empty").click();
  const pressKeys = async (...keys) => {
    for (const key of keys) await getPlane(page).press(key);
  };
  await expect(page.getByText("There are no points yet")).toBeVisible();
  await pressKeys("Enter");
  await expect(page.getByText("only one class")).toBeVisible();
  await pressKeys("2", "Enter");
  await expect(page.getByText("share one spot")).toBeVisible();
  await getCostSlider(page).press("End");
  await pressKeys("]", ...Array(5).fill("ArrowRight"));
  await expect(page.getByTestId("margin-width")).toHaveText("0.500");
  await pressKeys("Delete");
  await expect(page.getByText("only one class")).toBeVisible();
  await pressKeys("Control+z");
  await expect(page.getByTestId("support-vectors")).toHaveText("2");
});

test("a worker refits a large problem during consecutive drags", async ({ page }) => {
  await openLesson(page);
  await page.getByLabel("Points in a preset").selectOption("1000");
  for (const preset of ["Moons", "Three classes", "Moons"]) {
    for (const name of [preset, "RBF"]) await getButton(page, name).click();
    await expectState(page, "done");
    const [[x, y], [ring]] = [await getScreenPosition(page, "rings"), await getMarkerPositions(page, "rings")];
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 30, y + 30, { steps: 10 });
    await expect.poll(() => getMarkerPositions(page, "rings")).not.toContain(ring);
    await page.mouse.up();
  }
});

test.describe("at 360 px", () => {
  test.use({ viewport: { width: 360, height: 700 }, hasTouch: true });

  test("touch input adds and deletes a point", async ({ page }) => {
    await openLesson(page);
    const before = (await getMarkerPositions(page, "dots")).length;
    await getButton(page, "Add Squares").tap();
    await getPlane(page).tap({ position: { x: 15, y: 15 } });
    await expect(page.getByText("3 machines")).toBeAttached();
    expect(await getMarkerPositions(page, "dots")).toHaveLength(before + 1);
    await getButton(page, "Delete").tap();
    await expect.poll(() => getMarkerPositions(page, "dots")).toHaveLength(before);
  });

  test("the whole guided path works by keyboard alone", async ({ page }) => {
    await openLesson(page);
    const successMessage = page.locator(".outcome.found");
    const tabTo = async (target) => {
      for (
        let pressCount = 0;
        !(await target.evaluate((element) => element === document.activeElement));
        pressCount++
      ) {
        expect(pressCount).toBeLessThan(30);
        await page.keyboard.press("Tab");
      }
    };
    const selectButton = getButton(page, "Select a ringed point for me");
    const steps = [
      [page.getByLabel("Angle of your line"), "ArrowRight"],
      [selectButton, "Enter", "ArrowRight"],
      [getCostSlider(page), "ArrowLeft"],
      [selectButton, "Enter", "s"],
      [page.getByLabel("Compare with LDA"), "Space"],
      [getButton(page, "RBF"), "Enter"],
      [page.getByLabel("Lift into 3D"), "Space"],
      [page.getByLabel("none of these"), "Space"],
      [page.getByLabel("Surface", { exact: true }), "ArrowDown"],
    ];
    await tabTo(getButton(page, "Guide me"));
    await page.keyboard.press("Enter");
    for (const [index, [control, firstKey, repeatedKey = firstKey]] of steps.entries()) {
      await expect(page.getByRole("heading", { name: `${index + 1}.` })).toBeFocused();
      await expect(successMessage).toHaveCount(0);
      await tabTo(control);
      await page.keyboard.press(firstKey);
      for (let pressCount = 0; pressCount < 60 && !(await successMessage.count()); pressCount++)
        await page.keyboard.press(repeatedKey);
      await expect(successMessage).toBeInViewport();
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
      if (index === 8) await expect(page.getByTestId("patch-answer")).toContainText(/answer.*cylinder/);
      expect(await findAccessibilityViolations(page)).toEqual([]);
      await tabTo(getButton(page, index === 8 ? "Finish" : "Next"));
      await page.keyboard.press("Enter");
    }
    await expect(getButton(page, "Guide me")).toBeAttached();
  });
});

test("a link restores the picture, embedded too, and a damaged link shows an error", async ({ page }) => {
  await openLesson(page);
  await getButton(page, "Moons").click();
  await getButton(page, "RBF").click();
  await getCostSlider(page).fill("33");
  await page.getByLabel("Compare with LDA").check();
  await getPlane(page).press("s");
  const link = await getSharedText(page, "Copy link");
  await getButton(page, "Copy embed code").click();
  const [, embedded] = (await page.getByLabel("Text to share").inputValue()).match(/src="(.*?)"/);
  const expectedMarkup = await getSvgMarkup(page);

  await page.goto(link);
  await page.reload();
  await expect.poll(() => getSvgMarkup(page)).toBe(expectedMarkup);
  await getButton(page, "Rings").click();
  const rings = await getMarkerPositions(page, "rings");
  await page.getByRole("link", { name: "Train" }).click();
  await page.goBack();
  await expect.poll(() => getMarkerPositions(page, "rings")).toEqual(rings);
  await page.goto(embedded);
  await expect(page.getByRole("navigation")).toBeHidden();
  await expect(getCostSlider(page)).toHaveValue("33");
  await page.goto(link.slice(0, -9));
  await expect(page.getByRole("alert")).toContainText("damaged");
  await expect.poll(() => getMarkerPositions(page, "rings")).toEqual(rings);
});

test("a cell of the grid search sets C and γ, and its score is the held-out score", async ({ page }) => {
  await openLesson(page);
  await getButton(page, "Moons").click();
  await getButton(page, "RBF").click();
  await expandSection(page, "Find the best C and γ");
  const cell = page.getByTitle(/^C 10, γ 100: .*%/);
  await cell.click();
  await expect(getCostSlider(page)).toHaveAttribute("aria-valuetext", "10");
  await expect(page.getByText("memorises")).toBeAttached();
  await expect(page.getByTestId("held-out-score")).toHaveText((await cell.getAttribute("title")).split(": ")[1]);
  expect(await findAccessibilityViolations(page)).toEqual([]);
});

test("stepping through training ends at the trained machine", async ({ page }) => {
  await openLesson(page);
  const width = await page.getByTestId("margin-width").textContent();
  await expandSection(page, "Watch it train");
  await expect(page.getByTestId("support-vectors")).toHaveText("2");
  expect((await getMarkerPositions(page, "pair")).sort()).toEqual((await getMarkerPositions(page, "rings")).sort());
  await getButton(page, "Step").click();
  await expect(page.getByTestId("smo-step")).toContainText("2 of");
  await getButton(page, "Play").click();
  await expect(page.getByTestId("smo-step")).not.toHaveText(/^2 of/);
  await page.getByLabel("Steps taken").press("End");
  await expect(page.getByTestId("margin-width")).toHaveText(width);
});

test("a table is plotted by the chosen columns, and its names are escaped", async ({ page }) => {
  await openLesson(page);
  const uploadCsv = (text) =>
    page.getByLabel("Open a CSV").setInputFiles({ name: "trees.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await uploadCsv("Trees\r\n\r\n<img src=x>;girth;age;kind\r\n1,5;10;7;<b>oak\r\n2,5;30;9;ash\r\n3,5;20;4;<b>oak\r\n");
  await expect(getPlane(page)).toContainText("<img src=x>");
  await expect(getButton(page, "Add <b>oak")).toBeVisible();
  await page.getByLabel("Up", { exact: true }).selectOption("age");
  await expect(getPlane(page)).toContainText("age");
  await expect(page.locator("main img, main b")).toHaveCount(0);
  await uploadCsv("a,b\n1.5,x\n2.5,y");
  await expect(page.getByRole("alert")).toContainText("trees.csv: the table needs two columns");
  expect(await getMarkerPositions(page, "dots")).toHaveLength(3);
});

test("pictures can be saved, and full screen can be entered and left", async ({ page }) => {
  await openLesson(page);
  await expandSection(page, "Share and present");
  expect(String(await downloadFile(page, "Save SVG"))).toContain(await getPathData(page, "boundary"));
  const png = await downloadFile(page, "Save PNG");
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16)]).toEqual(["PNG", 2400]);
  await getButton(page, "Full screen").click();
  await expect(page.getByRole("navigation")).toBeHidden();
  await getButton(page, "Leave full screen").click();
  await expect(page.getByRole("navigation")).toBeVisible();
});

test("the lesson survives a visit to another route", async ({ page }) => {
  await openLesson(page);
  await getButton(page, "XOR").click();
  await expandSection(page, "Find the best C and γ");
  await expandSection(page, "Watch it train");
  await expect(page.getByTestId("support-vectors")).toHaveText("2");
  const before = await getSvgMarkup(page);
  await getButton(page, "3D").click();
  await page.getByRole("link", { name: "Train" }).click();
  await page.getByRole("link", { name: "Learn" }).click();
  await getButton(page, "3D").click();
  await expect.poll(() => getSvgMarkup(page)).toBe(before);
});
