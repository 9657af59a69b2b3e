// Runs after the engine's script, in a worker. It posts its progress as numbers from 0 to 1, and
// then the answer as JSON.

self.onmessage = async ({ data: { blobs, request } }) => {
  let told = 0;
  const onProgress = (/** @type {number} */ done, /** @type {number} */ total) => {
    if (total > 0 && performance.now() - told > 50) {
      told = performance.now();
      self.postMessage(done / total);
    }
  };
  try {
    const engine = await startEngine({ onProgress });
    engine.FS.mkdir("/inputs");
    engine.FS.mount(engine.FS.filesystems.WORKERFS, { blobs }, "/inputs");
    engine.FS.chdir("/inputs");
    self.postMessage(engine.ccall("warpfit_ask", "string", ["string"], [request]));
  } catch (error) {
    self.postMessage(JSON.stringify({ errors: [`the reader stopped: ${error}`] }));
  }
};
