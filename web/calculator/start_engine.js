// Runs after the script that Emscripten generates, in the page and in each worker.

/** @param {EngineOptions} options */
// eslint-disable-next-line no-unused-vars -- The scripts that follow it call it.
async function startEngine(options = {}) {
  const text = atob(packedEngine);
  const packed = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return createEngine({ ...options, wasmBinary: await new Response(stream).arrayBuffer() });
}
