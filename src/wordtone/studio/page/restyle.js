// The Restyle tab.

import { Upload, sample } from "./api.js";
import { Panel, fileWord, showBlob } from "./panel.js";
import { Seeds, addButton, ownTile, paintings, tile, titled } from "./tiles.js";

export function restyle(setup) {
  const panel = new Panel("restyle", setup);
  const compare = panel.find(".compare");
  let photo, shown; // `shown` is the request whose preview is on screen, and so what a download must match

  const update = panel.newest("Restyling", async ({ blob }) => {
    const text = panel.named("text").value.trim() || undefined;
    const [strength, texture] = ["strength", "texture"].map((name) => panel.named(name).valueAsNumber);
    const request = { photo, text, ...painting.chosen, strength, texture, seed: seeds.chosen };
    if (!photo || !(text || request.style || request.like)) {
      panel.report("");
      return show(null);
    }
    show(request, await blob("api/restyle/preview", request));
    panel.report("");
    await seeds.fill(request, (take) => blob("api/restyle/preview?size=thumbnail", take));
  });
  const painting = paintings(panel, () => update());
  const seeds = new Seeds(panel, 6, () => update());

  function show(request, picture) {
    shown = request;
    showBlob(panel.find(".after"), picture);
    compare.classList.toggle("plain", !request);
    panel.find(".takes").hidden = !request;
    if (!request) seeds.clear();
    offer();
  }

  const resultName = (suffix) => `${shown.photo.file.name.replace(/\.[^.]*$/, "")}-restyled.${suffix}`;

  function offer() {
    const { text, strength, texture } = shown ?? {};
    const words = (options) => [
      ...["restyle", fileWord(shown.photo.name)],
      ...(!text ? [] : text.startsWith("-") ? [`--text=${text}`] : ["-t", text]),
      ...options,
      ...(strength === 1 ? [] : ["--strength", strength]),
      ...(texture === 1 ? [] : ["--texture", texture]),
      ...["-o", fileWord(resultName(panel.named("format").value))],
    ];
    panel.offer(shown && words, shown ?? {});
  }

  // `get` gives an Upload. Until that has worked, the last photo stays.
  const open = panel.newest("Reading the photo", async ({ current }, get, keep = () => {}) => {
    const next = await current(get());
    const before = await current(next.picture("preview"));
    keep((photo = next));
    show(null);
    showBlob(panel.find(".before"), before);
    compare.style.setProperty("--ratio", photo.width / photo.height);
    panel.named("format").value = photo.format;
    panel.find(".photo-hint").textContent = `${photo.width} × ${photo.height}. Drop or paste another anywhere.`;
    update();
  });

  const row = panel.find(".photos");
  const adopt = ownTile(row, "photo", (upload) => open(0, async () => upload));
  const take = ([file]) => open(0, () => Upload.of(file, "photos", setup.limits), adopt);
  for (const [name, path] of Object.entries(setup.samples)) {
    let held;
    const get = async () => (held ??= await Upload.of(await sample(name), "photos", setup.limits, path));
    row.append(tile("photo", titled(name), `samples/${name}.jpg`, () => open(0, get)));
  }
  row.append(...addButton("Add your own photo", take));
  row.querySelector('[aria-label="Lake"]').click();

  panel.named("text").oninput = () => update(180);
  panel.named("split").oninput = ({ target }) => compare.style.setProperty("--split", `${target.value}%`);
  panel.named("format").onchange = offer;
  for (const slider of panel.root.querySelectorAll(".amount input")) {
    const label = () => {
      slider.previousElementSibling.textContent = slider.ariaValueText = `${Math.round(slider.value * 100)}%`;
    };
    slider.addEventListener("input", label);
    slider.addEventListener("input", () => update(40));
    label();
  }
  panel.named("picture").onclick = () => {
    const format = panel.named("format").value;
    panel.download(`api/restyle/picture?format=${format}`, shown, resultName(format));
  };
  for (const kind of ["look", "cube"]) {
    panel.named(kind).onclick = () => panel.download(`api/restyle/${kind}`, shown, resultName(kind));
  }
  return take;
}
