// A static file server on loopback: `node scripts/server.js DIRECTORY [PORT]`. It must run on Node.js 18.

import { existsSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { fileURLToPath } from "node:url";

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".webmanifest": "application/manifest+json",
};

/**
 * Serves `directory` under the URL path `base`. If `port` is in use, the system chooses a free one.
 * @param {string} directory
 * @param {{ port?: number, base?: string }} [options]
 * @returns {Promise<{ url: string, close: () => void }>}
 */
export function startServer(directory, { port = 0, base = "/" } = {}) {
  const server = createServer(async (request, response) => {
    const path = normalize((request.url ?? "/").split("?")[0]);
    const file = path.endsWith("/") ? `${path}index.html` : path;
    const body = file.startsWith(base) && (await readFile(join(directory, file.slice(base.length))).catch(() => false));
    const contentType = CONTENT_TYPES[extname(file)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "Content-Type": contentType });
    response.end(body || undefined);
  });
  return new Promise((resolve) => {
    server.once("error", () => server.listen(0, "127.0.0.1"));
    server.listen(port, "127.0.0.1", () => {
      const address = /** @type {import("node:net").AddressInfo} */ (server.address());
      resolve({ url: `http://127.0.0.1:${address.port}${base}`, close: () => server.close().closeAllConnections() });
    });
  });
}

// Node.js 18 has no `import.meta.filename`. Symbolic links are resolved in `import.meta.url`, but not in `argv`.
const entryPath = process.argv[1] ?? "";
if (existsSync(entryPath) && realpathSync(entryPath) === fileURLToPath(import.meta.url)) {
  const { url } = await startServer(process.argv[2], { port: Number(process.argv[3] ?? 0) });
  console.log(`surflet is at ${url}`);
}
