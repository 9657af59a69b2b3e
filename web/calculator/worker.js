// Runs after the engine's script, in a worker. It posts its progress as numbers from 0 to 1, and
// then the answer as JSON.

/* global FileReaderSync */

const PAGE_BYTES = 2 ** 23;
const KEPT_PAGES = 32;

/**
 * Each read of a file costs a browser milliseconds, and a scan reads many small headers. So this
 * stands in for Emscripten's reader. It keeps many pages, since a scan passes over a library twice:
 * for the headers, and then for the code.
 */
function pagedReader() {
  const reader = new FileReaderSync();
  /** @type {{ file: Blob, start: number, bytes: Uint8Array }[]} */
  const pages = [];
  /** @type {(stream: any, heap: Int8Array, to: number, length: number, from: number) => number} */
  return (stream, heap, to, length, from) => {
    const file = stream.node.contents;
    const start = from - (from % PAGE_BYTES);
    let page = pages.find((kept) => kept.file === file && kept.start === start);
    if (!page) {
      const bytes = new Uint8Array(reader.readAsArrayBuffer(file.slice(start, start + PAGE_BYTES)));
      page = { file, start, bytes };
      pages.unshift(page);
      pages.splice(KEPT_PAGES);
    }
    const part = page.bytes.subarray(from - start, from - start + length);
    heap.set(part, to);
    return part.length;
  };
}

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
    engine.FS.filesystems.WORKERFS.stream_ops.read = pagedReader();
    engine.FS.mkdir("/inputs");
    engine.FS.mount(engine.FS.filesystems.WORKERFS, { blobs }, "/inputs");
    engine.FS.chdir("/inputs");
    self.postMessage(engine.ccall("warpfit_ask", "string", ["string"], [request]));
  } catch (error) {
    self.postMessage(JSON.stringify({ errors: [`the reader stopped: ${error}`] }));
  }
};
