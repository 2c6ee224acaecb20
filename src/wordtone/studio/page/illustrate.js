// The Illustrate tab.

import { Upload, post, sample } from "./api.js";
import { Panel, element } from "./panel.js";
import { addButton, paintings } from "./tiles.js";

const EXAMPLE = `# The long way home

## Rain

It was raining in the city when the letter came. The street shone between the tall buildings, cold and grey, and nobody looked up.

## The field

By noon the train had left the clouds behind. Red poppies covered the field beside the line, bright and warm in the summer sun.

## Home

A brown and white dog with one floppy ear was waiting there, smiling, his mouth wide open with joy.
`;
const MARKDOWN = /^#{1,6} |^```|^---$|\*\*\S|\]\(/m;

export function illustrate(setup) {
  const panel = new Panel("illustrate", setup);
  const list = panel.find(".scenes");
  const pictures = new Set();
  let shown; // the request whose scenes are on screen

  const run = panel.newest("Choosing and restyling", async ({ signal, current }, request, swapped) => {
    panel.report("");
    list.classList.add("stale");
    panel.find(".downloads").disabled = true;
    try {
      const answer = await current(post("api/illustrate/scenes", request, signal).then((response) => response.json()));
      show(request, answer);
      list.querySelector(`[value="${swapped}"] button`)?.focus();
    } finally {
      if (!signal.aborted) {
        list.classList.remove("stale");
        panel.find(".downloads").disabled = !shown;
      }
    }
  });

  function start() {
    const story = panel.named("story").value;
    if (!story.trim()) return panel.report("Paste a story first.");
    if (!pictures.size) return panel.report("Add some pictures to choose from.");
    const count = panel.named("count").valueAsNumber || undefined;
    return run(0, { story, markdown: panel.named("markdown").checked, pictures: [...pictures], count, ...look() });
  }

  const look = () => ({ like: undefined, style: panel.named("look").value.trim() || undefined, ...painting.chosen });
  const redress = () => shown && run(300, { ...shown, ...look() });

  function show(request, { scenes, notes }) {
    shown = request;
    const held = new Map(request.pictures.map((picture) => [picture.id, picture]));
    // A swap pins every scene, so that the others keep their pictures.
    const pins = Object.fromEntries(scenes.filter((each) => each.picture).map((each) => [each.number, held.get(each.picture)]));
    const swapButton = (number, picture) => {
      const onclick = () => run(0, { ...request, pins: { ...pins, [number]: picture } }, number);
      return pictureButton(picture, `Use ${picture.name} for scene ${number}`, onclick);
    };
    const item = ({ number, text, picture, restyled, alternatives }) => {
      const others = picture ? alternatives.map((id) => swapButton(number, held.get(id))) : [];
      return element(
        "li",
        { value: number },
        element("img", { src: restyled, alt: `${held.get(picture)?.name ?? "The story’s own picture"}, restyled` }),
        element("p", {}, text),
        element("fieldset", { hidden: !others.length }, element("legend", {}, "Swap for"), element("div", { className: "tiles" }, ...others)),
      );
    };
    list.replaceChildren(...scenes.map(item));
    panel.report(scenes.length ? notes.join("\n") : "No picture fits any scene. Give a number of pictures to take the nearest all the same.");
  }

  function pictureButton(picture, label, onclick) {
    const properties = { className: "tile", ariaLabel: label, title: label, onclick };
    return element("button", properties, element("img", { src: picture.thumbnail, alt: "" }));
  }

  function offer(picture) {
    pictures.add(picture);
    const button = pictureButton(picture, `Remove ${picture.name}`, () => {
      pictures.delete(picture);
      button.nextElementSibling.focus();
      button.remove();
      // The book on screen may still use it.
      if (!shown?.pictures.includes(picture) && !list.matches(".stale")) picture.forget();
    });
    button.classList.add("remove");
    panel.find(".pictures .add").before(button);
  }

  const take = (files) =>
    panel.attempt("Reading pictures", async (say) => {
      const refused = [];
      for (const [place, file] of files.entries()) {
        if (pictures.size >= setup.limits.story_pictures) {
          refused.push(`A story can choose from at most ${setup.limits.story_pictures} pictures.`);
          break;
        }
        say(`Reading picture ${place + 1} of ${files.length}`);
        try {
          offer(await Upload.of(await file, "story-pictures", setup.limits));
        } catch (error) {
          refused.push(error.message);
        }
      }
      panel.report(refused.join("\n"));
    });

  // A named painting and a look in words are one argument, so choosing either clears the other.
  const painting = paintings(panel, ({ style }) => {
    if (style) panel.named("look").value = "";
    redress();
  });
  panel.named("look").onchange = redress;
  panel.named("count").onchange = () => shown && start();
  panel.named("look").oninput = () => painting.chosen.style && panel.find(".paintings input").click();
  panel.find(".pictures").append(...addButton("Add pictures", take, true));
  panel.named("illustrate").onclick = start;
  panel.named("story").oninput = ({ target }) => (panel.named("markdown").checked = MARKDOWN.test(target.value));
  panel.named("markdown").onchange = () => (panel.named("story").oninput = null);
  panel.named("example").onclick = async () => {
    panel.named("story").value = EXAMPLE;
    panel.named("markdown").checked = true;
    panel.named("illustrate").focus();
    if (!pictures.size) await take(Object.keys(setup.samples).map(sample));
    start();
  };
  for (const format of ["html", "epub"]) {
    panel.named(format).onclick = () => panel.download(`api/illustrate/book?format=${format}`, shown, `book.${format}`);
  }
  return take;
}
