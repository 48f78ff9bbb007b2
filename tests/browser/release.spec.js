import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { startServer } from "../../scripts/server.js";
import { expect, expectState, getButton, test } from "./fixtures.js";
import { temporaryDirectory } from "./scans.js";

const listCachedFiles = (page) =>
  page.evaluate(async () => {
    const requestLists = (await caches.keys()).map(async (name) => (await caches.open(name)).keys());
    return (await Promise.all(requestLists)).flat().map((request) => request.url.split("/").pop());
  });

test("the whole site is at most 2.5 MB gzipped", () => {
  const sizes = readdirSync("dist").map((name) => gzipSync(readFileSync(join("dist", name))).length);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(2_500_000);
});

test("the site is installable, updates atomically to a new release, and then works offline", async ({ newPage }) => {
  const siteDirectory = join(temporaryDirectory, "site");
  cpSync("dist", siteDirectory, { recursive: true });
  const site = await startServer(siteDirectory, { base: "/app/" });
  const page = await newPage(site.url);
  await page.goto(`${site.url}#/train`);
  await page.getByLabel("Open a model").setInputFiles("tests/data/classifier-v1-lda.json");
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const { installabilityErrors } = await (await page.context().newCDPSession(page)).send(
    "Page.getInstallabilityErrors",
  );
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  const oldWasmName = readdirSync(siteDirectory).find((name) => name.endsWith(".wasm"));
  renameSync(join(siteDirectory, oldWasmName), join(siteDirectory, "next.wasm"));
  writeFileSync(
    join(siteDirectory, "index.html"),
    readFileSync(join(siteDirectory, "index.html"), "utf8").replaceAll(oldWasmName, "next.wasm"),
  );
  execFileSync("scripts/stamp", [siteDirectory]);
  await page.reload();
  await expect
    .poll(async () => (await listCachedFiles(page)).filter((name) => name.endsWith(".wasm")))
    .toEqual(["next.wasm"]);

  site.close();
  await page.reload();
  await expect(page.getByLabel("Model name")).toHaveValue("F.12, LDA");
  await page.getByRole("link", { name: "Scan", exact: true }).click();
  await getButton(page, "Flange").click();
  await expectState(page, "done");
});
