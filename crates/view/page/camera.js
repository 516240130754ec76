// Which part of the picture is on the screen: panning and zooming, by pointer or by call.
import { byId } from "./dom.js";

/** @typedef {import("./layout.js").Bounds} Bounds */

const MARGIN = 36;
const ZOOM = { least: 0.02, fitted: 1.15, most: 3 };

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** The pointer has moved since it went down, so its release is no click. */
  hasDragged = false;

  /** @param {HTMLElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    canvas.addEventListener("pointerdown", (down) => this.drag(down));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = canvas.getBoundingClientRect();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
      this.zoom(Math.exp(-pixels / 600), event.clientX - left, event.clientY - top);
    }, { passive: false });
  }

  /** @param {PointerEvent} down */
  drag(down) {
    const [x, y, ended] = [this.x - down.clientX, this.y - down.clientY, new AbortController()];
    this.hasDragged = false;
    window.addEventListener("pointermove", ({ clientX, clientY }) => {
      this.hasDragged ||= Math.hypot(clientX - down.clientX, clientY - down.clientY) > 4;
      if (this.hasDragged) this.pan(x + clientX - this.x, y + clientY - this.y);
    }, { signal: ended.signal });
    for (const end of ["pointerup", "pointercancel"]) {
      window.addEventListener(end, () => ended.abort(), { signal: ended.signal });
    }
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.x += right;
    this.y += down;
    byId("world").setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  /** @param {number} factor The point `x`, `y` of the screen stays where it is. */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = Math.max(ZOOM.least, Math.min(ZOOM.most, this.scale * factor));
    const growth = scale / this.scale - 1;
    this.scale = scale;
    this.pan((this.x - x) * growth, (this.y - y) * growth);
  }

  /** @param {Bounds} bounds */
  scaleFor({ left, top, right, bottom }) {
    const { clientWidth, clientHeight } = this.canvas;
    const fits = Math.min((clientWidth - 2 * MARGIN) / (right - left), (clientHeight - 2 * MARGIN) / (bottom - top));
    return Math.max(ZOOM.least, Math.min(ZOOM.fitted, fits));
  }

  /** @param {Bounds} bounds */
  fit(bounds, scale = this.scaleFor(bounds)) {
    this.scale = scale;
    this.x = (this.canvas.clientWidth - (bounds.left + bounds.right) * scale) / 2;
    this.y = (this.canvas.clientHeight - (bounds.top + bounds.bottom) * scale) / 2;
    this.pan(0, 0);
  }

  /**
   * Moves no more than it must to show these bounds, or their top left corner.
   * @param {Bounds} bounds
   */
  show({ left, top, right, bottom }) {
    const { x, y, scale, canvas } = this;
    const shift = (/** @type {number} */ from, /** @type {number} */ to, /** @type {number} */ room) =>
      Math.max(MARGIN - from, Math.min(0, room - MARGIN - to));
    this.pan(
      shift(x + left * scale, x + right * scale, canvas.clientWidth),
      shift(y + top * scale, y + bottom * scale, canvas.clientHeight),
    );
  }
}
