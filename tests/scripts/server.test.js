import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { startServer } from "../../scripts/server.js";

function createSite(context) {
  const directory = mkdtempSync(join(tmpdir(), "surflet site "));
  context.after(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, "index.html"), "index page");
  return directory;
}

/** Runs `script` as a command, and returns the URL that it prints. */
async function spawnServer(context, script, ...serverArguments) {
  const server = spawn(process.execPath, [script, ...serverArguments], { stdio: ["ignore", "pipe", "inherit"] });
  context.after(() => server.kill());
  for await (const output of server.stdout) return String(output).match(/http:\S+/)[0];
  assert.fail(`${script} exited without printing a URL`);
}

const fetchText = async (url) => (await fetch(url)).text();

test("the command serves the directory at the URL that it prints", async (context) => {
  const url = await spawnServer(context, "scripts/server.js", createSite(context));
  assert.equal(await fetchText(url), "index page");
  assert.equal((await fetch(`${url}missing.js`)).status, 404);
});

test("the command starts through a symbolic link", async (context) => {
  const directory = createSite(context);
  symlinkSync(resolve("scripts"), join(directory, "scripts"));
  const url = await spawnServer(context, join(directory, "scripts/server.js"), directory);
  assert.equal(await fetchText(url), "index page");
});

test("the command uses a free port if the requested one is in use", async (context) => {
  const directory = createSite(context);
  const firstServer = await startServer(directory);
  context.after(firstServer.close);
  const url = await spawnServer(context, "scripts/server.js", directory, new URL(firstServer.url).port);
  assert.notEqual(url, firstServer.url);
  assert.equal(await fetchText(url), "index page");
});
