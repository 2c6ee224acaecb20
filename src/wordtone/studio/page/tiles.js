// Rows of pictures to choose from.

import { Upload } from "./api.js";
import { element, showBlob } from "./panel.js";

export const titled = (name) => name.replaceAll("-", " ").replace(/\b\w/g, (letter) => letter.toUpperCase());

/** One radio button of `group`. With no `src` it shows its label. */
export function tile(group, label, src, onchange, checked = false) {
  const input = element("input", { type: "radio", name: group, ariaLabel: label, checked, onchange });
  return element("label", { className: "tile", title: label }, input, src ? element("img", { src, alt: "" }) : label);
}

export function addButton(label, take, multiple = false) {
  const picker = element("input", { type: "file", accept: "image/*,.heic,.heif,.avif", multiple, hidden: true });
  picker.onchange = () => {
    if (picker.files.length) take([...picker.files]);
    picker.value = "";
  };
  const properties = { className: "tile add", ariaLabel: label, title: label, onclick: () => picker.click() };
  return [element("button", properties, "Add"), picker];
}

/** A row's place for the user's own picture. Each one takes over from the last. */
export function ownTile(row, group, choose) {
  let own, shown;
  return (upload) => {
    own?.forget();
    shown?.remove();
    own = upload;
    row.querySelector(".add").before((shown = tile(group, upload.name, upload.thumbnail, () => choose(upload), true)));
  };
}

/** No painting, a named one or the user's own. `chosen` is the `style` or `like` of a request. */
export function paintings(panel, changed) {
  const row = panel.find(".paintings");
  const group = `${panel.root.id}-painting`;
  const choose = (chosen) => changed((picker.chosen = chosen));
  const adopt = ownTile(row, group, (like) => choose({ like }));
  const read = panel.newest("Reading the painting", async ({ current }, file) => {
    const like = await current(Upload.of(file, "photos", panel.setup.limits));
    adopt(like);
    choose({ like });
  });
  const picker = { chosen: {}, take: ([file]) => read(0, file) };
  row.append(
    tile(group, "None", null, () => choose({}), true),
    ...panel.setup.styles.map((style) => tile(group, titled(style), `styles/${style}.jpg`, () => choose({ style }))),
    ...addButton("Add your own painting", picker.take),
  );
  return picker;
}

/** A page of seeds, one of which is chosen. */
export class Seeds {
  first = 0;
  chosen = 0;
  #shown = [];

  constructor(panel, count, changed) {
    const choose = (place) => changed((this.chosen = this.first + place));
    this.tiles = Array.from({ length: count }, (_, place) => tile(`${panel.root.id}-seed`, "", null, () => choose(place)));
    for (const each of this.tiles) each.append(element("img", { alt: "" }));
    panel.find(".seeds").append(...this.tiles);
    const turn = (by) => {
      this.first += by;
      this.#label();
      if (!this.first && by) panel.named("more").focus();
      panel.named("earlier").disabled = !this.first;
      if (by) changed();
    };
    panel.named("earlier").onclick = () => turn(-count);
    panel.named("more").onclick = () => turn(count);
    turn(0);
  }

  #label() {
    this.tiles.forEach((each, place) => {
      const seed = this.first + place;
      each.title = `Seed ${seed}`;
      Object.assign(each.querySelector("input"), { ariaLabel: each.title, checked: seed === this.chosen });
    });
  }

  /** Fetch, one by one, the pictures that do not yet show `request` with their seed. */
  async fill(request, fetchBlob) {
    const wanted = this.tiles.map((_, place) => ({ ...request, seed: this.first + place }));
    const stale = [...this.tiles.keys()].filter((place) => this.#shown[place] !== JSON.stringify(wanted[place]));
    this.tiles.forEach((each, place) => each.classList.toggle("stale", stale.includes(place)));
    for (const place of stale) {
      showBlob(this.tiles[place].querySelector("img"), await fetchBlob(wanted[place]));
      this.#shown[place] = JSON.stringify(wanted[place]);
      this.tiles[place].classList.remove("stale");
    }
  }

  clear() {
    this.#shown = [];
    for (const each of this.tiles) showBlob(each.querySelector("img"), null);
  }
}
