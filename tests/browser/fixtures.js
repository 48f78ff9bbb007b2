// Fixtures for all browser tests: the built site served under a sub-path, and invariants of every page.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { test as base, expect } from "@playwright/test";
import { startServer } from "../../scripts/server.js";

export { expect };

export const test = base.extend({
  site: [
    async ({ browserName: _ }, use) => {
      const site = await startServer("dist", { base: "/some/where/" });
      await use(site.url);
      site.close();
    },
    { scope: "worker" },
  ],
  // Opens a page in a new browser context. The test fails if that page has an uncaught error, a panic,
  // or a request to another site.
  newPage: async ({ browser, site }, use) => {
    const [errors, pages] = [[], []];
    await use(async (baseURL = site) => {
      const page = await browser.newPage({ baseURL });
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => message.text().includes("panicked") && errors.push(message.text()));
      page.context().on("request", (request) => {
        if (/^https?:/.test(request.url()) && !request.url().startsWith(baseURL)) errors.push(request.url());
      });
      pages.push(page);
      return page;
    });
    await Promise.all(pages.map((page) => page.close()));
    expect(errors).toEqual([]);
  },
  page: async ({ newPage }, use) => use(await newPage()),
});

export const expectState = (page, name) => expect(page.locator("main")).toHaveAttribute("data-state", name);

export const getButton = (page, name) => page.getByRole("button", { name, exact: true });

/** Clicks a button and returns the bytes that it downloads. */
export async function downloadFile(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), getButton(page, name).click()]);
  return readFile(await file.path());
}

/** Runs the command, which shares the page's engine, and returns its parsed JSON output. */
export const runSurflet = (...commandArguments) =>
  JSON.parse(execFileSync("target/release/surflet", [...commandArguments, "--json"]));

/** Returns axe-core's serious and critical violations for the page's current state. */
export async function findAccessibilityViolations(page) {
  await page.evaluate(await readFile(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  const violations = await page.evaluate(async () => (await window.axe.run()).violations);
  const severeViolations = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return severeViolations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
