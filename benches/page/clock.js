// Timing from inside the page, which excludes Playwright's latency.

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {{ seconds: number, stages: Record<string, number>, longestTaskMs: number }} Timing */

/**
 * Runs in the page. Times the job that the next `event` starts, until the progress indicator disappears.
 * @param {string} event
 * @returns {{ result: Promise<Timing> }}
 */
function startTimer(event) {
  /** @type {Record<string, number>} */
  const stages = {};
  let [startTime, longestTaskMs, stage, stageStartTime] = [0, 0, "", 0];
  addEventListener(event, () => (startTime = performance.now()), { capture: true, once: true });
  // Long animation frames report each script's duration and invoker. Rendering callbacks are excluded.
  new PerformanceObserver((list) => {
    const scripts = list.getEntries().flatMap((frame) => /** @type {any} */ (frame).scripts);
    longestTaskMs = Math.max(
      longestTaskMs,
      ...scripts.filter((script) => !script.invoker.includes("Frame")).map((script) => script.duration),
    );
  }).observe({ type: "long-animation-frame" });
  const result = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!startTime) return;
      const [now, currentStage] = [
        performance.now(),
        document.querySelector(".progress [role=status]")?.textContent ?? "",
      ];
      if (stage) stages[stage] = (stages[stage] ?? 0) + (now - stageStartTime) / 1000;
      [stage, stageStartTime] = [currentStage, now];
      if (currentStage || Object.keys(stages).length === 0 || document.querySelector("main[data-state=working]"))
        return;
      observer.disconnect();
      // The last long frame is reported later, and rendering would compete for a core with the next job.
      setTimeout(() => resolve({ seconds: (now - startTime) / 1000, stages, longestTaskMs }), 1000);
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
  });
  return { result };
}

/**
 * @param {Page} page
 * @param {"change" | "click"} event the DOM event that `action` triggers
 * @param {() => Promise<void>} action
 */
export async function timeAction(page, event, action) {
  const timer = await page.evaluateHandle(startTimer, event);
  await action();
  const result = await timer.evaluate(({ result }) => result);
  for (const error of await page.getByRole("alert").allTextContents()) throw new Error(error);
  return result;
}

/** @param {Page} page @param {string} name */
export const getButton = (page, name) => page.getByRole("button", { name, exact: true });

/** @param {Page} page @param {string} name */
export const timeClick = (page, name) => timeAction(page, "click", () => getButton(page, name).click());

/** @param {Page} page @param {string} label @param {string} file */
export const timeFileOpen = (page, label, file) =>
  timeAction(page, "change", () => page.getByLabel(label).setInputFiles(file));

/** Waits until the route is idle and the service worker has stored the site. @param {Page} page */
export async function waitUntilIdle(page) {
  await page.locator("main:not([data-state=working])").waitFor();
  await page.waitForTimeout(2500);
}
