// The service worker: caches one complete release, so that the page works offline after one visit.
// `scripts/stamp` fills in the next two lines at build time.
const RELEASE = "";
const FILES = /** @type {string[]} */ ([]);

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// Several copies of the site may share one origin, under different paths.
const CACHE_PREFIX = `surflet ${worker.registration.scope} `;
const CACHE_NAME = CACHE_PREFIX + RELEASE;
// Time that a navigation waits for the network before it falls back to the cached page.
const NETWORK_TIMEOUT_MS = 4000;

async function cacheRelease() {
  // `addAll` is atomic: if one file fails, the previous release stays installed.
  const cache = await caches.open(CACHE_NAME);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
  await worker.skipWaiting();
}

async function deleteStaleCaches() {
  const staleNames = (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX) && name !== CACHE_NAME);
  await Promise.all(staleNames.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/**
 * Navigations are network-first, so that a new release appears immediately. Assets are cache-first:
 * their names contain a content hash, so they cannot be stale.
 * @param {Request} request
 */
async function handleRequest(request) {
  const isNavigation = request.mode === "navigate";
  const cached = await caches.match(isNavigation ? "./" : request, { cacheName: CACHE_NAME });
  if (!cached) return fetch(request);
  if (!isNavigation) return cached;
  const response = await fetch(request, { signal: AbortSignal.timeout(NETWORK_TIMEOUT_MS) }).catch(() => undefined);
  return response && response.status < 500 ? response : cached;
}

worker.addEventListener("install", (event) => event.waitUntil(cacheRelease()));
worker.addEventListener("activate", (event) => event.waitUntil(deleteStaleCaches()));
worker.addEventListener("fetch", (event) => {
  if (event.request.url.startsWith(worker.registration.scope)) event.respondWith(handleRequest(event.request));
});
