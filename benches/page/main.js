// Times the built page in headless Chromium, and prints JSON: node benches/page/main.js JOB WORKERS ARGUMENT...

import { readFile } from "node:fs/promises";
import { chromium } from "@playwright/test";
import { startServer } from "../../scripts/server.js";
import { getButton, timeClick, timeFileOpen, waitUntilIdle } from "./clock.js";
import { timeDrags } from "./lesson.js";

/** @typedef {(page: import("@playwright/test").Page, jobArguments: string[]) => Promise<unknown>} Job */

/** Times each file from its selection to its faces, and then the PLY export. @type {Job} */
async function timeScans(page, files) {
  const runs = [];
  for (const file of files) {
    const openTiming = await timeFileOpen(page, "Open a scan", file);
    const exportTiming = await timeClick(page, "Download PLY");
    runs.push({
      ...openTiming,
      read_seconds: await page.evaluate("window.readSeconds"),
      stages: { ...openTiming.stages, ...exportTiming.stages },
    });
  }
  return runs;
}

/** Returns the simulation time of each sample, in seconds. @type {Job} */
async function timeSamples(page, names) {
  const runs = [];
  for (const name of names) {
    await timeClick(page, name);
    runs.push(await page.evaluate("window.readSeconds"));
  }
  return runs;
}

/** Trains once with the current settings. @param {import("@playwright/test").Page} page */
async function runTraining(page) {
  const run = await timeClick(page, "Train and test");
  const rate = Number(await page.getByRole("table", { name: "Runs" }).locator("td:nth-child(7)").last().textContent());
  return { ...run, rate, megabytes: await page.evaluate("window.largestWorker") };
}

/** Trains the paper's preset, on the patches in `directory` if given, and with a grid search if `search` is set. @type {Job} */
async function timeTraining(page, [directory, search]) {
  await getButton(page, "The paper’s").click();
  if (directory) await page.getByLabel("Add a folder").setInputFiles(directory);
  await page.getByText("4. Classifier").click();
  await page.getByLabel("Search for C").setChecked(Boolean(search));
  await waitUntilIdle(page);
  return runTraining(page);
}

/** Trains on the patches in `directory` with each feature in turn. @type {Job} */
async function timeFeatures(page, [directory, ...names]) {
  await getButton(page, "The paper’s").click();
  await page.getByLabel("Add a folder").setInputFiles(directory);
  const form = page.locator("details", { hasText: "3. Features" });
  await form.locator("summary").click();
  await getButton(page, "Results").click();
  const runs = [];
  for (const name of names) {
    await form.getByRole("checkbox", { checked: true }).first().click();
    await form.getByLabel(name === "scale-free" ? "(ours)" : new RegExp(`^\\s*${name} `)).check();
    runs.push(await runTraining(page));
  }
  return runs;
}

/** Trains the maps of `model`, then times every method on each scene. @type {Job} */
async function timeAlignment(page, [model, ...scenes]) {
  const training = await timeFileOpen(page, "Open a model", model);
  await getButton(page, "Race").click();
  await waitUntilIdle(page);
  const races = [];
  for (const scene of scenes) {
    await timeFileOpen(page, "Open a scene", scene);
    await page.locator("main[data-state=done]").waitFor();
    const rows = await page.locator(".align-standings tbody tr").allInnerTexts();
    races.push(rows.map((row) => Number.parseFloat(row.split("\t").at(-1) ?? "") / 1000));
  }
  return { training, races };
}

/** Returns the records of the downloaded pose file. @type {Job} */
async function trackFrames(page, [model, ...frames]) {
  await timeFileOpen(page, "Open a model", model);
  await getButton(page, "Track").click();
  await page.getByLabel("Open frames").setInputFiles(frames);
  await page.getByText(`${frames.length} of ${frames.length}`).waitFor();
  const [file] = await Promise.all([page.waitForEvent("download"), getButton(page, "Download poses").click()]);
  return JSON.parse(`[${(await readFile(await file.path(), "utf8")).trim().replaceAll("\n", ",")}]`);
}

/** @type {Record<string, [route: string, job: Job]>} */
const JOBS = {
  scan: ["scan", timeScans],
  samples: ["scan", timeSamples],
  train: ["train", timeTraining],
  features: ["train", timeFeatures],
  align: ["align", timeAlignment],
  track: ["align", trackFrames],
  drags: ["learn", timeDrags],
};

const [jobName, workerCount, ...jobArguments] = process.argv.slice(2);
const [[route, job], server] = [JOBS[jobName], await startServer("dist")];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(300_000);
await page.addInitScript(`
  Object.defineProperty(navigator, "hardwareConcurrency", { value: ${Number(workerCount)} });
  window.largestWorker = 0;
  window.Worker = class extends Worker {
    onmessage = this.addEventListener("message", ({ data }) => {
      window.readSeconds = data.Finished?.result.Ok?.[0]?.read_seconds ?? window.readSeconds;
      largestWorker = Math.max(largestWorker, data.Finished?.megabytes ?? 0);
    });
  };`);
await page.goto(`${server.url}#/${route}`);
await waitUntilIdle(page);
console.log(JSON.stringify(await job(page, jobArguments)));
await browser.close();
server.close();
