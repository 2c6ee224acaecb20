// Starts the three tabs, moves between them, and hands dropped or pasted files to the one in view.

import { send } from "./api.js";
import { draw } from "./draw.js";
import { illustrate } from "./illustrate.js";
import { restyle } from "./restyle.js";

const setup = await (await send("api/setup")).json();
const takers = { restyle: restyle(setup), draw: draw(setup), illustrate: illustrate(setup) };
const tabs = [...document.querySelectorAll('[role="tab"]')];
let inView;

function view(name) {
  inView = Object.hasOwn(takers, name) ? name : "restyle";
  for (const tab of tabs) {
    const panel = document.getElementById(tab.getAttribute("aria-controls"));
    panel.hidden = panel.id !== inView;
    Object.assign(tab, { ariaSelected: !panel.hidden, tabIndex: panel.hidden ? -1 : 0 });
  }
}

tabs.forEach((tab, place) => {
  tab.onclick = () => {
    view(tab.getAttribute("aria-controls"));
    history.replaceState(null, "", `?tab=${inView}`);
  };
  tab.onkeydown = ({ key }) => {
    const next = { ArrowLeft: place - 1, ArrowRight: (place + 1) % tabs.length, Home: 0, End: -1 }[key];
    if (next === undefined) return;
    tabs.at(next).focus();
    tabs.at(next).click();
  };
});
view(new URLSearchParams(location.search).get("tab"));

function receive(event, transfer) {
  document.body.classList.remove("dropping");
  if (!transfer.files.length) return;
  event.preventDefault();
  takers[inView]([...transfer.files]);
}

addEventListener("drop", (event) => receive(event, event.dataTransfer));
addEventListener("paste", (event) => {
  // A word processor copies a picture of its text beside the text.
  const isText = event.target.matches?.("textarea, [type=text]") && event.clipboardData.types.includes("text/plain");
  if (!isText) receive(event, event.clipboardData);
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
