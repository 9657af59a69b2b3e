// Starts the engine, and joins the page's two panels.
import { byId, fill, html } from "../view/dom.js";
import { notice } from "../view/text.js";
import { caseFrom, caseInAddress } from "./address.js";
import { findGpus } from "./engine.js";
import { FilePanel } from "./file_panel.js";
import { listGpus } from "./gpu_picker.js";
import { NumbersPanel } from "./numbers_panel.js";

const panels = ["numbers", "file"];

/** @param {string} shown */
function showPanel(shown) {
  for (const panel of panels) {
    byId(`${panel}-panel`).hidden = panel !== shown;
    byId(`${panel}-tab`).setAttribute("aria-selected", String(panel === shown));
    byId(`${panel}-tab`).tabIndex = panel === shown ? 0 : -1;
  }
}

function connectTabs() {
  panels.forEach((panel, index) => {
    const tab = byId(`${panel}-tab`);
    tab.addEventListener("click", () => showPanel(panel));
    tab.addEventListener("keydown", ({ key }) => {
      if (key === "ArrowLeft" || key === "ArrowRight") {
        showPanel(panels[1 - index]);
        byId(`${panels[1 - index]}-tab`).focus();
      }
    });
  });
}

async function start() {
  const engine = await startEngine();
  const catalogue = findGpus(engine, []);
  if (catalogue.errors) {
    throw new Error(catalogue.errors[0]);
  }
  fill(byId("version"), catalogue.version);
  listGpus(catalogue.gpus);
  const numbers = new NumbersPanel(engine);
  new FilePanel(
    () => showPanel("file"),
    ({ name }, { flags, lost }) => {
      numbers.open(
        caseFrom(new URLSearchParams(flags)),
        "Started from ",
        html("code", {}, name.label),
        `. ${lost}`,
      );
      numbers.saveAddress();
      showPanel("numbers");
      scrollTo(0, 0);
      byId("numbers-tab").focus();
    },
  );
  const followAddress = () => {
    clearTimeout(numbers.addressTimer);
    numbers.open(caseInAddress());
    showPanel("numbers");
  };
  addEventListener("hashchange", followAddress);
  followAddress();
  connectTabs();
}

start().catch((error) => {
  const message = `The calculator could not start. It needs a browser with WebAssembly exceptions. (${error})`;
  fill(byId("numbers-panel"), notice({ severity: "error", file: null, message }));
});
