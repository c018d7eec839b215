// How figures are written.

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const WHOLE = new Intl.NumberFormat("en");

const isMissing = (value) => value === null || value === undefined || Number.isNaN(value);
const formatCount = (value) => WHOLE.format(Math.round(value));

/** Three decimals or, for a small number, three digits. */
function formatNumber(value) {
  const size = Math.abs(value);
  let text = value.toFixed(size < 100 ? 3 : 0);
  if (size > 0 && size < 0.001) {
    const [digits, exponent] = value.toExponential(2).split("e-");
    text = `${digits}×10⁻${exponent.replace(/\d/g, (digit) => SUPERSCRIPTS[digit])}`;
  } else if (size > 0 && size < 0.1) {
    text = value.toPrecision(3);
  }
  return text.replace("-", "−");
}

function formatShare(value) {
  return value < 0.0005 ? "under 0.1%" : `${(100 * value).toFixed(1)}%`;
}

function counted(number, noun) {
  return `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;
}
