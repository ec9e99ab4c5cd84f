// Sends each form without leaving the page, and wakes whatever the lab has rendered.

import { enableFootage } from "./footage.js";
import { findPlayers } from "./player.js";
import { apply, attempt, find, post } from "./server.js";
import { follow } from "./stage.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  const address = event.submitter?.getAttribute("formaction") ?? form.action;
  attempt(form, () => send(form, address));
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement) {
    const about = target.selectedOptions[0]?.dataset.about;
    if (about !== undefined) target.nextElementSibling?.replaceChildren(about);
  } else if (target instanceof HTMLInputElement) {
    for (const twin of target.closest(".dial")?.querySelectorAll("input") ?? []) {
      if (twin !== target) twin.value = target.value;
    }
  }
});

document.addEventListener("patched", findPlayers);
findPlayers();

const footage = document.querySelector("#footage");
if (footage instanceof HTMLFormElement) enableFootage(footage);
const job = document.querySelector("#stage")?.getAttribute("data-job");
if (job) follow(job);

/**
 * @param {HTMLFormElement} form
 * @param {string} address
 */
async function send(form, address) {
  const fields = new URLSearchParams(
    [...new FormData(form)].map(([name, value]) => [name, String(value)]),
  );
  let reply = await post(address, fields);
  if (reply.ask && (await agrees(reply.ask))) {
    fields.set("confirmed", "yes");
    reply = await post(address, fields);
  }
  apply(reply.patches ?? []);
  if (reply.job) await follow(reply.job);
}

/** @param {string} question */
async function agrees(question) {
  const dialog = find("#ask", HTMLDialogElement);
  [find("p", HTMLElement, dialog).textContent, dialog.returnValue] = [question, ""];
  dialog.showModal();
  await new Promise((resolve) => {
    dialog.onclose = resolve;
  });
  return dialog.returnValue === "yes";
}
