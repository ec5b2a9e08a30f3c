import { formatCount } from "../../model/text/words";

export interface Progress {
  /** "Killing jobs: 500 of 2,000 (25%)" */
  show(this: void, doing: string, done: number, total: number): void;
  /** Call it before printing anything else. */
  clear(this: void): void;
}

const REDRAW_MS = 100;
const NEW_LINE_MS = 2000;

/** On standard error: one line that is redrawn on a terminal, and a line now and then in a log. */
export function createProgress(): Progress {
  const { isTTY } = process.stderr;
  let last = { doing: "", at: -Infinity };
  return {
    show(doing, done, total): void {
      const at = performance.now();
      if (done >= total || (doing === last.doing && at - last.at < (isTTY ? REDRAW_MS : NEW_LINE_MS))) return;
      last = { doing, at };
      const figures = `${formatCount(done)} of ${formatCount(total)}`;
      const line = `${doing}: ${figures} (${Math.floor((100 * done) / total)}%)`;
      process.stderr.write(isTTY ? `\r\x1b[K${line}` : `${line}\n`);
    },
    clear(): void {
      if (isTTY && last.doing) process.stderr.write("\r\x1b[K");
      last = { doing: "", at: -Infinity };
    },
  };
}
