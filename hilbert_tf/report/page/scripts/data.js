// The report's data, as contents.py made it and packing.py wrote it.

const ARRAY_TYPES = {
  int8: Int8Array,
  int16: Int16Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** A NumPy array, which is decoded when it is first read. */
class Grid {
  #packed;
  #values;

  constructor(packed) {
    this.#packed = packed;
    this.length = packed.shape[0];
    this.width = packed.shape.slice(1).reduce((product, side) => product * side, 1);
  }

  get values() {
    if (!this.#values) {
      const text = atob(this.#packed.base64);
      const bytes = new Uint8Array(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
      this.#values = new ARRAY_TYPES[this.#packed.dtype](bytes.buffer);
    }
    return this.#values;
  }

  /** It is empty past the last row. */
  row(number) {
    return this.values.subarray(number * this.width, (number + 1) * this.width);
  }
}

const report = JSON.parse(document.getElementById("data").textContent, (_, value) =>
  value?.base64 === undefined ? value : new Grid(value),
);
const firstModel = report.models[0];
for (const model of report.models) {
  model.places = new Map(model.words.map((word, place) => [word, place]));
  model.folds = new Map(model.folds);
}

/** Arrays count words from 1, and 0 stands for none. */
function wordsNumbered(numbers, words = firstModel.words) {
  return Array.from(numbers)
    .filter(Boolean)
    .map((number) => words[number - 1]);
}
