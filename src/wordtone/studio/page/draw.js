// The Draw tab.

import { Panel } from "./panel.js";
import { Seeds, paintings } from "./tiles.js";

export function draw(setup) {
  const panel = new Panel("draw", setup);
  let shown;

  const update = panel.newest("Drawing", async ({ blob }) => {
    const request = { caption: panel.named("caption").value.trim(), ...painting.chosen, seed: seeds.chosen };
    panel.find(".takes").disabled = !request.caption;
    panel.report("");
    if (!request.caption) {
      seeds.clear();
      return show(null);
    }
    await seeds.fill(request, async (take) => {
      const picture = await blob("api/draw", take);
      show(request);
      return picture;
    });
    show(request);
  });
  const painting = paintings(panel, () => update());
  const seeds = new Seeds(panel, 8, () => update());
  const resultName = () => `drawing-seed${shown.seed}.png`;

  function show(request) {
    shown = request;
    // A caption that starts with a dash would be taken for an option.
    const words = (options) => ["generate", shown.caption.replace(/^-/, " -"), ...options, "-o", resultName()];
    panel.offer(shown && words, shown ?? {});
  }

  panel.named("caption").oninput = () => update(350);
  panel.named("picture").onclick = () => panel.download("api/draw", shown, resultName());
  return painting.take;
}
