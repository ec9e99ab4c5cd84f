// Talks to the lab, and puts what it renders into the page.

/**
 * @typedef {{target: string, html: string, append: boolean}} Patch
 * @typedef {{ask?: string, job?: string, patches?: Patch[]}} Reply
 */

/**
 * Throws the lab's own words if it refuses.
 * @param {string} address
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function request(address, options) {
  const response = await fetch(address, options).catch((error) => {
    if (options?.signal?.aborted) throw error;
    throw new Error("The lab does not answer. Is `sealab serve` still running?");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The lab refused this request: ${response.statusText}.`);
}

/**
 * @param {string} address
 * @param {BodyInit} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function post(address, body, signal) {
  return (await request(address, { method: "POST", body, signal })).json();
}

/**
 * The lab has escaped all text in these, and the page's policy runs no inline script.
 * @param {Patch[]} patches
 */
export function apply(patches) {
  for (const { target, html, append } of patches) {
    const element = find(target, Element);
    if (!append) element.replaceChildren();
    element.insertAdjacentHTML("beforeend", html);
  }
  document.dispatchEvent(new Event("patched"));
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {abstract new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}.`);
  return element;
}

/**
 * Marks a form as busy during some work, and shows in it why that failed.
 * @param {HTMLFormElement} form
 * @param {() => Promise<void>} work
 */
export async function attempt(form, work) {
  if (form.ariaBusy === "true") return;
  const complaint = find(".complaint", HTMLElement, form);
  [form.ariaBusy, complaint.textContent] = ["true", ""];
  try {
    await work();
  } catch (error) {
    complaint.textContent = error instanceof Error ? error.message : String(error);
  } finally {
    form.ariaBusy = "false";
  }
}
