// What the three tabs share: progress, errors, downloads, the command line, and keeping only the newest work.

import { post } from "./api.js";

/** Make an element. Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}

const quoted = (word) => (/^[\w./=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
export const fileWord = (name) => (name.startsWith("-") ? `./${name}` : name);

export class Panel {
  #doing = [];

  constructor(id, setup) {
    this.root = document.getElementById(id);
    this.setup = setup;
    for (const idea of this.root.querySelectorAll(".ideas button")) {
      idea.onclick = () => {
        this.find(".words").value = idea.textContent;
        this.find(".words").dispatchEvent(new Event("input"));
      };
    }
    this.find(".words")?.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) event.preventDefault();
    });
    this.find(".command button")?.addEventListener("click", async ({ target }) => {
      await navigator.clipboard.writeText(this.find(".command code").textContent);
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 1500);
    });
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  named(name) {
    return this.find(`[name="${name}"]`);
  }

  report(message) {
    this.find(".error").textContent = message;
    if (message && !this.find(".words:focus")) this.find(".error").scrollIntoView({ block: "nearest" });
  }

  /** Run `work` with its progress and any error in place. It may change the message by calling its argument. */
  async attempt(message, work) {
    const job = { message };
    const refresh = () => {
      this.find(".status").textContent = this.#doing.at(-1)?.message ?? "";
      this.root.dataset.busy = this.#doing.length > 0;
    };
    this.#doing.push(job);
    refresh();
    try {
      await work((next) => {
        job.message = next;
        refresh();
      });
    } catch (error) {
      if (error.name !== "AbortError") this.report(error.message);
    } finally {
      this.#doing.splice(this.#doing.indexOf(job), 1);
      refresh();
    }
  }

  /**
   * A function that starts `work` after a pause, and cancels the run before it. Work that awaits only through `current`
   * stops there once it is stale, so it can show neither its result nor its error.
   */
  newest(message, work) {
    let running;
    return (pause = 0, ...rest) => {
      running?.abort();
      const { signal } = (running = new AbortController());
      const current = (promise) => promise.finally(() => signal.throwIfAborted());
      const blob = (path, body) => current(post(path, body, signal).then((response) => response.blob()));
      return this.attempt(message, async () => {
        await current(new Promise((resume) => setTimeout(resume, pause)));
        await work({ signal, current, blob }, ...rest);
      });
    };
  }

  download(path, body, name) {
    return this.attempt(`Preparing ${name}`, async () => {
      const href = URL.createObjectURL(await (await post(path, body)).blob());
      element("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  }

  /** Offer the downloads, and the command that `words` makes around the shared options. With none there is nothing to offer. */
  offer(words, { like, style, seed } = {}) {
    this.find(".downloads").disabled = this.find(".command").hidden = !words;
    if (!words) return;
    const options = { "--like": like && fileWord(like.name), "--style": style, "--seed": seed, "--model": this.setup.model };
    const given = Object.entries(options).filter(([, value]) => value).flat();
    this.find(".command code").textContent = ["wordtone", ...words(given)].map(String).map(quoted).join(" ");
  }
}
