// Files to take away.

// As in word_table.py and spreadsheets.py: what a spreadsheet would not take for something else.
const PLAIN_WORD = /^(?!(true|false)$)\p{L}[\p{L}\p{M}]*(['’ -][\p{L}\p{M}]+)*$/iu;
const LIKE_A_FORMULA = /^\s*[-=+@]/;

function download(title, extension, blob) {
  const name = title.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${name.slice(0, 80)}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function downloadCsv({ title, heads, rows }) {
  const lines = [heads, ...rows].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  const marksUtf8 = "\ufeff";
  download(title, "csv", new Blob([marksUtf8, ...lines], { type: "text/csv" }));
}

function csvCell(cell) {
  if (isMissing(cell)) return "";
  if (typeof cell === "number") return Number.isInteger(cell) ? cell : Number(cell.toPrecision(6));
  const text = Array.isArray(cell) ? cell.join(" | ") : cell;
  const isOneWord = Array.isArray(cell) && cell.length === 1;
  const isAtRisk = isOneWord ? !PLAIN_WORD.test(text) : LIKE_A_FORMULA.test(text);
  return `"${isAtRisk ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
