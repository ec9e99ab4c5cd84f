// Sends a chosen or a recorded clip to the lab.

import { enableMarking } from "./marking.js";
import { apply, attempt, find, post } from "./server.js";

const LONGEST_RECORDING_MS = 60_000;

/** @param {HTMLFormElement} form */
export function enableFootage(form) {
  const [chooser, status] = [find("#file", HTMLInputElement), find("#upload", HTMLElement)];
  const button = find("#webcam", HTMLButtonElement);
  const most = Number(form.dataset.maxBytes);

  const upload = async (/** @type {File} */ file) => {
    if (file.size > most) throw new Error(`A video has at most ${most / 1e6} MB. Trim it first.`);
    status.textContent = `Reading ${file.name}…`;
    const sending = post(`/lab/videos?name=${encodeURIComponent(file.name)}`, file);
    apply((await sending.finally(() => status.replaceChildren())).patches ?? []);
    status.textContent = file.name;
    enableMarking(find("form.marking", HTMLFormElement));
    find(".marking .transport input", HTMLElement).focus();
  };

  chooser.onchange = async () => {
    const file = chooser.files?.[0];
    if (file) await attempt(form, () => upload(file));
    // Choosing the same file again must count as a change.
    chooser.value = "";
  };
  const useWebcam = async () => {
    const recording = record(button).finally(() => {
      [button.textContent, button.onclick] = ["Use the webcam", useWebcam];
    });
    await recording.catch(() => {});
    await attempt(form, async () => upload(await recording));
  };
  button.onclick = useWebcam;
}

/**
 * Shows the webcam, and records from one press of the button to the next.
 * @param {HTMLButtonElement} button
 */
async function record(button) {
  const pressed = (/** @type {string} */ label) => {
    button.textContent = label;
    return new Promise((resolve) => {
      button.onclick = resolve;
    });
  };
  button.onclick = null;
  if (!navigator.mediaDevices)
    throw new Error("A browser lends its webcam only to localhost, or over HTTPS.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: true }).catch((error) => {
    throw new Error(`The webcam cannot be used: ${error.message}.`);
  });
  const viewfinder = find("#viewfinder", HTMLVideoElement);
  try {
    [viewfinder.srcObject, viewfinder.hidden] = [stream, false];
    await viewfinder.play();
    await pressed("Start recording");
    const recorder = new MediaRecorder(stream, { videoBitsPerSecond: 8e6 });
    /** @type {Promise<Blob>} */
    const recorded = new Promise((resolve) => {
      recorder.ondataavailable = (event) => resolve(event.data);
    });
    recorder.start();
    const limit = new Promise((resolve) => setTimeout(resolve, LONGEST_RECORDING_MS));
    await Promise.race([pressed("Stop recording"), limit]);
    recorder.stop();
    return new File([await recorded], "webcam");
  } finally {
    for (const track of stream.getTracks()) track.stop();
    viewfinder.hidden = true;
  }
}
