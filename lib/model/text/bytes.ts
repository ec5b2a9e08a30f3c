const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** The one way that sizes are shown: "512 B", "1.5 KiB", "20 GiB". */
export function formatBytes(bytes: number): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, index) => bytes >= 1024 ** index),
  );
  const amount = bytes / 1024 ** power;
  return `${amount.toLocaleString("en-US", { maximumFractionDigits: amount < 10 ? 1 : 0 })} ${UNITS[power]}`;
}
