// Drags a support vector on the Learn route.

import { getButton } from "./clock.js";

const MOVE_COUNT = 60;
const CASES = [
  ["Overlapping", "Linear"],
  ["Overlapping", "RBF"],
  ["Moons", "Polynomial"],
  ["Moons", "RBF"],
  ["Three classes", "RBF"],
];

/** Runs in the page. Returns a set that accumulates the distinct boundary paths drawn from now on. */
function collectBoundaries() {
  const boundaryPaths = new Set();
  const recordBoundary = () => boundaryPaths.add(document.querySelector(".plane .boundary")?.getAttribute("d"));
  new MutationObserver(recordBoundary).observe(document.querySelector(".plane") ?? document, { childList: true });
  return boundaryPaths;
}

/** @param {import("@playwright/test").Page} page */
async function timeDrag(page) {
  const box = await page.locator(".plane").boundingBox();
  const ring = (await page.locator(".plane .rings").getAttribute("d"))?.match(/M(-?\d+) (-?\d+)/);
  if (!box || !ring) throw new Error("no support vector to drag");
  const x = box.x + box.width * (0.5 + Number(ring[1]) / 8000);
  const y = box.y + box.height * (0.5 + Number(ring[2]) / 6000);
  await page.mouse.move(x, y);
  await page.mouse.down();

  const [boundaryPaths, session] = [
    await page.evaluateHandle(collectBoundaries),
    await page.context().newCDPSession(page),
  ];
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const getScriptSeconds = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ScriptDuration")?.value ?? 0;
  const [cumulativeSeconds, startTime] = [[await getScriptSeconds()], performance.now()];
  for (let move = 1; move <= MOVE_COUNT; move++) {
    await page.mouse.move(x + 40 * Math.sin(move / 8), y + 40 * (1 - Math.cos(move / 8)));
    cumulativeSeconds.push(await getScriptSeconds());
  }
  const seconds = (performance.now() - startTime) / 1000;
  const boundaryCount = await boundaryPaths.evaluate((boundaryPaths) => boundaryPaths.size);
  await page.mouse.up();
  await session.detach();
  const moveSeconds = cumulativeSeconds.slice(1).map((time, move) => time - cumulativeSeconds[move]);
  return {
    script: moveSeconds.sort((a, b) => a - b)[MOVE_COUNT / 2],
    moves: MOVE_COUNT / seconds,
    boundaries: boundaryCount / seconds,
  };
}

/**
 * For each size and case: the median script time per move in seconds, and the moves and new boundaries per second.
 * @param {import("@playwright/test").Page} page
 * @param {string[]} sizes
 */
export async function timeDrags(page, sizes) {
  const runs = [];
  for (const size of sizes) {
    for (const [preset, kernel] of CASES) {
      await page.getByLabel("Points in a preset").selectOption(size);
      for (const name of [preset, kernel]) await getButton(page, name).click();
      await page.locator("main[data-state=done]").waitFor();
      runs.push({ size, preset, kernel, ...(await timeDrag(page)) });
    }
  }
  return runs;
}
