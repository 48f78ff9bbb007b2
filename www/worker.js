// Instantiates the page's compiled wasm module in a worker, so that both always run the same build.

/** @param {MessageEvent<{ glue: Blob, module: WebAssembly.Module }>} event */
async function startWorker({ data }) {
  // The lock is held for the worker's lifetime, so its release tells the page of the worker's exit.
  await new Promise((resolve) => {
    if (!navigator.locks) resolve(undefined);
    navigator.locks?.request(self.name, () => new Promise(() => resolve(undefined)));
  });
  const { default: init } = await import(URL.createObjectURL(data.glue));
  await init({ module_or_path: data.module });
}

self.addEventListener("message", (event) => startWorker(event).catch(reportError), { once: true });
