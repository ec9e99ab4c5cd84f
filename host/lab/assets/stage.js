// Follows a job's feed onto the stage.

import { apply, find, post, request } from "./server.js";

/** @typedef {{patches: import("./server.js").Patch[], status: string, version: number, done: boolean}} Feed */

let following = new AbortController();

/**
 * Resolves when the job has ended, or another is followed.
 * @param {string} job
 */
export async function follow(job) {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  const address = `/lab/jobs/${encodeURIComponent(job)}`;
  const [stage, progress] = [find("#stage", HTMLElement), find("#progress", HTMLElement)];
  const notice = Object.assign(document.createElement("div"), { id: "notice" });
  stage.replaceChildren(notice);
  history.replaceState(null, "", `?job=${encodeURIComponent(job)}`);
  find("#cancel", HTMLElement).onclick = () => post(`${address}/cancel`).catch(() => {});
  progress.hidden = false;
  if (stage.getBoundingClientRect().top > 0.75 * innerHeight) progress.scrollIntoView();
  try {
    for (let seen = 0, version = "", done = false; !done; ) {
      const response = await request(`${address}?seen=${seen}&version=${version}`, { signal });
      /** @type {Feed} */
      const feed = await response.json();
      apply(feed.patches);
      find("#status", HTMLElement).textContent = feed.status;
      [seen, version, done] = [seen + feed.patches.length, String(feed.version), feed.done];
    }
  } catch (error) {
    if (signal.aborted) return;
    const textContent = error instanceof Error ? error.message : String(error);
    const complaint = { className: "complaint", role: "alert", textContent };
    notice.append(Object.assign(document.createElement("p"), complaint));
  }
  progress.hidden = true;
  // The form that had the focus may be gone, and what came of it may be out of sight.
  const outcome = stage.querySelector("#notice > *, #outcome > *");
  if (outcome instanceof HTMLElement) {
    outcome.tabIndex = -1;
    if (document.activeElement === document.body) outcome.focus({ preventScroll: true });
    if (document.querySelector("#desk, #marking")) outcome.scrollIntoView({ block: "nearest" });
  }
}
