// Turns taps on a frame into the fields of its form, and draws what those hold.

import { find } from "./server.js";

/** @param {HTMLFormElement} form */
export function enableMarking(form) {
  const field = (/** @type {string} */ name) => find(`[name=${name}]`, HTMLInputElement, form);
  const marks = find(".marks", SVGSVGElement, form);
  const slider = find(".transport input", HTMLInputElement, form);
  const ends = () => field("ruler").value.split(",").map(Number.parseFloat).filter(Number.isFinite);

  const draw = () => {
    const tap = find(".tap", SVGElement, marks);
    tap.setAttribute("cx", field("x").value || "-999");
    tap.setAttribute("cy", field("y").value || "-999");
    tap.classList.toggle("elsewhere", field("frame").value !== slider.value);
    const [x1, y1, x2 = x1, y2 = y1] = ends();
    find(".ruler", SVGElement, marks).setAttribute(
      "d",
      y1 === undefined ? "" : `M${x1} ${y1}L${x2} ${y2}`,
    );
  };

  marks.onclick = (event) => {
    const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      marks.getScreenCTM()?.inverse(),
    );
    const [x, y] = [place.x.toFixed(1), place.y.toFixed(1)];
    if (new FormData(form).get("marks") === "object") {
      [field("x").value, field("y").value, field("frame").value] = [x, y, slider.value];
    } else {
      const earlier = ends().length === 2 ? ends() : [];
      field("ruler").value = [...earlier, x, y].join(", ");
      if (earlier.length > 0) field("metres").focus();
    }
    draw();
  };
  field("frame").oninput = () => {
    slider.value = field("frame").value;
    slider.dispatchEvent(new Event("input"));
  };
  form.oninput = draw;
  draw();
}
