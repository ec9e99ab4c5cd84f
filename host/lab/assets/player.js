// Plays and scrubs a clip, which is a picture for each frame under the sensor's track.

import { find, request } from "./server.js";

/** @type {WeakMap<Element, Player>} */
const players = new WeakMap();
const mayMove = !matchMedia("(prefers-reduced-motion: reduce)").matches;
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) players.get(target)?.see(isIntersecting);
});

export function findPlayers() {
  for (const root of document.querySelectorAll(".player")) {
    if (root instanceof HTMLElement && !players.has(root)) {
      players.set(root, new Player(root));
      sight.observe(root);
    }
  }
}

class Player {
  /** @type {Promise<string[]> | undefined} */
  #pictures;
  #isPlaying = false;
  #isSeen = false;
  /** Counts its starts, so that only the latest goes on. */
  #run = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    /** @type {number[]} */
    this.times = JSON.parse(root.dataset.times ?? "[]");
    this.image = find("img", HTMLImageElement, root);
    this.slider = find("input", HTMLInputElement, root);
    this.button = find("button", HTMLButtonElement, root);
    this.clock = find(".transport span", HTMLElement, root);
    this.rings = [...root.querySelectorAll(".now")].map((ring) => ({
      ring,
      /** @type {(number | null)[][]} */
      places: JSON.parse(ring.getAttribute("data-places") ?? "[]"),
    }));
    root.style.setProperty("--aspect", root.dataset.aspect ?? "1.3333");
    this.button.onclick = () => this.#play(!this.#isPlaying);
    this.slider.oninput = () => {
      this.#play(false);
      this.#show(this.slider.valueAsNumber);
    };
    this.#mark(this.slider.valueAsNumber);
    this.#play(mayMove && "film" in root.dataset);
  }

  /** @param {boolean} isSeen */
  see(isSeen) {
    this.#isSeen = isSeen;
    if (!this.root.isConnected) {
      sight.unobserve(this.root);
      this.#pictures?.then((pictures) => pictures.forEach(URL.revokeObjectURL));
    }
    this.#play(this.#isPlaying);
  }

  /** @param {boolean} isPlaying */
  async #play(isPlaying) {
    const run = ++this.#run;
    this.#isPlaying = isPlaying;
    this.button.textContent = isPlaying ? "Pause" : "Play";
    if (!isPlaying || !this.#isSeen || (await this.#load()).length === 0) return;
    const { times } = this;
    const length = (times.at(-1) ?? 0) * (1 + 1 / times.length);
    const began = performance.now() / 1000 - (times[this.slider.valueAsNumber] ?? 0);
    while (run === this.#run) {
      const time = (performance.now() / 1000 - began) % length;
      const frame = times.findLastIndex((own) => own <= time);
      if (frame !== this.slider.valueAsNumber) {
        this.slider.valueAsNumber = frame;
        await this.#show(frame);
      }
      await new Promise(requestAnimationFrame);
    }
  }

  /** @param {number} frame */
  async #show(frame) {
    const picture = (await this.#load())[frame];
    if (!picture) return;
    this.image.src = picture;
    // It fails if a later frame has taken its place.
    await this.image.decode().then(
      () => this.#mark(frame),
      () => {},
    );
  }

  /** @param {number} frame */
  #mark(frame) {
    this.clock.textContent = `${this.times[frame]?.toFixed(2)} s`;
    for (const { ring, places } of this.rings) {
      const [x, y] = places[frame] ?? [];
      ring.setAttribute("cx", String(x ?? -999));
      ring.setAttribute("cy", String(y ?? -999));
    }
  }

  #load() {
    const { film, stills } = this.root.dataset;
    this.#pictures ??= film
      ? unpack(film).catch(() => {
          [this.button.disabled, this.clock.textContent] = [true, "not loaded"];
          return [];
        })
      : Promise.resolve(this.times.map((_, frame) => `${stills}${frame}`));
    return this.#pictures;
  }
}

/**
 * Each JPEG comes after its length, in four bytes.
 * @param {string} address
 */
async function unpack(address) {
  const film = await (await request(address)).arrayBuffer();
  const [lengths, pictures] = [new DataView(film), /** @type {string[]} */ ([])];
  for (let start = 0; start < film.byteLength; start += 4 + lengths.getUint32(start)) {
    const jpeg = new Uint8Array(film, start + 4, lengths.getUint32(start));
    pictures.push(URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" })));
  }
  return pictures;
}
